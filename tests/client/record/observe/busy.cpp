// The program that the tests watch from outside: kymo-busy SCENARIO [ARGUMENT]. It is built without Kymo and without
// frame pointers, and once more with both.
#include <dlfcn.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <kymo/kymo.hpp>
#include <map>
#include <string>
#include <thread>
#include <vector>

#define OUT_OF_LINE __attribute__((noinline))

namespace work {

const char* argument = "";
volatile uint64_t sink = 1;

int64_t cpu_milliseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
}

__attribute__((always_inline)) inline uint64_t mix(uint64_t value) {
  return (value ^ value >> 29U) * 0x9e3779b97f4a7c15 + 1;  // the hot line
}

OUT_OF_LINE void spin(uint64_t steps) {
  uint64_t value = sink;
  for (; steps != 0; --steps) value = mix(value);
  sink = value;
}

// The statement after each call prevents a tail call.
OUT_OF_LINE void heavy(uint64_t steps) {
  KYMO_ZONE("heavy zone");
  spin(4 * steps);
  sink = sink + 1;
}

OUT_OF_LINE void light(uint64_t steps) {
  KYMO_ZONE("light zone");
  spin(steps);
  sink = sink + 2;
}

/// Runs for `length` of CPU time. The rounds have random lengths, so that they never synchronize with the samples.
OUT_OF_LINE void split(int64_t length) {
  for (const int64_t end = cpu_milliseconds() + length; cpu_milliseconds() < end;) {
    const uint64_t steps = 10'000 + sink % 40'000;
    heavy(steps);
    light(steps);
  }
}

/// The first two cores that this process may use.
std::vector<int> cores() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> found;
  for (int core = 0; core < CPU_SETSIZE && found.size() < 2; ++core) {
    if (CPU_ISSET(core, &allowed)) found.push_back(core);
  }
  return found;
}

void pin(int core) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(core, &set);
  sched_setaffinity(0, sizeof set, &set);
}

void pinned() {
  const std::vector<int> two = cores();
  std::printf("%d %d\n", two.front(), two.back());
  pin(two.front());
  std::thread([&] {
    pthread_setname_np(pthread_self(), "pinned");
    KYMO_ZONE("whole");
    split(300);
    pin(two.back());
    split(600);
  }).join();
}

OUT_OF_LINE void doze(int length) {
  KYMO_ZONE("doze zone");
  usleep(static_cast<useconds_t>(length) * 1000);
  sink = sink + 3;
}

/// Two threads share one core, and then one sleeps ten times.
void contend() {
  pin(cores().front());
  const auto run = [](const char* name) {
    pthread_setname_np(pthread_self(), name);
    split(200);
  };
  std::thread([&] {
    const std::jthread rival(run, "rival");
    run("sleeper");
    for (int round = 0; round < 10; ++round) doze(20);
  }).join();
}

#ifndef BUSY_STATIC
void plugin() {
  void* library = dlopen(argument, RTLD_NOW);
  const auto run = reinterpret_cast<void (*)(uint64_t)>(dlsym(library, "plugin_work"));
  for (const int64_t end = cpu_milliseconds() + 300; cpu_milliseconds() < end;) run(1'000'000);
  dlclose(library);
}
#endif

/// Code that has no file, and is named as just-in-time compilers name theirs.
void jit() {
#if defined(__x86_64__)
  // push rbp; mov rbp, rsp; again: dec rdi; jnz again; pop rbp; ret
  const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};
#else
  const uint32_t code[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};  // again: subs x0, x0, 1; b.ne again; ret
#endif
  auto* page = static_cast<char*>(mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::memcpy(page, code, sizeof code);
  mprotect(page, 4096, PROT_READ | PROT_EXEC);
  __builtin___clear_cache(page, page + sizeof code);
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  FILE* map = std::fopen(path.c_str(), "w");
  std::fprintf(map, "%lx %zx JS:*hot loop (app.js:3)\n", reinterpret_cast<uintptr_t>(page), sizeof code);
  std::fclose(map);
  for (const int64_t end = cpu_milliseconds() + 400; cpu_milliseconds() < end;)
    reinterpret_cast<void (*)(uint64_t)>(page)(1'000'000);
  std::remove(path.c_str());
}

/// One child only forks, and the other becomes the program that is given.
void family() {
  if (fork() == 0) return split(150);
  if (fork() == 0) execl(argument, argument, "split", "150", nullptr);
  while (wait(nullptr) > 0) {
  }
}

/// Allocates 64 MB, and writes as much.
OUT_OF_LINE void grow() {
  doze(250);
  const std::vector<char> memory(size_t{64} << 20U, 1);
  FILE* nowhere = std::fopen("/dev/null", "w");
  std::fwrite(memory.data(), 1, memory.size(), nowhere);
  std::fclose(nowhere);
  split(400);
}

/// Prints the nanoseconds that `count` threads take together. Its zone lets a launcher see that the program links Kymo.
void time_threads(long count, const std::function<void(long)>& run) {
  KYMO_ZONE("timed");
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::jthread> threads(static_cast<size_t>(count));
  for (std::jthread& thread : threads) thread = std::jthread(run, --count);
  threads.clear();
  std::printf("%ld\n", std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
}

void busy() {
  const long threads = std::strtol(argument, nullptr, 10);
  time_threads(threads, [&](long) { spin(threads == 1 ? 200'000'000 : 100'000'000); });
}

/// Two threads on one core pass a byte to and fro so many times.
void rally() {
  pin(cores().front());
  int ends[2] = {};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  time_threads(2, [&](long side) {
    char ball = 0;
    for (long left = std::strtol(argument, nullptr, 10); left != 0; --left) {
      if (side == 0 && write(ends[0], &ball, 1) != 1) return;
      if (read(ends[side], &ball, 1) != 1 || (side == 1 && write(ends[1], &ball, 1) != 1)) return;
    }
  });
}

/// Works until it is killed, or for at most a minute.
void serve() {
  split(1);
  std::puts("ready");
  std::fflush(stdout);
  split(60'000);
}

}  // namespace work

int main(int count, char** arguments) {
  using namespace work;
  if (count > 2) argument = arguments[2];
  const std::map<std::string, void (*)()> scenarios{
      {"split", [] { split(std::strtol(argument, nullptr, 10)); }},
      {"waits", [] { split(200), doze(600); }},
      {"pinned", pinned},
      {"contend", contend},
#ifndef BUSY_STATIC
      {"plugin", plugin},
#endif
      {"jit", jit},
      {"family", family},
      {"grow", grow},
      {"serve", serve},
      {"busy", busy},
      {"rally", rally},
  };
  scenarios.at(arguments[1])();
  sink = 0;
}
