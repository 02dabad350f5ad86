// Tests how a thread's exact time is divided among its samples, on synthetic observations.
#include <doctest/doctest.h>

#include <random>

#include "tests/support/observation_builder.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("accounts");

namespace {

constexpr uint32_t kMain = ObservationBuilder::kPid;
constexpr Nanos kMs = kMillisecond;

class AccountedStream {
 public:
  explicit AccountedStream(uint32_t setup) : builder(2, setup) {}

  /// Adds an observation of the main thread whose stack is one function, perhaps under a kernel frame.
  void add(Observed kind, Nanos time, char function, int64_t number = 0, std::optional<uint32_t> in_kernel = {},
           std::string_view text = {}, uint32_t code = 0) {
    std::vector<uint64_t> addresses{static_cast<uint64_t>(function) << 8U};
    if (in_kernel) addresses.insert(addresses.begin(), kKernelFrames + *in_kernel);
    builder.add({kind, time, kMain, kMain, kNoCore, code, number, text, addresses});
  }
  void enter(Observed kind, Nanos time, uint32_t core = 0) { builder.add({kind, time, kMain, kMain, core}); }
  void read_totals(Nanos time, Nanos running, uint64_t runnable, uint64_t in_kernel, uint32_t code) {
    builder.add({Observed::cpu_time,
                 time,
                 kMain,
                 kMain,
                 0,
                 code | Observation::kFromBirth | Observation::kScheduled,
                 running,
                 {},
                 std::array{runnable, in_kernel}});
  }

  /// Saves the stream, and returns the self weights by name.
  std::map<std::string, Nanos> finish(Nanos end) {
    std::map<std::string, Nanos> weights;
    for (const auto& [name, row] : stats(builder.save(end, path), {"--samples", "--thread", "."})) {
      if (row.self != 0) weights[name] = row.self;
    }
    return weights;
  }

  Folder folder;
  std::string path = folder / "accounted.kymo";
  ObservationBuilder builder;
};

using Weights = std::map<std::string, Nanos>;
constexpr uint32_t kOfAll = Observation::kSwitches | Observation::kSamplesAll;
constexpr uint32_t kOfUser = Observation::kSwitches | Observation::kSamplesUser;
constexpr uint32_t kOfTotals = Observation::kSamplesTimed | Observation::kPolled;

}  // namespace

TEST_CASE("kernel frames are named, and what is left of a period is unsampled") {
  AccountedStream stream(kOfAll);
  stream.builder.add({.kind = Observed::kernel_function, .number = 1, .text = "vfs_read"});
  stream.enter(Observed::switch_in, 0);
  stream.add(Observed::sample, kMs, 'a', kMs);
  stream.add(Observed::sample, 2 * kMs, 'a', kMs, 1);
  stream.add(Observed::sample, 3 * kMs, 'a', kMs, 0);
  stream.enter(Observed::blocked, 3 * kMs + 400);
  CHECK(stream.finish(kSecond) == Weights{{"a", kMs}, {"vfs_read", kMs}, {"[kernel]", kMs}, {"[unsampled]", 400}});
  CHECK(samples(stream.path).at("a").weight == 3 * kMs);
}

TEST_CASE("the samples of a core's clock weigh the same, however long the thread has run before them") {
  AccountedStream stream(kOfAll);
  // In each 4 ms the thread runs for 2, and the clock finds it just after it has woken, and a period later.
  for (Nanos start = 0; start < 4 * kSecond; start += 4 * kMs) {
    stream.enter(Observed::switch_in, start);
    stream.add(Observed::sample, start + kMs / 10, 'a', kMs, {}, {}, Observation::kOfCore);
    stream.add(Observed::sample, start + 3 * kMs / 2, 'b', kMs, {}, {}, Observation::kOfCore);
    stream.enter(Observed::blocked, start + 2 * kMs);
  }
  const Weights weights = stream.finish(5 * kSecond);
  CHECK(weights.at("a") + weights.at("b") + weights.at("[unsampled]") == 2 * kSecond);
  for (const char* name : {"a", "b"})
    CHECK(static_cast<double>(weights.at(name)) == doctest::Approx(kSecond).epsilon(0.05));
}

