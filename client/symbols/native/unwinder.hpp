#pragma once

#include "client/symbols/native/address_space.hpp"
#include "client/symbols/native/unwind_rule.hpp"

namespace kymo::symbols {

/// One frame of machine code.
struct NativeFrame {
  uint64_t address = 0;  // within an instruction
  Registers registers;   // those that the frame's callees have not saved keep a callee's values
};

/// Code that a program has made as it runs, and so is in no module.
class GeneratedCode {
 public:
  virtual ~GeneratedCode() = default;

  virtual bool has_code_at(uint64_t address) = 0;
  /// The registers of the frame's caller. By default, it follows the frame pointer.
  virtual std::optional<Registers> leave(const NativeFrame& frame, bool is_innermost, const StackCopy& stack);
};

std::optional<Registers> follow_frame_pointer(const Registers& registers, const StackCopy& stack);
/// On x86-64, for a function that has pushed nothing.
std::optional<Registers> pop_return_address(const Registers& registers, const StackCopy& stack);

/// Unwinds a copy of a stack: by DWARF's call frame information, and where there is none by the frame pointer.
class Unwinder {
 public:
  explicit Unwinder(SymbolSearchPaths search_paths) : modules_(std::move(search_paths)) {}

  /// Returns the addresses for an Observation, innermost first, with a final 0 if the stack is truncated. They are
  /// valid until the next call. `stack` starts at the stack pointer.
  std::span<const uint64_t> unwind(const AddressSpace& space, Registers registers, Bytes stack,
                                   GeneratedCode* generated = nullptr);
  /// The frames of the last call, without the mark of a truncated stack.
  [[nodiscard]] std::span<const NativeFrame> frames() const { return frames_; }
  Modules& modules() { return modules_; }

 private:
  /// Null for code that has no file.
  UnwindRules* rules_for(const Mapping* mapping);
  bool has_no_frame(const AddressSpace& space, const Registers& registers, const StackCopy& stack);
  bool follows_a_call(const AddressSpace& space, uint64_t address);
  std::optional<uint64_t> find_frame_pointer(const AddressSpace& space, const Registers& registers,
                                             const StackCopy& stack);

  Modules modules_;
  std::unordered_map<const std::string*, UnwindRules> rules_;
  std::vector<uint64_t> addresses_;
  std::vector<NativeFrame> frames_;
};

/// Converts registers from the order in which perf events give them. None if there are too few.
std::optional<Registers> registers_of_sample(std::span<const uint64_t> words);

}  // namespace kymo::symbols
