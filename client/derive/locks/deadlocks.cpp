// The part of Locks that finds cycles of waits.
#include <fmt/core.h>

#include <algorithm>

#include "client/derive/locks/locks.hpp"

namespace kymo::derive {

std::vector<TrackIndex> Locks::blockers_of(TrackIndex thread, Nanos time) const {
  // A lock that a thread is about to get still looks held for a moment.
  constexpr Nanos kLeastAge = 50 * kMillisecond;
  if (!waiting_.contains(thread)) return {};
  const Wait& wait = *users_.at(thread).wait;
  if (time - wait.since < kLeastAge || ((wait.flags & kTimed) != 0 && !wait.mutex) || wait.is_reported) return {};
  if (const auto peer = peers_.find(wait.joined); wait.joined != 0 && peer != peers_.end())
    return {peer->second.thread};
  std::vector<TrackIndex> blockers;
  const auto lock = locks_.find(wait.mutex.value_or(wait.address));
  if (lock == locks_.end()) return {};
  for (const Holder& holder : lock->second.holders) {
    if (wait.mutex && holder.thread == thread) continue;  // a recursive mutex
    if (!holder.is_shared || (wait.flags & kShared) == 0) blockers.push_back(holder.thread);
  }
  return blockers;
}

std::string Locks::name_of(const Wait& wait, const std::vector<TrackIndex>& cycle) const {
  if (wait.group == nullptr) return "a lock";
  if (wait.mutex) return "the mutex of " + wait.group->name;
  const bool is_name_ambiguous = std::any_of(cycle.begin(), cycle.end(), [&](TrackIndex thread) {
    const Wait& other = *users_.at(thread).wait;
    return other.group == wait.group && other.address != wait.address;
  });
  return is_name_ambiguous ? fmt::format("{} at {:#x}", wait.group->name, wait.address) : wait.group->name;
}

void Locks::report(const std::vector<TrackIndex>& cycle) {
  const auto title = [&](TrackIndex track_index) {
    const Track& track = context_.writer.track_at(track_index);
    return fmt::format("{} (tid {})", track.name.empty() ? "thread" : track.name, track.system_id);
  };
  std::string text;
  for (size_t index = 0; index < cycle.size(); ++index) {
    Wait& wait = *user_of(cycle[index]).wait;
    note_stack(cycle[index], wait, wait.since + wait.least);
    wait.is_reported = true;
    const std::string next = title(cycle[(index + 1) % cycle.size()]);
    if (text.size() > kMaxTextBytes) continue;
    text += fmt::format("{} {} waits ", index == 0 ? ':' : ';', title(cycle[index]));
    text += wait.joined != 0 ? "to join " + next : fmt::format("for {}, which {} holds", name_of(wait, cycle), next);
  }
  if (!context_.is_summarized && std::any_of(cycle.begin(), cycle.end(), [&](TrackIndex track_index) {
        return context_.writer.track_at(track_index).may_have_lost_events;
      }))
    text += "; unless the lost events ended it";
  context_.writer.remark(Remark::of_deadlock(text));
}

void Locks::catch_up(Nanos time) {
  constexpr Nanos kInterval = 100 * kMillisecond;
  if (time < next_check_) return;
  next_check_ = time + kInterval;
  std::set<TrackIndex> seen;
  for (const TrackIndex first : waiting_) {
    if (!seen.insert(first).second) continue;
    // Depth-first search. `chain` is the current path of threads, and `rest` has each thread's unvisited blockers.
    std::vector<TrackIndex> chain{first};
    std::vector<std::vector<TrackIndex>> rest{blockers_of(first, time)};
    while (!chain.empty()) {
      if (rest.back().empty()) {
        chain.pop_back();
        rest.pop_back();
        continue;
      }
      const TrackIndex next = rest.back().back();
      rest.back().pop_back();
      if (seen.insert(next).second) {
        chain.push_back(next);
        rest.push_back(blockers_of(next, time));
      } else if (const auto again = std::find(chain.begin(), chain.end(), next); again != chain.end()) {
        report({again, chain.end()});
        break;
      }
    }
  }
}

}  // namespace kymo::derive
