// The points of a function's plot over time: the length of each call, or the function's sum in each frame. They are
// given one at a time, so memory does not grow with their number. The reader must be blocking (`Reader::waits`).
#pragma once

#include "client/analysis/scope_walk.hpp"
#include "client/analysis/search/zone_query.hpp"
#include "client/analysis/trends/time_slices.hpp"

namespace kymo::analysis {

/// What is plotted.
struct PlotSubject {
  NameId name = 0;
  /// The name is looked for among zones and tasks, then spans, locks and states. This puts spans first.
  bool prefers_spans = false;
  std::optional<Slicing> sums;  // none for each call

  bool operator==(const PlotSubject&) const = default;
};

/// One call, or the sum of one slice.
struct PlotPoint {
  /// The value of a call that has not ended, and of a call or slice that was observed only in part.
  static constexpr int64_t kUnknown = -1;

  Nanos time = 0;  // where it is plotted: its begin, or the scope's start if that is later
  int64_t value = 0;
  Range span;
  // Of a call.
  TrackIndex track = kNoTrack;
  uint32_t depth = 0;
  LabelId label = kNoLabel;
  // Of a frame.
  uint64_t frame = 0;

  [[nodiscard]] bool is_call() const { return track != kNoTrack; }
  [[nodiscard]] FoundZone zone() const { return {depth, label, span.from, span.to}; }
  bool operator==(const PlotPoint&) const = default;
};

/// The range of time that a plot of the scope spans.
Range plotted_range(const Snapshot& snapshot, const Scope& scope);

/// The scope for whole slices: a selected call is replaced by its time and its thread.
Scope scope_for_slices(Scope scope);

/// The unit of a sum: "ns", or for samples the unit of their weights.
std::string unit_of_sums(const Snapshot& snapshot, const Dictionary& dictionary, const Scope& scope);

/// A call's value is its length, or with gates, as for CPU time, the time in which those were open. In a track of
/// samples, a "call" is a run of consecutive samples that have the function on their stack.
///
/// A slice's value is the function's inclusive time in it on all of the scope's tracks, or the weight of its samples.
class PlotSource {
 public:
  using Visit = std::function<void(const PlotPoint&)>;

  PlotSource(Reader& reader, const Snapshot& snapshot, const Scope& scope, const PlotSubject& subject);

  /// Gives the points whose spans overlap `range`: calls track by track, and slices in order of time. Returns false if
  /// it was cancelled.
  bool visit(Range range, const OnProgress& on_progress, const Visit& take) const;
  /// Like `visit`, for the points whose `time` is in `range`.
  bool visit_plotted(Range range, const OnProgress& on_progress, const Visit& take) const;

  /// The count, least and greatest length of the calls that overlap `range`, ignoring the scope's conditions. It reads
  /// only the index.
  [[nodiscard]] NameRow calls_by_index(Range range) const;
  /// Limits that hold for all values in `range`, if the index can tell them.
  [[nodiscard]] std::optional<Bounds> bounds_by_index(Range range) const;

  [[nodiscard]] const PlotSubject& subject() const { return subject_; }
  [[nodiscard]] std::string unit() const;

 private:
  Reader& reader_;
  const Snapshot& snapshot_;
  PlotSubject subject_;
  Scope scope_;
  Nanos start_;
};

}  // namespace kymo::analysis
