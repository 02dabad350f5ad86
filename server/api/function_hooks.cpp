// The two functions that -finstrument-functions makes a program call.
//
// A hash table (function_table.hpp) maps each entry hook's return address to its site, so the usual call costs one
// look-up more than a zone. longjmp, and with Clang an exception, leaves functions without their exit hooks. So each
// thread keeps a shadow stack of its open calls, with the location of each return address: a call has been left once
// the stack pointer is above that location.
#include <algorithm>

#include "server/api/api.hpp"
#include "server/api/function_table.hpp"
#include "server/api/runtime.hpp"
#include "server/platform/signals.hpp"
#include "server/platform/threads.hpp"

namespace kymo::server {
namespace {

struct Call {
  uintptr_t slot;  // where its return address is stored, or another address within its frame
  uintptr_t function;
  uintptr_t caller;
  uintptr_t hook_return;
  Symbol word;     // the symbol of its begin; 0 if the call is not recorded
  uint32_t depth;  // of recorded calls, with this one
};

constinit Call no_stack{UINTPTR_MAX, 0, 0, 0, 0, 0};

struct Calls {
  Call* top = &no_stack;
  Call* last = &no_stack;
  Storage<Call> stack;
  uint32_t max_depth = 0;
  bool is_busy = false;  // so a signal handler's calls, and an instrumented malloc's, are left out
};
constinit thread_local Calls calls __attribute__((tls_model("initial-exec")));

class Busy {
 public:
  Busy() { set(true); }
  ~Busy() { set(false); }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;

