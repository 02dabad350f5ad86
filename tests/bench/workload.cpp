// kymo-workload-KIND ZONES flat|working: four functions that are not inlined, nested three deep.
// It prints the nanoseconds of CPU that its thread took, and its peak resident bytes once everything has been sent.
//
//   none   no zones
//   bare   each zone is two counter reads and stores, which is the least that any profiler could do
//   kymo   each zone is a KYMO_ZONE
#include <cstdio>
#include <cstdlib>
#include <kymo/kymo.hpp>
#include <string_view>

#include "tests/bench/thread_time.hpp"
#include "tests/support/memory.hpp"

namespace {

#if defined(WORKLOAD_KYMO)
#define ZONE(name) KYMO_ZONE(name)
#elif defined(WORKLOAD_BARE)
#define ZONE(name) const BareZone zone

volatile uint64_t readings[4096];
size_t next_reading = 0;

struct BareZone {
  static void read() { readings[next_reading++ % std::size(readings)] = kymo_ticks_(); }
  BareZone() { read(); }
  ~BareZone() { read(); }
  BareZone(const BareZone&) = delete;
  BareZone& operator=(const BareZone&) = delete;
};
#else
#define ZONE(name)
#endif

/// A working body takes a random number of these steps, which is about 135 ns on average on the reference machine.
constexpr uint64_t kMostSteps = 256;
uint64_t state = 1;

template <bool Works>
void body() {
  asm volatile("");
  if constexpr (Works) {
    uint64_t value = state * 6364136223846793005U + 1442695040888963407U;
    state = value;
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

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const int64_t rounds = std::strtol(arguments[1], nullptr, 10) / 4;
  const auto round = std::string_view(arguments[2]) == "working" ? top<true> : top<false>;
  const int64_t start = thread_time();
  for (int64_t index = 0; index < rounds; ++index) round();
  const int64_t time = thread_time() - start;
#ifdef WORKLOAD_KYMO
  kymo_flush();
#endif
  std::printf("%ld %ld\n", time, kymo::test::peak_resident_bytes());
}
