#include "client/capture/indexer.hpp"

namespace kymo {
namespace {

/// A cut file has at most so much to index again, unless its manifests are big enough to be a burden themselves.
constexpr uint64_t kManifestInterval = uint64_t{32} << 20U;
constexpr uint64_t kBytesPerManifestByte = 20;

/// Bounds the points that wait in growing leaves, however many series there are.
constexpr uint64_t kMaxWaitingPoints = 500'000;

/// A damaged file may have lost the first chunks of so many streams in a row.
constexpr uint32_t kMaxMissingStreams = 64;

std::optional<SeriesKind> series_kind(EventKind kind) {
  switch (kind) {
    case EventKind::counter_integer:
    case EventKind::counter_real: return SeriesKind::counter;
    case EventKind::frame: return SeriesKind::frames;
    case EventKind::message: return SeriesKind::messages;
    case EventKind::overhead: return SeriesKind::overhead;
    case EventKind::problem: return SeriesKind::problems;
    default: return std::nullopt;
  }
}

}  // namespace

Indexer::Indexer(Store& store, Dictionary& dictionary, Manifest manifest)
    : store_(store),
      dictionary_(dictionary),
      processes_(std::move(manifest.processes)),
      tracks_(processes_.size()),
      problems_(manifest.problems),
      annotations_(std::move(manifest.annotations)),
      next_manifest_at_(store.size() + kManifestInterval) {
  if (store.size() == 0) store.append(bytes_of(Preamble{}));
  for (Thread& thread : manifest.threads) {
    tracks_[thread.process].threads[thread.id] = static_cast<uint32_t>(threads_.size());
    threads_.emplace_back(store, dictionary, std::move(thread));
  }
  for (Series& series : manifest.series) add_series(std::move(series));
}

void Indexer::append(uint32_t stream, MutableBytes bytes) {
  Chunk chunk;
  if (frame_chunk(bytes, chunk) != ChunkCheck::ok || is_index(chunk.header.kind)) return count(Problem::damaged_chunk);
  if (chunk.header.kind == ChunkKind::annotations) return;  // a program has no say in these
  if (chunk.header.stream != stream) seal_chunk(bytes, chunk.header.kind, stream);
  chunk.header.stream = stream;

  // Progress comes many times a second, but an idle program should not fill the disk with it.
  bool keep = true;
  if (chunk.header.kind == ChunkKind::progress && stream < tracks_.size()) {
    keep = processes_[stream].end >= tracks_[stream].stored_progress + kSecond;
    if (keep) tracks_[stream].stored_progress = processes_[stream].end;
  }
  const uint64_t offset = keep ? store_.append(bytes).offset : 0;
  if (!store_.status().ok()) return;
  index(chunk, offset);
  if (store_.size() >= next_manifest_at_) write_manifest();
}

void Indexer::index(const Chunk& chunk, uint64_t offset) {
  if (is_index(chunk.header.kind)) return;
  if (!read_chunk(chunk, offset)) count(Problem::damaged_chunk);
  if (series_.size() * 1024 > kMaxWaitingPoints && points_since_sealing_ > kMaxWaitingPoints) {
    for (SeriesIndexer& series : series_) series.seal();
    points_since_sealing_ = 0;
  }
}

bool Indexer::read_chunk(const Chunk& chunk, uint64_t offset) {
  if (chunk.header.kind == ChunkKind::annotations) {
    std::optional<Annotations> annotations = Annotations::read(chunk.body);
    if (annotations) annotations_ = std::move(*annotations);
    return annotations.has_value();
  }
  const uint32_t stream = chunk.header.stream;
  if (stream > processes_.size() + kMaxMissingStreams) return false;
  while (stream >= processes_.size()) {
    processes_.emplace_back().name = "(unknown)";
    tracks_.emplace_back();
  }
  Process& process = processes_[stream];
  if (process.ending != Ending::none && chunk.header.kind != ChunkKind::end) return false;

  ByteReader in(chunk.body);
  switch (chunk.header.kind) {
    case ChunkKind::process: {
      const ProcessRecord record = ProcessRecord::read(in);
      process.pid = record.pid;
      process.name = record.name;
      process.host = record.host;
      process.start = record.start;
      process.unix_start = record.unix_start;
      if (process.begin == kEndOfTime) process.end = record.start;
      break;
    }
    case ChunkKind::sites:
      while (!in.done()) {
        const SiteRecord record = SiteRecord::read(in);
        if (in.ok()) dictionary_.add_site(stream, record);
      }
      break;
    case ChunkKind::block: return read_block(stream, chunk.body, {offset, static_cast<uint32_t>(chunk.size())});
    case ChunkKind::last_values:
      while (!in.done()) {
        const LastValueRecord record = LastValueRecord::read(in);
        if (!in.ok()) break;
        series_[series_for(SeriesKind::counter, stream, 0, site_of(record.symbol))].add(
            {record.time, record.number, UINT32_MAX, kind_of(record.symbol) == EventKind::counter_real, {}});
      }
      break;
    case ChunkKind::gap:
      process.lost_events += in.get_uint();
      for (const auto& [id, thread] : tracks_[stream].threads) threads_[thread].doubt();
      break;
    case ChunkKind::progress: process.end = std::max(process.end, in.get_time(0)); break;
    case ChunkKind::end: {
      const EndRecord record = EndRecord::read(in);
      if (!in.ok()) break;
      if (process.ending == Ending::none) process.end = std::max(process.end, record.time);
      close_stream(stream, record.ending != Ending::none ? record.ending : Ending::exited);
      break;
    }
    default: break;
  }
  return in.ok();
}

bool Indexer::read_block(uint32_t stream, Bytes body, Extent extent) {
  if (!block_.decode(body)) return false;
  Process& process = processes_[stream];
  const uint32_t thread = thread_for(stream, block_.header.thread);
  const bool is_first = threads_[thread].state().time == kStartOfTime;
  const ThreadIndexer::Outcome outcome = threads_[thread].add(block_, extent);
  if (!outcome.used) {
    // Blocks that come before a thread's first checkpoint are no loss, unless this reader should have had that one.
    if (!is_first || process.lost_events != 0) process.lost_events += block_.header.program_events;
    return true;
  }

  process.events += block_.header.program_events;
  process.end = std::max(process.end, block_.header.end);
  if (block_.header.start_depth != 0) process.begin = std::min(process.begin, block_.header.start);
  if (!block_.times.empty()) process.begin = std::min(process.begin, block_.times.front());
  count(Problem::too_many_names, outcome.lost_names);
  if (outcome.gap_length >= 0) {
    series_[series_for(SeriesKind::gaps, stream, thread)].add(
        {outcome.gap_begin, outcome.gap_length, thread, false, {}});
  }
  read_points(stream, thread);
  return true;
}

void Indexer::read_points(uint32_t stream, uint32_t thread) {
  constexpr uint32_t kNoSeries = UINT32_MAX;
  std::vector<uint32_t> places;
  for (size_t index = 0; index < block_.palette.size(); ++index) {
    const std::optional<SeriesKind> kind = series_kind(kind_of(block_.palette[index]));
    if (!kind) continue;
    places.resize(block_.palette.size(), kNoSeries);
    places[index] = series_for(*kind, stream, thread, site_of(block_.palette[index]));
  }
  if (places.empty()) return;

  const Payload* next_payload = block_.payloads.data();
  for (size_t event = 0; event < block_.symbols.size(); ++event) {
    const Symbol symbol = block_.palette[block_.symbols[event]];
    const Payload payload = has_payload(symbol) ? *next_payload++ : Payload{};
    const uint32_t place = places[block_.symbols[event]];
    if (place == kNoSeries) continue;
    Point point{block_.times[event], payload.number, thread, kind_of(symbol) == EventKind::counter_real,
                std::string(payload.text)};
    if (kind_of(symbol) == EventKind::problem) {
      count(static_cast<Problem>(payload.number));
      if (static_cast<Problem>(payload.number) == Problem::resumed) threads_[thread].note_resume(point.time);
    }
    if (kind_of(symbol) == EventKind::frame && series_[place].last_time() <= threads_[thread].state().resumed_at) {
      point.number = kUnknownLength;
    }
    if (kind_of(symbol) == EventKind::overhead) {
      point.number = std::clamp<Nanos>(point.number, 0, point.time - kStartOfTime - 1);
      point.time -= point.number;
    }
    series_[place].add(std::move(point));
    ++points_since_sealing_;
  }
}

uint32_t Indexer::thread_for(uint32_t stream, uint32_t id) {
  const auto [entry, added] = tracks_[stream].threads.try_emplace(id, static_cast<uint32_t>(threads_.size()));
  if (added) {
    Thread thread;
    thread.process = stream;
    thread.id = id;
    threads_.emplace_back(store_, dictionary_, std::move(thread));
  }
  return entry->second;
}

uint32_t Indexer::series_for(SeriesKind kind, uint32_t stream, uint32_t thread, uint32_t site) {
  Series series;
  series.kind = kind;
  series.process = stream;
  if (belongs_to_thread(kind)) {
    series.thread = thread;
  } else if (kind != SeriesKind::messages) {
    const Label& label = dictionary_.label(dictionary_.label_of(stream, site));
    series.name = label.name;
    series.unit = dictionary_.site(label.site).unit;
  }
  return add_series(std::move(series));
}

/// Returns the place of the series with the same key, if there is one.
uint32_t Indexer::add_series(Series series) {
  const SeriesKey key{series.kind, series.process, belongs_to_thread(series.kind) ? series.thread : series.name};
  const auto [entry, added] = series_places_.try_emplace(key, static_cast<uint32_t>(series_.size()));
  if (added) {
    tracks_[series.process].series.push_back(entry->second);
    series_.emplace_back(store_, std::move(series));
  }
  return entry->second;
}

void Indexer::end_stream(uint32_t stream, Ending ending) {
  const Ending before = processes_[stream].ending;
  if (before != Ending::none && (before != Ending::dropped || ending == before)) return;
  Buffer chunk;
  put_chunk(chunk, ChunkKind::end, [&](Buffer& body) { EndRecord{processes_[stream].end, ending}.write(body); });
  append(stream, chunk.written());
}

void Indexer::close_stream(uint32_t stream, Ending ending) {
  processes_[stream].ending = ending;
  for (const auto& [id, thread] : tracks_[stream].threads) threads_[thread].close(processes_[stream].end);
  for (const uint32_t series : tracks_[stream].series) series_[series].close();
}

void Indexer::write_manifest() {
  const uint64_t start = store_.size();
  Manifest manifest{processes_, {}, {}, problems_, annotations_};
  for (ThreadIndexer& thread : threads_) {
    thread.seal();
    manifest.threads.push_back(thread.state());
  }
  for (SeriesIndexer& series : series_) {
    series.seal();
    manifest.series.push_back(series.state());
  }
  manifest.write(store_, dictionary_);
  points_since_sealing_ = 0;
  next_manifest_at_ = store_.size() + std::max(kManifestInterval, (store_.size() - start) * kBytesPerManifestByte);
}

std::shared_ptr<const Snapshot> Indexer::snapshot() {
  auto snapshot = std::make_shared<Snapshot>();
  snapshot->processes = processes_;
  snapshot->threads.reserve(threads_.size());
  for (ThreadIndexer& thread : threads_)
    snapshot->threads.push_back(thread.view(processes_[thread.state().process].end));
  for (SeriesIndexer& series : series_) snapshot->series.push_back(series.view());
  snapshot->problems = problems_;
  snapshot->annotations = annotations_;
  snapshot->bytes = store_.size();
  snapshot->begin = kEndOfTime;
  snapshot->end = processes_.empty() ? 0 : kStartOfTime;
  for (const Process& process : processes_) {
    snapshot->begin = std::min(snapshot->begin, process.begin);
    snapshot->end = std::max(snapshot->end, process.end);
  }
  snapshot->begin = std::min(snapshot->begin, snapshot->end);
  return snapshot;
}

}  // namespace kymo
