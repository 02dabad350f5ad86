// Tracks which module is mapped at each code address of the observed processes.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "common/format/observation.hpp"

namespace kymo::symbols {

struct Mapping {
  uint64_t end = 0;
  uint64_t bias = 0;
  std::shared_ptr<const std::string> text;  // the module's build id and path; for JIT code, the function's name
  bool is_jit = false;
};

/// Where a process has code. A copy shares the mappings until either changes them.
class AddressSpace {
 public:
  /// Adds a mapping, which replaces whatever it overlaps.
  void add(uint64_t start, const Mapping& mapping);
  /// The mapping that contains the address, or null.
  [[nodiscard]] const Mapping* find(uint64_t address) const;
  [[nodiscard]] size_t size() const { return mappings_->size(); }
  [[nodiscard]] bool is_shared() const { return mappings_.use_count() > 1; }

 private:
  using Mappings = std::map<uint64_t, Mapping>;

  std::shared_ptr<Mappings> mappings_ = std::make_shared<Mappings>();
};

/// Follows processes' address spaces through fork and exec.
class AddressSpaces {
 public:
  /// The limit for all processes together.
  static constexpr size_t kMaxMappings = size_t{1} << 22U;

  /// Returns false if a mapping has been left out, past a limit.
  bool take(const Observation& observation);
  const AddressSpace& of(uint32_t pid) { return spaces_[pid]; }

 private:
  bool add(uint32_t pid, uint64_t start, const Mapping& mapping);
  void replace(uint32_t pid, AddressSpace space);

  std::unordered_map<uint32_t, AddressSpace> spaces_;
  size_t mappings_ = 0;
  size_t copy_budget_ = kMaxMappings;  // a budget for copy-on-write, which each observation raises a little
  /// Each module's text is interned for good, so its address can serve as a key.
  std::map<std::string_view, std::shared_ptr<const std::string>> modules_;
};

}  // namespace kymo::symbols
