#include "client/analysis/findings/frame_causes.hpp"

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/search/function_scan.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/queue_time.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/process_labels.hpp"

namespace kymo::analysis::checks {
namespace {

constexpr size_t kMostFrameTracks = 128;
constexpr size_t kMostFrameLocks = 8;
// A cause must account for this share of the time by which the frame is longer than the median.
constexpr double kLeastCauseShare = 0.5;
constexpr double kLeastZoneShare = 0.2;  // less, since the time is often spread over several zones
/// CPU time needs every zone and context switch to be read, so longer frames are compared by wall time.
constexpr Nanos kLongestCpuFrame = 2 * kSecond;

}  // namespace

FrameCauses::FrameCauses(Context& context, ProcessIndex process, std::vector<Range> typical, double median)
    : context_(context), typical_(std::move(typical)), median_(median), zones_(Scope::everything(context.snapshot)) {
  zones_.range = context.scope.range;
  if (process != kNoProcess) narrow_to_processes(context.snapshot, {process}, zones_);
  locks_ = awaited_locks(context, zones_, kMostFrameLocks);
  for (const TrackIndex thread : distinct_threads(context.snapshot)) {
    const Track& track = context.track(thread);
    if (track.process == process && !track.is_of_handlers && context.has_exact_schedule(thread))
      schedules_.push_back(track.schedule);
  }
  for (std::vector<TrackIndex>* tracks : {&zones_.tracks, &schedules_})
    keep_top(*tracks, kMostFrameTracks, [&](TrackIndex each) { return context.track(each).zones; });

  std::vector<double> running;
  std::vector<double> starved;
  for (const Range frame : typical_) {
    if (const std::optional<CoreUse> use = core_use_in(frame)) {
      running.push_back(use->running);
      starved.push_back(use->starved);
    }
  }
  if (!running.empty()) usual_use_ = {median_of(running), median_of(starved)};
}

std::optional<FrameCauses::CoreUse> FrameCauses::core_use_in(Range frame) {
  constexpr size_t kMostChanges = 1'000'000;
  struct Change {
    Nanos time;
    int running;
    int runnable;
  };
  std::vector<Change> changes;
  bool is_observed = false;
  for (const TrackIndex schedule : schedules_) {
    const auto add = [&](const NodeRef& ref, const ZoneLeaf& leaf) {
      if (leaf.rows.empty()) return true;
      for (const Zone& zone : touching(leaf.rows[0], frame)) {
        const RunState state = context_.dictionary.state_of(zone.label);
        const Range part{std::max({zone.begin, ref.begin, frame.from}), std::min(zone.end, frame.to)};
        is_observed = true;
        const int running = state == RunState::running ? 1 : 0;
        const int runnable = is_runnable(state) ? 1 : 0;
        if (part.from < part.to && running + runnable != 0)
          changes.insert(changes.end(), {{part.from, running, runnable}, {part.to, -running, -runnable}});
      }
      return changes.size() < kMostChanges;
    };
    if (!visit_leaves_in(context_.reader, context_.track(schedule).roots, frame, {}, add)) return std::nullopt;
  }
  if (!is_observed) return std::nullopt;

  std::sort(changes.begin(), changes.end(),
            [](const Change& left, const Change& right) { return left.time < right.time; });
  const MachineIndex machine = machine_of(context_.snapshot, context_.track(schedules_[0]));
  const int cores = static_cast<int>(std::max(count_cores(context_.snapshot, machine), 1U));
  CoreUse use;
  Change now{frame.from, 0, 0};
  for (const Change& change : changes) {
    const double time = to_double(change.time - now.time);
    use.running += now.running * time;
    if (now.runnable > 0 && now.running < cores) use.starved += time;
    now = {change.time, now.running + change.running, now.runnable + change.runnable};
  }
  return use;
}

bool FrameCauses::find_lock(Range frame, FrameCause& cause) {
  const double length = to_double(frame.to - frame.from);
  double greatest = kLeastCauseShare * (length - median_);
  for (const LockUsers& lock : locks_) {
    if (to_double(lock.waits.inclusive) < greatest) continue;
    std::pair<TrackIndex, NameRow> longest;
    for (const auto& [row, totals] : lock.waiters) {
      if (to_double(totals.inclusive) < greatest) continue;
      const NameRow waits = statistics_of(context_.reader, context_.track(row), lock.waiting, frame);
      if (waits.inclusive > longest.second.inclusive) longest = {row, waits};
    }
    const double waited = to_double(longest.second.inclusive);
    if (waited < greatest || longest.first == kNoTrack) continue;

    // A thread that always waits, waits longer in a longer frame without being its cause.
    const Track& row = context_.track(longest.first);
    std::vector<double> usual;
    usual.reserve(typical_.size());
    for (const Range each : typical_)
      usual.push_back(to_double(statistics_of(context_.reader, row, lock.waiting, each).inclusive));
    const std::optional<FoundZone> zone =
        find_by_length(context_.reader, row, lock.waiting, longest.second.max, frame.from);
    if (!zone) continue;
    const LockZone wait{longest.first, *zone};
    const WaitCause wait_cause = cause_of_wait(context_, lock, wait, 16);
    const double added = wait_cause.own_share * waited - median_of(usual) * length / median_;
    if (added < greatest) continue;
    greatest = added;
    cause.kind = FrameCause::Kind::lock;
    cause.lock = lock.name;
    cause.wait = wait;
    cause.wait_cause = wait_cause;
  }
  return cause.kind == FrameCause::Kind::lock;
}

FrameCauses::SelfTimes FrameCauses::self_times_in(Range frame, bool is_cpu_time) {
  Scope part{.range = frame, .tracks = zones_.tracks};
  SelfTimes times;
  if (!is_cpu_time) {
    for (const NameRow& row : statistics(context_.reader, context_.snapshot, part)) {
      if (!is_queue_name(context_.dictionary, row.name)) times[row.name] = to_double(row.self);
    }
    return times;
  }
  part.state = context_.dictionary.find_name(name_of_state(RunState::running));
  if (const auto flat = flat_table(context_.reader, context_.snapshot, part, Grouping::name)) {
    for (const FlatRow& row : flat->rows) times[row.name] = to_double(row.self);
  }
  return times;
}

std::vector<FrameDifference> FrameCauses::differences_in(Range frame, bool is_cpu_time) {
  constexpr size_t kMostDifferences = 3;
  std::vector<SelfTimes>& usual_times = usual_times_[is_cpu_time ? 1 : 0];
  while (usual_times.size() < typical_.size())
    usual_times.push_back(self_times_in(typical_[usual_times.size()], is_cpu_time));

  std::vector<FrameDifference> differences;
  for (const auto& [name, time] : self_times_in(frame, is_cpu_time)) {
    std::vector<double> usual;
    usual.reserve(usual_times.size());
    for (const SelfTimes& times : usual_times) usual.push_back(times.contains(name) ? times.at(name) : 0);
    differences.push_back({name, time, median_of(std::move(usual))});
  }
  keep_top(differences, kMostDifferences, [](const FrameDifference& each) { return each.time - each.usual; });
  std::erase_if(differences, [&](const FrameDifference& each) {
    return each.time - each.usual < kLeastZoneShare * (to_double(frame.to - frame.from) - median_) / 2;
  });
  return differences;
}

FrameCause FrameCauses::cause_of(Range frame) {
  const double length = to_double(frame.to - frame.from);
  const double excess = length - median_;
  const std::optional<CoreUse> use = core_use_in(frame);
  FrameCause cause{.knows_scheduling = use && usual_use_};
  if (!find_lock(frame, cause) && use && usual_use_) {
    // Threads that are always busy use more CPU time in a longer frame, whatever made it long.
    const double new_work = use->running - usual_use_->running * length / median_;
    if (use->starved - usual_use_->starved >= kLeastCauseShare * excess && new_work < median_ / 2) {
      cause.kind = FrameCause::Kind::machine;
      return cause;
    }
    cause.is_work = use->running - usual_use_->running >= kLeastCauseShare * excess && length <= kLongestCpuFrame;
  }
  const auto is_explained = [&] {
    return !cause.differences.empty() &&
           cause.differences[0].time - cause.differences[0].usual >= kLeastZoneShare * excess;
  };
  if (cause.is_work) cause.differences = differences_in(frame, true);
  if (!is_explained()) {
    cause.is_work = false;
    cause.differences = differences_in(frame, false);
  }
  if (cause.kind != FrameCause::Kind::lock && is_explained()) cause.kind = FrameCause::Kind::zone;
  return cause;
}

std::optional<FindingPlace> FrameCauses::longest_zone(std::string label, NameId name, Range frame) {
  std::pair<TrackIndex, NameRow> longest;
  for (const TrackIndex each : zones_.tracks) {
    const NameRow row = statistics_of(context_.reader, context_.track(each), name, frame);
    if (row.max > longest.second.max) longest = {each, row};
  }
  if (longest.first == kNoTrack) return std::nullopt;
  const std::optional<FoundZone> zone =
      find_by_length(context_.reader, context_.track(longest.first), name, longest.second.max, frame.from);
  return zone ? std::optional(context_.place_of(std::move(label), longest.first, *zone)) : std::nullopt;
}

}  // namespace kymo::analysis::checks
