#include "client/formats/builder/import_streams.hpp"

#include <numeric>

#include "client/formats/streams/decimal.hpp"

namespace kymo::formats {
namespace {

std::optional<int64_t> number_of(const std::string& id) {
  const std::optional<int64_t> number = read_decimal(id);
  return number && std::to_string(*number) == id ? number : std::nullopt;
}

uint32_t id_for(const Catalog::Entity& entity, uint32_t index, int64_t least) {
  const int64_t number = number_of(entity.id).value_or(-1);
  return number >= least && number < kFirstMadeUpId ? static_cast<uint32_t>(number) : kFirstMadeUpId + index;
}

/// The indices of the used entities, sorted by rank, then by numeric id, and then in order of appearance.
std::vector<uint32_t> in_order(const std::vector<Catalog::Entity>& entities) {
  std::vector<std::tuple<int64_t, int64_t, uint32_t>> keys;
  for (uint32_t index = 0; index < entities.size(); ++index) {
    if (entities[index].is_used)
      keys.emplace_back(entities[index].rank, number_of(entities[index].id).value_or(INT64_MAX), index);
  }
  std::sort(keys.begin(), keys.end());
  std::vector<uint32_t> indices(keys.size());
  std::transform(keys.begin(), keys.end(), indices.begin(), [](const auto& key) { return std::get<2>(key); });
  return indices;
}

}  // namespace

ImportStreams::ImportStreams(Catalog& of, Store& store, Indexer& indexer)
    : catalog(of), store_(store), indexer_(indexer), parts_(of.processes.size()), tracks_(of.threads.size()) {
  for (const uint32_t process : in_order(catalog.processes)) {
    const uint32_t stream = indexer.next_stream();
    append(stream, ChunkKind::process, [&](Buffer& body) {
      // The pid 0 is reserved for a watcher's stream.
      ProcessRecord{id_for(catalog.processes[process], process, 1), catalog.begin, unix_start(),
                    name_of_process(process)}
          .write(body);
    });
    parts_[process] = std::make_unique<Part>(indexer, stream, *scratch_, worker_);
  }
  for (const uint32_t thread : in_order(catalog.threads)) {
    Part& part = part_of(thread);
    if (!catalog.threads[thread].device.empty()) {
      tracks_[thread] = part.writer.open(record_of_device(thread, catalog.begin));
      continue;
    }
    tracks_[thread] = part.next_thread++;
    part.writer.open_thread({.id = tracks_[thread],
                             .system_id = system_id_of(thread),
                             .start = catalog.begin,
                             .name = name_of_thread(thread)});
  }
}

Nanos ImportStreams::unix_start() const {
  return catalog.origin != 0 ? std::clamp(catalog.origin, kEarliestTime, kLatestTime) + catalog.begin : 0;
}

void ImportStreams::append(uint32_t stream, ChunkKind kind, const std::function<void(Buffer&)>& write_body) {
  Buffer chunk;
  put_chunk(chunk, kind, write_body);
  worker_.wait();
  indexer_.append(stream, chunk.written());
}

std::string ImportStreams::name_of_process(uint32_t process) const {
  const Catalog::Entity& entity = catalog.processes[process];
  if (!entity.name.empty()) return entity.name;
  if (!entity.id.empty() && !number_of(entity.id)) return entity.id;
  const bool is_shown = id_for(entity, 0, 1) < kFirstMadeUpId;
  if (entity.id.empty() || catalog.processes.size() == 1) return catalog.title;
  return is_shown ? "process" : "process " + entity.id;
}

std::string ImportStreams::name_of_thread(uint32_t thread) const {
  const Catalog::Entity& entity = catalog.threads[thread];
  if (!entity.name.empty()) return entity.name;
  if (entity.id.empty()) return name_of_process(entity.process);
  return number_of(entity.id) ? "thread " + entity.id : entity.id;
}

uint32_t ImportStreams::system_id_of(uint32_t thread) const {
  return id_for(catalog.threads[thread], thread, 0);
}

TrackRecord ImportStreams::record_of_device(uint32_t thread, Nanos start) const {
  return {.kind = TrackKind::gpu,
          .start = start,
          .name = name_of_thread(thread),
          .unit = std::string(catalog.threads[thread].device),
          .parent = tracks_[thread],
          .clock_error = kUnknownClockError};
}

uint32_t ImportStreams::add_overlap_track(uint32_t thread, Nanos start) {
  Part& part = part_of(thread);
  if (part.writer.tracks_in_capture() >= kMaxTracks / 2) return 0;
  if (!catalog.threads[thread].device.empty()) return part.writer.open(record_of_device(thread, start));
  part.writer.open_thread({.id = part.next_thread,
                           .system_id = system_id_of(thread),
                           .start = start,
                           .name = name_of_thread(thread),
                           .subject = tracks_[thread] + 1});
  return part.next_thread++;
}

uint32_t ImportStreams::add_track(uint32_t thread, TrackRecord record) {
  return part_of(thread).context.open(std::move(record));
}

uint32_t ImportStreams::add_sample_track(uint32_t thread, const Catalog::Event& event, Nanos start) {
  return add_track(thread, {.kind = TrackKind::samples,
                            .system_id = system_id_of(thread),
                            .start = start,
                            .name = name_of_thread(thread),
                            .event = event.name,
                            .unit = event.unit});
}

uint32_t ImportStreams::site_of(uint32_t thread, uint32_t name) {
  uint32_t& site = sites_(catalog.threads[thread].process, name);
  if (site != 0) return site;
  const Catalog::Name& entry = catalog.names[name];
  TrackWriter& writer = part_of(thread).writer;
  writer.add_site_budget(kMaxTextBytes);
  return site = writer.add_site({0, entry.line, 0, entry.text, entry.category, entry.file, entry.unit, entry.module});
}

uint32_t ImportStreams::site_of_key(uint32_t thread, std::string_view key) {
  constexpr size_t kMostKeys = 65'536;
  constexpr size_t kLongestKey = 256;
  auto known = key_names_.find(key);
  if (known == key_names_.end()) {
    if ((keys_.size() >= kMostKeys && key != kTextKey) || key.size() > kLongestKey) return 0;
    known = key_names_.emplace(keys_.emplace_back(key), catalog.names.size()).first;
    catalog.names.push_back({.text = known->first});
  }
  return site_of(thread, known->second);
}

void ImportStreams::add_details(uint32_t thread, uint32_t track, std::string_view list) {
  TrackWriter& writer = part_of(thread).writer;
  while (const std::optional<Attribute> attribute = take_attribute(list)) {
    const auto& [key, value] = *attribute;
    if (key == kTextKey && value.type == AttributeType::text) {
      writer.add(track, make_symbol(EventKind::zone_text), kStartOfTime, 0, value.text);
    } else if (const uint32_t site = site_of_key(thread, key)) {
      writer.add_attribute(track, site, value);
    } else {
      writer.add(track, make_symbol(EventKind::zone_text), kStartOfTime, 0,
                 std::string(key) + ": " + spelling_of(value));
    }
  }
}

void ImportStreams::add_message_details(uint32_t thread, Nanos time, std::string_view list) {
  while (std::optional<Attribute> attribute = take_attribute(list)) {
    uint32_t site = site_of_key(thread, attribute->key);
    std::string text;
    if (site == 0) {
      text = std::string(attribute->key) + ": " + spelling_of(attribute->value);
      attribute->value = AttributeValue::of_text(text);
      site = site_of_key(thread, kTextKey);
    }
    Buffer record;
    AttributeRecord{0, attribute->value}.write_head(record);
    record.put_bytes(as_bytes(attribute->value.text));
    part_of(thread).writer.add(track_of(thread), make_symbol(EventKind::extension, site), time,
                               static_cast<int64_t>(Extension::message_attribute), as_text(record.written()));
  }
}

void ImportStreams::append_observations(ObservationWriter& writer, Nanos until) {
  std::vector<uint8_t> chunk(writer.chunk_bound());
  ByteWriter out(chunk);
  writer.finish(++observed_chunks_, until, out);
  indexer_.append(observed_stream_, {chunk.data(), out.written().size()});
}

void ImportStreams::add_observations(Sorter& sorter, const std::function<bool()>& should_continue) {
  flush();
  observed_stream_ = indexer_.next_stream();
  append(observed_stream_, ChunkKind::process, [&](Buffer& body) {
    ProcessRecord{0, catalog.begin, unix_start(), catalog.title}.write(body);
  });
  ObservationWriter writer;
  std::array<uint64_t, kMaxSampleDepth> addresses{};
  for (const ImportEventReader* each = sorter.next(); each != nullptr && should_continue(); each = sorter.next()) {
    ByteReader in(as_bytes(each->text));
    Observation observation = Observation::read(in, 0, addresses);
    observation.time = std::max(each->item.time, catalog.begin);
    if (writer.size() >= ObservationWriter::kEnoughBytes) append_observations(writer, observation.time);
    writer.add(observation);
  }
  append_observations(writer, catalog.end);
}

void ImportStreams::flush() {
  worker_.wait();
  if (catalog.status.ok()) catalog.status = store_.status();
  for (const std::unique_ptr<Part>& part : parts_) {
    if (part != nullptr) part->writer.flush();
  }
}

void ImportStreams::finish() {
  flush();
  const auto any = std::find_if(parts_.begin(), parts_.end(), [](const auto& part) { return part != nullptr; });
  for (const Remark& remark : catalog.remarks()) {
    if (any != parts_.end()) {
      (*any)->writer.remark(remark);
      continue;
    }
    ObservationWriter writer;
    writer.add({.kind = Observed::note,
                .time = catalog.end,
                .code = remark.is_warning ? Observation::kWarning : 0,
                .text = remark.text});
    append_observations(writer, catalog.end);
  }
  worker_.wait();
  for (const Bookmark& bookmark : catalog.bookmarks) {
    append(0, ChunkKind::bookmark, [&](Buffer& body) {
      body.put_int(bookmark.time);
      body.put_text(bookmark.title);
    });
  }
  for (uint32_t stream = 0; stream < indexer_.next_stream(); ++stream) {
    const Ending ending = catalog.is_cut && stream == 0 ? Ending::dropped : Ending::exited;
    append(stream, ChunkKind::end, [&](Buffer& body) { EndRecord{catalog.end, ending}.write(body); });
  }
}

}  // namespace kymo::formats
