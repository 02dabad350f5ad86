// A program whose clocks change while it records: kymo-clocked CHANGE [OPTION...]
//
// simulated_machine.cpp lists the changes. For each name of a zone, the program prints the name, the count, and the
// least and the most that their total length can be, by its own reading of the clock.
//
//   announced    the kernel tells the server of the resume
//   await-first  waits for a client before the first zone
//   await-last   waits for one after the last zone
//   killed       ends by SIGKILL
//   enters       does the work again after it has entered a new time namespace with setns
//   forks        a child does the work too, in a new time namespace, which the parent makes before its first event
#include <fcntl.h>
#include <kymo/kymo.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>
#include <vector>

#include "tests/server/clocks/simulated_machine.hpp"

namespace {

constexpr int64_t kMillisecond = 1'000'000;

int64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 * kMillisecond + time.tv_nsec;
}

/// Zones of one name. They go through the library, since the inline path would read the true counter.
class Zones {
 public:
  explicit Zones(const char* name) : site_{0, __LINE__, 0, 0, name, "", __FILE__, ""} {}
  ~Zones() { std::printf("%s %d %" PRId64 " %" PRId64 "\n", site_.name, count_, least_, most_); }
  Zones(const Zones&) = delete;
  Zones& operator=(const Zones&) = delete;

  void run(int count, const auto& body) {
    for (count_ += count; count-- != 0;) {
      most_ -= read_clock(CLOCK_MONOTONIC_RAW);
      const uint32_t scope = kymo_begin(&site_, 1);
      least_ -= read_clock(CLOCK_MONOTONIC_RAW);
      body();
      least_ += read_clock(CLOCK_MONOTONIC_RAW);
      kymo_end(scope);
      most_ += read_clock(CLOCK_MONOTONIC_RAW);
    }
  }

 private:
  kymo_site site_;
  int count_ = 0;
  int64_t least_ = 0;
  int64_t most_ = 0;
};

void nap() {
  usleep(2000);
}

/// For 5 ms of the thread's CPU time, nearly all of it outside the kernel.
[[gnu::noinline]] void compute() {
  for (const int64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + 5 * kMillisecond;
       read_clock(CLOCK_THREAD_CPUTIME_ID) < end;) {
    for (int step = 0; step < 100'000; ++step) __asm__ __volatile__("");
  }
}

void change_clocks(bool is_announced) {
  Zones before("before");
  Zones across("across");
  Zones between("between");
  Zones after("after");
  before.run(10, nap);
  // Without the announcement, this would seem to be where a short suspend was.
  if (is_announced) Zones("decoy").run(1, [] { usleep(55'000); });
  across.run(1, [&] {
    usleep(is_announced ? 100'000 : 2000);
    machine::step();
    if (is_announced) machine::announce_resume();
  });
  between.run(10, nap);
  across.run(1, [] {
    nap();
    machine::step();
  });
  after.run(10, nap);
}

/// A second thread has a zone open through all of it.
void work_through_change(bool is_announced) {
  int to_thread[2];
  int from_thread[2];
  if (pipe(to_thread) != 0 || pipe(from_thread) != 0) std::abort();
  const auto send = [](int descriptor) { write(descriptor, "", 1) == 1 ? void() : std::abort(); };
  const auto receive = [](int descriptor) {
    char byte = 0;
    if (read(descriptor, &byte, 1) != 1) std::abort();
  };
  std::thread([&] {
    Zones("waiting").run(1, [&] {
      send(from_thread[1]);
      receive(to_thread[0]);
    });
    send(from_thread[1]);
    for (;;) pause();  // the end of a thread would encode its events
  }).detach();
  receive(from_thread[0]);
  change_clocks(is_announced);
  send(to_thread[1]);
  receive(from_thread[0]);
}

void work_steadily(const char* busy_name, const char* asleep_name) {
  Zones busy(busy_name);
  Zones asleep(asleep_name);
  for (int round = 0; round < 20; ++round) {
    busy.run(1, compute);
    asleep.run(1, [] { usleep(5000); });
  }
  // Both are the program's own clock.
  KYMO_ANALOG("level", 1, "V", kymo_now() - kMillisecond);
  KYMO_ANALOG("level", 2, "V", read_clock(CLOCK_MONOTONIC_RAW));
}

void make_time_namespace() {
  constexpr int kNewTime = 0x80;  // CLONE_NEWTIME
  constexpr std::string_view kOffsets = "monotonic 5000 123456789\nboottime 70 5000000\n";
  if (unshare(kNewTime) != 0) std::abort();
  const int file = open("/proc/self/timens_offsets", O_WRONLY | O_CLOEXEC);
  if (write(file, kOffsets.data(), kOffsets.size()) < 0) std::abort();
  close(file);
}

void enter_time_namespace() {
  make_time_namespace();
  const int file = open("/proc/self/ns/time_for_children", O_RDONLY | O_CLOEXEC);
  if (setns(file, 0) != 0) std::abort();
  close(file);
}

void await_client() {
  kymo_start();
  std::printf("ready %d\n", getpid());
  std::fflush(stdout);
  while (kymo_connections() == 0) usleep(1000);
}

}  // namespace

int main(int count, char** arguments) {
  const std::vector<std::string_view> words(arguments + 1, arguments + count);
  const auto has = [&](std::string_view option) { return std::count(words.begin(), words.end(), option) != 0; };
  if (words.empty() || !machine::prepare(words[0])) return 2;
  if (has("forks")) {
    make_time_namespace();
    kymo_start();
    if (const pid_t child = fork(); child != 0) {
      waitpid(child, nullptr, 0);
    } else {
      work_steadily("child-busy", "child-asleep");
      return 0;
    }
  }
  if (has("await-first")) await_client();
  words[0] == "none" ? work_steadily("busy", "asleep") : work_through_change(has("announced"));
  if (has("enters")) {
    enter_time_namespace();
    work_steadily("later-busy", "later-asleep");
  }
  if (has("await-last")) await_client();
  std::fflush(stdout);
  if (has("killed")) raise(SIGKILL);
}
