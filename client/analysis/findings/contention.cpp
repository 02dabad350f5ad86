// The checks for deadlocks and for contended locks. A lock stands out if it stalls a thread, or if its waits add up to
// much of the time. A wait for a holder that only lacked a core is the machine's doing, and does not count.
#include <fmt/core.h>

#include "client/analysis/findings/lock_users.hpp"
#include "client/analysis/reports/report.hpp"
#include "client/analysis/scope_walk.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis::checks {
namespace {

constexpr Nanos kStall = 10 * kMillisecond;
constexpr Nanos kSingleStall = 20 * kMillisecond;  // shorter stalls must recur
constexpr double kLeastWaitShare = 0.1;            // of the time, summed over the threads
constexpr size_t kMostCheckedLocks = 12;
constexpr size_t kLongWaitsChecked = 24;
constexpr size_t kOtherWaitsChecked = 64;

bool is_deadlock(const Remark& remark) {
  return remark.topic == Remark::Topic::deadlock;
}

/// Some or all of a lock's waits. They always include each waiter's longest.
struct WaitList {
  std::vector<LockZone> waits;  // the longest first
  bool is_whole = true;
};

WaitList list_waits(Context& context, const LockUsers& lock, double done) {
  constexpr size_t kMostNodes = 128;
  constexpr size_t kMostWaits = 2048;
  WaitList list{.is_whole = lock.waiting_threads == lock.waiters.size()};
  Scope one = scope_for(TrackKind::lock_user, context.snapshot, context.scope);
  for (const auto& [row, totals] : lock.waiters) {
    one.tracks = {row};
    size_t nodes = 0;
    size_t waits = 0;
    Nanos longest = 0;
    const auto has_budget = [&](double) { return context.go_on(done) && ++nodes <= kMostNodes && waits < kMostWaits; };
    const auto add = [&](TrackIndex track_index, const FoundZone& zone, bool) {
      list.waits.push_back({track_index, zone});
      longest = std::max(longest, zone.end - zone.begin);
      ++waits;
    };
    list.is_whole &= visit_calls(context.reader, context.snapshot, one, lock.waiting, has_budget, add);
    if (longest >= totals.max) continue;
    if (const auto zone = find_by_length(context.reader, context.track(row), lock.waiting, totals.max, one.range.from))
      list.waits.push_back({row, *zone});
  }
  // A deadlock's waits are a finding of their own.
  if (std::ranges::any_of(context.snapshot.remarks, is_deadlock))
    std::erase_if(list.waits, [](const LockZone& wait) { return wait.zone.unfinished; });
  keep_top(list.waits, SIZE_MAX, [](const LockZone& wait) { return wait.length(); });
  return list;
}

struct ExplainedWait {
  LockZone wait;
  WaitCause cause;

