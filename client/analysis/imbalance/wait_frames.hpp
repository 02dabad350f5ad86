// Tells the zones and frames in which a peer waits for others from those in which it works. Whoever is slowest at the
// work waits least, so the longest wait marks a victim.
#pragma once

#include <set>
#include <unordered_map>

#include "client/analysis/search/pattern.hpp"
#include "client/capture/index/nodes/path_table.hpp"

namespace kymo::analysis {

class WaitFrames {
 public:
  /// Names that `more` matches are waits too, unless it is empty.
  WaitFrames(const Dictionary& dictionary, Pattern more) : dictionary_(dictionary), more_(std::move(more)) {}

  void add(NameId name) {
    added_.insert(name);
    roles_.clear();
  }
  /// For each row of a table.
  struct Times {
    std::vector<int64_t> waiting;  // its time in waits, whether in itself or in its callees
    std::vector<bool> is_entry;    // it waits, and its caller works
  };
  [[nodiscard]] Times times_of(const PathTable& table);

 private:
  enum class Role : uint8_t {
    work,
    wait,     // with all that it calls
    runtime,  // OpenMP's own code, which waits unless it calls the program's
    helper,   // the C library and the kernel, which do what their caller does
  };

  Role role_of(LabelId label_id);

  const Dictionary& dictionary_;
  Pattern more_;
  std::set<NameId> added_;
  std::unordered_map<LabelId, Role> roles_;
};

}  // namespace kymo::analysis
