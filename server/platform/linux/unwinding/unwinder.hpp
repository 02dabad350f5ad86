// Takes the calling thread's stack, with or without frame pointers. It never allocates, and reads only what it has
// found to be readable, so a stack that makes no sense is just cut.
#pragma once

#include <array>

#include "common/base/bytes.hpp"
#include "server/api/api.hpp"
#include "server/platform/linux/unwinding/loaded_module.hpp"
#include "server/platform/linux/unwinding/machine.hpp"

namespace kymo::unwinding {

/// A `path` of format.hpp. Of a deep stack it has the innermost 340 frames or more.
class Path {
 public:
  /// Unless the function has made a call, its stack pointer may be beyond the end of its stack.
  Path(const server::Api& api, const Registers& caller, bool has_made_call = true);

  [[nodiscard]] const uint8_t* data() const { return bytes_.data() + first_; }
  [[nodiscard]] size_t size() const { return bytes_.size() - first_; }

 private:
  size_t first_;
  std::array<uint8_t, server::kMaxPathBytes> bytes_;
};

/// The return address of the innermost frame whose code is not in `code`, or 0 if none is among the first few.
uintptr_t first_caller_outside(AddressRange code, const Registers& caller);

/// True only if the stack can be followed to its start, and has no signal handler. It records nothing.
bool is_outside_handlers(const Registers& caller);

}  // namespace kymo::unwinding