TEST_CASE("a period without a sample of user code was in the kernel, on each core apart") {
  AccountedStream stream(kOfUser);
  stream.enter(Observed::switch_in, 0);
  stream.add(Observed::sample, kMs, 'a', kMs);
  stream.add(Observed::sample, 6 * kMs, 'a', kMs);
  stream.enter(Observed::preempted, 6 * kMs + 900'000);
  stream.builder.run(kMain, 1, 10 * kMs, 10 * kMs + 900'000);
  CHECK(stream.finish(kSecond) == Weights{{"a", 2 * kMs}, {"[kernel]", 4 * kMs}, {"[unsampled]", 1'800'000}});
}

TEST_CASE("a timer's sample places the time in the kernel, however long it was") {
  AccountedStream stream(kOfUser);
  stream.enter(Observed::switch_in, 0);
  stream.add(Observed::routine, 0, 'r', 0, {}, {}, Observation::kTimer);
  stream.add(Observed::sample, 100 * kMs + kMs / 2, 'k', 100 * kMs, 0);
  stream.add(Observed::sample, 101 * kMs, 'a', kMs);
  stream.enter(Observed::blocked, 101 * kMs + 7);
  CHECK(stream.finish(kSecond) == Weights{{"a", kMs}, {"[kernel]", 100 * kMs}, {"[unsampled]", 7}});
  CHECK(samples(stream.path).at("k").weight == 100 * kMs);
  CHECK(samples(stream.path).at("r").weight == 7);
  CHECK(samples(stream.path, {"--to", "50ms"}).at("k").weight > 35 * kMs);
}

TEST_CASE("time that a hypervisor took is not given to a function's time in the kernel") {
  AccountedStream stream(kOfUser);
  stream.enter(Observed::switch_in, 0);
  stream.add(Observed::routine, 0, 'r', 0, {}, {}, Observation::kTimer);
  for (const Nanos time : {101, 102}) stream.add(Observed::sample, time * kMs, 'a', kMs);
  stream.add(Observed::sample, 102 * kMs, 'k', 4 * kMs, 0);
  stream.enter(Observed::blocked, 102 * kMs);
  CHECK(stream.finish(kSecond).at("[unsampled]") == 60 * kMs);
  CHECK(samples(stream.path).at("k").weight == 6 * kMs);
}

TEST_CASE("time whose samples were lost is not the kernel's") {
  AccountedStream stream(kOfUser);
  stream.enter(Observed::switch_in, 0);
  stream.add(Observed::sample, kMs, 'a', kMs);
  stream.builder.add({Observed::overflow, kMs, 0, 0, 0, 0, 50 * kMs});
  stream.add(Observed::sample, 51 * kMs, 'a', kMs);
  stream.enter(Observed::blocked, 51 * kMs);
  CHECK(stream.finish(kSecond) == Weights{{"a", 2 * kMs}, {"[unsampled]", 49 * kMs}});
}

TEST_CASE("while a core's switches are lost, only a thread on another core has a state") {
  AccountedStream stream(kOfAll);
  stream.builder.start_thread(101, "elsewhere", 0);
  stream.builder.add({Observed::switch_in, 0, kMain, 101, 1});
  stream.enter(Observed::switch_in, 0);
  stream.builder.add({Observed::overflow, 100, 0, 0, 0, Observation::kSwitches, 500});
  stream.builder.add({Observed::blocked, 300, kMain, 101, 1});
  stream.builder.run(kMain, 0, 700, 800);
  CHECK(stream.finish(1000) == Weights{{"[unsampled]", 500}});
  const Info found = info(stream.path);
  CHECK((found.scheduled.at("invented").running == 200 && found.scheduled.at("invented").blocked == 200));
  CHECK((found.scheduled.at("elsewhere").running == 300 && found.scheduled.at("elsewhere").blocked == 0));
}

TEST_CASE("a wait has its exact length, and a short one stands for the short ones that were not seen") {
  AccountedStream stream(kOfAll | Observation::kWall);
  stream.add(Observed::waiting, 5, 'w', 0, {}, "read /a file");
  stream.enter(Observed::woken, 30 * kMs);
  stream.builder.run(kMain, 0, 32 * kMs, 32 * kMs);
  stream.builder.run(kMain, 0, 32 * kMs + 100, 32 * kMs + 100);
  stream.add(Observed::waiting, 32 * kMs + 150, 's', 0, {}, "futex");
  stream.builder.run(kMain, 0, 32 * kMs + 300, 32 * kMs + 300);
  CHECK(stream.finish(40 * kMs) == Weights{{"[blocked in read: /a file]", 30 * kMs},
                                           {"[runnable]", 2 * kMs},
                                           {"[blocked in futex]", 300},
                                           {"[blocked]", 8 * kMs - 300}});
  CHECK(samples(stream.path).at("w").weight == 32 * kMs);
}

TEST_CASE("a thread that another holds up is not idle") {
  for (const bool is_woken : {false, true}) {
    AccountedStream stream(kOfAll | Observation::kWall);
    stream.builder.start_thread(101, "holder", 0);
    stream.builder.add({Observed::switch_in, 0, kMain, 101, 1});
    stream.add(Observed::waiting, 5, 'w', 0, {}, "futex");
    if (is_woken) stream.builder.add({Observed::woken, 500 * kMs, kMain, kMain, kNoCore, 0, 101, "futex"});
    stream.builder.run(kMain, 0, 500 * kMs, 500 * kMs + 1);
    stream.finish(kSecond);
    CHECK(samples(stream.path).contains("w") == is_woken);
  }
}

TEST_CASE("a title that was written before the recording is a title") {
  AccountedStream stream(kOfAll);
  const std::string_view text("postgres: checkpointer \0", 24);
  stream.builder.add({.kind = Observed::command, .pid = kMain, .text = text});
  stream.finish(kSecond);
  CHECK(json_at("/processes/0/title", {"info", stream.path}) == "\"postgres: checkpointer\"");
}

TEST_CASE("the weights add up to the thread's life, whatever is sampled") {
  for (const uint32_t setup : {kOfAll, kOfUser}) {
    AccountedStream stream(setup | Observation::kWall);
    std::mt19937 random(setup);
    Nanos time = 0;
    const auto later = [&] { return time += static_cast<Nanos>(random() % (random() % 50 == 0 ? kSecond : 2 * kMs)); };
    for (int round = 0; round < 2000; ++round) {
      const auto core = static_cast<uint32_t>(random() % 2);
      stream.enter(Observed::switch_in, later(), core);
      while (random() % 2 == 0)
        stream.add(Observed::sample, later(), 'a', kMs, random() % 3 == 0 ? std::optional(0U) : std::nullopt);
      stream.enter(random() % 3 == 0 ? Observed::preempted : Observed::blocked, later(), core);
      if (random() % 2 == 0) stream.add(Observed::waiting, later(), 'w', 0, {}, "futex");
      if (random() % 2 == 0) stream.enter(Observed::woken, later());
      if (random() % 20 == 0) stream.builder.flush(later());
    }
    Nanos sum = 0;
    for (const auto& each : stream.finish(later())) sum += each.second;
    CHECK(sum == time);
  }
}

TEST_CASE("polled totals give an exact schedule, and CPU time is counted once") {
  AccountedStream stream(kOfTotals);
  stream.add(Observed::sample, 110 * kMs, 'a', 96 * kMs);
  stream.read_totals(120 * kMs, 100 * kMs, 15 * kMs, 0, Observation::kTimer | Observation::kRunning);
  // During a long system call, the timer's signal stays pending.
  stream.read_totals(420 * kMs, 400 * kMs, 15 * kMs, 0, Observation::kTimer | Observation::kRunning);
  stream.add(Observed::sample, 470 * kMs, 'b', 354 * kMs);
  stream.read_totals(500 * kMs, 453 * kMs, 15 * kMs, 0, Observation::kTimer);
  CHECK(stream.finish(kSecond) == Weights{{"a", 96 * kMs}, {"b", 50 * kMs}, {"[unsampled]", 307 * kMs}});
  const Scheduled thread = info(stream.path).scheduled.at("invented");
  CHECK((thread.running == 453 * kMs && thread.preempted == 15 * kMs));
}

TEST_CASE("without a timer, the kernel's own count splits the CPU time") {
  AccountedStream stream(kOfTotals);
  stream.read_totals(100 * kMs, 100 * kMs, 0, 70 * kMs, Observation::kRunning);
  stream.read_totals(300 * kMs, 150 * kMs, 0, 80 * kMs, 0);
  CHECK(stream.finish(kSecond) == Weights{{"[kernel]", 80 * kMs}, {"[unsampled]", 70 * kMs}});
}
