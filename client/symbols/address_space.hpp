#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "common/observation.hpp"

namespace kymo {

struct Mapping {
  uint64_t end = 0;
  uint64_t bias = 0;
  std::shared_ptr<const std::string> text;  // a module, or of a JIT compiler's code its function
  bool is_jit = false;
};

/// Where a process has code.
class AddressSpace {
 public:
  /// It takes the place of what was there.
  void add(uint64_t start, const Mapping& mapping);
  /// Null for none.
  [[nodiscard]] const Mapping* find(uint64_t address) const;

 private:
  std::map<uint64_t, Mapping> mappings_;
};

/// Follows processes' address spaces through fork and exec.
class AddressSpaces {
 public:
  void take(const Observation& observation);
  const AddressSpace& of(uint32_t pid) { return spaces_[pid]; }

 private:
  std::unordered_map<uint32_t, AddressSpace> spaces_;
  /// Each module's text is kept once, and for good, so its address can stand for it.
  std::map<std::string_view, std::shared_ptr<const std::string>> modules_;
};

}  // namespace kymo
