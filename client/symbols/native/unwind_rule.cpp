#include "client/symbols/native/unwind_rule.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

namespace kymo::symbols {
namespace {

using Value = std::optional<uint64_t>;

Value combine(uint8_t code, uint64_t left, uint64_t right) {
  switch (code) {
    case DW_OP_plus: return left + right;
    case DW_OP_minus: return left - right;
    case DW_OP_mul: return left * right;
    case DW_OP_and: return left & right;
    case DW_OP_shl: return left << (right & 63U);
    case DW_OP_ge: return static_cast<int64_t>(left) >= static_cast<int64_t>(right) ? 1 : 0;
    default: return std::nullopt;
  }
}

/// Evaluates a DWARF expression. Supports the operations that compilers and the C library use for unwinding. With
/// `is_address`, the expression gives the address of the value, which is then read from the stack.
Value evaluate(const UnwindRule::Expression& expression, const Registers& registers, const StackCopy& stack,
               Value frame, bool is_address) {
  std::array<uint64_t, 16> values{};
  size_t count = 0;
  const auto register_plus = [&](uint64_t number, uint64_t offset) {
    return number < Registers::kCount && registers.values[number] ? Value(*registers.values[number] + offset)
                                                                  : std::nullopt;
  };
  for (const auto& [code, first, second] : expression) {
    Value value;
    if (code == DW_OP_call_frame_cfa) {
      value = frame;
    } else if (code == DW_OP_bregx || code == DW_OP_regx) {
      value = register_plus(first, code == DW_OP_bregx ? second : 0);
      is_address &= code != DW_OP_regx;
    } else if (code >= DW_OP_breg0 && code <= DW_OP_breg31) {
      value = register_plus(code - DW_OP_breg0, first);
    } else if (code >= DW_OP_lit0 && code <= DW_OP_lit31) {
      value = code - DW_OP_lit0;
    } else if (code >= DW_OP_const1u && code <= DW_OP_consts) {
      value = first;
    } else if (count == 0) {
      break;
    } else if (code == DW_OP_stack_value || code == DW_OP_drop) {
      is_address &= code != DW_OP_stack_value;
      count -= code == DW_OP_drop ? 1 : 0;
      continue;
    } else if (code == DW_OP_deref || code == DW_OP_plus_uconst) {
      --count;
      value = code == DW_OP_deref ? stack.read(values[count]) : values[count] + first;
    } else if (count >= 2) {
      count -= 2;
      value = combine(code, values[count], values[count + 1]);
    }
    if (!value || count == values.size()) return std::nullopt;
    values[count++] = *value;
  }
  if (count == 0) return std::nullopt;
  return is_address ? stack.read(values[count - 1]) : values[count - 1];
}

UnwindRule::Expression copy_of(const Dwarf_Op* operations, size_t count) {
  UnwindRule::Expression expression;
  for (const Dwarf_Op& each : std::span(operations, count))
    expression.push_back({each.atom, each.number, each.number2});
  return expression;
}

std::optional<UnwindRule> rule_in(Dwarf_CFI* table, uint64_t address) {
  Dwarf_Frame* frame = nullptr;
  if (table == nullptr || dwarf_cfi_addrframe(table, address, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owner(frame, std::free);
  UnwindRule rule;
  rule.return_register = static_cast<size_t>(dwarf_frame_info(frame, nullptr, nullptr, &rule.is_signal_frame));
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (rule.return_register >= Registers::kCount || dwarf_frame_cfa(frame, &operations, &count) != 0)
    return std::nullopt;
  rule.frame = copy_of(operations, count);
  for (size_t number = 0; number < Registers::kCount; ++number) {
    Dwarf_Op room[3];
    if (dwarf_frame_register(frame, static_cast<int>(number), room, &operations, &count) != 0) continue;
    if (count != 0) rule.saved.emplace_back(number, copy_of(operations, count));
    // With no operations, a non-null pointer means "undefined", and a null pointer means "same value".
    rule.is_outermost |= count == 0 && operations != nullptr && number == rule.return_register;
  }
  return rule;
}

}  // namespace

std::optional<Registers> UnwindRule::apply(const Registers& registers, const StackCopy& stack) const {
  const Value outer_stack = evaluate(frame, registers, stack, std::nullopt, false);
  if (!outer_stack) return std::nullopt;
  Registers outer = registers;
  outer.values[Registers::kStack] = outer_stack;
  for (const auto& [number, expression] : saved) {
    const Value value = evaluate(expression, registers, stack, outer_stack, true);
    // After an epilogue has restored a register, the rule still points to where it was, above the copy.
    if (value || number == return_register) outer.values[number] = value;
  }
  if (!outer.values[return_register]) return std::nullopt;
  outer.counter = *outer.values[return_register];
  return outer;
}

UnwindRules::UnwindRules(Module& of)
    : module(of), exceptions_(of.binary() != nullptr ? dwarf_getcfi_elf(of.binary()->handle()) : nullptr) {}

UnwindRules::~UnwindRules() {
  if (exceptions_ != nullptr) dwarf_cfi_end(exceptions_);
}

const UnwindRule* UnwindRules::find(uint64_t address) {
  constexpr size_t kMostRules = 50'000;
  if (rules_.size() == kMostRules) rules_.clear();
  const auto [entry, is_new] = rules_.try_emplace(address);
  if (is_new) entry->second = rule_in(exceptions_, address);
  if (is_new && !entry->second && module.has_debug_frames())
    entry->second = rule_in(dwarf_getcfi(module.debug_info()->handle()), address);
  return entry->second ? &*entry->second : nullptr;
}

}  // namespace kymo::symbols
