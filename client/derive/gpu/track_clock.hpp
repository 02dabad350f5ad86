// Maps the ticks of a track's own clock to the capture's time, and says by how much that may be off.
#pragma once

#include <deque>
#include <optional>

#include "client/capture/model/tracks.hpp"
#include "client/namespaces.hpp"

namespace kymo::derive {

/// A zone's ticks, and what is known of its time without them.
struct TickedZone {
  uint64_t begin = 0;
  uint64_t length = 0;
  std::optional<Nanos> submitted;  // it cannot have begun earlier
  Nanos given = 0;                 // it cannot have ended later
};

struct PlacedZone {
  Nanos begin = 0;
  Nanos end = 0;
  Nanos error = 0;  // or kUnknownClockError
};

/// What the program has declared of a clock.
struct ClockRate {
  double tick = 0;  // in nanoseconds; 0 if the rate varies
  uint32_t bits = 64;

  bool operator==(const ClockRate&) const = default;

  /// The ticks from `origin` to `ticks`. Of the values that the clock's wrapping allows, this is the nearest to `near`.
  [[nodiscard]] double distance(uint64_t origin, uint64_t ticks, double near = 0) const;
  /// After how many ticks the clock wraps.
  [[nodiscard]] double range() const;
};

/// A line through calibration points, for a stretch of time in which the clock did not jump.
///
/// Each point is an interval. A point narrows those before it and is narrowed by them, as far as the clocks can have
/// drifted in between, so a reading that was interrupted does no harm. Whatever has been mapped stays as it is, which
/// keeps zones in their order.
class CalibratedClock {
 public:
  CalibratedClock(ClockRate rate, uint64_t ticks, Nanos time, Nanos error);

  /// Returns false if the clock has jumped. The point then belongs to a new CalibratedClock.
  bool add(uint64_t ticks, Nanos time, Nanos error);
  [[nodiscard]] PlacedZone place(const TickedZone& zone) const;
  /// Keeps later points from moving the zone.
  void freeze(const TickedZone& zone);

  [[nodiscard]] Nanos last_time() const;
  /// False for a clock whose rate varies, until it has two points.
  [[nodiscard]] bool has_rate() const { return rate_.tick != 0 || points_.size() > 1; }

 private:
  /// Ticks and times count from the first point.
  struct Point {
    double ticks = 0;
    double time = 0;
    double error = 0;
  };

  /// Nanoseconds per tick, and the share by which that may be wrong.
  [[nodiscard]] std::pair<double, double> slope() const;
  [[nodiscard]] Point extend(const Point& from, double ticks) const;
  [[nodiscard]] Point at(double ticks) const;
  [[nodiscard]] double ticks_of_end(const TickedZone& zone) const;
  void narrow_earlier_points();

  ClockRate rate_;
  uint64_t first_ticks_;
  Nanos first_time_;
  std::deque<Point> points_;
  double frozen_until_;
};

/// For a track without calibration points. Each zone bounds the offset between the clocks, since the zone lies between
/// its submit and the moment at which it is given. Work that finds the device idle starts at once, so the offset is
/// taken to be the least that the submits allow. Lengths are exact.
class InferredClock {
 public:
  explicit InferredClock(ClockRate rate) : rate_(rate) {}

  /// Narrows the bounds. Returns false if the zone contradicts them; it then sets new ones.
  bool observe(const TickedZone& zone);
  /// The zone must have been observed. The offset changes only if `starts_batch`, so that related zones stay nested.
  PlacedZone place(const TickedZone& zone, bool starts_batch);

 private:
  /// The zone's begin and end in nanoseconds from the first zone's begin.
  [[nodiscard]] std::pair<double, double> span_of(const TickedZone& zone) const;

  ClockRate rate_;
  std::optional<TickedZone> first_;
  Nanos observed_at_ = 0;
  // Of the offset, which counts from when the first zone was given.
  double least_ = 0;
  double greatest_ = 0;
  std::optional<double> offset_;
  double placed_until_ = 0;
};

}  // namespace kymo::derive
