// Exports a scope's call paths as a pprof profile. Field numbers are those of profile.proto. A message's fields may
// come in any order, so each string, function and location is written when it is first needed, and none is held back.
#include <zlib.h>

#include <protozero/pbf_writer.hpp>

#include "client/analysis/attributes/key.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/scan/zone_scan.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/walk/paths.hpp"
#include "client/formats/walk/stack_exporters.hpp"

namespace kymo::formats {
namespace {

/// A protobuf message that is built by a chain of calls.
struct Message {
  Message& number(uint32_t field, uint64_t value) {
    if (value != 0) protozero::pbf_writer(bytes).add_uint64(field, value);
    return *this;
  }
  Message& numbers(uint32_t field, const std::vector<uint64_t>& values) {
    protozero::pbf_writer(bytes).add_packed_uint64(field, values.begin(), values.end());
    return *this;
  }
  Message& text(uint32_t field, const std::string& value) {
    protozero::pbf_writer(bytes).add_bytes(field, value);
    return *this;
  }
  Message& message(uint32_t field, const Message& value) { return text(field, value.bytes); }

  std::string bytes;
};

class Gzip {
 public:
  explicit Gzip(Output& out) : out_(out) {
    constexpr int kWindowWithGzipHeader = MAX_WBITS + 16;
    is_valid_ =
        deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kWindowWithGzipHeader, 8, Z_DEFAULT_STRATEGY) == Z_OK;
  }
  ~Gzip() { deflateEnd(&stream_); }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;

  /// Empties `bytes`. Returns false if this or an earlier call failed.
  bool take(std::string& bytes, bool is_last) {
    stream_.next_in = reinterpret_cast<Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    for (stream_.avail_out = 0; is_valid_ && stream_.avail_out == 0;) {
      uint8_t packed[16384];
      stream_.next_out = packed;
      stream_.avail_out = sizeof packed;
      is_valid_ = deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH) != Z_STREAM_ERROR;
      out_.write(as_text({packed, sizeof packed - stream_.avail_out}));
    }
    bytes.clear();
    return is_valid_;
  }

 private:
  Output& out_;
  z_stream stream_{};
  bool is_valid_;
};

/// Plain texts and numbers say too little to be labels, and the other keys name the sample's thread.
bool is_label(std::string_view key) {
  return key != kTextKey && key != kNumberKey && key != kCategoryKey && key != "thread" && key != "tid" && key != "pid";
}

bool has_labels(const Run& run) {
  Reader reader(*run.capture);
  std::vector<TrackIndex> tracks = Scope::everything(*run.snapshot).tracks;
  tracks.insert(tracks.end(), run.scope.tracks.begin(), run.scope.tracks.end());
  return std::ranges::any_of(sample_keys(reader, *run.snapshot, tracks), is_label);
}

class ProfileWriter {
 public:
  ProfileWriter(const Run& run, const std::vector<Metric>& metrics, Output& out)
      : run_(run), dictionary_(run.capture->dictionary), gzip_(out) {
    string_of("");
    const std::string& event = dictionary_.text(run.scope.event);
    add_type(event.empty() ? "calls" : "samples", "");
    uint64_t type = 0;
    for (const Metric& metric : metrics) {
      const std::string& unit = dictionary_.text(metric.unit);
      // pprof chooses a type by its name, so two must not share one.
      type = metric.name != Metric::kTime ? add_type(dictionary_.text(metric.name), unit)
             : event.empty()              ? add_type("time", "ns")
                                          : add_type(event == "samples" ? "weight" : event, unit);
    }
    profile_.number(14, type);
    // The mapping's flags tell pprof that there is no binary to look names up in.
    const std::vector<ProgramPart> parts = parts_of(*run.snapshot);
    const uint64_t program = string_of(parts.empty() ? "" : parts[0].name);
    profile_.message(3, Message().number(1, kMapping).number(5, program).number(7, 1).number(8, 1).number(9, 1));
    add_times();
  }

