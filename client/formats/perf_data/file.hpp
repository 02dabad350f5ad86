// The container of perf.data, as Linux's tools/perf/Documentation/perf.data-file-format.txt describes it. A file has
// sections that tell of its events and its machine, and a pipe has records for the same.
#pragma once

#include <map>
#include <unordered_map>

#include "client/formats/builder/builder.hpp"
#include "client/formats/builder/sorter.hpp"
#include "client/formats/perf_data/records.hpp"
#include "client/formats/streams/whole_input.hpp"

struct ZSTD_DCtx_s;

namespace kymo::formats {

struct PerfEvent {
  perf_event_attr attr{};
  std::string name;
};

struct PerfRecord {
  perf_event_header header{};
  std::string_view body;
  size_t event = 0;  // an index in `PerfFile::events`
  Nanos time = 0;    // kStartOfTime for what perf found when it began
  uint32_t core = kNoCore;
};

class PerfFile {
 public:
  static constexpr size_t kMostEvents = 255;

  /// Reads the whole input, and learns what it says of itself.
  PerfFile(Input& input, Builder& builder);

  [[nodiscard]] const Status& status() const { return status_; }
  /// The next of the kernel's records, in order of time. It is valid until the next call.
  std::optional<PerfRecord> next();
  [[nodiscard]] std::optional<size_t> event_with(uint64_t id) const;
  /// Where a field is in the raw data of a tracepoint such as "sched_switch": its offset and its size.
  [[nodiscard]] std::optional<std::pair<size_t, size_t>> field_of(std::string_view tracepoint,
                                                                  std::string_view field) const;

  std::vector<PerfEvent> events;
  std::map<std::string, std::string, std::less<>> build_ids;  // in hexadecimal, by path
  std::string architecture;
  std::string release;  // of the kernel
  uint32_t cores = 0;

 private:
  void read_sections(PerfFields header);
  void add_event(std::string_view attr, std::string_view ids);
  void add_build_id(const perf_event_header& header, std::string_view body);
  void read_feature(uint64_t feature, PerfFields in);
  /// Takes the whole records at the start of `bytes`, and returns their size.
  size_t read_records(std::string_view bytes, bool is_unpacked);
  /// Returns how many bytes that belong to the record follow it.
  uint64_t read_own_record(const perf_event_header& header, std::string_view body, std::string_view after);
  void keep_record(const perf_event_header& header, std::string_view record, bool is_unpacked);
  void unpack(std::string_view bytes);
  void note_reading(size_t bytes);

  Builder& builder_;
  WholeInput whole_;
  Status status_;
  std::unordered_map<uint64_t, size_t> events_by_id_;
  std::string_view tracepoint_formats_;
  // An event's `value` is the record's offset, its `key` the size, its `name` the event and its `depth` the core. It
  // has `flags` if the record is in `unpacked_`.
  Sorter order_{size_t{16} << 20U, status_};
  uint64_t untimed_samples_ = 0;
  size_t read_bytes_ = 0;  // since the mapped pages were last released
  // For compressed records, which are one stream that may be cut anywhere.
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> stream_;
  std::string pending_;
  uint64_t unpacked_bytes_ = 0;
  SpillFile unpacked_{status_};
  std::string record_;
};

}  // namespace kymo::formats
