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
    if (thread.role == (event != 0 ? Role::samples : Role::zones) && thread.event == event)
      scope.threads.push_back(place);
  }
  return scope;
}

std::vector<NameId> sampled_events(const Snapshot& snapshot) {
  std::map<NameId, uint64_t> counts;
  for (const auto& thread : snapshot.threads) {
    if (thread->role == Role::samples && thread->event != 0) counts[thread->event] += thread->samples;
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
    return thread->role == Role::zones && thread->depth != 0;
  });
  const std::vector<NameId> events = has_zones ? std::vector<NameId>() : sampled_events(snapshot);
  return events.empty() ? 0 : events[0];
}

bool is_same_thread(const Thread& one, const Thread& other) {
  return identity_of(one) == identity_of(other) && one.role <= Role::schedule && other.role <= Role::schedule;
}

std::vector<uint32_t> tracks_of(const Snapshot& snapshot, const std::vector<uint32_t>& places, NameId event) {
  std::set<decltype(identity_of(Thread()))> others;
  std::set<uint32_t> own;
  for (const uint32_t place : places) {
    const Thread& thread = *snapshot.threads[place];
    if (thread.role <= Role::samples && thread.event == event) own.insert(place);
    if (thread.role == Role::schedule || thread.event != event) others.insert(identity_of(thread));
  }
  std::vector<uint32_t> tracks = Scope::everything(snapshot, event).threads;
  std::erase_if(tracks, [&](uint32_t place) {
    return !own.contains(place) && !others.contains(identity_of(*snapshot.threads[place]));
  });
  return tracks;
}

}  // namespace kymo
