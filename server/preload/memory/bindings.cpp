#include "server/preload/memory/bindings.hpp"

#include <cstring>
#include <utility>

#include "server/preload/memory/blocks.hpp"

namespace kymo::hooks {
namespace {

// The calling conventions of x86-64 and AArch64 pass six integers in registers, and a function ignores those that it
// does not take. So one signature serves for every entry point.
using Word = uintptr_t;
using Arguments = std::array<Word, 6>;
using AnyFunction = Word (*)(Word, Word, Word, Word, Word, Word);

constinit std::array<Binding, kMostBindings> bindings{};

void* pointer(Word word) {
  return reinterpret_cast<void*>(word);
}

/// The start of mimalloc's mi_heap_area_t.
struct HeapArea {
  uintptr_t start;
  size_t bytes;
};

/// One call of an entry point. Each function that is named after an Operation makes the call, and records what it has
/// done.
class Call {
 public:
  Call(const Binding& binding, const Arguments& arguments, const Registers& caller)
      : binding_(binding), entry_(*binding.entry), arguments_(arguments), caller_(caller) {}

  /// Makes the call. An exception from a `new` may pass through here, and runs no destructor in this library.
  [[nodiscard]] Word forward() const {
    const auto call = [&] {
      const auto& [first, second, third, fourth, fifth, sixth] = arguments_;
      return reinterpret_cast<AnyFunction>(binding_.function)(first, second, third, fourth, fifth, sixth);
    };
    if (entry_.is_new) {
      code_of_last_new = binding_.allocator;
      return call();
    }
    const HookGuard hook_guard;
    return call();
  }

  [[nodiscard]] Word allocate() const {
    const Word block = forward();
    // A block is recorded already if this `new` has made it through yet another library.
    if (!entry_.is_new || !recorded.has(pointer(block))) note(block, size());
    return block;
  }

  [[nodiscard]] Word allocate_through() const {
    const Word error = forward();
    if (static_cast<int>(error) == 0) note(stored_block(), size());
    return error;
  }

  [[nodiscard]] Word copy_string() const {
    const Word block = forward();
    if (block != 0) note(block, std::strlen(static_cast<const char*>(pointer(block))) + 1);
    return block;
  }

  [[nodiscard]] Word free() const {
    return note_free(HookGuard(), pointer(given_block()), reinterpret_cast<Release>(binding_.helper)) ? forward() : 0;
  }

  [[nodiscard]] Word resize() const {
    const Resize resize(HookGuard(), pointer(given_block()));
    const Word block = forward();
    const bool frees_anyway =
        entry_.operation == Operation::resize_or_free || (entry_.operation == Operation::resize && size() == 0);
    resize.end(HookGuard(), Resize::outcome_of(pointer(block), frees_anyway));
    note(block, size());
    return block;
  }

  [[nodiscard]] Word resize_through() const {
    if (given_block() == 0) return forward();
    const Resize resize(HookGuard(), pointer(stored_block()));
    const Word error = forward();
    resize.end(HookGuard(), static_cast<int>(error) == 0 ? Resize::Outcome::resized : Resize::Outcome::failed);
    if (static_cast<int>(error) == 0) note(stored_block(), size());
    return error;
  }

  [[nodiscard]] Word expand_up_to() const {
    const Resize resize(HookGuard(), pointer(given_block()));
    const Word real_size = forward();
    const bool is_resized = real_size >= size();
    resize.end(HookGuard(), is_resized ? Resize::Outcome::resized : Resize::Outcome::failed);
    if (is_resized) note(given_block(), size() + std::min(real_size - size(), arguments_[2]));
    return real_size;
  }

  [[nodiscard]] Word destroy_heap() const {
    using Visitor = bool (*)(const void* heap, const HeapArea* area, void* block, size_t size, void* data);
    const Visitor free_area = [](const void*, const HeapArea* area, void*, size_t, void* hook_guard) {
      recorded.visit({area->start, area->start + area->bytes}, [&](void* block) {
        if (!record_free(*static_cast<const HookGuard*>(hook_guard), block)) recorded.clear(block);
      });
      return true;
    };
    const auto visit_heap = reinterpret_cast<bool (*)(Word, bool, Visitor, void*)>(binding_.helper);
    if (HookGuard hook_guard; visit_heap != nullptr) visit_heap(arguments_[0], false, free_area, &hook_guard);
    return forward();
  }

 private:
  [[nodiscard]] Word given_block() const { return arguments_[entry_.block]; }
  [[nodiscard]] Word stored_block() const { return *static_cast<const Word*>(pointer(given_block())); }

  [[nodiscard]] size_t size() const {
    const size_t count = entry_.count != EntryPoint::kNone ? arguments_[entry_.count] : 1;
    size_t bytes = 0;
    return __builtin_mul_overflow(arguments_[entry_.size], count, &bytes) ? SIZE_MAX : bytes;
  }

  void note(Word block, size_t bytes) const { note_allocation(HookGuard(), pointer(block), bytes, caller_); }

  const Binding& binding_;
  const EntryPoint& entry_;
  const Arguments& arguments_;
  const Registers& caller_;
};

[[gnu::noinline, gnu::flatten]] Word dispatch(const Binding& binding, const Arguments& arguments,
                                              const Registers& caller) {
  const Call call(binding, arguments, caller);
  switch (binding.entry->operation) {
    case Operation::allocate: return call.allocate();
    case Operation::allocate_through: return call.allocate_through();
    case Operation::copy_string: return call.copy_string();
    case Operation::free: return call.free();
    case Operation::resize:
    case Operation::resize_or_free:
    case Operation::expand: return call.resize();
    case Operation::resize_through: return call.resize_through();
    case Operation::expand_up_to: return call.expand_up_to();
    case Operation::destroy_heap: return call.destroy_heap();
    case Operation::internal: return call.forward();
  }
  __builtin_unreachable();
}

template <size_t kIndex>
Word hook(Word first, Word second, Word third, Word fourth, Word fifth, Word sixth) {
  return dispatch(bindings[kIndex], {first, second, third, fourth, fifth, sixth}, KYMO_CALLER);
}

template <size_t... kIndices>
constexpr std::array<AnyFunction, sizeof...(kIndices)> make_hooks(std::index_sequence<kIndices...> /*indices*/) {
  return {hook<kIndices>...};
}

constexpr std::array<AnyFunction, kMostBindings> kHooks = make_hooks(std::make_index_sequence<kMostBindings>());

}  // namespace

uintptr_t bind_hook(const Binding& binding) {
  for (size_t index = 0; index < kMostBindings; ++index) {
    if (bindings[index].function != 0) continue;
    bindings[index] = binding;
    return reinterpret_cast<uintptr_t>(kHooks[index]);
  }
  return 0;
}

void unbind_unloaded(AddressRange newcomer) {
  for (Binding& binding : bindings) {
    if (binding.function != 0 && (newcomer.contains(binding.function) || !loaded_at(binding.function))) binding = {};
  }
}

}  // namespace kymo::hooks
