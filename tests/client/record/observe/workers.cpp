// kymo-workers [crash|deadlock]: the main thread, two more and a forked child each use 100 ms of CPU time in ten zones.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <kymo/kymo.hpp>
#include <mutex>
#include <string_view>
#include <thread>

namespace {

int64_t cpu_microseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000 + time.tv_nsec / 1000;
}

void work(const char* name) {
  kymo_thread_name(name);
  for (int round = 0; round < 10; ++round) {
    KYMO_ZONE("work");
    for (const int64_t end = cpu_microseconds() + 10'000; cpu_microseconds() < end;) {
      for (volatile int step = 0; step < 20'000;) step = step + 1;
    }
    usleep(1000);
  }
}

/// The main thread joins one that waits for its lock, until an alarm ends the program.
void deadlock() {
  std::signal(SIGALRM, [](int) { _exit(0); });
  alarm(1);
  std::mutex mutex;
  const std::lock_guard held(mutex);
  std::thread([&] { const std::lock_guard wanted(mutex); }).join();
}

}  // namespace

int main(int count, char** arguments) {
  const std::string_view ending = count > 1 ? arguments[1] : "";
  if (ending == "deadlock") deadlock();
  if (fork() == 0) {
    work("child");
    return 0;
  }
  std::thread first(work, "first");
  std::thread second(work, "second");
  work("main");
  first.join();
  second.join();
  wait(nullptr);
  if (ending == "crash") _exit(0);
}
