#include "client/capture/storage/manifest.hpp"

#include <algorithm>

namespace kymo::capture {
namespace {

struct FooterBody {
  uint64_t own_offset;  // so that the footer of a capture inside a message's text is not mistaken for this file's
  uint64_t manifest_offset;
};
/// The counts of further kinds of problem stand at the manifest's end, where release 0.1.0 has nothing.
constexpr size_t kFirstProblemKinds = 32;

constexpr size_t kFooterBytes = sizeof(ChunkHeader) + sizeof(FooterBody);

// Each record's fields are listed once, for both directions.

class FieldWriter {
 public:
  explicit FieldWriter(Buffer& out) : out_(out) {}

  template <typename... Fields>
  void operator()(const Fields&... fields) {
    (put(fields), ...);
  }
  [[nodiscard]] static bool has_more() { return true; }

 private:
  template <typename T>
  void put(const T& field) {
    out_.put_uint(static_cast<uint64_t>(field));
  }
  void put(int64_t field) { out_.put_int(field); }
  void put(double field) { out_.put_int(pack_real(field)); }
  void put(const std::string& field) { out_.put_text(field); }
  void put(const std::vector<NodeRef>& field) { write_refs(out_, field); }
  void put(const std::vector<OpenZone>& field) { write_stack(out_, field); }

  Buffer& out_;
};

class FieldReader {
 public:
  FieldReader(ByteReader& in, Extent manifest)
      : in_(in), above_{.extent = manifest, .level = 64, .begin = kStartOfTime, .end = kEndOfTime} {}

  template <typename... Fields>
  void operator()(Fields&... fields) {
    (get(fields), ...);
  }
  /// A record of an earlier release lacks the fields that were added since.
  [[nodiscard]] bool has_more() const { return !in_.done(); }

 private:
  template <typename T>
  void get(T& field) {
    field = static_cast<T>(in_.get_uint());
  }
  template <typename Item>
  void get(Index<Item>& field) {
    field = Index<Item>(in_.get_uint());
  }
  void get(int64_t& field) { field = std::clamp(in_.get_int(), kStartOfTime, kEndOfTime); }
  void get(double& field) { field = unpack_real(in_.get_int()); }
  void get(std::string& field) { field = in_.get_text(); }
  void get(std::vector<NodeRef>& field) { field = read_refs(in_, above_); }
  void get(std::vector<OpenZone>& field) { field = read_stack(in_); }

