// kymo-workload-summarized WORKLOAD REQUESTS prints the nanoseconds of CPU that the server's threads took. Each request
// works for long enough that its own thread never has to encode.
//
//   zones     six zones
//   service   the same with a span, a counter, two locks and two blocks, of which one outlives the request
//   counters  nothing but six values of a counter
//   locks     nothing but six locks
//   blocks    nothing but six blocks, which all outlive their block of events
#include <array>
#include <cstdio>
#include <cstdlib>
#include <kymo/locks.hpp>
#include <map>
#include <string_view>

#include "tests/bench/thread_time.hpp"

namespace {

constexpr size_t kCachedBlocks = 32768;
constexpr int kSteps = 6;

kymo::Mutex queue_mutex{"queue"};
kymo::Mutex cache_mutex{"cache"};
std::array<char, kCachedBlocks + 1> addresses;
uint64_t state = 1;

uint64_t next_random() {
  return (state = state * 6364136223846793005U + 1442695040888963407U) >> 33U;
}

void work() {
  for (uint64_t step = 100 + next_random() % 200; step != 0; --step) asm volatile("");
}

/// Replaces a random one of the first `count` blocks.
void replace_block(size_t count) {
  const char* address = &addresses[next_random() % count];
  KYMO_FREE("heap", address);
  KYMO_ALLOCATE("heap", address, 16 + next_random() % 1000);
}

void zones(uint64_t /*request*/) {
  KYMO_ZONE("request");
  for (int step = 0; step < kSteps; ++step) work();
  for (int step = 1; step < kSteps; ++step) {
    KYMO_ZONE("step");
    work();
  }
}

void service(uint64_t request) {
  constexpr size_t kConnections = 64;
  KYMO_SPAN_BEGIN("request", request);
  {
    const std::lock_guard lock(queue_mutex);
    KYMO_COUNTER("queued", next_random() % 16);
  }
  KYMO_ALLOCATE("heap", &addresses.back(), 4096);
  zones(request);
  {
    const std::lock_guard lock(cache_mutex);
    replace_block(kConnections);
  }
  KYMO_FREE("heap", &addresses.back());
  KYMO_SPAN_END("request", request);
}

void counters(uint64_t /*request*/) {
  for (int step = 0; step < kSteps; ++step) {
    KYMO_COUNTER("queued", next_random() % 16);
    work();
  }
}

void locks(uint64_t /*request*/) {
  for (int step = 0; step < kSteps; ++step) {
    const std::lock_guard lock(queue_mutex);
    work();
    work();
  }
}

void blocks(uint64_t /*request*/) {
  for (int step = 0; step < kSteps; ++step) {
    replace_block(kCachedBlocks);
    for (int round = 0; round < kSteps; ++round) work();
  }
}

int64_t process_time() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string_view, void (*)(uint64_t)> workloads{
      {"zones", zones}, {"service", service}, {"counters", counters}, {"locks", locks}, {"blocks", blocks}};
  const auto workload = workloads.find(count == 3 ? arguments[1] : "");
  if (workload == workloads.end()) return 2;
  kymo_start();
  for (uint64_t request = std::strtoull(arguments[2], nullptr, 10); request > 0; --request) workload->second(request);
  kymo_flush();
  std::printf("%ld\n", process_time() - thread_time());
}
