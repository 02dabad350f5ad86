#include "client/capture/roster.hpp"

#include <algorithm>

namespace kymo {
namespace {

/// Of the tracks with one process and thread id, only the latest are linked, since each link looks at all of them.
constexpr size_t kMostNamesakes = 64;

void add_namesake(std::vector<uint32_t>& all, uint32_t place) {
  if (std::find(all.begin(), all.end(), place) != all.end()) return;
  if (all.size() == kMostNamesakes) all.erase(all.begin());
  all.push_back(place);
}

}  // namespace

Roster::Roster(std::vector<Process> processes, const std::vector<Thread>& threads) : processes_(std::move(processes)) {
  for (uint32_t place = 0; place < processes_.size(); ++place) latest_[processes_[place].pid] = place;
  for (uint32_t place = 0; place < threads.size(); ++place) {
    if (threads[place].role <= Role::schedule)
      add_namesake(tracks_[{threads[place].process, threads[place].system_id}], place);
  }
}

uint32_t Roster::find_or_add(uint32_t pid, Nanos time, bool needs_observed) {
  if (const auto found = latest_.find(pid); found != latest_.end()) {
    const Process& known = processes_[found->second];
    if (known.end >= time && (known.is_observed || !needs_observed)) return found->second;
  }
  processes_.push_back({pid});
  return latest_[pid] = static_cast<uint32_t>(processes_.size() - 1);
}

uint32_t Roster::add_server(uint32_t pid, const std::string& name, Nanos start) {
  // Unobserved, an earlier one with that pid may have ended at any time.
  const uint32_t place = find_or_add(pid, start, true);
  processes_[place].name = name;
  return place;
}

uint32_t Roster::add_observed(const TrackRecord& record) {
  const uint32_t place = find_or_add(record.system_id, record.start, false);
  Process& process = processes_[place];
  process.is_observed = true;
  process.is_foreign = record.is_foreign;
  if (process.name.empty()) process.name = record.name;
  return place;
}

void Roster::rename(uint32_t process, const std::string& name) {
  std::string& known = processes_[process].name;
  if (name.size() != kKernelsLongestName || !known.starts_with(name)) known = name;
}

void Roster::link(std::vector<ThreadIndexer>& threads, uint32_t place) {
  const auto at = [&](uint32_t each) -> const Thread& { return threads[each].state(); };
  if (at(place).role > Role::schedule) return;
  std::vector<uint32_t>& all = tracks_[{at(place).process, at(place).system_id}];
  add_namesake(all, place);

  // Only the first stream with schedules counts. Of these, a track has the last that began before it, or else the
  // first.
  const auto first =
      std::find_if(all.begin(), all.end(), [&](uint32_t each) { return at(each).role == Role::schedule; });
  for (const uint32_t each : all) {
    uint32_t schedule = first != all.end() ? *first : kNowhere;
    for (auto other = first; other != all.end(); ++other) {
      if (at(*other).role == Role::schedule && at(*other).stream == at(*first).stream &&
          at(*other).start <= at(each).start)
        schedule = *other;
    }
    if (at(each).schedule != schedule) threads[each].edit().schedule = schedule;
  }
  for (const uint32_t each : all) {
    if (at(each).role == Role::zones) continue;
    const auto named = std::find_if(all.rbegin(), all.rend(), [&](uint32_t other) {
      return at(other).role == Role::zones && !at(other).is_of_handlers && at(other).schedule == at(each).schedule;
    });
    if (named != all.rend() && at(each).name != at(*named).name) threads[each].edit().name = at(*named).name;
  }
}

}  // namespace kymo