  ByteReader& in_;
  NodeRef above_;
};

template <typename Record>
void visit_fields(auto& visit, Record& each) {
  using Plain = std::remove_const_t<Record>;
  if constexpr (std::is_same_v<Plain, Stream>) {
    visit(each.pid, each.name, each.host, each.start, each.unix_start, each.begin, each.end, each.ending, each.events,
          each.lost_events, each.process, each.lost_records, each.cores, each.end_code);
    auto& origin = each.origin;
    if (visit.has_more())
      visit(origin.recording, origin.window_from, origin.window_to, origin.context_from, origin.context_to);
    if (visit.has_more()) visit(each.source.machine, each.source.pid_space, each.source.is_relayed);
  } else if constexpr (std::is_same_v<Plain, Process>) {
    visit(each.pid, each.name, each.end, each.is_observed, each.is_foreign);
    if (visit.has_more()) visit(each.parent_pid, each.command, each.title);
    if (visit.has_more()) visit(each.rank, each.pid_space);
  } else if constexpr (std::is_same_v<Plain, Remark>) {
    visit(each.text, each.is_warning);
  } else if constexpr (std::is_same_v<Plain, Attachment>) {
    visit(each.kind, each.name, each.address, each.size, each.extent.offset, each.extent.size);
  } else if constexpr (std::is_same_v<Plain, Track>) {
    visit(each.stream, each.id, each.system_id, each.name, each.depth, each.zones, each.unfinished_zones,
          each.joined_late, each.roots, each.next_sequence, each.time, each.may_have_lost_events, each.stack,
          each.resumed_at, each.process, each.kind, each.precision, each.schedule, each.event, each.unit, each.start,
          each.samples, each.is_of_handlers, each.parent, each.subject);
    if (visit.has_more()) {
      visit(each.is_accounted, each.first_seen, each.end);
      if (visit.has_more()) visit(each.clock_error, each.complete_until);
    } else if constexpr (!std::is_const_v<Record>) {
      // Release 0.1.0 does not say whether the thread ended, so its life is taken to be that of its blocks.
      if (is_time(each.start)) each.first_seen = each.start;
      if (is_time(each.time)) each.end = each.time;
    }
  } else {
    visit(each.kind, each.stream, each.track, each.name, each.unit, each.total.count, each.total.min, each.total.max,
          each.total.last, each.total.last_time, each.total.first_time, each.total.mean, each.roots, each.frames,
          each.frames_time, each.process, each.family, each.core, each.signal);
  }
}

// The invariants that the indexer keeps for each record, and that the rest of the client relies on.

bool is_valid(const Stream& stream) {
  return is_time(stream.start) && is_time(stream.end) && (is_time(stream.begin) || stream.begin == kEndOfTime) &&
         OriginRecord::is_valid(stream.origin);
}

bool is_valid(const Process& process) {
  return (is_time(process.end) || process.end == kEndOfTime) &&
         std::max(process.command.size(), process.title.size()) <= kMaxTextBytes;
}

bool is_valid(const Remark& /*remark*/) {
  return true;
}

bool is_valid(const Attachment& attachment) {
  return attachment.name.size() <= kMaxTextBytes;
}

bool is_valid(const Track& track) {
  return (is_time(track.time) || track.time == kStartOfTime) && track.depth <= kMaxDepth &&
         (is_time(track.first_seen) || track.first_seen == kEndOfTime) &&
         (is_time(track.end) || track.end == kEndOfTime) && (!track.is_accounted || track.kind == TrackKind::samples) &&
         (track.kind != TrackKind::process || track.process != kNoProcess) && follow_in_time(track.roots) &&
         (track.roots.empty() || track.roots.back().end <= track.time) &&
         (track.stack.empty() || track.stack.back().begin <= track.time);
}

bool is_valid(const Series& series) {
  const PointBucket& total = series.total;
  const bool has_times = is_time(total.first_time) && is_time(total.last_time) && total.first_time <= total.last_time;
  const bool is_empty =
      series.roots.empty() && total.count == 0 && total.first_time == kEndOfTime && total.last_time == kStartOfTime;
  return series.kind <= SeriesKind::images && series.signal <= Signal::memory && (has_times || is_empty) &&
         series.frames_time >= 0 && series.frames_time <= kGreatestTotal;
}

/// Each record is stored with its length, so that later versions can add fields at its end.
template <typename Record>
void write_list(Buffer& out, const std::vector<Record>& records) {
  out.put_uint(records.size());
  for (const Record& record : records) {
    Buffer fields;
    FieldWriter writer(fields);
    visit_fields(writer, record);
    out.put_text(as_text(fields.written()));
  }
}

template <typename Record>
void read_list(ByteReader& in, Extent manifest, std::vector<Record>& records, uint32_t most) {
  size_t open_zones = 0;
  for (size_t count = in.get_uint32(most); in.ok() && records.size() < count;) {
    ByteReader fields(as_bytes(in.get_text()));
    FieldReader reader(fields, manifest);
    visit_fields(reader, records.emplace_back());
    if constexpr (std::is_same_v<Record, Stream>)
      records.back().is_imported = is_stored_as_imported(records.back().host);
    if constexpr (std::is_same_v<Record, Remark>) records.back().translate();
    if constexpr (std::is_same_v<Record, Track>) open_zones += records.back().stack.size();
    if (!fields.ok() || open_zones > kMaxOpenZones || !is_valid(records.back())) in.fail();
  }
}

/// Sets the Ancestry of each tree's roots. Returns false if two trees share a root.
bool set_ancestry(std::vector<Track>& tracks, std::vector<Series>& series) {
  std::vector<uint64_t> offsets;
  uint32_t trees = 0;
  const auto add = [&](std::vector<NodeRef>& roots, bool are_lengths) {
    ++trees;
    for (NodeRef& root : roots) {
      root.ancestry = {root.ancestry.after, trees, are_lengths};
      offsets.push_back(root.extent.offset);
    }
  };
  for (Track& track : tracks) add(track.roots, false);
  for (Series& each : series) {
    add(each.roots, each.kind == SeriesKind::frames || has_lengths(each.kind));
  }
  std::sort(offsets.begin(), offsets.end());
  return std::adjacent_find(offsets.begin(), offsets.end()) == offsets.end();
}

}  // namespace

void Manifest::write(Store& store, Dictionary& dictionary) const {
  Buffer out;
  dictionary.write(out);
  write_list(out, streams);
  write_list(out, processes);
  write_list(out, remarks);
  write_list(out, tracks);
  write_list(out, series);
  for (const uint64_t count : std::span(problems).first(kFirstProblemKinds)) out.put_uint(count);
  out.put_text(as_text(annotations.chunk()).substr(sizeof(ChunkHeader)));
  dictionary.write_sparse_sites(out);
  for (const uint64_t count : std::span(problems).subspan(kFirstProblemKinds)) out.put_uint(count);
  write_list(out, attachments);
  dictionary.clocks.write(out);
  const Extent extent = store.append_packed(ChunkKind::manifest, out.written());

  Buffer footer;
  put_chunk(footer, ChunkKind::footer, [&](Buffer& body) {
    body.put_bytes(bytes_of(FooterBody{store.size(), extent.offset}));
  });
  store.append(footer.written());
}

bool Manifest::read(const Store& store, Extent extent, Dictionary& dictionary) {
  std::vector<uint8_t> contents;
  if (!store.read_packed(extent, ChunkKind::manifest, contents)) return false;
  ByteReader in(contents);
  if (!dictionary.read(in)) return false;
  read_list(in, extent, streams, kMaxStreams);
  read_list(in, extent, processes, kMaxStreams + kMaxTracks);
  read_list(in, extent, remarks, kMaxRemarks);
  read_list(in, extent, tracks, kMaxTracks);
  read_list(in, extent, series, kMaxSeries);
  for (uint64_t& count : std::span(problems).first(kFirstProblemKinds)) count = in.get_uint();
  std::optional<Annotations> saved_annotations = Annotations::read(as_bytes(in.get_text()));
  if (!saved_annotations) return false;
  annotations = std::move(*saved_annotations);
  dictionary.read_sparse_sites(in);
  for (uint64_t& count : std::span(problems).subspan(kFirstProblemKinds)) count = in.done() ? 0 : in.get_uint();
  if (!in.done()) read_list(in, extent, attachments, kMaxAttachments);
  if (!in.done()) dictionary.clocks.read(in);
  for (uint32_t stream = 0; stream < streams.size(); ++stream)
    dictionary.clocks.set_machine(stream, streams[stream].source.machine);

  const auto valid_process = [&](const auto& each) {
    return each.process == kNoProcess || each.process < processes.size();
  };
  const auto valid_track_index = [&](TrackIndex track_index) {
    return track_index == kNoTrack || track_index < tracks.size();
  };
  const auto valid_track = [&](const Track& track) {
    return track.stream < streams.size() && valid_process(track) && valid_track_index(track.schedule) &&
           valid_track_index(track.parent) && valid_track_index(track.subject) && dictionary.has_name(track.event) &&
           dictionary.has_name(track.unit) &&
           std::ranges::all_of(track.stack, [&](const OpenZone& zone) { return dictionary.has_label(zone.label); });
  };
  const auto valid_series = [&](const Series& each) {
    return each.stream < streams.size() && valid_process(each) &&
           (!belongs_to_thread(each.kind) || each.track < tracks.size()) &&
           dictionary.has_name(std::max({each.name, each.unit, each.family}));
  };
  return in.ok() && std::all_of(streams.begin(), streams.end(), valid_process) &&
         std::all_of(tracks.begin(), tracks.end(), valid_track) &&
         std::all_of(series.begin(), series.end(), valid_series) && set_ancestry(tracks, series);
}

std::optional<Footer> find_last_footer(const Store& store) {
  constexpr uint64_t kWindowBytes = uint64_t{1} << 20U;
  const ChunkHeader pattern{.kind = ChunkKind::footer, .size = sizeof(FooterBody)};
  const std::string_view needle = as_text(bytes_of(pattern).first(offsetof(ChunkHeader, checksum)));

  std::vector<uint8_t> window;
  uint64_t size = kFooterBytes;  // the first read suffices for a complete file
  for (uint64_t end = store.size(); end >= kFooterBytes;
       end -= window.size() - (kFooterBytes - 1), size = kWindowBytes) {
    window.resize(std::min(size, end));
    const uint64_t start = end - window.size();
    if (!store.read(start, window)) break;

    std::optional<Footer> last;
    const uint8_t* const stop = window.data() + window.size();
    for (const uint8_t* at = window.data(); at < stop; ++at) {
      at = static_cast<const uint8_t*>(memmem(at, static_cast<size_t>(stop - at), needle.data(), needle.size()));
      if (at == nullptr) break;
      Chunk chunk;
      if (parse_chunk({at, stop}, chunk) != ChunkCheck::ok) continue;
      const auto body = load<FooterBody>(chunk.body.data());
      if (body.own_offset != start + static_cast<uint64_t>(at - window.data()) ||
          body.manifest_offset >= body.own_offset)
        continue;
      last = {{body.manifest_offset, static_cast<uint32_t>(body.own_offset - body.manifest_offset)},
              body.own_offset + kFooterBytes};
    }
    if (last) return last;
  }
  return std::nullopt;
}

}  // namespace kymo::capture
