// kymo-unmodified SCENARIO [NUMBER]: programs that know nothing of Kymo. Each prints what the tests compare.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string_view>
#include <thread>

/// A function that stays a frame of its own, under its plain name. With KEEP_FRAME after its last call.
#define FRAME extern "C" __attribute__((noinline))
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

namespace unmodified {

/// Defining one makes it known by its name.
struct Scenario {
  Scenario(std::string_view name, void (*run)(int64_t number));
};

void sleep_ms(int milliseconds);

/// So that the compiler cannot leave the allocation out.
template <typename T>
T* keep(T* block) {
  __asm__ volatile("" : : "r"(block) : "memory");
  return block;
}

/// Runs `wait` on another thread. Once that sleeps in the kernel, it lets so long pass, and then calls `wake`.
void wake_after(int milliseconds, const std::function<void()>& wait, const std::function<void()>& wake);

}  // namespace unmodified
