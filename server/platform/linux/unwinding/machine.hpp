// What the unwinder must know of the processor. On an unknown one, a stack is just its innermost frame.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "server/platform/call_stacks.hpp"

namespace kymo::unwinding {

/// Where the kernel saves an interrupted function's registers, as offsets from the stack pointer to which a handler
/// returns.
struct SignalLayout {
  size_t next_instruction;
  size_t stack;
  size_t frame;
};

#if defined(__x86_64__)

// In DWARF's numbering.
constexpr uint64_t kFrameRegister = 6;
constexpr uint64_t kStackRegister = 7;

constexpr uintptr_t kAddressMask = UINTPTR_MAX;

constexpr size_t offset_in_context(size_t index) {
  return offsetof(ucontext_t, uc_mcontext) + index * sizeof(greg_t);
}
constexpr std::optional<SignalLayout> kSignalLayout{
    {offset_in_context(REG_RIP), offset_in_context(REG_RSP), offset_in_context(REG_RBP)}};

/// The registers of the function that a signal has interrupted, as if its present instruction were a call.
inline Registers registers_in(const ucontext_t& context) {
  constexpr uintptr_t kNullPageBytes = 4096;
  const greg_t* saved = context.uc_mcontext.gregs;
  // After a call through a null pointer, the caller's address is on top of the stack.
  if (const auto* top = reinterpret_cast<const uintptr_t*>(saved[REG_RSP]);
      static_cast<uintptr_t>(saved[REG_RIP]) < kNullPageBytes)
    return {*top, reinterpret_cast<uintptr_t>(top + 1), static_cast<uintptr_t>(saved[REG_RBP])};
  return {static_cast<uintptr_t>(saved[REG_RIP]) + 1, static_cast<uintptr_t>(saved[REG_RSP]),
          static_cast<uintptr_t>(saved[REG_RBP])};
}

#elif defined(__aarch64__)

constexpr uint64_t kFrameRegister = 29;
constexpr uint64_t kStackRegister = 31;

/// A return address may be signed in the bits above these.
constexpr uintptr_t kAddressMask = (uintptr_t{1} << 48U) - 1;

constexpr std::optional<SignalLayout> kSignalLayout;

inline Registers registers_in(const ucontext_t& context) {
  return {context.uc_mcontext.pc + 1, context.uc_mcontext.sp, context.uc_mcontext.regs[kFrameRegister]};
}

#else

constexpr uint64_t kFrameRegister = 1000;
constexpr uint64_t kStackRegister = 1001;
constexpr uintptr_t kAddressMask = UINTPTR_MAX;
constexpr std::optional<SignalLayout> kSignalLayout;

inline Registers registers_in(const ucontext_t& /*context*/) {
  return {};
}

#endif

}  // namespace kymo::unwinding
