// Scenarios of kymo-unmodified that wait on futexes through `syscall`, for the tests of --locks.
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <future>
#include <memory>
#include <semaphore>

#include "scenarios.hpp"

using namespace unmodified;

std::atomic<int> turn;
std::atomic<bool> is_open;  // too small for a futex of its own
std::binary_semaphore ticket{0};
uint32_t raw_word;
uint32_t handler_word;

FRAME void await_turn() {
  turn.wait(0);
  KEEP_FRAME();
}

FRAME void await_opening() {
  is_open.wait(false);
  KEEP_FRAME();
}

FRAME void await_result(std::future<int>* result) {
  result->wait();
  KEEP_FRAME();
}

FRAME void await_word(uint32_t* word) {
  syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, 0, nullptr, nullptr, FUTEX_BITSET_MATCH_ANY);
  KEEP_FRAME();
}

namespace {

constexpr int kFutexWaitMs = 20;

void show_call(const char* what, long result) {
  std::printf("%s: %ld, errno %d\n", what, result, errno);
  errno = EDOM;
}

const Scenario atomics("atomics", [](int64_t) {
  for (int round = 0; round < 3; ++round) {
    turn = 0;
    wake_after(kFutexWaitMs, await_turn, [] {
      turn = 1;
      turn.notify_one();
    });
  }
  wake_after(kFutexWaitMs, await_opening, [] {
    is_open = true;
    is_open.notify_all();
  });
  wake_after(
      kFutexWaitMs, [] { ticket.acquire(); }, [] { ticket.release(); });
  std::promise<int> promise;
  std::future<int> result = promise.get_future();
  wake_after(
      kFutexWaitMs, [&] { await_result(&result); }, [&] { promise.set_value(7); });
  std::printf("%d\n", result.get());
});

const Scenario raw_futexes("raw-futexes", [](int64_t) {
  const auto on_heap = std::make_unique<uint32_t>();
  errno = EDOM;
  wake_after(
      kFutexWaitMs, [&] { await_word(on_heap.get()); },
      [&] { std::printf("woken: %ld\n", syscall(SYS_futex, on_heap.get(), FUTEX_WAKE_PRIVATE, 1)); });
  errno = EDOM;
  const timespec brief{0, kFutexWaitMs * 1'000'000L};
  show_call("time out", syscall(SYS_futex, &raw_word, FUTEX_WAIT, 0, &brief));
  show_call("changed", syscall(SYS_futex, &raw_word, FUTEX_WAIT, 1, nullptr));
  show_call("nobody", syscall(SYS_futex, &raw_word, FUTEX_WAKE, 1));
  show_call("bad address", syscall(SYS_futex, nullptr, FUTEX_WAIT, 0, nullptr));
  show_call("bad operation", syscall(SYS_futex, &raw_word, 99, 0, nullptr));
  show_call("another call", syscall(SYS_close, -1));
  show_call("another success", syscall(SYS_getpid) - getpid());
  std::signal(SIGUSR1,
              [](int) { show_call("in a handler", syscall(SYS_futex, &handler_word, FUTEX_WAIT, 1, nullptr)); });
  std::raise(SIGUSR1);
});

}  // namespace
