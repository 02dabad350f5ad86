// Looks up the points of a series. With a non-blocking Reader, an answer is complete only if the reader has had no
// cache misses.
#pragma once

#include <optional>

#include "client/analysis/range.hpp"
#include "client/capture/storage/reader.hpp"

namespace kymo::analysis {

/// The latest point at or before `time`; of several at one time, the one that came last.
std::optional<Point> point_at(Reader& reader, const Series& series, Nanos time);

/// The earliest point after `time`.
std::optional<Point> point_after(Reader& reader, const Series& series, Nanos time);

uint64_t count_points(Reader& reader, const Series& series, Range range);

/// Gives the range's points a leaf at a time, until `visit` returns false. Returns whether it went on to the end.
bool visit_points(Reader& reader, const Series& series, Range range,
                  const std::function<bool(std::span<const Point>)>& visit);

/// The first `most` points of the range, in order of time.
std::vector<Point> points_in(Reader& reader, const Series& series, Range range, size_t most);

/// The first point that has the range's greatest value: for frames, the end of the slowest. With a finite `enough`,
/// returns the first point above `enough` instead.
std::optional<Point> greatest_point(Reader& reader, const Series& series, Range range = {},
                                    double enough = std::numeric_limits<double>::infinity());

/// The length above which a frame is slow. If `budget` is 0, it is derived from the mean length.
double slow_frame_length(const Series& series, Nanos budget);

struct Frame {
  uint64_t number = 0;  // from 1
  Nanos begin = 0;
  std::optional<Nanos> end;     // none after the last boundary
  bool is_interrupted = false;  // by a gap or a pause, so it may be many frames
};
/// The length so far of the frame after the last boundary. It is 0 if the program exited, since that time is then the
/// program's shutdown.
Nanos open_frame_length(const Snapshot& snapshot, const Series& series);

std::optional<Frame> frame_at(Reader& reader, const Series& series, Nanos time);

}  // namespace kymo::analysis
