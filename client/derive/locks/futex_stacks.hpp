// Reads the meaning of a futex wait from its call stack. The system call is the same for a contended lock and for a
// thread that has no work, and only the library functions that made the call tell them apart.
#pragma once

#include <span>

#include "client/derive/correlation_context.hpp"
#include "client/derive/samples/symbol_table.hpp"

namespace kymo::derive {

struct FutexWait {
  bool is_idle = false;  // on a condition variable, a future or a parked thread; any other wait is contention
  std::string caller;    // the innermost function outside the libraries that implement waiting, or empty
};

/// `frames` are innermost first. Rust's names may be mangled or not.
FutexWait interpret_futex_stack(std::span<const CodeFrame> frames);

/// Whether a futex's symbol is a table in the C++ library, which unrelated atomics share, and so is no use as a name.
bool is_shared_futex_table(std::string_view symbol);

/// Keeps the meaning of each call path that has waited on a futex.
class FutexStacks {
 public:
  FutexStacks(CorrelationContext& context, SymbolTable& symbols) : context_(context), symbols_(symbols) {}

  /// `path` is the number that Traces has given to `frames`, which is a `path` of format.hpp.
  const FutexWait& learn(uint32_t path, std::string_view frames);
  /// Empty if the path has no caller, or was not learnt.
  [[nodiscard]] std::string_view caller_in(uint32_t path) const;

 private:
  CorrelationContext& context_;
  SymbolTable& symbols_;
  std::unordered_map<uint32_t, FutexWait> waits_;  // by path
};

}  // namespace kymo::derive
