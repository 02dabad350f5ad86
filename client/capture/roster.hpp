#pragma once

#include <map>

#include "client/capture/thread_indexer.hpp"

namespace kymo {

/// Works out which streams and tracks tell of the same process or thread. Either side may come first, and ids are used
/// again.
class Roster {
 public:
  Roster(std::vector<Process> processes, const std::vector<Thread>& threads);

  // These return the process's place.
  uint32_t add_server(uint32_t pid, const std::string& name, Nanos start);
  uint32_t add_observed(const TrackRecord& record);

  void rename(uint32_t process, const std::string& name);
  void end(uint32_t process, Nanos time) { processes_[process].end = time; }

  /// For a thread or track that is new, or has a new name. Tracks take the name that the program gave their thread.
  void link(std::vector<ThreadIndexer>& threads, uint32_t place);

  [[nodiscard]] const std::vector<Process>& processes() const { return processes_; }

 private:
  uint32_t find_or_add(uint32_t pid, Nanos time, bool needs_observed);

  std::vector<Process> processes_;
  std::map<uint32_t, uint32_t> latest_;                                    // by pid
  std::map<std::pair<uint32_t, uint32_t>, std::vector<uint32_t>> tracks_;  // by process and system id
};

}  // namespace kymo
