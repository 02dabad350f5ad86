// Sorts and nests the zones of one GPU track, and writes them to its rows.
#pragma once

#include <map>
#include <queue>

#include "client/derive/gpu/track_clock.hpp"
#include "client/derive/gpu/wait_links.hpp"

namespace kymo::derive {

/// Where and when a thread handed work to a device.
struct Submission {
  uint64_t number = 0;         // 0 for none
  TrackIndex from = kNoTrack;  // the thread or task; kNoTrack if the submit was not recorded
  Nanos time = 0;
};

struct GpuZone {
  PlacedZone place;
  uint32_t site = 0;
  uint32_t level = 0;  // as for kymo_track_zone
  Submission submission;
  std::string name;  // empty for the site's
};

/// A zone goes into the innermost zone around it. One that partly overlaps another, or that comes after later zones
/// have been written, goes to a further row, so every zone keeps its times.
class GpuRows {
 public:
  GpuRows(CorrelationContext& context, WaitLinks& wait_links, std::string name, std::string unit)
      : context_(context), wait_links_(wait_links), name_(std::move(name)), unit_(std::move(unit)) {}

  void add(GpuZone zone);
  /// Marks the time from `from` to `to` as unknown, wherever the first row has no zone.
  void add_untimed(Nanos from, Nanos to);
  /// Writes the zones that begin before `time`.
  void write_until(Nanos time);

  [[nodiscard]] bool empty() const { return rows_.empty(); }
  /// Opens the first row at `time` unless it is open, and returns its id, or 0 if no track is left.
  uint32_t first_track(Nanos time);

 private:
  struct Waiting {
    GpuZone zone;
    uint64_t serial = 0;

    /// The queue's top is the earliest begin. Of equal begins, zones with levels keep their order, and others go from
    /// the longest.
    bool operator<(const Waiting& other) const { return key() > other.key(); }
    [[nodiscard]] std::tuple<Nanos, Nanos, uint64_t> key() const {
      return {zone.place.begin, zone.level != 0 ? kStartOfTime : -zone.place.end, serial};
    }
  };
  struct Open {
    Nanos begin = 0;
    Nanos end = 0;
    uint32_t level = 0;
    uint64_t submission = 0;
  };
  struct Row {
    uint32_t track = 0;
    TrackIndex index{0};
    Nanos written_until = 0;
    std::vector<Open> stack;
    uint64_t linked_submission = 0;
  };

  Row* add_row(Nanos start);
  void close_one(Row& row);
  /// The row in which the zone is innermost, or else a free one. Null past the limit.
  Row* row_for(const GpuZone& zone);
  void write(const GpuZone& zone);
  void write_untimed_until(Nanos time);
  void stop_untimed(Nanos time);

  CorrelationContext& context_;
  WaitLinks& wait_links_;
  std::string name_;
  std::string unit_;
  std::priority_queue<Waiting> waiting_;
  size_t waiting_bytes_ = 0;
  uint64_t serial_ = 0;
  std::vector<Row> rows_;
  std::map<Nanos, Nanos> untimed_;  // stretches that do not overlap, by their begins
  bool is_in_untimed_ = false;      // the first row has such a zone open
  uint32_t untimed_site_ = 0;
};

}  // namespace kymo::derive
