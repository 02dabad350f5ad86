// Reads .eh_frame, the table that compilers leave for exceptions, and which stripping keeps. Of all its rules this
// follows just enough to find the callers: those for the stack pointer, the frame pointer and the return address.
#pragma once

#include "server/platform/linux/unwinding/loaded_module.hpp"

namespace kymo::unwinding {

/// How to find a frame's top, the canonical frame address (CFA), which is its caller's stack pointer.
enum class CfaBase : uint8_t {
  unknown,
  stack,      // the stack pointer and the offset
  frame,      // the frame pointer and the offset
  realigned,  // stored at the frame pointer and the offset; the frame pointer points to the caller's
  signal,     // the kernel has made this frame, for a handler
  outermost,
};

/// Offsets are in bytes.
struct FrameRule {
  CfaBase cfa_base = CfaBase::unknown;
  int64_t offset = 0;
  int64_t return_below_cfa = 0;
  int64_t frame_below_cfa = 0;  // 0 while the caller's frame pointer is still in its register
};

/// The unwinding rule for the instruction that has the byte at `address`.
FrameRule rule_at(const LoadedModule& module, uintptr_t address);

/// The address of one of the module's functions, or 0.
uintptr_t some_code_of(const LoadedModule& module);

}  // namespace kymo::unwinding