 private:
  static void set(bool is_busy) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    calls.is_busy = is_busy;
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
};

[[gnu::always_inline]] inline bool put(Symbol word) {
  kymo_lane_v1* lane = kymo_thread_v1;
  unsigned char* cursor = __atomic_load_n(&lane->cursor, __ATOMIC_RELAXED);
  if (reinterpret_cast<uintptr_t>(cursor) >= __atomic_load_n(&lane->limit, __ATOMIC_RELAXED)) [[unlikely]] {
    return record_word(word);
  }
  kymo_put_(lane, cursor, word);
  return true;
}

[[gnu::always_inline]] inline void push(Call call) {
  call.depth = calls.top->depth;
  if (call.word != 0 && call.depth == calls.max_depth) call.word = 0;
  call.depth += call.word != 0 ? 1 : 0;
  *++calls.top = call;
  if (call.word != 0 && !put(call.word)) calls.top->word = 0;
}

[[gnu::always_inline]] inline void pop() {
  const Symbol word = calls.top--->word;
  if (word != 0) put(word ^ (KYMO_BEGIN_KIND_ ^ KYMO_END_KIND_));
}

uint32_t find_offset([[maybe_unused]] uintptr_t stack, [[maybe_unused]] uintptr_t caller) {
  uint32_t offset = 0;
#if defined(__x86_64__)
  // The search ends within the function's own frame.
  while (*reinterpret_cast<const uintptr_t*>(stack + offset) != caller) offset += sizeof caller;
#endif
  return offset;
}

/// Makes room for another call, unless that would be too deep or there is no memory.
void grow_stack() {
  static constinit NativeOnceFlag once;
  static constinit ThreadKey key;
  run_once(once, [] {
    key.create([](void* /*unused*/) {
      Storage<Call> stack = std::exchange(calls, {}).stack;
      if (may_use(Feature::recording)) stack.release();
    });
  });
  const size_t depth = calls.top != &no_stack ? calls.top - calls.stack.data() : 0;
  if (!key || !calls.stack.reserve(depth + 2)) return;
  key.set(&calls);
  calls.stack[0] = no_stack;
  calls.top = &calls.stack[depth];
  calls.last = &calls.stack[std::min<size_t>(calls.stack.capacity() - 1, kMaxDepth)];
  calls.max_depth = this_thread.recording->settings.max_depth;
}

/// Ends the open calls that `call` shows to have been left without an exit hook. An inlined function shares the frame
/// and the caller of the function that contains it.
void leave_calls_before(const Call& call) {
  while (calls.top->slot <= call.slot && calls.top->caller != call.caller) pop();
  for (const Call* open = calls.top; open->caller == call.caller && open->slot <= call.slot; --open) {
    if (open->hook_return != call.hook_return) continue;
    while (calls.top >= open) pop();
  }
}

[[gnu::noinline]] void enter_slowly(uintptr_t function, uintptr_t caller, uintptr_t hook_return, uintptr_t stack) {
  if (const Api& serving = api(); &serving != &kOwnApi) {
    if (serving.enter_function != nullptr) serving.enter_function(function, caller, hook_return, stack);
    return;
  }
  const FunctionEntry* entry = &function_table.load(std::memory_order_acquire)->find(hook_return);
  const bool needs_room = calls.top == calls.last && calls.stack.capacity() <= kMaxDepth;
  if (entry->hook_return != hook_return || needs_room) {
    const SignalGuard signal_guard;
    if (this_thread.lane == nullptr && (this_thread.interrupts != 0 || !attach_thread())) return;
    if (needs_room) grow_stack();
    if (calls.top == &no_stack) return;
    entry = add_function(hook_return, function, find_offset(stack, caller));
    if (entry == nullptr) return;
  }
  Call call{stack + entry->offset, function, caller, hook_return, entry->word, 0};
  // After alloca the offset is not what it was.
  if (calls.top->slot <= call.slot && calls.top->caller != caller) call.slot = stack + find_offset(stack, caller);
  leave_calls_before(call);
  if (calls.top != calls.last) push(call);
}

/// After a tail call to the hook, the function's own frame has gone too.
[[gnu::noinline]] void leave_slowly(uintptr_t function, uintptr_t caller, uintptr_t hook_return, uintptr_t stack) {
  if (const Api& serving = api(); &serving != &kOwnApi) {
    if (serving.leave_function != nullptr) serving.leave_function(function, caller, hook_return, stack);
    return;
  }
  const bool is_tail_call = hook_return == caller;
  bool has_left = false;
  for (; calls.top->slot < stack; pop()) has_left |= is_tail_call && calls.top->function == function;
  if (has_left) return;
  for (const Call* open = calls.top; open->function != 0 && open->caller == calls.top->caller; --open) {
    if (open->function != function) continue;
    while (calls.top >= open) pop();
    return;
  }
}

[[gnu::always_inline]] inline void enter(uintptr_t function, uintptr_t caller, uintptr_t hook_return, uintptr_t stack) {
  if (calls.is_busy || __atomic_load_n(&kymo_thread_v1->limit, __ATOMIC_RELAXED) == 0) return;
  const Busy busy;
  const FunctionEntry& entry = function_table.load(std::memory_order_acquire)->find(hook_return);
  if (entry.hook_return.load(std::memory_order_acquire) != hook_return || stack + entry.offset >= calls.top->slot ||
      calls.top == calls.last) [[unlikely]] {
    return enter_slowly(function, caller, hook_return, stack);
  }
  push({stack + entry.offset, function, caller, hook_return, entry.word, 0});
}

[[gnu::always_inline]] inline void leave(uintptr_t function, uintptr_t caller, uintptr_t hook_return, uintptr_t stack) {
  if (calls.is_busy) return;
  const Busy busy;
  if (calls.top->function != function || calls.top->slot < stack - sizeof caller) [[unlikely]] {
    return leave_slowly(function, caller, hook_return, stack);
  }
  pop();
}

}  // namespace

void enter_from_copy(uintptr_t function, uintptr_t caller, uintptr_t hook_return, uintptr_t stack) {
  enter(function, caller, hook_return, stack);
}

void leave_from_copy(uintptr_t function, uintptr_t caller, uintptr_t hook_return, uintptr_t stack) {
  leave(function, caller, hook_return, stack);
}

#define KYMO_HOOK __attribute__((visibility("default"), no_instrument_function))
KYMO_HOOK void enter_function(uintptr_t function, uintptr_t caller) __asm__("__cyg_profile_func_enter");
KYMO_HOOK void leave_function(uintptr_t function, uintptr_t caller) __asm__("__cyg_profile_func_exit");

void enter_function(uintptr_t function, uintptr_t caller) {
  enter(function, caller, reinterpret_cast<uintptr_t>(__builtin_return_address(0)),
        reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()));
}

void leave_function(uintptr_t function, uintptr_t caller) {
  leave(function, caller, reinterpret_cast<uintptr_t>(__builtin_return_address(0)),
        reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()));
}

}  // namespace kymo::server