  [[nodiscard]] double own_time() const { return cause.own_share * to_double(wait.length()); }
};

struct Contention {
  std::vector<ExplainedWait> episodes;  // the longest waits that do not overlap, by their own time
  double own_time = 0;                  // an estimate, for all of the lock's waits
};

Contention measure_contention(Context& context, const LockUsers& lock, const std::vector<LockZone>& waits) {
  Contention found;
  std::vector<LockZone> others;
  double explained_time = 0;
  for (const LockZone& wait : waits) {
    // Threads that wait at the same time wait for the same reason.
    auto episode = std::find_if(found.episodes.begin(), found.episodes.end(), [&](const ExplainedWait& each) {
      return 2 * Range{each.wait.zone.begin, each.wait.zone.end}.overlap(wait.zone.begin, wait.zone.end) >
             wait.length();
    });
    if (episode == found.episodes.end() && found.episodes.size() == kLongWaitsChecked) {
      others.push_back(wait);
      continue;
    }
    if (episode == found.episodes.end())
      episode = found.episodes.insert(episode, {wait, cause_of_wait(context, lock, wait, 16)});
    const double time = to_double(context.range.overlap(wait.zone.begin, wait.zone.end));
    explained_time += time;
    found.own_time += episode->cause.own_share * time;
  }

  double sampled_time = 0;
  double sampled_own_time = 0;
  for (size_t index = 0; index < others.size(); index += others.size() / kOtherWaitsChecked + 1) {
    sampled_time += to_double(others[index].length());
    sampled_own_time += ExplainedWait{others[index], cause_of_wait(context, lock, others[index], 2)}.own_time();
  }
  if (sampled_time != 0)
    found.own_time += std::max(to_double(lock.waits.inclusive) - explained_time, 0.0) * sampled_own_time / sampled_time;
  keep_top(found.episodes, SIZE_MAX, [](const ExplainedWait& each) { return each.own_time(); });
  return found;
}

void check_lock(Context& context, const LockUsers& lock, double done) {
  const WaitList list = list_waits(context, lock, done);
  const Contention found = measure_contention(context, lock, list.waits);
  if (found.episodes.empty()) return;
  const ExplainedWait& worst = found.episodes[0];
  const auto stalls =
      static_cast<uint64_t>(std::count_if(found.episodes.begin(), found.episodes.end(),
                                          [](const ExplainedWait& each) { return each.own_time() >= kStall; }));
  const bool does_stall = stalls > 1 || worst.own_time() >= kSingleStall;
  const double own_share = context.share_of(found.own_time);
  if (!does_stall && (own_share < kLeastWaitShare || found.own_time < kSingleStall)) return;

  Finding finding{.kind = FindingKind::lock,
                  .name = lock.name,
                  .is_severe = own_share >= kSevereShare * to_double(lock.waiting_threads),
                  .weight = own_share};
  const TrackIndex holder = worst.cause.is_one_hold ? context.track(worst.cause.hold->row).subject : kNoTrack;
  if (does_stall && (holder != kNoTrack || own_share < kLeastWaitShare)) {
    finding.title = fmt::format("{} stalls threads for {}", in_quotes(lock.name), format_time(worst.wait.length()));
    if (holder != kNoTrack) finding.title += " while " + context.thread_name(holder) + " holds it";
  } else {
    finding.title = fmt::format("{} is contended: {} of waits in {}", in_quotes(lock.name),
                                format_time(lock.waits.inclusive), format_time(context.range.to - context.range.from));
  }
  finding.evidence.push_back(fmt::format("{} waited {}, for {} in all.", count_of(lock.waiting_threads, "thread"),
                                         count_of(lock.waits.count(), "time"), format_time(lock.waits.inclusive)));
  if (does_stall)
    finding.evidence.back() +=
        fmt::format(" It stalled them for over {} ms on {}{}.", kStall / kMillisecond,
                    list.is_whole && stalls < kLongWaitsChecked ? "" : "at least ", count_of(stalls, "occasion"));
  if (lock.waits.max > worst.wait.length())
    finding.evidence.push_back(fmt::format(
        "Its longest wait took {}, but the one below was longest without the time that threads lacked a core.",
        format_time(lock.waits.max)));
  finding.numbers = {{"wait_ns", lock.waits.inclusive},
                     {"wait_count", static_cast<int64_t>(lock.waits.count())},
                     {"worst_wait_ns", worst.wait.length()},
                     {"stalls", static_cast<int64_t>(stalls)}};
  finding.places = explain_wait(context, worst.wait, worst.cause, finding);
  context.result.list.push_back(std::move(finding));
}

/// The scope's waits that never ended.
std::vector<LockZone> endless_waits(Context& context) {
  std::vector<LockZone> waits;
  for (const TrackIndex row : scope_for(TrackKind::lock_user, context.snapshot, context.scope).tracks) {
    const Track& track = context.track(row);
    if (track.roots.empty() || track.subject == kNoTrack) continue;
    for (const FoundZone& zone : stack_at(context.reader, track, track.roots.back().end - 1, 1).zones) {
      if (zone.unfinished && !context.text(context.name_of_zone(zone)).starts_with(kHolding) &&
          context.range.overlaps(zone.begin, zone.end))
        waits.push_back({row, zone});
    }
  }
  keep_top(waits, SIZE_MAX, [](const LockZone& wait) { return wait.zone.begin; });
  return waits;
}

}  // namespace

void check_deadlocks(Context& context) {
  constexpr size_t kMostLinks = 6;
  if (const char* advice = advice_on(Topic::locks, context.snapshot))
    return context.skip(FindingKind::deadlock, advice);
  if (std::ranges::none_of(context.snapshot.remarks, is_deadlock)) return;
  const std::vector<LockZone> waits = endless_waits(context);
  const bool is_narrowed = !context.has_all_threads || context.scope.processes || context.scope.range != Range{};
  for (const Remark& remark : context.snapshot.remarks) {
    if (!is_deadlock(remark)) continue;
    Finding finding{.kind = FindingKind::deadlock, .is_severe = true};
    // The remark lists the cycle after a colon, as "NAME (tid ID) waits ...", with semicolons between.
    for (const LockZone& wait : waits) {
      const Track& thread = context.track(context.track(wait.row).subject);
      if (remark.text.find(fmt::format("(tid {}) waits", thread.system_id)) == std::string::npos) continue;
      if (finding.places.empty()) finding.name = analysis::name_of(thread);
      if (finding.places.size() < kMostLinks)
        finding.places.push_back(
            context.place_of(fmt::format("The wait of tid {}", thread.system_id), wait.row, wait.zone));
    }
    if (finding.places.empty() && is_narrowed) continue;
    finding.title = "Threads wait for each other";
    if (!finding.places.empty()) finding.title += " from " + context.moment(finding.places[0].range.from) + " on";
    for (size_t start = remark.text.find(": "); start != std::string::npos && finding.evidence.size() < kMostLinks;) {
      const size_t end = remark.text.find("; ", start + 2);
      finding.evidence.push_back(printable(remark.text.substr(start + 2, end - start - 2)) + ".");
      start = end;
    }
    finding.texts = {{"cycle", remark.text}};
    context.result.list.push_back(std::move(finding));
  }
}

void check_locks(Context& context) {
  if (const char* advice = advice_on(Topic::locks, context.snapshot)) return context.skip(FindingKind::lock, advice);
  const std::vector<LockUsers> locks = awaited_locks(context, context.scope, kMostCheckedLocks);
  for (size_t index = 0; index < locks.size() && !context.is_cancelled; ++index) {
    const NameRow& waits = locks[index].waits;
    if (waits.max >= kStall || waits.unfinished != 0 || context.share_of(to_double(waits.inclusive)) >= kLeastWaitShare)
      check_lock(context, locks[index], to_double(index) / to_double(locks.size()));
  }
}

}  // namespace kymo::analysis::checks
