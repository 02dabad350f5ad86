// kymo-workload-KIND WORKLOAD EVENTS makes so many zones, or values of counters. docs/performance.md describes the
// workloads. It prints the nanoseconds of CPU that its threads took, its peak resident bytes once everything has been
// sent, and both for each tenth of the work.
//
//   none   no zones
//   bare   each zone is two counter reads and stores, which is the least that any profiler could do
//   kymo   Kymo's macros
//
// For a peer, WORKLOAD_HEADER names a header that defines ZONE(literal), NAMED_ZONE(std::string_view) and
// COUNTER(literal, int64_t).
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <kymo/kymo.hpp>
#include <string_view>
#include <thread>
#include <vector>

#include "tests/bench/memory.hpp"
#include "tests/bench/service_steps.hpp"
#include "tests/bench/thread_time.hpp"

#ifdef WORKLOAD_HEADER
#include WORKLOAD_HEADER
#endif

namespace {

#if defined(WORKLOAD_KYMO)
#define ZONE(name) KYMO_ZONE(name)
#define NAMED_ZONE(name) KYMO_ZONE_DYNAMIC(name)
#define COUNTER(name, value) KYMO_COUNTER(name, value)
#define ARG(key, value) KYMO_ARG(key, value)
#elif defined(WORKLOAD_BARE)
#define ZONE(name) const BareZone KYMO_UNIQUE_
#define NAMED_ZONE(name) ZONE(name)
#define COUNTER(name, value) BareZone::read()

thread_local volatile uint64_t readings[4096];
thread_local size_t next_reading = 0;

struct BareZone {
  static void read() { readings[next_reading++ % std::size(readings)] = kymo_ticks_(); }
  BareZone() { read(); }
  ~BareZone() { read(); }
  BareZone(const BareZone&) = delete;
  BareZone& operator=(const BareZone&) = delete;
};
#elif defined(WORKLOAD_NONE)
#define ZONE(name)
#define NAMED_ZONE(name)
#define COUNTER(name, value)
#endif

#ifndef ARG
#define ARG(key, value) static_cast<void>(value)
#endif

uint64_t state = 1;

uint64_t next_random() {
  return state = state * 6364136223846793005U + 1442695040888963407U;
}

/// A working body takes a random number of these steps.
constexpr uint64_t kMostSteps = 256;

template <bool Works>
void body() {
  asm volatile("");
  if constexpr (Works) {
    uint64_t value = next_random();
    for (uint64_t step = (value >> 33U) % kMostSteps; step != 0; --step) {
      value = value * 3 + 1;
      value ^= value >> 7U;
      asm volatile("" : "+r"(value));
    }
  }
}

template <bool Works>
__attribute__((noinline)) void first_leaf() {
  ZONE("first leaf");
  body<Works>();
}

template <bool Works>
__attribute__((noinline)) void second_leaf() {
  ZONE("second leaf");
  body<Works>();
}

template <bool Works>
__attribute__((noinline)) void middle() {
  ZONE("middle");
  first_leaf<Works>();
  body<Works>();
  second_leaf<Works>();
}

template <bool Works>
__attribute__((noinline)) void top() {
  ZONE("top");
  body<Works>();
  middle<Works>();
}

template <bool Works>
void nest(int64_t zones) {
  for (; zones > 0; zones -= 4) top<Works>();
}

std::atomic<int64_t> time_of_other_threads = 0;

void nest_in_threads(int64_t zones) {
  constexpr int kThreads = 25;
  std::vector<std::thread> threads(kThreads);
  for (std::thread& thread : threads) {
    thread = std::thread([zones] {
      nest<false>(zones / kThreads);
      time_of_other_threads += thread_time();
    });
  }
  for (std::thread& thread : threads) thread.join();
}

__attribute__((noinline)) void load([[maybe_unused]] std::string_view name) {
  NAMED_ZONE(name);
  body<false>();
}

void name_at_run_time(int64_t zones) {
  std::vector<std::string> names(64);
  for (size_t index = 0; index < names.size(); ++index)
    names[index] = "textures/rock_" + std::to_string(index) + ".png";
  for (; zones > 0; --zones) load(names[(next_random() >> 33U) % names.size()]);
}

void count_up_and_down(int64_t values) {
  for (int64_t level = 1000; values > 0; values -= 2) {
    level += static_cast<int64_t>(next_random() >> 61U) - 3;
    asm volatile("" : "+r"(level));
    COUNTER("queue", level);
    COUNTER("left", values);
  }
}

__attribute__((noinline)) void sink(int depth) {
  ZONE("sink");
  if (depth > 1) sink(depth - 1);
  body<false>();
}

void recurse(int64_t zones) {
  constexpr int kDepth = 1000;
  for (; zones > 0; zones -= kDepth) sink(kDepth);
}

template <bool HasAttribute>
void list_items(int64_t zones) {
  for (; zones > 0; --zones) {
    ZONE("item");
    if constexpr (HasAttribute) ARG("index", zones);
    body<false>();
  }
}

void answer_requests(int64_t zones) {
  for (; zones > 0; zones -= 4) {
    ZONE("request");
    ARG("endpoint", next_random() >> 60U);
    middle<true>();
  }
}

#define STEP(name, call) \
  do {                   \
    ZONE(name);          \
    call;                \
  } while (false)

void serve(int64_t zones) {
  constexpr int64_t kZonesPerRequest = 6;
  constexpr int64_t kMostZonesPerRequest = kZonesPerRequest + 12;
  while (zones >= kMostZonesPerRequest) {
    ZONE("request");
    size_t items = 0;
    STEP("receive", items = service_steps::receive());
    STEP("parse", service_steps::parse());
    STEP("route", service_steps::route());
    for (size_t item = 0; item < items; ++item) STEP("price", service_steps::price_item(item));
    STEP("serialize", service_steps::serialize());
    STEP("compress", service_steps::compress());
    zones -= kZonesPerRequest + static_cast<int64_t>(items);
  }
  for (; zones > 0; --zones) STEP("receive", service_steps::receive());
}

constexpr std::pair<std::string_view, void (*)(int64_t)> kWorkloads[] = {
    {"flat", nest<false>},        {"working", nest<true>},         {"threads", nest_in_threads},
    {"names", name_at_run_time},  {"counters", count_up_and_down}, {"recursion", recurse},
    {"service", serve},           {"items", list_items<false>},    {"attributes", list_items<true>},
    {"requests", answer_requests}};

}  // namespace

int main(int count, char** arguments) {
  void (*work)(int64_t) = nullptr;
  for (const auto& [name, function] : kWorkloads) work = count == 3 && name == arguments[1] ? function : work;
  if (work == nullptr) return 2;
  int64_t total = 0;
  std::string tenths;
  for (int tenth = 0; tenth < 10; ++tenth) {
    const int64_t start = thread_time();
    work(std::strtol(arguments[2], nullptr, 10) / 10);
    const int64_t time = thread_time() - start + time_of_other_threads.exchange(0);
    total += time;
    tenths += " " + std::to_string(time) + " " + std::to_string(kymo::test::peak_resident_bytes());
  }
#ifdef WORKLOAD_KYMO
  kymo_flush();
#endif
  std::printf("%ld %ld%s\n", total, kymo::test::peak_resident_bytes(), tenths.c_str());
}
