#include "client/analysis/findings/lock_users.hpp"

#include <fmt/core.h>

#include <map>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/statistics.hpp"

namespace kymo::analysis::checks {
namespace {

/// Nobody holds a semaphore or a barrier. A wait at one is for work or for other threads, and is no contention.
bool is_signalled(const Context& context, TrackIndex lock) {
  const std::string& kind = context.text(lock != kNoTrack ? context.track(lock).unit : 0);
  return kind == "semaphore" || kind == "barrier";
}

void find_holders(Context& context, LockUsers& lock) {
  const TrackIndex head = context.track(lock.waiters[0].first).parent;
  std::vector<std::pair<Nanos, TrackIndex>> longest;
  for (const TrackIndex row : context.snapshot.tracks.indices()) {
    const Track& track = context.track(row);
    if (track.kind != TrackKind::lock_user || track.parent != head) continue;
    const NameRow holds = statistics_of(context.reader, track, lock.holding, context.scope.range);
    if (holds.count() != 0) longest.emplace_back(holds.unfinished != 0 ? holds.inclusive : holds.max, row);
  }
  lock.knows_all_holders = !longest.empty() && longest.size() <= LockUsers::kMostRows;
  keep_top(longest, LockUsers::kMostRows, [](const auto& each) { return each.first; });
  for (const auto& [length, row] : longest) lock.holders.push_back(row);
}

std::optional<LockZone> hold_at(Context& context, const LockUsers& lock, TrackIndex waiter, Nanos time) {
  constexpr uint32_t kMostHeld = 16;
  for (const TrackIndex row : lock.holders) {
    if (row == waiter) continue;
    for (const FoundZone& zone : stack_at(context.reader, context.track(row), time, kMostHeld).zones) {
      if (context.name_of_zone(zone) == lock.holding) return LockZone{row, zone};
    }
  }
  return std::nullopt;
}

/// "'Worker 3', in 'update'," for the middle of a zone on a lock's row.
std::string user_of(Context& context, const LockZone& each) {
  const TrackIndex thread = context.track(each.row).subject;
  if (thread == kNoTrack) return "A thread";
  const std::optional<NameId> zone = context.zone_at_time(thread, each.zone.begin + each.length() / 2);
  return context.thread_name(thread) + (zone ? ", in " + in_quotes(context.text(*zone)) + "," : "");
}

}  // namespace

std::vector<LockUsers> awaited_locks(Context& context, const Scope& scope, size_t most) {
  // Each process has its own locks, so the key has the lock's track.
  std::map<std::pair<TrackIndex, NameId>, LockUsers> by_name;
  const Scope rows = scope_for(TrackKind::lock_user, context.snapshot, scope);
  Scope one = rows;
  for (const TrackIndex row : rows.tracks) {
    one.tracks = {row};
    if (!context.go_on(0)) return {};
    if (is_signalled(context, context.track(row).parent)) continue;
    std::vector<NameRow> totals;
    if (!one.has_gates()) {
      totals = statistics(context.reader, context.snapshot, one);
    } else if (const auto flat =
                   flat_table(context.reader, context.snapshot, one, Grouping::name, context.progress_at(0))) {
      totals.assign(flat->rows.begin(), flat->rows.end());
    }
    for (const NameRow& waits : totals) {
      if (!context.text(waits.name).starts_with(kWaitingFor)) continue;
      LockUsers& lock = by_name[{context.track(row).parent, waits.name}];
      lock.waiting = waits.name;
      lock.waits.merge(waits);
      lock.waiters.emplace_back(row, waits);
    }
  }

  std::vector<LockUsers> locks;
  locks.reserve(by_name.size());
  for (auto& [key, lock] : by_name) locks.push_back(std::move(lock));
  keep_top(locks, most, [](const LockUsers& lock) { return lock.waits.inclusive; });
  for (LockUsers& lock : locks) {
    lock.name = context.text(lock.waiting).substr(kWaitingFor.size());
    lock.holding = context.dictionary.find_name(std::string(kHolding) + lock.name).value_or(kNoName);
    lock.waiting_threads = lock.waiters.size();
    keep_top(lock.waiters, LockUsers::kMostRows, [](const auto& each) { return each.second.inclusive; });
    if (lock.holding != kNoName) find_holders(context, lock);
  }
  return locks;
}

WaitCause cause_of_wait(Context& context, const LockUsers& lock, const LockZone& wait, int moments) {
  WaitCause cause;
  std::map<std::pair<TrackIndex, Nanos>, int> sightings;
  int most_sightings = 0;
  for (int moment = 0; moment < moments; ++moment) {
    const Nanos time = wait.zone.begin + rounded(to_double(wait.length()) * (moment + 0.5) / moments);
    const std::optional<LockZone> hold = hold_at(context, lock, wait.row, time);
    // Without a holder, the lock is free and the waiter has yet to run; or else holds are not recorded.
    if (!hold && lock.knows_all_holders) continue;
    if (is_runnable(context.state_at(context.track(hold ? hold->row : wait.row).subject, time))) continue;
    cause.own_share += 1.0 / moments;
    if (hold && ++sightings[{hold->row, hold->zone.begin}] > most_sightings) {
      ++most_sightings;
      cause.hold = hold;
    }
  }
  cause.is_one_hold = cause.hold && 2 * cause.hold->length() >= wait.length();
  return cause;
}

std::vector<FindingPlace> explain_wait(Context& context, const LockZone& wait, const WaitCause& cause,
                                       Finding& finding) {
  finding.evidence.push_back(fmt::format("At {}, {} waited {}{}.", context.moment(wait.zone.begin),
                                         user_of(context, wait), wait.zone.unfinished ? "at least " : "",
                                         format_time(wait.length())));
  const FindingPlace waited = context.place_of("The wait", wait.row, wait.zone);
  const TrackIndex holder = cause.hold ? context.track(cause.hold->row).subject : kNoTrack;
  if (holder == kNoTrack) {
    finding.evidence.emplace_back("Which thread held the lock is unknown.");
    return {waited};
  }

  const LockZone& hold = *cause.hold;
  if (!cause.is_one_hold) finding.evidence.back() += " No single hold explains that, but this is one of them:";
  finding.evidence.push_back(fmt::format("{} held the lock for {}{}.", user_of(context, hold),
                                         hold.zone.unfinished ? "at least " : "", format_time(hold.length())));
  std::string detail;
  if (const Scheduling times = states_of(context.reader, context.snapshot, holder, {hold.zone.begin, hold.zone.end});
      context.has_exact_schedule(holder) && times.has_times()) {
    detail = fmt::format("In that hold it ran for {} and was blocked for {}.", format_time(times.running),
                         format_time(times.blocked));
  } else {
    detail = "Its scheduling is unknown, so it may only have lacked a core.";
  }
  finding.evidence.push_back(std::move(detail));
  if (const std::string stack = context.sampled_stack_at(holder, hold.zone.begin + hold.length() / 2); !stack.empty())
    finding.evidence.push_back("Its sampled stack then: " + stack + ".");
  finding.texts.emplace_back("holder", analysis::name_of(context.track(holder)));
  finding.numbers.emplace_back("hold_ns", hold.length());
  return {context.place_of("The hold", hold.row, hold.zone), waited};
}

}  // namespace kymo::analysis::checks
