#include "client/capture/model/process_registry.hpp"

#include <algorithm>

namespace kymo::capture {
namespace {

/// Of the processes with one pid, and the tracks with one process and thread id, only the latest are remembered, since
/// each look-up goes through all of them.
constexpr size_t kMostNamesakes = 64;

void add_namesake(std::vector<uint32_t>& all, uint32_t place) {
  if (std::find(all.begin(), all.end(), place) != all.end()) return;
  if (all.size() == kMostNamesakes) all.erase(all.begin());
  all.push_back(place);
}

/// No other server can start in the process after such an ending, as one can after exec or kymo_stop.
bool ends_process(Ending ending) {
  return ending == Ending::exited || ending == Ending::killed || ending == Ending::quit;
}

}  // namespace

ProcessRegistry::ProcessRegistry(std::vector<Process> processes, const std::vector<Stream>& streams,
                                 const std::vector<Track>& threads)
    : processes_(std::move(processes)) {
  for (uint32_t place = 0; place < processes_.size(); ++place) add_namesake(by_pid_[processes_[place].pid], place);
  for (uint32_t stream = 0; stream < streams.size(); ++stream) servers_.emplace(streams[stream].process, stream);
  for (uint32_t place = 0; place < threads.size(); ++place) {
    if (threads[place].traits().is_thread)
      add_namesake(tracks_[{threads[place].process, threads[place].system_id}], place);
  }
}

uint32_t ProcessRegistry::add_process(uint32_t pid) {
  const auto place = static_cast<uint32_t>(processes_.size());
  processes_.push_back({pid});
  add_namesake(by_pid_[pid], place);
  return place;
}

uint32_t ProcessRegistry::process_with_key(uint64_t key, uint32_t pid) {
  const auto [entry, is_new] = by_key_.try_emplace(key);
  if (is_new) entry->second = add_process(pid);
  return entry->second;
}

uint32_t ProcessRegistry::find_observed(uint32_t pid, Nanos time) {
  for (const uint32_t place : by_pid_[pid]) {
    if (processes_[place].is_observed && processes_[place].end >= time) return place;
  }
  return kNowhere;
}

uint32_t ProcessRegistry::find_unobserved(const std::vector<Stream>& streams, uint32_t pid, Nanos time) {
  // A process lives a little longer than its server's stream.
  constexpr Nanos kTimeToExit = 100 * kMillisecond;
  uint32_t latest = kNowhere;
  for (const uint32_t place : by_pid_[pid]) {
    const auto server = servers_.find(place);
    if (processes_[place].is_observed || server == servers_.end()) continue;
    const Stream& stream = streams[server->second];
    if (ends_process(stream.ending) && stream.end + kTimeToExit >= time) return place;
    latest = ends_process(stream.ending) ? kNowhere : place;
  }
  return latest;
}

uint32_t ProcessRegistry::add_server(const std::vector<Stream>& streams, uint32_t stream, uint64_t key) {
  const Stream& server = streams[stream];
  // An earlier process with that pid that nobody observes may have ended at any time, so it is taken for another.
  uint32_t place = key != 0 ? process_with_key(key, server.pid) : find_observed(server.pid, server.start);
  if (place == kNowhere) place = add_process(server.pid);
  processes_[place].name = server.name;
  if (key == 0) servers_.emplace(place, stream);
  return place;
}

uint32_t ProcessRegistry::add_observed(const std::vector<Stream>& streams, uint32_t stream, const TrackRecord& record) {
  const uint32_t pid = record.system_id;
  uint32_t place = record.process_key != 0 ? process_with_key(record.process_key, pid) : kNowhere;
  if (place == kNowhere && streams[stream].pid == pid) place = streams[stream].process;
  if (place == kNowhere) place = find_observed(pid, record.start);
  if (place == kNowhere) place = find_unobserved(streams, pid, record.start);
  if (place == kNowhere) place = add_process(pid);
  Process& process = processes_[place];
  process.is_observed = true;
  process.is_foreign = record.is_foreign;
  if (process.name.empty()) process.name = record.name;
  return place;
}

std::vector<uint32_t> ProcessRegistry::end(const std::vector<Stream>& streams, const Track& track, Nanos time) {
  Process& process = processes_[track.process];
  process.end = time;
  std::vector<uint32_t> later;
  const std::string* own_name = &track.name;
  for (auto [each, last] = servers_.equal_range(track.process); each != last;) {
    if (streams[each->second].start > time && each->second != track.stream) {
      later.push_back(each->second);
      each = servers_.erase(each);
    } else {
      own_name = &streams[each++->second].name;
    }
  }
  if (!later.empty()) process.name = *own_name;
  return later;
}

void ProcessRegistry::move(std::vector<TrackIndexer>& threads, uint32_t place, uint32_t process) {
  Track& track = threads[place].edit();
  if (track.traits().is_thread) std::erase(tracks_[{track.process, track.system_id}], place);
  track.process = process;
  link(threads, place);
}

void ProcessRegistry::rename(uint32_t process, const std::string& name) {
  std::string& known = processes_[process].name;
  if (name.size() != kKernelsLongestName || !known.starts_with(name)) known = name;
}

void ProcessRegistry::link(std::vector<TrackIndexer>& threads, uint32_t place) {
  const auto at = [&](uint32_t each) -> const Track& { return threads[each].state(); };
  if (!at(place).traits().is_thread) return;
  std::vector<uint32_t>& all = tracks_[{at(place).process, at(place).system_id}];
  add_namesake(all, place);

  // Only the first stream with schedules counts. Of these, a track has the last that began before it, or else the
  // first.
  const auto first =
      std::find_if(all.begin(), all.end(), [&](uint32_t each) { return at(each).kind == TrackKind::schedule; });
  for (const uint32_t each : all) {
    uint32_t schedule = first != all.end() ? *first : kNowhere;
    for (auto other = first; other != all.end(); ++other) {
      if (at(*other).kind == TrackKind::schedule && at(*other).stream == at(*first).stream &&
          at(*other).start <= at(each).start)
        schedule = *other;
    }
    if (at(each).schedule != schedule) threads[each].edit().schedule = schedule;
  }
  for (const uint32_t each : all) {
    if (at(each).kind == TrackKind::zones) continue;
    const auto named = std::find_if(all.rbegin(), all.rend(), [&](uint32_t other) {
      return at(other).kind == TrackKind::zones && !at(other).is_of_handlers && at(other).schedule == at(each).schedule;
    });
    if (named != all.rend() && at(each).name != at(*named).name) threads[each].edit().name = at(*named).name;
  }
}

}  // namespace kymo::capture
