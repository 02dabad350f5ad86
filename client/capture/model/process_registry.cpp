#include "client/capture/model/process_registry.hpp"

#include <algorithm>

namespace kymo::capture {
namespace {

/// Of the processes with one pid, and the tracks with one process and thread id, only the latest are remembered, since
/// each look-up goes through all of them.
constexpr size_t kMostWithOneId = 64;

template <typename Item>
void add_with_same_id(std::vector<Index<Item>>& all, Index<Item> index) {
  if (std::find(all.begin(), all.end(), index) != all.end()) return;
  if (all.size() == kMostWithOneId) all.erase(all.begin());
  all.push_back(index);
}

/// No other server can start in the process after such an ending, as one can after exec or kymo_stop.
bool ends_process(Ending ending) {
  return ending == Ending::exited || ending == Ending::killed || ending == Ending::quit;
}

}  // namespace

ProcessRegistry::ProcessRegistry(IndexedVector<ProcessIndex, Process> processes, const std::vector<Stream>& streams,
                                 const std::vector<Track>& tracks)
    : processes_(std::move(processes)) {
  for (const ProcessIndex process_index : processes_.indices())
    add_with_same_id(by_pid_[{processes_[process_index].pid_space, processes_[process_index].pid}], process_index);
  for (uint32_t stream = 0; stream < streams.size(); ++stream) servers_.emplace(streams[stream].process, stream);
  for (TrackIndex track_index{0}; track_index < tracks.size(); ++track_index) {
    if (tracks[track_index].traits().is_thread)
      add_with_same_id(tracks_[{tracks[track_index].process, tracks[track_index].system_id}], track_index);
  }
}

ProcessIndex ProcessRegistry::add_process(Pid pid) {
  const ProcessIndex process_index = processes_.next_index();
  processes_.push_back({.pid = pid.second, .pid_space = pid.first});
  add_with_same_id(by_pid_[pid], process_index);
  return process_index;
}

ProcessIndex ProcessRegistry::process_with_key(uint64_t key, Pid pid) {
  const auto [entry, is_new] = by_key_.try_emplace(key);
  if (is_new) entry->second = add_process(pid);
  return entry->second;
}

ProcessIndex ProcessRegistry::find_observed(Pid pid, Nanos time) {
  for (const ProcessIndex process_index : by_pid_[pid]) {
    if (processes_[process_index].is_observed && processes_[process_index].end >= time) return process_index;
  }
  return kNoProcess;
}

ProcessIndex ProcessRegistry::find_unobserved(const std::vector<Stream>& streams, Pid pid, Nanos time) {
  // A process lives a little longer than its server's stream.
  constexpr Nanos kTimeToExit = 100 * kMillisecond;
  ProcessIndex latest = kNoProcess;
  for (const ProcessIndex process_index : by_pid_[pid]) {
    const auto server = servers_.find(process_index);
    if (processes_[process_index].is_observed || server == servers_.end()) continue;
    const Stream& stream = streams[server->second];
    if (ends_process(stream.ending) && stream.end + kTimeToExit >= time) return process_index;
    latest = ends_process(stream.ending) ? kNoProcess : process_index;
  }
  return latest;
}

ProcessIndex ProcessRegistry::add_server(const std::vector<Stream>& streams, uint32_t stream, uint64_t key) {
  const Stream& server = streams[stream];
  const Pid pid{server.source.pid_space, server.pid};
  // An earlier, unobserved process with this pid may have ended at any time, so it counts as a different process.
  ProcessIndex process_index = key != 0 ? process_with_key(key, pid) : find_observed(pid, server.start);
  if (process_index == kNoProcess) process_index = add_process(pid);
  processes_[process_index].name = server.name;
  if (key == 0) servers_.emplace(process_index, stream);
  return process_index;
}

ProcessIndex ProcessRegistry::add_observed(const std::vector<Stream>& streams, uint32_t stream,
                                           const TrackRecord& record) {
  const Pid pid{streams[stream].source.pid_space, record.system_id};
  ProcessIndex process_index = record.process_key != 0 ? process_with_key(record.process_key, pid) : kNoProcess;
  if (process_index == kNoProcess && streams[stream].pid == pid.second) process_index = streams[stream].process;
  if (process_index == kNoProcess) process_index = find_observed(pid, record.start);
  if (process_index == kNoProcess) process_index = find_unobserved(streams, pid, record.start);
  if (process_index == kNoProcess) process_index = add_process(pid);
  Process& process = processes_[process_index];
  process.is_observed = true;
  process.is_foreign = record.is_foreign;
  if (process.name.empty()) process.name = record.name;
  return process_index;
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

void ProcessRegistry::move(IndexedVector<TrackIndex, TrackIndexer>& tracks, TrackIndex track_index,
                           ProcessIndex process) {
  Track& track = tracks[track_index].edit();
  if (track.traits().is_thread) std::erase(tracks_[{track.process, track.system_id}], track_index);
  track.process = process;
  link(tracks, track_index);
}

void ProcessRegistry::rename(ProcessIndex process, const std::string& name) {
  std::string& known = processes_[process].name;
  if (name.size() != kKernelsLongestName || !known.starts_with(name)) known = name;
}

void ProcessRegistry::describe(ProcessIndex process_index, const TrackRecord& record, bool is_first) {
  Process& process = processes_[process_index];
  if (record.parent_pid != 0) process.parent_pid = record.parent_pid;
  set_rank(process_index, record.rank);
  if (is_first && record.command.empty() && record.title.empty()) return;
  process.command = record.command;
  process.title = record.title;
}

void ProcessRegistry::link(IndexedVector<TrackIndex, TrackIndexer>& tracks, TrackIndex track_index) {
  const auto at = [&](TrackIndex each) -> const Track& { return tracks[each].state(); };
  if (!at(track_index).traits().is_thread) return;
  std::vector<TrackIndex>& all = tracks_[{at(track_index).process, at(track_index).system_id}];
  add_with_same_id(all, track_index);
  unnamed_.erase(track_index);
  if (at(track_index).kind == TrackKind::zones && at(track_index).name.empty()) unnamed_.insert(track_index);

  // Only the first stream with schedules counts. Each track gets that stream's last schedule that began before the
  // track, or else the first schedule.
  const auto first =
      std::find_if(all.begin(), all.end(), [&](TrackIndex each) { return at(each).kind == TrackKind::schedule; });
  for (const TrackIndex each : all) {
    TrackIndex schedule = first != all.end() ? *first : kNoTrack;
    for (auto other = first; other != all.end(); ++other) {
      if (at(*other).kind == TrackKind::schedule && at(*other).stream == at(*first).stream &&
          at(*other).start <= at(each).start)
        schedule = *other;
    }
    if (at(each).schedule != schedule) tracks[each].edit().schedule = schedule;
    if (schedule != kNoTrack && unnamed_.contains(each)) tracks[each].edit().name = at(schedule).name;
  }
  for (const TrackIndex each : all) {
    if (at(each).kind == TrackKind::zones) continue;
    const auto named = std::find_if(all.rbegin(), all.rend(), [&](TrackIndex other) {
      return at(other).kind == TrackKind::zones && !at(other).is_of_handlers && at(other).schedule == at(each).schedule;
    });
    if (named != all.rend() && at(each).name != at(*named).name) tracks[each].edit().name = at(*named).name;
  }
}

}  // namespace kymo::capture
