// A program that knows where its time goes: kymo-timed SCENARIO [ARGUMENT...]. Most scenarios print the
// true milliseconds of their functions. It is built without Kymo, and once more with it.
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <map>
#include <span>
#include <string>

#ifdef TIMED_WITH_KYMO
#include <kymo/kymo.h>
#endif

#define OUT_OF_LINE __attribute__((noinline))

namespace timed {

std::span<char*> arguments;
volatile unsigned sink = 0;

double number(size_t index) {
  return std::strtod(arguments[index], nullptr);
}

double milliseconds(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

/// Adds the time until the end of its scope to a total.
class Stopwatch {
 public:
  Stopwatch(double& total, clockid_t clock) : total_(total), clock_(clock), start_(milliseconds(clock)) {}
  ~Stopwatch() { total_ += milliseconds(clock_) - start_; }
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;

 private:
  double& total_;
  clockid_t clock_;
  double start_;
};

__attribute__((always_inline)) inline void compute(double length) {
  for (const double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + length;
       milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;) {
    for (int step = 0; step < 30'000; ++step) sink = sink + 1;
  }
}

OUT_OF_LINE void in_user(double length) {
  compute(length);
}

OUT_OF_LINE void in_kernel(double length) {
  static std::array<char, 1 << 17> bytes;
  static const int source = open("/dev/urandom", O_RDONLY);
  for (const double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + length;
       milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;) {
    if (read(source, bytes.data(), bytes.size()) < 0) std::abort();
  }
}

OUT_OF_LINE void asleep(double length) {
  usleep(static_cast<useconds_t>(length * 1000));
  sink = sink + 1;
}

/// KERNEL USER ASLEEP ROUNDS, the first three in milliseconds. Prints the three wall times.
void modes() {
  std::array<double, 3> totals{};
  const std::array functions{in_kernel, in_user, asleep};
  for (int round = 0; round < number(3); ++round) {
    for (size_t index = 0; index < totals.size(); ++index) {
      const Stopwatch watch(totals[index], CLOCK_MONOTONIC);
      functions[index](number(index));
    }
  }
  std::printf("%f %f %f\n", totals[0], totals[1], totals[2]);
}

__attribute__((always_inline)) inline void take_turns(int from, int to, int steps) {
  for (int turn = 0; turn < number(0); ++turn) {
    char token = 0;
    if (read(from, &token, 1) != 1) std::abort();
    for (int step = 0; step < steps; ++step) sink = sink + 1;
    if (write(to, &token, 1) != 1) std::abort();
  }
}

std::array<int, 2> to_long{};
std::array<int, 2> to_short{};
double in_short_turns = 0;

OUT_OF_LINE void* short_turns(void* /*unused*/) {
  const Stopwatch watch(in_short_turns, CLOCK_THREAD_CPUTIME_ID);
  take_turns(to_short[0], to_long[1], 100'000);
  return nullptr;
}

/// TURNS. Two threads take turns of some microseconds. Prints the CPU time of each.
OUT_OF_LINE void turns() {
  pthread_t other{};
  if (pipe(to_long.data()) != 0 || pipe(to_short.data()) != 0 || write(to_long[1], "!", 1) != 1) std::abort();
  pthread_create(&other, nullptr, short_turns, nullptr);
  take_turns(to_long[0], to_short[1], 300'000);
  pthread_join(other, nullptr);
  std::printf("%f %f\n", milliseconds(CLOCK_THREAD_CPUTIME_ID), in_short_turns);
}

double in_jobs = 0;

OUT_OF_LINE void* job(void* /*unused*/) {
  const Stopwatch watch(in_jobs, CLOCK_THREAD_CPUTIME_ID);
  compute(number(0) * (0.5 + drand48()));
  return nullptr;
}

/// THREAD MAIN ROUNDS: each round runs a thread to its end, and then works itself. Prints the two CPU times.
void short_threads() {
  double in_main = 0;
  for (int round = 0; round < number(2); ++round) {
    pthread_t thread{};
    pthread_create(&thread, nullptr, job, nullptr);
    pthread_join(thread, nullptr);
    const Stopwatch watch(in_main, CLOCK_THREAD_CPUTIME_ID);
    in_user(number(1) * (0.5 + drand48()));
  }
  std::printf("%f %f\n", in_jobs, in_main);
}

/// Starts 150 programs that each end before anyone can look at /proc. Prints the CPU time of all of them.
void short_processes() {
  for (int round = 0; round < 150; ++round) {
    if (fork() == 0) execl("/proc/self/exe", "kymo-timed", "brief", std::to_string(round).c_str(), nullptr);
    wait(nullptr);
  }
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  std::printf("%f\n", static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
                          static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3);
}

OUT_OF_LINE void in_epoll(int set) {
  epoll_event event{};
  epoll_wait(set, &event, 1, 5);
  sink = sink + 2;
}

/// A wait of 5 ms and one of 1 ms take turns, with work between them. Prints the three wall times.
void short_waits() {
  const int set = epoll_create1(0);
  std::array<double, 3> totals{};
  for (int round = 0; round < 150; ++round) {
    for (size_t index = 0; index < totals.size(); ++index) {
      const Stopwatch watch(totals[index], CLOCK_MONOTONIC);
      index == 0 ? in_epoll(set) : index == 1 ? in_user(1) : asleep(1);
    }
  }
  std::printf("%f %f %f\n", totals[0], totals[1], totals[2]);
}

OUT_OF_LINE void await_reply(int descriptor) {
  char byte = 0;
  if (read(descriptor, &byte, 1) != 1) std::abort();
}

OUT_OF_LINE void prepare_reply(int descriptor) {
  in_user(150);
  if (write(descriptor, "!", 1) != 1) std::abort();
}

/// Waits for a child that works, first on a pipe and then on a TCP connection. Prints the port.
void replies() {
  std::array<int, 2> ends{};
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int client = socket(AF_INET, SOCK_STREAM, 0);
  if (pipe(ends.data()) != 0 || bind(listener, generic, size) != 0 || listen(listener, 1) != 0 ||
      getsockname(listener, generic, &size) != 0 || connect(client, generic, size) != 0)
    std::abort();
  if (fork() == 0) {
    prepare_reply(ends[1]);
    prepare_reply(accept(listener, nullptr, nullptr));
    _exit(0);
  }
  await_reply(ends[0]);
  await_reply(client);
  wait(nullptr);
  std::printf("%d\n", ntohs(address.sin_port));
}

/// The child works for LENGTH milliseconds, and outlives its parent.
void orphan() {
  if (fork() == 0) in_user(number(0));
}

void announce() {
  std::puts("ready");
  std::fflush(stdout);
}

void main_gone() {
  pthread_t thread{};
  const auto work = [](void* main_thread) -> void* {
    pthread_join(*static_cast<pthread_t*>(main_thread), nullptr);
    announce();
    in_user(60'000);
    return nullptr;
  };
  static pthread_t self = pthread_self();
  pthread_create(&thread, nullptr, work, &self);
  pthread_exit(nullptr);
}

OUT_OF_LINE void first_worker() {
  in_user(300);
  sink = sink + 3;
}

OUT_OF_LINE void late_worker() {
  in_user(300);
  sink = sink + 4;
}

/// A master that only waits. After a line of input, the child that it has works, and so does a new one with a title.
void master() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) std::abort();
  if (fork() == 0) {
    await_reply(ends[0]);
    return first_worker();
  }
  announce();
  await_reply(STDIN_FILENO);
  if (write(ends[1], "!", 1) != 1) std::abort();
  if (fork() == 0) {
    std::strcpy(arguments.data()[-1], "titled");  // NOLINT(clang-analyzer-security.insecureAPI.strcpy): same length
    return late_worker();
  }
  while (wait(nullptr) > 0) {
  }
}

}  // namespace timed

int main(int count, char** words) {
  using namespace timed;
#ifdef TIMED_WITH_KYMO
  kymo_start();
  announce();
#endif
  arguments = {words + 2, words + count};
  const std::map<std::string, void (*)()> scenarios{
      {"modes", modes},
      {"turns", turns},
      {"short-threads", short_threads},
      {"short-processes", short_processes},
      {"brief", [] { in_user(2); }},
      {"short-waits", short_waits},
      {"replies", replies},
      {"orphan", orphan},
      {"main-gone", main_gone},
      {"master", master},
  };
  scenarios.at(words[1])();
  sink = 0;
}
