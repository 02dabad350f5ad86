// The mapping between times and pixels.
#pragma once

#include <optional>

#include "client/analysis/range.hpp"

namespace kymo::viewer {

/// Which time is at which pixel of the plot. The origin is subtracted in integers, so a nanosecond stays a nanosecond
/// however long the capture is.
class TimeView {
 public:
  /// At the deepest zoom a nanosecond is a hundred pixels wide.
  static constexpr double kLeastScale = 0.01;

  [[nodiscard]] double x_of(Nanos time) const { return (static_cast<double>(time - origin_) - fraction_) / scale_; }
  /// None when it is out of view.
  [[nodiscard]] std::optional<int> column_of(Nanos time) const {
    const double x = x_of(time);
    return x >= 0 && x < width_ ? std::optional(static_cast<int>(x)) : std::nullopt;
  }
  /// The time at pixel `x`, rounded down to a nanosecond.
  [[nodiscard]] Nanos time_at(double x) const;
  /// The last time that is left of the plot.
  [[nodiscard]] Nanos time_before() const { return x_of(time_at(0)) < 0 ? time_at(0) : time_at(0) - 1; }
  [[nodiscard]] Range range() const { return {time_at(0), time_at(width_) + 1}; }
  /// Nanoseconds per pixel.
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] int width() const { return width_; }

  /// Keeps the same stretch of time in view.
  void resize(int width);
  /// `margin` is the share of the width that is left free on each side.
  void show(Range range, double margin);
  void pan(double pixels);
  /// The time at `x` stays there. A factor above 1 zooms in.
  void zoom(double x, double factor);
  /// Shows no more than `bounds` and a small margin, and nothing far outside them.
  void keep_within(Range bounds);

  bool operator==(const TimeView&) const = default;

 private:
  void shift(double nanoseconds);

  Nanos origin_ = 0;
  double fraction_ = 0;  // of a nanosecond, from 0 up to 1
  double scale_ = 1;
  int width_ = 1;
};

/// The share of the plot that is free on each side when the whole capture is shown.
constexpr double kViewMargin = 0.01;

}  // namespace kymo::viewer
