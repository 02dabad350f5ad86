// The program that the tests record: kymo-subject SCENARIO [NUMBER...]. Some scenarios wait for lines of input.
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <kymo/kymo.hpp>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

namespace {

int64_t first = 0;
int64_t second = 0;

int64_t now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

void say(int64_t number) {
  std::printf("%ld\n", number);
  std::fflush(stdout);
}

/// Returns false at the end of the input.
bool wait_for_line() {
  char letter = 0;
  return read(STDIN_FILENO, &letter, 1) == 1;
}

void wait_for_connections(int count) {
  kymo_start();
  say(0);
  while (kymo_connections() < count) usleep(1000);
}

void pairs(int64_t count) {
  for (int64_t index = 0; index < count; ++index) {
    KYMO_ZONE("outer");

    KYMO_ZONE("inner");
  }
}

/// Five events per pair, with eight bytes that cannot be compressed: these fill a history on any machine.
void noisy_pairs(int64_t count) {
  std::mt19937_64 random;
  for (int64_t index = 0; index < count; ++index) {
    KYMO_ZONE("outer");
    KYMO_ZONE("inner");
    KYMO_ZONE_NUMBER(random());
  }
}

void threads() {
  std::vector<std::jthread> all;
  for (int64_t number = 0; number < first; ++number) {
    all.emplace_back([number] {
      kymo_thread_name(("worker " + std::to_string(number)).c_str());
      pairs(second + number);
      KYMO_COUNTER("done", number);
      KYMO_MESSAGE("done");
    });
  }
}

/// Like `threads`, but each has two counters of its own, in folders of 100.
void many_tracks() {
  std::vector<std::jthread> all;
  for (int64_t number = 0; number < first; ++number) {
    all.emplace_back([number] {
      kymo_thread_name(("worker " + std::to_string(number)).c_str());
      for (const char* moment : {"/before ", "/after "}) {
        const std::string name = "system " + std::to_string(number / 50) + moment + std::to_string(number);
        kymo_counter_real(kymo_named_site(name.c_str(), ""), static_cast<double>(number));
        pairs(second / 2);
      }
    });
  }
}

void nap() {
  const int64_t before = now();
  int64_t inside = 0;
  {
    KYMO_ZONE("nap");
    const int64_t begin = now();
    usleep(static_cast<useconds_t>(first * 1000));
    inside = now() - begin;
  }
  const int64_t outside = now() - before;
  say(inside);
  say(outside);
}

void wrap() {
  KYMO_COUNTER("set once", 77);
  KYMO_ZONE("long");
  KYMO_ZONE_DYNAMIC(std::string("long, named at run time"));
  noisy_pairs(first);
  say(0);
  while (kymo_connections() == 0) usleep(1000);
  KYMO_ZONE("after the join");
}

/// A burst for each line, with a count of connections after it.
void bursts() {
  wait_for_connections(static_cast<int>(first));
  while (wait_for_line()) {
    noisy_pairs(second);
    say(kymo_connections());
  }
}

void steady() {
  KYMO_ZONE("main loop");
  say(0);
  for (pollfd input{STDIN_FILENO, POLLIN, 0}; poll(&input, 1, 0) == 0;) {
    KYMO_FRAME("frame");
    KYMO_COUNTER("answer", 42);
    KYMO_ZONE("tick");
    usleep(2000);
  }
}

void mistakes() {
  KYMO_END();
  {
    KYMO_ZONE("scope");
    KYMO_END();
    KYMO_BEGIN("never ended");
  }
  KYMO_ZONE_TEXT("outside");
  KYMO_MESSAGE(std::string(100'000, 'x'));
  KYMO_ZONE_DYNAMIC("\x1b[2J\"{}%s\xff\n");
  KYMO_BEGIN("left open");
  std::exit(0);
}

void control() {
  pairs(1);
  KYMO_FRAME("frame");
  kymo_pause();
  pairs(10);
  kymo_resume();
  KYMO_FRAME("frame");
  pairs(100);
  KYMO_FRAME("frame");
  kymo_flush();
  say(0);
  wait_for_line();
  kymo_stop();
  pairs(1000);
  say(kymo_connections());
}

/// For ThreadSanitizer: everything at once.
void churn() {
  std::atomic<bool> done = false;
  const std::jthread disturber([&] {
    for (; !done; usleep(2000)) {
      kymo_pause();
      kymo_resume();
      kymo_flush();
    }
  });
  for (int round = 0; round < 3; ++round) threads();
  done = true;
}

struct World {
  static World update(int /*ticks*/) {
    KYMO_FUNCTION();
    return {};
  }
};

template <typename T>
struct Pool {
  static void update() { KYMO_FUNCTION(); }
  static void tidy() { KYMO_ZONE("tidy"); }
};

void methods() {
  KYMO_FUNCTION();
  World::update(1);
  Pool<int>::update();
  Pool<int>::tidy();
}

/// Each zone has a call path of its own.
void branch(int64_t depth) {
  for (const bool is_left : {true, false}) {
    KYMO_ZONE_DYNAMIC(is_left ? "left" : "right");
    if (depth > 1) branch(depth - 1);
  }
}

void sink(int64_t depth) {
  KYMO_ZONE("sink");
  if (depth > 1) sink(depth - 1);
}

void sink_often() {
  for (int64_t round = 0; round < second; ++round) sink(first);
}

void family() {
  pairs(1);
  for (int child = 0; child < 3; ++child) {
    if (fork() == 0) return pairs(10);
  }
  while (wait(nullptr) > 0) {
  }
}

/// Many threads record at full speed until the first line of input, and the program stays until the second.
void crowd() {
  std::atomic<bool> is_over = false;
  std::vector<std::thread> all(8);
  for (std::thread& thread : all) {
    thread = std::thread([&] {
      while (!is_over) pairs(1000);
    });
  }
  wait_for_line();
  is_over = true;
  for (std::thread& thread : all) thread.join();
  wait_for_line();
}

}  // namespace

int main(int count, char** arguments) {
  first = count > 2 ? std::strtol(arguments[2], nullptr, 10) : 0;
  second = count > 3 ? std::strtol(arguments[3], nullptr, 10) : 0;
  const std::map<std::string, void (*)()> scenarios{
      {"threads", threads},
      {"many-tracks", many_tracks},
      {"connected-threads", [] { wait_for_connections(1), threads(); }},
      {"nameless", [] { pairs(1), std::thread(pairs, 2).join(), std::thread([] { KYMO_END(); }).join(); }},
      {"connected-nap", [] { wait_for_connections(1), nap(); }},
      {"wrap", wrap},
      {"bursts", bursts},
      {"crowd", crowd},
      {"steady", steady},
      {"mistakes", mistakes},
      {"control", control},
      {"churn", churn},
      {"family", family},
      {"branch", [] { branch(first); }},
      {"sink", sink_often},
      {"methods", methods},
      {"exit", [] { pairs(1), say(first), std::exit(static_cast<int>(first)); }},
      {"abort", [] { pairs(1), kymo_flush(), std::abort(); }},
  };
  scenarios.at(arguments[1])();
}
