#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "client/namespaces.hpp"

namespace kymo::record {

/// The id that a thread knows itself by. None once it has gone.
std::optional<uint32_t> inner_id_of(uint32_t pid, uint32_t thread);

/// Maps the thread ids of a process that is in a PID namespace of its own. The process knows its threads by their inner
/// ids, while perf events and /proc give the client the outer ids, which a capture uses.
class NamespaceIds {
 public:
  /// A thread whose outer id is not known gets its inner id plus this, which is beyond any real id.
  static constexpr uint32_t kUnmatched = 1'000'000'000;

  NamespaceIds(uint32_t outer_pid, uint32_t inner_pid) : pid_(outer_pid) { learn(inner_pid, outer_pid); }

  /// Reads the ids of new threads. /proc has the ids only while a thread lives, so call this often.
  void refresh();
  void learn(uint32_t inner, uint32_t outer);

  [[nodiscard]] uint32_t outer_pid() const { return pid_; }
  /// Always gives the same answer for one thread.
  uint32_t outer_id(uint32_t inner);

 private:
  uint32_t pid_;
  std::map<uint32_t, uint32_t> outer_ids_;  // by inner id
  std::set<uint32_t> unmatched_;
  std::set<int> living_;  // outer ids, at the last refresh
};

}  // namespace kymo::record
