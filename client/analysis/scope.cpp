#include "client/analysis/scope.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace kymo {
namespace {

auto identity_of(const Thread& thread) {
  return std::tuple(thread.process, thread.system_id, thread.schedule);
}

}  // namespace

Scope Scope::everything(const Snapshot& snapshot, NameId event) {
  Scope scope{.event = event};
  for (uint32_t place = 0; place < snapshot.threads.size(); ++place) {
    const Thread& thread = *snapshot.threads[place];
    if (event != 0 ? thread.role == Role::samples && thread.event == event : has_own_zones(thread.role))
      scope.threads.push_back(place);
  }
  for (uint32_t place = 0; event != 0 && place < snapshot.threads.size(); ++place) {
    if (snapshot.threads[place]->role == Role::traces) scope.threads.push_back(place);
  }
  return scope;
}

std::vector<NameId> sampled_events(const Snapshot& snapshot) {
  std::map<NameId, uint64_t> counts;
  for (const auto& thread : snapshot.threads) {
    if (thread->role == Role::samples && thread->event != 0) counts[thread->event] += thread->samples;
  }
  for (const auto& thread : snapshot.threads) {
    if (thread->role == Role::traces && thread->event != 0 && counts.empty()) return {thread->event};
  }
  std::vector<NameId> events;
  events.reserve(counts.size());
  for (const auto& [event, count] : counts) events.push_back(event);
  std::stable_sort(events.begin(), events.end(),
                   [&](NameId left, NameId right) { return counts[left] > counts[right]; });
  return events;
}

NameId usual_event(const Snapshot& snapshot) {
  const bool has_zones = std::any_of(snapshot.threads.begin(), snapshot.threads.end(), [](const auto& thread) {
    return has_own_zones(thread->role) && thread->depth != 0;
  });
  const std::vector<NameId> events = has_zones ? std::vector<NameId>() : sampled_events(snapshot);
  return events.empty() ? 0 : events[0];
}

bool is_same_thread(const Thread& one, const Thread& other) {
  return identity_of(one) == identity_of(other) && one.role <= Role::schedule && other.role <= Role::schedule;
}

std::vector<uint32_t> tracks_of(const Snapshot& snapshot, const std::vector<uint32_t>& places, NameId event) {
  std::set<decltype(identity_of(Thread()))> others;
  std::set<decltype(identity_of(Thread()))> sampled;
  std::set<uint32_t> own;
  for (const uint32_t place : places) {
    const Thread& thread = *snapshot.threads[place];
    if (thread.event == event) own.insert(place);
    if (thread.role == Role::schedule || thread.event != event)
      others.insert(identity_of(subject_of(snapshot, thread)));
    if (thread.role == Role::samples) sampled.insert(identity_of(thread));
  }
  std::vector<uint32_t> tracks = Scope::everything(snapshot, event).threads;
  std::erase_if(tracks, [&](uint32_t place) {
    const Thread& thread = *snapshot.threads[place];
    const auto identity = identity_of(subject_of(snapshot, thread));
    return !own.contains(place) && !others.contains(identity) &&
           !(thread.role == Role::traces && sampled.contains(identity));
  });
  return tracks;
}

void narrow_to_task(const Snapshot& snapshot, const Dictionary& dictionary, NameId name, Scope& scope) {
  scope.task = name;
  if (scope.event != 0) return;
  scope.threads = Scope::everything(snapshot).threads;
  std::erase_if(scope.threads, [&](uint32_t place) {
    return snapshot.threads[place]->role != Role::task || snapshot.threads[place]->name != dictionary.text(name);
  });
}

void narrow_to_unknown(const Snapshot& snapshot, Dictionary& dictionary, uint32_t core, Scope& scope) {
  scope.state = dictionary.add_name(name_of_core(core));
  for (const auto& thread : snapshot.threads) {
    if (thread->role == Role::first_task && thread->system_id == core)
      scope.range.to = std::min(scope.range.to, thread->start);
  }
  scope.range.from = std::min(scope.range.from, scope.range.to);
  std::erase_if(scope.threads, [&](uint32_t place) { return snapshot.threads[place]->role == Role::task; });
}

Scope scope_for(Role role, const Snapshot& snapshot, const Scope& scope) {
  Scope result{.range = scope.extent(), .area = scope.area};
  const bool has_subjects = role == Role::lock_user || role == Role::traces || role == Role::zone_traces;
  if (has_subjects) {
    result.within = scope.function ? scope.function : scope.within;
    result.task = scope.task;
    // A thread that waits is on no core.
    if (role != Role::lock_user) result.state = scope.state;
  }
  const std::set<uint32_t> subjects(scope.threads.begin(), scope.threads.end());
  for (uint32_t place = 0; place < snapshot.threads.size(); ++place) {
    const Thread& thread = *snapshot.threads[place];
    if (thread.role == role && (!has_subjects || scope.task || subjects.contains(thread.subject)))
      result.threads.push_back(place);
  }
  return result;
}

std::vector<std::string> names_of(const Snapshot& snapshot, Role role) {
  std::set<std::string_view> names;
  for (const auto& thread : snapshot.threads) {
    if (thread->role == role) names.insert(thread->name);
  }
  return {names.begin(), names.end()};
}

}  // namespace kymo
