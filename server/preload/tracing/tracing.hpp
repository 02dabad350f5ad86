// What both preloaded libraries share: when a call is traced, and how it reaches the function that it stands in for.
#pragma once

#include <atomic>
#include <cstdint>

#include "server/platform/linux/unwinding/code_table.hpp"

/// On a definition that takes the place of the C library's.
#define KYMO_HOOK extern "C" __attribute__((visibility("default")))

/// Whether the calling thread is inside a hook. Both libraries define this variable, and the loader gives them the same
/// instance, because they write to the same lane.
extern "C" __attribute__((visibility("default"))) __thread bool kymo_is_in_hook_v1;

namespace kymo::hooks {

using namespace unwinding;
using server::LinkedModule;
using server::Redirection;
using server::visit_modules;

/// It points to null until `start_tracing`, and in a child process whose fork handlers have not run.
extern constinit std::atomic<std::atomic<const Api*>*> published_api;

inline const Api* current_api() {
  return published_api.load(std::memory_order_acquire)->load(std::memory_order_relaxed);
}

/// For a library's constructor. It starts the server, which a first event might have to do under some lock of the C
/// library's.
void start_tracing();

/// Tells the user, by a message in the capture, that calls which bypass LD_PRELOAD go unseen. See linkage.hpp.
void report_missing_hooks();

/// The value of a variable that is a whole number, or else `usual`.
uint64_t number_in_variable(const char* name, uint64_t usual);

/// Marks the calling thread as inside a hook. Hooks that are called meanwhile, by an allocator or by a signal handler,
/// trace nothing.
class HookGuard {
 public:
  HookGuard() : was_inside_(kymo_is_in_hook_v1) { set(true); }
  ~HookGuard() { set(was_inside_); }
  HookGuard(const HookGuard&) = delete;
  HookGuard& operator=(const HookGuard&) = delete;

  /// Null when this call is not to be traced.
  [[nodiscard]] const Api* api() const {
    const Api* current = was_inside_ ? nullptr : current_api();
    return current != nullptr && current->may_trace() ? current : nullptr;
  }

 private:
  static void set(bool is_inside) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    kymo_is_in_hook_v1 = is_inside;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }

  bool was_inside_;
};

/// Looks up the next definition of a symbol. Null if there is none, and while the calling thread is already looking for
/// one: the loader may allocate as it does.
void* find_next(const char* name, const char* version);

/// The definition that a hook hides: the C library's, or that of a library which the user preloads. Other libraries'
/// constructors may call a hook before this library's has run.
template <typename Function>
class Next {
 public:
  constexpr explicit Next(const char* name, const char* version = nullptr) : name_(name), version_(version) {}

  Function* find() {
    void* found = found_.load(std::memory_order_relaxed);
    if (found == nullptr) [[unlikely]] {
      found = find_next(name_, version_);
      found_.store(found, std::memory_order_relaxed);
    }
    return reinterpret_cast<Function*>(found);
  }

  [[nodiscard]] const char* name() const { return name_; }

  template <typename... Arguments>
  auto operator()(Arguments... arguments) {
    return find()(arguments...);
  }

 private:
  const char* name_;
  const char* version_;
  std::atomic<void*> found_ = nullptr;
};

}  // namespace kymo::hooks
