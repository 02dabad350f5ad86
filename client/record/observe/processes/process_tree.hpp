#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "client/record/observe/processes/jit_files.hpp"
#include "client/symbols/native/address_space.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

/// Tracks some processes and their descendants, with their threads and code mappings, from observations or by polling
/// /proc.
class ProcessTree {
 public:
  struct Member {
    std::set<uint32_t> threads;
    AddressSpace generated_code;        // its executable memory without a file
    std::optional<JitFiles> jit_files;  // once it has some
    // What `poll` has seen.
    std::string name;
    std::set<std::pair<uint64_t, uint64_t>> code;
  };

  explicit ProcessTree(const std::vector<int>& roots);

  /// Follows births and deaths.
  void take(const Observation& observation);
  /// Adds a descendant that has announced itself.
  void adopt(uint32_t pid) { members_[pid]; }
  /// Reports a member's mapping, unless it has been reported already.
  void add_code(uint32_t pid, const sources::CodeRange& range, Nanos time, Observe observe);
  /// Notes a mapping of code. Returns true if it is the first sign of a JIT compiler, or of its jitdump file.
  bool note_code(uint32_t pid, const sources::CodeRange& range);
  /// Has the process's perf map deleted.
  void own_jit_map(uint32_t pid) { jit_files_of(pid).own_map(); }
  [[nodiscard]] bool has_generated_code(uint32_t pid, uint64_t address) const;

  /// Adds the descendants that /proc has by now, apart from this process.
  void find_children();
  /// Leaves out a process that may not be observed.
  void remove(uint32_t pid);

  /// For what perf events do not report: polls /proc, and reports the threads and code that have changed since the last
  /// call. It returns the deaths, which the caller must observe after any last words of those threads.
  [[nodiscard]] std::vector<Observation> poll(Nanos time, Observe observe);
  void poll_mappings(uint32_t pid, Nanos time, Observe observe);
  void read_jit_maps(Nanos time, Observe observe);
  /// Call it before `take`. If the observation ends a process or its program, this reads the names that it wrote last.
  void read_last_jit_maps(const Observation& observation, Observe observe);

  [[nodiscard]] bool has(uint32_t pid) const { return members_.contains(pid); }
  [[nodiscard]] bool has_thread(uint32_t pid, uint32_t thread) const {
    return members_.at(pid).threads.contains(thread);
  }
  [[nodiscard]] size_t count_threads(uint32_t pid) const { return has(pid) ? members_.at(pid).threads.size() : 0; }
  [[nodiscard]] std::string name_of(uint32_t pid) const { return members_.at(pid).name; }
  /// The pid of a member's thread, or 0.
  [[nodiscard]] uint32_t process_of(uint32_t thread) const;
  /// The first `most` members that /proc shows as living, apart from those in `ignored`.
  [[nodiscard]] std::vector<int> survivors(size_t most, const std::set<int>& ignored = {}) const;
  [[nodiscard]] uint32_t root() const { return root_; }
  [[nodiscard]] std::vector<int> pids() const;
  /// The pid and thread id of every thread.
  [[nodiscard]] std::vector<std::pair<int, int>> threads() const;

 private:
  void add_thread(uint32_t pid, uint32_t thread);
  JitFiles& jit_files_of(uint32_t pid);
  void poll_process(uint32_t pid, Nanos time, Observe observe, std::vector<Observation>& deaths);

  uint32_t root_;
  std::map<uint32_t, Member> members_;
  std::unordered_map<uint32_t, uint32_t> owners_;  // pids by thread id
  std::set<int> unrelated_;
};

}  // namespace kymo::record
