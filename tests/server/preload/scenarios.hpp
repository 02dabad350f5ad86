// kymo-unmodified SCENARIO [NUMBER]: programs that know nothing of Kymo. Each prints what the tests compare.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>
#include <thread>

/// Keeps a function as a stack frame of its own, with an unmangled name. Put KEEP_FRAME after its last call.
#define FRAME extern "C" __attribute__((noinline))
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

namespace unmodified {

/// Defining a Scenario registers it under its name.
struct Scenario {
  Scenario(std::string_view name, void (*run)(int64_t number));
};

void sleep_ms(int milliseconds);

/// Keeps the compiler from optimizing an allocation away.
template <typename T>
T* keep(T* block) {
  __asm__ volatile("" : : "r"(block) : "memory");
  return block;
}

/// Runs `wait` on another thread. Once that thread sleeps in the kernel, waits for `milliseconds`, and calls `wake`.
void wake_after(int milliseconds, const std::function<void()>& wait, const std::function<void()>& wake);

}  // namespace unmodified
