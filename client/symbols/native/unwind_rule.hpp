// DWARF's call frame information: how to get from a function's registers to those of its caller.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "client/symbols/native/module.hpp"

struct Dwarf_CFI_s;

namespace kymo::symbols {

/// Register values, indexed by DWARF register number.
struct Registers {
#if defined(__aarch64__)
  static constexpr size_t kFrame = 29;
  static constexpr size_t kStack = 31;
  static constexpr size_t kCount = 32;
#else
  static constexpr size_t kFrame = 6;
  static constexpr size_t kStack = 7;
  static constexpr size_t kCount = 17;
#endif

  std::array<std::optional<uint64_t>, kCount> values;
  uint64_t counter = 0;  // the instruction's address
};

/// A copy of a stack from its top on.
struct StackCopy {
  uint64_t top = 0;
  Bytes bytes;

  [[nodiscard]] std::optional<uint64_t> read(uint64_t address) const {
    if (bytes.size() < sizeof(uint64_t) || address - top > bytes.size() - sizeof(uint64_t)) return std::nullopt;
    return load<uint64_t>(&bytes[address - top]);
  }
};

struct UnwindRule {
  struct Operation {
    uint8_t code;
    uint64_t first;
    uint64_t second;
  };
  using Expression = std::vector<Operation>;

  Expression frame;                                  // gives the caller's stack pointer
  std::vector<std::pair<size_t, Expression>> saved;  // the other registers stay as they are
  size_t return_register = 0;
  bool is_outermost = false;
  bool is_signal_frame = false;

  /// The caller's registers. None if the rule needs a register or memory that is not known.
  [[nodiscard]] std::optional<Registers> apply(const Registers& registers, const StackCopy& stack) const;
};

/// One module's unwind rules, cached by address.
class UnwindRules {
 public:
  explicit UnwindRules(Module& of);
  ~UnwindRules();
  UnwindRules(const UnwindRules&) = delete;
  UnwindRules& operator=(const UnwindRules&) = delete;

  /// The rule for the address, or null if the module has none.
  const UnwindRule* find(uint64_t address);

  Module& module;

 private:
  Dwarf_CFI_s* exceptions_;  // .eh_frame
  std::map<uint64_t, std::optional<UnwindRule>> rules_;
};

}  // namespace kymo::symbols
