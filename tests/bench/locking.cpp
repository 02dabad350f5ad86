// kymo-workload-locking ROUNDS KIND calls a function ROUNDS times, and prints its thread's CPU time in nanoseconds.
//
//   none     the function is empty
//   zone     it has a KYMO_ZONE
//   plain    it takes a std::mutex that nobody else wants
//   traced   the same with a kymo::Mutex
#include <cstdio>
#include <cstdlib>
#include <kymo/locks.hpp>
#include <map>
#include <string_view>

#include "tests/bench/thread_time.hpp"

namespace {

std::mutex plain_mutex;
kymo::Mutex traced_mutex{"traced"};

__attribute__((noinline)) void none() {
  asm volatile("");
}

__attribute__((noinline)) void zone() {
  KYMO_ZONE("zone");
}

__attribute__((noinline)) void plain() {
  const std::lock_guard lock(plain_mutex);
}

__attribute__((noinline)) void traced() {
  const std::lock_guard lock(traced_mutex);
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string_view, void (*)()> kinds{
      {"none", none}, {"zone", zone}, {"plain", plain}, {"traced", traced}};
  const auto kind = kinds.find(count == 3 ? arguments[2] : "");
  if (kind == kinds.end()) return 2;
  // For every kind: until a process has a second thread, glibc's mutexes use no atomic instruction.
  kymo_start();
  const auto function = kind->second;
  const int64_t start = thread_time();
  for (int64_t left = std::strtol(arguments[1], nullptr, 10); left > 0; --left) function();
  std::printf("%ld\n", thread_time() - start);
}
