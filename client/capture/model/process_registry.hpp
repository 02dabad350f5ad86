// Works out which streams and tracks describe the same process or thread.
#pragma once

#include <map>
#include <set>

#include "client/capture/index/track_indexer.hpp"

namespace kymo::capture {

/// A process can be known from the server inside it and from a watcher outside, and either may report first. Pids are
/// reused, so a recorded process is identified by its pid, the space of pids that its stream has, and its lifetime. In
/// a cut or merged capture it has a key.
class ProcessRegistry {
 public:
  ProcessRegistry(IndexedVector<ProcessIndex, Process> processes, const std::vector<Stream>& streams,
                  const std::vector<Track>& tracks);

  /// Returns the process that the stream's server is in. `key` is 0 unless the stream has an origin.
  ProcessIndex add_server(const std::vector<Stream>& streams, uint32_t stream, uint64_t key = 0);
  void set_rank(ProcessIndex process, uint32_t rank) {
    if (rank != kNoRank) processes_[process].rank = rank;
  }
  /// Returns the process that a track of that stream declares.
  ProcessIndex add_observed(const std::vector<Stream>& streams, uint32_t stream, const TrackRecord& record);

  void rename(ProcessIndex process, const std::string& name);
  /// Takes the parent, command and title from a process's track. A process may have a track from its server and one
  /// from a watcher, so a track's first record erases nothing. A later one does, as after an exec.
  void describe(ProcessIndex process_index, const TrackRecord& record, bool is_first);
  /// Notes the end of the process that `track` declared. Returns the streams that had been assigned to that process,
  /// but began after its end. The caller must pass each to `add_server` again.
  std::vector<uint32_t> end(const std::vector<Stream>& streams, const Track& track, Nanos time);

  /// Connects the tracks of one thread to their schedule, and gives them the name that the program gave the thread.
  /// If the program gave it none, they get the kernel's. Call this when a track is new, or has a new name.
  void link(IndexedVector<TrackIndex, TrackIndexer>& tracks, TrackIndex track_index);
  /// Moves a track to another process.
  void move(IndexedVector<TrackIndex, TrackIndexer>& tracks, TrackIndex track_index, ProcessIndex process);

  [[nodiscard]] const IndexedVector<ProcessIndex, Process>& processes() const { return processes_; }

 private:
  using Pid = std::pair<uint32_t, uint32_t>;  // the space, and the pid in it

  ProcessIndex add_process(Pid pid);
  ProcessIndex process_with_key(uint64_t key, Pid pid);
  /// The observed process that had the pid at that time, or kNoProcess.
  ProcessIndex find_observed(Pid pid, Nanos time);
  /// The process that is known only from its server, and that a watcher can first have seen at that time; or
  /// kNoProcess.
  ProcessIndex find_unobserved(const std::vector<Stream>& streams, Pid pid, Nanos time);

  IndexedVector<ProcessIndex, Process> processes_;
  std::map<Pid, std::vector<ProcessIndex>> by_pid_;  // the oldest first
  std::map<uint64_t, ProcessIndex> by_key_;
  std::multimap<ProcessIndex, uint32_t> servers_;                                // the servers' streams, by process
  std::map<std::pair<ProcessIndex, uint32_t>, std::vector<TrackIndex>> tracks_;  // by process and system id
  std::set<TrackIndex> unnamed_;  // tracks of zones whose name is not the program's
};

}  // namespace kymo::capture