  void write(const Paths& paths, const std::function<bool()>& should_continue) {
    const std::vector<PathRow>& rows = paths.table.rows;
    const std::string labels = labels_of(subject_of(*run_.snapshot, *run_.snapshot->tracks[paths.track]));
    for (uint32_t index = 1; index < rows.size() && (index % 1024 != 0 || should_continue()); ++index) {
      std::vector<uint64_t> values{rows[index].finished};
      for (const std::vector<int64_t>& list : paths.values) values.push_back(static_cast<uint64_t>(list[index]));
      if (std::ranges::max(values) == 0) continue;
      std::vector<uint64_t> locations;
      for (uint32_t row = index; row != 0; row = rows[row].parent) locations.push_back(location_of(rows[row].label));
      profile_.text(2, Message().numbers(1, locations).numbers(2, values).bytes + labels);
      has_samples = true;
      if (profile_.bytes.size() >= kHeldBytes) gzip_.take(profile_.bytes, false);
    }
  }

  /// Writes each sample by itself, with its attributes and those of the zones around it as labels. Returns false if it
  /// was cancelled.
  bool write_with_labels(const OnProgress& on_progress) {
    ScanContext context(*run_.capture, *run_.snapshot, run_.scope, on_progress);
    AmountScan scan(context);
    for (const TrackIndex& track : run_.scope.tracks) {
      const std::string own_labels = labels_of(subject_of(*run_.snapshot, context.track(track)));
      for (scan.start({{&track, 1}}); scan.next();) {
        std::vector<uint64_t> locations;
        std::map<std::string, Message> labels;
        for (ScannedZone frame = scan.zone; frame; frame = frame.parent())
          locations.push_back(location_of(frame.part().label));
        const HeldZone around = context.zone_of_thread(track, scan.time);
        add_labels(scan.zone, labels);
        add_labels(around.zone, labels);
        Message sample;
        sample.numbers(1, locations)
            .numbers(2, {static_cast<uint64_t>(scan.values[AmountScan::samples]),
                         static_cast<uint64_t>(scan.values[AmountScan::weight])});
        for (const auto& [key, label] : labels) sample.message(3, label);
        profile_.text(2, sample.bytes + own_labels);
        has_samples = true;
        if (profile_.bytes.size() >= kHeldBytes) gzip_.take(profile_.bytes, false);
      }
    }
    return !context.is_cancelled();
  }

  bool finish() { return gzip_.take(profile_.bytes, true); }

  bool has_samples = false;

 private:
  static constexpr size_t kHeldBytes = 65536;
  static constexpr uint64_t kMapping = 1;

  /// pprof prints names as they are, and a protobuf string must be UTF-8.
  uint64_t string_of(const std::string& text) {
    const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
    if (is_new) profile_.text(6, printable(text));
    return entry->second;
  }

  /// Adds a sample type, and returns the string index of its name.
  uint64_t add_type(const std::string& name, const std::string& unit) {
    const uint64_t type = string_of(name);
    const uint64_t unit_string = string_of(unit.empty() ? "count" : unit == "ns" ? "nanoseconds" : unit);
    profile_.message(1, Message().number(1, type).number(2, unit_string));
    return type;
  }

  void add_times() {
    const Snapshot& snapshot = *run_.snapshot;
    const Range range = run_.scope.extent();
    profile_.number(10, static_cast<uint64_t>(range.overlap(snapshot.begin, snapshot.end)));
    if (snapshot.streams.empty() || snapshot.streams[0].unix_start <= 0) return;
    const Stream& stream = snapshot.streams[0];
    const Nanos offset = std::min(std::max(range.from, snapshot.begin), snapshot.end) - stream.start;
    profile_.number(9, static_cast<uint64_t>(stream.unix_start) + static_cast<uint64_t>(offset));
  }

