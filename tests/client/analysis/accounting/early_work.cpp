// Burns 200 ms of CPU time in the zone "work", and says so. After a line of input it does the same again, and after
// another it exits.
#include <cstdio>
#include <ctime>
#include <kymo/kymo.hpp>

namespace {

void work() {
  constexpr long kWorkNanoseconds = 200'000'000;
  KYMO_ZONE("work");
  const auto cpu_time = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1'000'000'000 + time.tv_nsec;
  };
  for (const long start = cpu_time(); cpu_time() - start < kWorkNanoseconds;) continue;
}

}  // namespace

int main() {
  for (int round = 0; round < 2; ++round) {
    work();
    std::puts("worked");
    std::fflush(stdout);
    std::getchar();
  }
}
