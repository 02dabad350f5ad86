// What the checks behind findings.hpp share: the part of the capture that they look at, look-ups, and wording.
//
// A check first screens the index's totals, and then reads a bounded number of single zones to confirm and explain what
// it suspects. Time in which a thread only lacked a core is never held against the program's code.
#pragma once

#include <algorithm>

#include "client/analysis/findings/findings.hpp"

namespace kymo::analysis::checks {

/// A finding is severe if it costs this share of the time.
constexpr double kSevereShare = 0.1;

class Context {
 public:
  Context(Reader& blocking_reader, const Snapshot& whole, const Scope& asked, bool has_all);

  /// Reports the running check's progress, from 0 to 1. Once it has returned false, it always does.
  bool go_on(double done);
  /// A callback for a query that runs while the check's progress is `done`.
  OnProgress progress_at(double done);
  void skip(FindingKind kind, std::string reason) { result.skipped.push_back({kind, std::move(reason)}); }

  [[nodiscard]] const Track& track(TrackIndex index) const { return *snapshot.tracks[index]; }
  [[nodiscard]] const std::string& text(NameId name) const { return dictionary.text(name); }
  [[nodiscard]] NameId name_of_zone(const FoundZone& zone) const { return dictionary.label(zone.label).name; }
  /// `time` as a share of the range's length.
  [[nodiscard]] double share_of(double time) const;
  /// "6.912 s", from the capture's start.
  [[nodiscard]] std::string moment(Nanos time) const;
  /// The thread's quoted name, with its id if that is needed to tell it from others.
  [[nodiscard]] std::string thread_name(TrackIndex thread) const;
  /// Whether the thread's every context switch was recorded.
  [[nodiscard]] bool has_exact_schedule(TrackIndex thread) const;

  /// The thread's state, or RunState::none if that was not observed exactly.
  RunState state_at(TrackIndex thread, Nanos time);
  /// The innermost zone that a thread, or the task that it ran, had open.
  std::optional<NameId> zone_at_time(TrackIndex thread, Nanos time);
  /// The thread's sampled stack, in short and from the inside out. Empty if no sample covers the time.
  std::string sampled_stack_at(TrackIndex thread, Nanos time);
  /// A task's zone is placed on the thread that ran it, if that thread's track of tasks has the zone too.
  FindingPlace place_of(std::string label, TrackIndex track_index, const FoundZone& zone);

  Reader& reader;
  const Snapshot& snapshot;
  const Dictionary& dictionary;
  bool has_all_threads;
  Scope scope;                      // of zones
  Range range;                      // the part of the scope's range that the capture covers
  std::vector<TrackIndex> threads;  // one track for each of the program's threads in the scope
  OnProgress on_progress;
  bool is_cancelled = false;
  Findings result;

 private:
};

/// Visits, in order of time, the leaves that overlap the range and may have zones of all the names, until `visit`
/// returns false. Returns whether it went on to the end.
bool visit_leaves_in(Reader& reader, const std::vector<NodeRef>& refs, Range range, std::span<const NameId> names,
                     const std::function<bool(const NodeRef&, const ZoneLeaf&)>& visit);

/// Keeps the `most` elements with the greatest `size_of`, in descending order. Ties keep their order.
template <typename T>
void keep_top(std::vector<T>& list, size_t most, const auto& size_of) {
  std::stable_sort(list.begin(), list.end(),
                   [&](const T& left, const T& right) { return size_of(left) > size_of(right); });
  if (list.size() > most) list.erase(list.begin() + static_cast<ptrdiff_t>(most), list.end());
}

/// The value that this share of the values does not exceed; 0 if there are none.
double quantile_of(std::vector<double> values, double share);
inline double median_of(std::vector<double> values) {
  return quantile_of(std::move(values), 0.5);
}

/// Rounds to a whole number, and saturates.
int64_t rounded(double value);
/// A user's text in quotes, safe to print. A long one loses its middle.
std::string in_quotes(std::string_view name);
/// "7.3 %".
std::string percent(double share);
/// "'leaf' ← 'caller' ← 'its caller'", from a stack that is listed from the outside in. Runtime frames are left out.
std::string short_stack(std::span<const std::string> stack);

// The checks. Each adds its findings to the context's result, or says why it was skipped.
void check_deadlocks(Context& context);
void check_hitches(Context& context);
void check_gpu(Context& context);
void check_locks(Context& context);
void check_leaks(Context& context);
void check_growth(Context& context);
void check_threads(Context& context);

}  // namespace kymo::analysis::checks
