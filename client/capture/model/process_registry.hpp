// Works out which streams and tracks tell of the same process or thread.
#pragma once

#include <map>

#include "client/capture/index/track_indexer.hpp"

namespace kymo::capture {

/// A process can be known from the server inside it and from a watcher outside, and either may be heard first. Pids are
/// used again, so a recorded process is told by its pid and its lifetime. In a cut or merged capture it has a key.
class ProcessRegistry {
 public:
  ProcessRegistry(std::vector<Process> processes, const std::vector<Stream>& streams,
                  const std::vector<Track>& threads);

  /// Returns the place of the process that the stream's server is in. `key` is 0 unless the stream has an origin.
  uint32_t add_server(const std::vector<Stream>& streams, uint32_t stream, uint64_t key = 0);
  /// Returns the place of the process that a track of that stream declares.
  uint32_t add_observed(const std::vector<Stream>& streams, uint32_t stream, const TrackRecord& record);

  void rename(uint32_t process, const std::string& name);
  /// Notes the end of the process that `track` declared. Returns the streams that had been taken for that process, but
  /// began after its end. Each must be added again.
  std::vector<uint32_t> end(const std::vector<Stream>& streams, const Track& track, Nanos time);

  /// For a thread or track that is new, or has a new name. Tracks take the name that the program gave their thread.
  void link(std::vector<TrackIndexer>& threads, uint32_t place);
  /// Gives a thread or track to another process.
  void move(std::vector<TrackIndexer>& threads, uint32_t place, uint32_t process);

  [[nodiscard]] const std::vector<Process>& processes() const { return processes_; }

 private:
  uint32_t add_process(uint32_t pid);
  uint32_t process_with_key(uint64_t key, uint32_t pid);
  /// The observed process that had the pid at that time, or kNowhere.
  uint32_t find_observed(uint32_t pid, Nanos time);
  /// The process that is known only from its server, and that a watcher can first have seen at that time; or kNowhere.
  uint32_t find_unobserved(const std::vector<Stream>& streams, uint32_t pid, Nanos time);

  std::vector<Process> processes_;
  std::map<uint32_t, std::vector<uint32_t>> by_pid_;  // the oldest first
  std::map<uint64_t, uint32_t> by_key_;
  std::multimap<uint32_t, uint32_t> servers_;                              // their streams, by process
  std::map<std::pair<uint32_t, uint32_t>, std::vector<uint32_t>> tracks_;  // by process and system id
};

}  // namespace kymo::capture
