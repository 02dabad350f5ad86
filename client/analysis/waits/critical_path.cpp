#include "client/analysis/waits/critical_path.hpp"

#include "client/analysis/waits/carried_zones.hpp"
#include "client/analysis/waits/task_runs.hpp"

namespace kymo::analysis {
namespace {

class PathFinder {
 public:
  /// Where the path comes to a run that is shorter than `least_run`, and in which nothing held the task up, the run
  /// stays in its thread's step.
  PathFinder(Reader& reader, const Snapshot& snapshot, Nanos least_run)
      : reader_(reader), snapshot_(snapshot), threads_(snapshot), least_run_(least_run) {}

  /// Goes back from `range.to`, and returns the time at which its earliest step starts. A flow may lead before
  /// `range.from`, but not before the `floor`.
  Nanos walk(TrackIndex track_index, Range range, Nanos floor, std::optional<CausalLink> next, size_t depth) {
    constexpr size_t kMostSteps = 2000;
    constexpr size_t kDeepest = 256;
    ThreadTracks thread = threads_.find(track_index, range.to);
    // A waker was running, so its own wake-up came strictly earlier. This also keeps wake-ups from forming a cycle.
    Nanos latest = next && is_kernel_wake_up(snapshot_, *next) ? range.to - 1 : range.to;
    std::optional<TaskRun> run;  // set while the path is in a task that it has come to through the task's thread
    for (;;) {
      // Earlier tasks on the same track are not part of this task's past.
      if (depth != 0 && is_task(thread)) range.from = std::max(range.from, start_of_work(thread.shown, range.to));
      std::optional<CausalLink> link =
          run ? cause_in_run(*run, range, latest, floor) : last_cause(thread, range, latest, floor, range.from);
      const bool is_full = steps.size() + 1 >= kMostSteps || depth == kDeepest;
      if (!run && !is_full && (run = run_to_enter(thread, range, latest, floor, link))) {
        const Nanos end = std::min(run->range.to, range.to);
        if (end < range.to) steps.push_back({thread.shown, {end, range.to}, std::exchange(next, std::nullopt)});
        latest = std::min(latest, range.to = end);
        continue;
      }
      if (run && (!link || is_full)) {
        // Before the run, the task had to wait for its thread.
        const Nanos begin = std::max(std::min(run->range.from, range.to), range.from);
        if (begin < range.to || next)
          steps.push_back({run->task, {begin, range.to}, std::exchange(next, std::nullopt), link.has_value()});
        if (begin == range.from) return begin;
        thread = threads_.find(std::exchange(run, std::nullopt)->thread, begin);
        latest = std::min(latest, range.to = begin);
        continue;
      }
      if (!link || is_full) {
        steps.push_back({thread.shown, range, std::move(next), link.has_value()});
        return range.from;
      }
      steps.push_back({run ? run->task : thread.shown, {link->to_time, range.to}, std::exchange(next, std::nullopt)});
      if (link->kind == CausalLink::Kind::flow) {
        run.reset();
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
      if (run && range.to < run->range.from) run = run_before(*run, range.to);
    }
  }

  std::vector<PathStep> steps;  // in reverse order of time

 private:
  static constexpr size_t kMostPassed = 100'000;

  [[nodiscard]] bool is_task(const ThreadTracks& thread) const {
    return snapshot_.tracks[thread.shown]->kind == TrackKind::task;
  }

  /// The last link that arrives up to `latest`. For a task, that may be a wake-up of a thread that was running it;
  /// those are looked for only after `earliest`.
  std::optional<CausalLink> last_link(const ThreadTracks& thread, Nanos latest, Nanos earliest) {
    std::optional<CausalLink> link = last_arrival(reader_, snapshot_, thread, latest);
    if (link) earliest = std::max(earliest, link->to_time);
    if (!is_task(thread) || earliest >= latest) return link;
    visit_runs(reader_, snapshot_, thread.shown, {earliest, latest}, WalkOrder::backwards, [&](const TaskRun& run) {
      if (run.thread == kNoTrack) return true;
      const ThreadTracks woken{.schedules = threads_.find(run.thread, run.range.from).schedules};
      std::optional<CausalLink> wake_up = last_arrival(reader_, snapshot_, woken, std::min(latest, run.range.to));
      if (!wake_up || wake_up->to_time <= std::max(earliest, run.range.from)) return true;
      link = std::move(wake_up);
      return false;
    });
    return link;
  }

  /// The last link that held a task up in one run, or that led to the run. A wake-up did not lead to it if the task
  /// then was ready for longer than it had waited: such a task was mostly held up by its thread.
  std::optional<CausalLink> cause_in_run(const TaskRun& run, Range range, Nanos latest, Nanos floor) {
    std::optional<CausalLink> link =
        last_cause({.own = run.task, .shown = run.task}, range, latest, floor, std::max(range.from, run.range.from));
    if (!link || link->to_time < run.range.from) return std::nullopt;
    const bool resumes = link->kind == CausalLink::Kind::wake && link->to_time == run.range.from;
    return resumes && link->to_time - link->from_time > link->wait / 2 ? std::nullopt : link;
  }

  /// The thread's last run in the range that is worth a step, if it ends after `link`, the thread's own last cause.
  std::optional<TaskRun> run_to_enter(const ThreadTracks& thread, Range range, Nanos latest, Nanos floor,
                                      const std::optional<CausalLink>& link) {
    // A wake-up at the very end of the range may lie in a run.
    Range rest{link ? std::max(range.from, std::min(link->to_time, range.to - 1)) : range.from, range.to};
    for (; rest.from < rest.to && passed_runs_ < kMostPassed; ++passed_runs_) {
      const std::optional<TaskRun> run = last_run_on(reader_, snapshot_, thread.own, rest);
      if (!run) break;
      const Nanos end = std::min(run->range.to, range.to);
      if (run->task != kNoTrack && (range.overlap(run->range.from, end) >= least_run_ ||
                                    cause_in_run(*run, {range.from, end}, std::min(latest, end), floor)))
        return run;
      rest.to = run->range.from;
    }
    return std::nullopt;
  }

  /// The task's last run that began before `time`. If that is unknown, an empty run on the thread of the `later` one.
  TaskRun run_before(const TaskRun& later, Nanos time) {
    TaskRun found{later.task, later.thread, {time, time}};
    visit_runs(reader_, snapshot_, later.task, {kStartOfTime, time - 1}, WalkOrder::backwards, [&](const TaskRun& run) {
      if (run.thread != kNoTrack) found = run;
      return false;
    });
    return found;
  }

  /// The last link up to `latest` that held the thread up within the range. A flow sent before `floor` does not count,
  /// since the thread's own earlier work was the cause. Nor does a flow that the thread sent to itself within the
  /// range. `earliest` is for `last_link`.
  std::optional<CausalLink> last_cause(const ThreadTracks& thread, Range range, Nanos latest, Nanos floor,
                                       Nanos earliest) {
    for (;; ++passed_) {
      std::optional<CausalLink> link = last_link(thread, latest, earliest);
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
  Nanos least_run_;
  size_t passed_ = 0;
  size_t passed_runs_ = 0;
};

}  // namespace

std::vector<PathStep> critical_path(Reader& reader, const Snapshot& snapshot, const Call& call) {
  constexpr Nanos kRunsInCall = 1000;  // more runs than this cannot all get a step
  const Call whole = task_call_of(reader, snapshot, call).value_or(call);
  PathFinder finder(reader, snapshot, std::max<Nanos>((whole.zone.end - whole.zone.begin) / kRunsInCall, 1));
  finder.walk(whole.track, {submitted_work_of(reader, snapshot, whole).zone.begin, whole.zone.end}, kStartOfTime,
              std::nullopt, 0);
  std::reverse(finder.steps.begin(), finder.steps.end());
  return std::move(finder.steps);
}

}  // namespace kymo::analysis
