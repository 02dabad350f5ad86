// One track with a clock of its own. It places the track's zones in time, repairs what the device got wrong, and knows
// up to when the track is complete.
#pragma once

#include <variant>

#include "client/derive/gpu/gpu_rows.hpp"

namespace kymo::derive {

/// Zones wait for the calibration point that follows them, so that they lie between two. Then they wait in GpuRows
/// until no earlier zone can come. All calls must be in order of time, which is `now`.
class GpuTrack {
 public:
  GpuTrack(CorrelationContext& context, WaitLinks& wait_links, std::string name, std::string unit, Nanos now)
      : context_(context), rows_(context, wait_links, std::move(name), std::move(unit)), created_(now) {}

  void declare(ClockRate rate, Nanos now);
  void calibrate(uint64_t ticks, Nanos time, Nanos error, Nanos now);
  void submit(const Submission& submission);
  /// `zone.place` is yet to be found from `ticks`.
  void add(GpuZone zone, const TickedZone& ticks);
  void complete(Nanos time);
  void report(std::optional<Problem> problem, const Submission& untimed, Nanos now);
  /// Events may be missing from here until the track's next zone.
  void note_gap();

  /// Writes what is ready, and returns the time up to which the track is complete.
  Nanos catch_up(Nanos now);
  void end(Nanos now);

 private:
  struct Unplaced {
    GpuZone zone;
    TickedZone ticks;
  };

  [[nodiscard]] bool is_ready(const Unplaced& next, Nanos now) const;
  void place_ready_zones(Nanos now);
  void place(Unplaced& next);
  [[nodiscard]] bool is_possible(const TickedZone& ticks) const;
  PlacedZone place_by_calibration(const TickedZone& ticks);
  PlacedZone place_by_inference(const Unplaced& next);
  /// Moves a zone that lies outside its bounds into them.
  void fit(const TickedZone& ticks, PlacedZone& place);
  void leave_untimed(Problem problem, const TickedZone& ticks);
  void note_wrap(const TickedZone& ticks);
  void count(Problem problem, Nanos time);
  void note_reported(const Submission& submission);
  [[nodiscard]] Nanos settled_until(Nanos now);

  CorrelationContext& context_;
  GpuRows rows_;
  Nanos created_;

  std::optional<ClockRate> rate_;
  std::optional<CalibratedClock> clock_;
  std::optional<CalibratedClock> previous_clock_;  // from before the last jump
  std::optional<InferredClock> inferred_;
  Nanos clock_error_ = 0;
  Nanos shift_ = 0;  // the last repair, which the zone's children need too

  std::deque<std::variant<Unplaced, Nanos>> unplaced_;  // a time is that of a `complete`
  size_t unplaced_bytes_ = 0;
  uint64_t last_submission_ = 0;  // of the last zone that was placed
  Nanos last_given_ = kStartOfTime;
  std::optional<uint64_t> latest_ticks_;

  std::deque<Submission> unreported_;  // later than all that have had a zone
  Nanos last_submit_ = kStartOfTime;
  std::optional<Nanos> declared_complete_;
  /// When recent zones were given, and their begins. Both ascend, so the first has the earliest begin.
  std::deque<std::pair<Nanos, Nanos>> recent_;
  Nanos complete_ = kStartOfTime;
  std::optional<Nanos> gap_from_;
};

}  // namespace kymo::derive
