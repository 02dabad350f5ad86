#include "client/analysis/waits/critical_path.hpp"

namespace kymo::analysis {
namespace {

class PathFinder {
 public:
  PathFinder(Reader& reader, const Snapshot& snapshot) : reader_(reader), snapshot_(snapshot), threads_(snapshot) {}

  /// Goes back from `range.to`, and returns the time at which its earliest step starts. A flow may lead before
  /// `range.from`, but not before the `floor`.
  Nanos walk(TrackIndex track_index, Range range, Nanos floor, std::optional<CausalLink> next, size_t depth) {
    constexpr size_t kMostSteps = 2000;
    constexpr size_t kDeepest = 256;
    ThreadTracks thread = threads_.find(track_index, range.to);
    // A waker was running, so its own wake-up came strictly earlier. This also keeps wake-ups from forming a cycle.
    Nanos latest = next && is_kernel_wake_up(snapshot_, *next) ? range.to - 1 : range.to;
    for (;;) {
      // Earlier tasks on the same track are not part of this task's past.
      if (depth != 0 && snapshot_.tracks[thread.shown]->kind == TrackKind::task)
        range.from = std::max(range.from, start_of_work(thread.shown, range.to));
      std::optional<CausalLink> link = last_cause(thread, range, latest, floor);
      if (!link || steps.size() + 1 >= kMostSteps || depth == kDeepest) {
        steps.push_back({thread.shown, range, std::move(next), link.has_value()});
        return range.from;
      }
      steps.push_back({thread.shown, {link->to_time, range.to}, std::exchange(next, std::nullopt)});
      if (link->kind == CausalLink::Kind::flow) {
        thread = threads_.find(link->from, link->from_time);
        range = {std::max(floor, start_of_work(link->from, link->from_time)), link->from_time};
        latest = range.to;
        next = std::move(link);
        continue;
      }
      // What the waker's steps leave of the wait stays with the waiting thread.
      const Nanos since = std::max(start_of_cause(*link), range.from);
      range.to = walk(link->from, {since, link->from_time}, since, link, depth + 1);
      if (range.to == range.from) return range.from;
      latest = std::min(range.to, link->to_time - 1);
    }
  }

  std::vector<PathStep> steps;  // in reverse order of time

 private:
  /// The last link up to `latest` that held the thread up within the range. A flow sent before `floor` does not count,
  /// since the thread's own earlier work was the cause. Nor does a flow that the thread sent to itself within the
  /// range.
  std::optional<CausalLink> last_cause(const ThreadTracks& thread, Range range, Nanos latest, Nanos floor) {
    constexpr size_t kMostPassed = 100'000;
    for (;; ++passed_) {
      std::optional<CausalLink> link = last_arrival(reader_, snapshot_, thread, latest);
      if (!link || link->to_time < range.from || (link->from == link->to && link->from_time >= range.to))
        return std::nullopt;
      if (link->kind != CausalLink::Kind::flow)
        return link->from_time >= range.from && link->to_time > range.from ? link : std::nullopt;
      const bool is_own = link->from == link->to && link->from_time >= range.from;
      if (link->from_time >= floor && (!is_own || passed_ == kMostPassed)) return link;
      if (passed_ == kMostPassed) return std::nullopt;
      latest = link->to_time - 1;
    }
  }

  /// From when the waker explains a wait: from the start of the wait, or from the waker's birth if that is later.
  [[nodiscard]] Nanos start_of_cause(const CausalLink& link) const {
    const Nanos birth = is_kernel_wake_up(snapshot_, link) ? snapshot_.tracks[link.from]->start : kStartOfTime;
    return std::min(std::max(link.to_time - std::max<Nanos>(link.wait, 1), birth), link.from_time);
  }

  Nanos start_of_work(TrackIndex track_index, Nanos time) {
    const std::optional<FoundZone> zone = zone_near(reader_, *snapshot_.tracks[track_index], 0, time, 0);
    return zone ? std::min(zone->begin, time) : time;
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  ThreadFinder threads_;
  size_t passed_ = 0;
};

}  // namespace

std::vector<PathStep> critical_path(Reader& reader, const Snapshot& snapshot, const Call& call) {
  PathFinder finder(reader, snapshot);
  finder.walk(call.track, {call.zone.begin, call.zone.end}, kStartOfTime, std::nullopt, 0);
  std::reverse(finder.steps.begin(), finder.steps.end());
  return std::move(finder.steps);
}

}  // namespace kymo::analysis
