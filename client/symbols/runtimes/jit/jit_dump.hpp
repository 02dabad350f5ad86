// Reads the jitdump format, in which a just-in-time compiler logs the code that it makes and moves. perf's
// jitdump-specification.txt describes it.
#pragma once

#include <string>
#include <unordered_map>

#include "common/format/observation.hpp"

namespace kymo::symbols {

class JitDump {
 public:
  /// Fills the bytes from an offset in the file, and shortens them to the part that the file has.
  using Read = Callback<uint64_t, MutableBytes&>;

  explicit JitDump(uint32_t pid) : pid_(pid) {}

  /// Observes the whole records that a file of `size` bytes has gained. `time` is for those without a time on the
  /// system's clock. At a damaged record it observes a note, and reads no more.
  void catch_up(uint64_t size, Read read, Nanos time, Observe observe);

 private:
  /// Returns false if the record is damaged.
  bool take_record(Bytes record, Nanos time, Observe observe);

  uint32_t pid_;
  uint64_t offset_ = 0;
  bool is_damaged_ = false;
  bool has_system_clock_ = false;
  std::unordered_map<uint64_t, std::string> names_;  // by the code's index
};

}  // namespace kymo::symbols