  /// The track's thread name, tid, pid and machine, encoded as a sample's label fields.
  std::string labels_of(const Track& track) {
    Message labels;
    const auto add = [&](const char* key, const std::string& text) {
      const uint64_t key_string = string_of(key);
      labels.message(3, Message().number(1, key_string).number(2, string_of(text)));
    };
    const auto add_id = [&](const char* key, uint32_t id) {
      if (id != 0 && id < kFirstMadeUpId) add(key, std::to_string(id));
    };
    if (!track.name.empty()) add("thread", track.name);
    add_id("tid", track.system_id);
    add_id("pid", pid_of(*run_.snapshot, track));
    if (has_several_machines(*run_.snapshot))
      add("machine", machine_name(*run_.snapshot, machine_of(*run_.snapshot, track)));
    return labels.bytes;
  }

  /// The innermost zone that has a key decides its value. pprof takes the number 0 for no label, so that is a text.
  void add_labels(ScannedZone zone, std::map<std::string, Message>& labels) {
    for (; zone; zone = zone.parent()) {
      zone.visit_attributes([&](const Attribute& attribute) {
        const std::string key(attribute.key);
        if (!is_label(key) || labels.contains(key)) return;
        Message& label = labels[key].number(1, string_of(key));
        attribute.value.type == AttributeType::integer&& attribute.value.number != 0
            ? label.number(3, static_cast<uint64_t>(attribute.value.number))
            : label.number(2, string_of(capture::spelling_of(attribute.value)));
      });
    }
  }

  uint64_t location_of(LabelId id) {
    if (id < locations_.size() && locations_[id] != 0) return locations_[id];
    locations_.resize(std::max<size_t>(locations_.size(), id + 1));
    const Label& label = dictionary_.label(id);
    const Site& site = dictionary_.site(label.site);
    uint32_t& function = functions_(label.name, site.file);
    if (function == 0) {
      function = ++function_count_;
      const uint64_t name = string_of(dictionary_.text(label.name));
      const uint64_t file = string_of(dictionary_.text(site.file));
      // No system name is written: if it equalled the name, pprof would cut what is in brackets off the name.
      profile_.message(5, Message().number(1, function).number(2, name).number(4, file));
    }
    locations_[id] = ++location_count_;
    const Message line = Message().number(1, function).number(2, site.line);
    profile_.message(4, Message().number(1, location_count_).number(2, kMapping).message(4, line));
    return location_count_;
  }

  const Run& run_;
  const Dictionary& dictionary_;
  Gzip gzip_;
  Message profile_;  // the part that is not yet compressed
  std::unordered_map<std::string, uint64_t> strings_;
  PairMap functions_;                // by name and file
  std::vector<uint32_t> locations_;  // by label
  uint32_t function_count_ = 0;
  uint32_t location_count_ = 0;
};

}  // namespace

Status export_pprof(const ExportJob& job, Output& out) {
  const std::optional<std::vector<Metric>> metrics = metrics_in(job.run, part_of(job.on_progress, 0, 0.3));
  if (!metrics) return cancelled();
  ProfileWriter writer(job.run, *metrics, out);
  const Scope& scope = job.run.scope;
  const bool is_as_recorded = scope.event != 0 && scope.reshaping.steps.empty() && scope.idle_label == kNoLabel &&
                              metrics->size() == 1 && (*metrics)[0].name == Metric::kTime;
  const bool is_labelled = has_labels(job.run);
  if (is_labelled && is_as_recorded) {
    if (!writer.write_with_labels(part_of(job.on_progress, 0.3, 1))) return cancelled();
  } else if (Status status = visit_merged_paths(
                 job.run, *metrics, Merge::by_label, out, part_of(job.on_progress, 0.3, 1),
                 [&](const Paths& paths, const auto& should_continue) { writer.write(paths, should_continue); });
             !status.ok()) {
    return status;
  }
  if (is_labelled && !is_as_recorded)
    job.on_loss(
        "attributes are left out, since paths are merged; only samples as they were recorded keep them as labels");
  if (!writer.finish()) return Error{"cannot compress the profile: out of memory"};
  report_path_losses(job, writer.has_samples);
  return out.flush();
}

}  // namespace kymo::formats
