#include "client/symbols/native/unwinder.hpp"

#include <algorithm>

#include <elf.h>

#include "server/observe/sources/return_address.hpp"

namespace kymo::symbols {
namespace {

constexpr uint64_t kWord = sizeof(uint64_t);
constexpr uint64_t kNullPageBytes = 4096;

/// The bytes that the first `sub rsp, N` of an x86-64 function reserves for its variables.
uint64_t room_for_variables(Bytes code) {
  constexpr size_t kPrologueBytes = 48;
  for (size_t offset = 0; offset < kPrologueBytes && offset + 7 <= code.size(); ++offset) {
    if (code[offset] != 0x48 || code[offset + 2] != 0xec) continue;
    if (code[offset + 1] == 0x83) return code[offset + 3];
    if (code[offset + 1] == 0x81) return load<uint32_t>(&code[offset + 3]);
  }
  return 0;
}

}  // namespace

std::optional<Registers> follow_frame_pointer(const Registers& registers, const StackCopy& stack) {
  const uint64_t frame = registers.values[Registers::kFrame].value_or(0);
  const std::optional<uint64_t> counter = stack.read(frame + kWord);
  if (!counter) return std::nullopt;
  Registers outer = registers;
  outer.values[Registers::kFrame] = stack.read(frame);
  outer.values[Registers::kStack] = frame + 2 * kWord;
  outer.counter = *counter;
  return outer;
}

std::optional<Registers> pop_return_address(const Registers& registers, const StackCopy& stack) {
  const uint64_t top = registers.values[Registers::kStack].value_or(0);
  const std::optional<uint64_t> counter = stack.read(top);
  if (!counter) return std::nullopt;
  Registers outer = registers;
  outer.values[Registers::kStack] = top + kWord;
  outer.counter = *counter;
  return outer;
}

std::optional<Registers> GeneratedCode::leave(const NativeFrame& frame, bool /*is_innermost*/, const StackCopy& stack) {
  return follow_frame_pointer(frame.registers, stack);
}

std::optional<Registers> registers_of_sample(std::span<const uint64_t> words) {
#if defined(__aarch64__)
  if (words.size() <= Registers::kCount) return std::nullopt;
  Registers registers{{}, words[Registers::kCount]};
  std::copy_n(words.begin(), Registers::kCount, registers.values.begin());
#else
  // They come as ax, bx, cx, dx, si, di, bp, sp, ip, r8 and so on.
  constexpr size_t kWordOfRegister[Registers::kCount] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};
  if (words.size() < Registers::kCount) return std::nullopt;
  Registers registers{{}, words[8]};
  for (size_t number = 0; number < Registers::kCount; ++number)
    registers.values[number] = words[kWordOfRegister[number]];
#endif
  return registers;
}

UnwindRules* Unwinder::rules_for(const Mapping* mapping) {
  if (mapping == nullptr || mapping->is_jit) return nullptr;
  const auto found = rules_.find(mapping->text.get());
  if (found != rules_.end()) return &found->second;
  return &rules_.try_emplace(mapping->text.get(), modules_.find(*mapping->text)).first->second;
}

/// Frame pointers skip the caller of an innermost function without a frame. Go's table says which functions those are,
/// and a JIT compiler's helpers have their caller's address on top of the stack.
bool Unwinder::has_no_frame([[maybe_unused]] const AddressSpace& space, [[maybe_unused]] const Registers& registers,
                            [[maybe_unused]] const StackCopy& stack) {
#if defined(__x86_64__)
  // So has a call through a null pointer.
  if (registers.counter < kNullPageBytes) return true;
  const Mapping* caller = space.find(stack.read(*registers.values[Registers::kStack]).value_or(0) - 1);
  if (caller != nullptr && caller->is_jit) return true;
  const Mapping* mapping = space.find(registers.counter);
  UnwindRules* rules = rules_for(mapping);
  return rules != nullptr && rules->module.go_table().is_frameless_at(registers.counter - mapping->bias);
#else
  return false;
#endif
}

