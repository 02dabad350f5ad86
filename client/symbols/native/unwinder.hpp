#pragma once

#include "client/symbols/native/address_space.hpp"
#include "client/symbols/native/unwind_rule.hpp"

namespace kymo::symbols {

/// Unwinds a copy of a stack: by DWARF's call frame information, and where there is none by the frame pointer.
class Unwinder {
 public:
  explicit Unwinder(SymbolSearchPaths search_paths) : modules_(std::move(search_paths)) {}

  /// Returns the addresses for an Observation, innermost first, with a final 0 if the stack is truncated. They are
  /// valid until the next call. `stack` starts at the stack pointer.
  std::span<const uint64_t> unwind(const AddressSpace& space, Registers registers, Bytes stack);

 private:
  /// Null for code that has no file.
  UnwindRules* rules_for(const Mapping* mapping);
  bool follows_a_call(const AddressSpace& space, uint64_t address);
  std::optional<uint64_t> find_frame_pointer(const AddressSpace& space, const Registers& registers,
                                             const StackCopy& stack);

  Modules modules_;
  std::unordered_map<const std::string*, UnwindRules> rules_;
  std::vector<uint64_t> addresses_;
};

/// Converts registers from the order in which perf events give them. None if there are too few.
std::optional<Registers> registers_of_sample(std::span<const uint64_t> words);

}  // namespace kymo::symbols
