#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/namespaces.hpp"
#include "server/observe/sources/records.hpp"

namespace kymo::record {

/// Keeps copies of records from other sources than perf events, until the kernel's records have reached their time.
/// What a sample or a wait means depends on the context switches around it.
class DelayedRecords {
 public:
  void add(const sources::Record& record);
  /// Visits the records up to `until`, in order of time. `visit` may not add any.
  void release(Nanos until, Callback<const sources::Record&> visit);

 private:
  struct Copy {
    sources::Record record;
    std::string text;
    std::vector<uint64_t> addresses;
    std::vector<uint64_t> registers;
    std::vector<uint8_t> stack;
  };

  std::multimap<Nanos, Copy> copies_;
};

}  // namespace kymo::record