bool Unwinder::follows_a_call(const AddressSpace& space, uint64_t address) {
  constexpr size_t kLongestCall = 7;
  const Mapping* mapping = space.find(address - 1);
  const UnwindRules* rules = rules_for(mapping);
  if (rules == nullptr || rules->module.binary() == nullptr || rules->module.binary()->machine() != EM_X86_64)
    return false;
  const Bytes code = rules->module.binary()->code_at(address - mapping->bias - kLongestCall);
  if (code.size() < kLongestCall) return false;
  for (const size_t length : {2, 3, 4, 6, 7}) {
    if (code[kLongestCall - length] == 0xff && (code[kLongestCall - length + 1] & 0x38U) == 0x10) return true;
  }
  return code[kLongestCall - 5] == 0xe8;
}

/// For a blocked thread the kernel gives the stack pointer, but no frame pointer. The frame pointer is taken to be just
/// under the first return address beyond the function's variables.
std::optional<uint64_t> Unwinder::find_frame_pointer(const AddressSpace& space, const Registers& registers,
                                                     const StackCopy& stack) {
  uint64_t frame = *registers.values[Registers::kStack];
  const Mapping* mapping = space.find(addresses_.back());
  if (UnwindRules* rules = rules_for(mapping); rules != nullptr && rules->module.binary() != nullptr) {
    if (const ElfSymbol* symbol = rules->module.symbol_at(addresses_.back() - mapping->bias))
      frame += room_for_variables(rules->module.binary()->code_at(symbol->start)) / kWord * kWord;
  }
  for (std::optional<uint64_t> word; (word = stack.read(frame + kWord)); frame += kWord) {
    if (follows_a_call(space, *word)) return frame;
  }
  return std::nullopt;
}

std::span<const uint64_t> Unwinder::unwind(const AddressSpace& space, Registers registers, Bytes stack,
                                           GeneratedCode* generated) {
  const StackCopy copy{registers.values[Registers::kStack].value_or(0), stack};
  const auto is_generated = [&](uint64_t address) { return generated != nullptr && generated->has_code_at(address); };
  // An address of 0 would mark the stack as truncated.
  addresses_.assign(1, std::max<uint64_t>(registers.counter, 1));
  frames_.assign(1, {addresses_[0], registers});
  while (addresses_.size() < kMaxSampleDepth - 1 && registers.values[Registers::kStack]) {
    const Mapping* mapping = space.find(addresses_.back());
    UnwindRules* rules = rules_for(mapping);
    const UnwindRule* rule = rules != nullptr ? rules->find(addresses_.back() - mapping->bias) : nullptr;
    const bool is_in_generated = rules == nullptr && is_generated(addresses_.back());
    if (rule != nullptr
            ? rule->is_outermost
            : !is_in_generated && addresses_.back() >= kNullPageBytes && registers.values[Registers::kFrame] == 0U)
      return addresses_;
    const auto step = [&] {
      if (rule != nullptr) return rule->apply(registers, copy);
      const bool is_innermost = addresses_.size() == 1;
      if (is_innermost && has_no_frame(space, registers, copy)) return pop_return_address(registers, copy);
      return is_in_generated ? generated->leave(frames_.back(), is_innermost, copy)
                             : follow_frame_pointer(registers, copy);
    };
    std::optional<Registers> outer = step();
    if (!outer && !registers.values[Registers::kFrame]) {
      registers.values[Registers::kFrame] = find_frame_pointer(space, registers, copy);
      frames_.back().registers = registers;
      outer = step();
    }
    if (outer) outer->counter = sources::strip_signature(outer->counter);
    if (outer && outer->counter == 0) return addresses_;
    // Only the innermost function may have no frame. The return address is checked only if no rule gave it.
    if (!outer || outer->values[Registers::kStack] < registers.values[Registers::kStack] ||
        (outer->values[Registers::kStack] == registers.values[Registers::kStack] && addresses_.size() > 1) ||
        (rule == nullptr && space.find(outer->counter - 1) == nullptr && !is_generated(outer->counter - 1)))
      break;
    // A return address is just after the call, and may be in the next function.
    addresses_.push_back(outer->counter - (rule != nullptr && rule->is_signal_frame ? 0 : 1));
    registers = *outer;
    frames_.push_back({addresses_.back(), registers});
  }
  addresses_.push_back(0);
  return addresses_;
}

}  // namespace kymo::symbols
