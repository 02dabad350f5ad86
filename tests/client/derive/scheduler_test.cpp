// Tests the tracks and statistics that are derived from context switches and samples, on synthetic observations.
#include <doctest/doctest.h>

#include <random>
#include <set>

#include "client/analysis/scope.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "tests/support/observation_builder.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("kernel");

namespace {

constexpr uint32_t kPid = ObservationBuilder::kPid;
using Cores = std::map<int, Nanos>;

struct ObservationFixture {
  Info finish(Nanos end) { return info(builder.save(end, path)); }

  Folder folder;
  std::string path = folder / "invented.kymo";
  ObservationBuilder builder{256};
};

}  // namespace

TEST_CASE_FIXTURE(ObservationFixture, "time is split into running, preempted and blocked") {
  builder.start_thread(101, "one", 0);
  builder.run(101, 0, 10, 110, Observed::preempted);
  builder.run(101, 0, 130, 330);
  builder.run(101, 255, 730, 1000);
  const Scheduled one = finish(1000).scheduled.at("one");
  CHECK(one.cores == Cores{{0, 300}, {255, 270}});
  CHECK(one.running == 570);
  CHECK(one.preempted == 10 + 20);
  CHECK(one.blocked == 400);
  CHECK((one.preemptions == 1 && one.migrations == 1));
  CHECK(info(path, {"--from", "100ns", "--to", "740ns"}).scheduled.at("one").cores == Cores{{0, 210}, {255, 10}});
}

TEST_CASE_FIXTURE(ObservationFixture, "300 threads migrate over 256 cores") {
  constexpr uint32_t kThreads = 300;
  std::vector<Scheduled> truth(kThreads);
  std::vector<uint32_t> shuffled_threads(kThreads);
  std::vector<uint32_t> last(kThreads, kNoCore);
  for (uint32_t thread = 0; thread < kThreads; ++thread) {
    builder.start_thread(1000 + thread, "t" + std::to_string(thread), 0);
    shuffled_threads[thread] = thread;
  }
  for (Nanos time = 0; time < 40'000; time += 1000) {
    std::mt19937 random(static_cast<uint32_t>(time));
    std::shuffle(shuffled_threads.begin(), shuffled_threads.end(), random);
    for (uint32_t core = 0; core < 256; ++core) {
      const uint32_t thread = shuffled_threads[core];
      const auto length = static_cast<Nanos>(1 + random() % 900);
      const bool is_preempted = random() % 2 == 0;
      builder.run(1000 + thread, core, time, time + length, is_preempted ? Observed::preempted : Observed::blocked);
      truth[thread].cores[static_cast<int>(core)] += length;
      ++truth[thread].switches;
      truth[thread].preemptions += is_preempted ? 1 : 0;
      truth[thread].migrations += last[thread] != kNoCore && last[thread] != core ? 1 : 0;
      last[thread] = core;
    }
    builder.flush(time + 999);
  }
  const Info found = finish(40'000);
  for (uint32_t thread = 0; thread < kThreads; ++thread) {
    const Scheduled& seen = found.scheduled.at("t" + std::to_string(thread));
    CHECK(seen.cores == truth[thread].cores);
    CHECK(seen.switches == truth[thread].switches);
    CHECK(seen.preemptions == truth[thread].preemptions);
    CHECK(seen.migrations == truth[thread].migrations);
    CHECK(seen.running + seen.preempted + seen.blocked == 40'000);
  }
}

TEST_CASE("256 cores have as many colours") {
  std::set<uint32_t> colors{kNoCoreColor};
  for (uint32_t core = 0; core < 256; ++core) colors.insert(color_of_core(core));
  CHECK(colors.size() == 257);
}

TEST_CASE_FIXTURE(ObservationFixture, "a thread id that is used again is another thread") {
  builder.start_thread(101, "first", 0);
  builder.add({Observed::switch_in, 0, kPid, 101, 0});
  builder.sample(101, 0, "a");
  builder.add({Observed::died, kSecond, kPid, 101, 0});
  builder.add({Observed::blocked, kSecond + 5, kPid, 101, 0});
  builder.start_thread(101, "second", kSecond + 10);
  builder.sample(101, 2 * kSecond, "b");
  builder.run(101, 1, 2 * kSecond, 4 * kSecond);
  // This thread's death is never reported.
  builder.add({Observed::named, 5 * kSecond, 200, 101, kNoCore, 0, 0, "third"});
  builder.add({Observed::switch_in, 5 * kSecond, 200, 101, 2});
  const Info found = finish(8 * kSecond);
  CHECK(found.scheduled.at("first").cores == Cores{{0, kSecond}});
  CHECK(found.scheduled.at("second").cores == Cores{{1, 2 * kSecond}});
  CHECK(found.scheduled.at("second").migrations == 0);
  CHECK(found.scheduled.at("second").blocked == kSecond);
  CHECK(found.scheduled.at("third").cores == Cores{{2, 3 * kSecond}});
  CHECK(samples(path, {"--thread", "second"}).size() == 1);
}

TEST_CASE_FIXTURE(ObservationFixture, "records that are late, doubled or missing never put two threads on a core") {
  builder.start_thread(101, "one", 0);
  builder.start_thread(102, "two", 0);
  builder.add({Observed::switch_in, 0, kPid, 101, 0});
  builder.add({Observed::switch_in, 0, kPid, 101, 0});
  builder.add({Observed::switch_in, 100, kPid, 101, 1});
  builder.add({Observed::preempted, 99, kPid, 101, 0});
  builder.run(102, 1, 300, 700);
  builder.add({Observed::switch_in, 200, kPid, 102, 5});
  builder.add({.kind = Observed::lost, .time = 800, .number = 42});
  const Info found = finish(1000);
  CHECK(found.scheduled.at("one").cores == Cores{{0, 100}, {1, 200}});
  CHECK(found.scheduled.at("two").cores == Cores{{1, 400}});
  CHECK(json_at("/lost_kernel_records", {"info", path}) == "42");
  CHECK(contains(found.warnings, "42"));
}

TEST_CASE_FIXTURE(ObservationFixture, "nothing is claimed for the time of a lost chunk") {
  builder.start_thread(101, "one", 0);
  builder.add({Observed::switch_in, 0, kPid, 101, 0});
  builder.flush(100);
  builder.add({Observed::blocked, 150, kPid, 101, 0});
  builder.flush(500, true);
  builder.run(101, 0, 600, 650);
  CHECK(finish(1000).scheduled.at("one").running == 150);
}

TEST_CASE_FIXTURE(ObservationFixture,
                  "hardware counters are metrics that are never added up, and charts for each core") {
  for (Nanos step = 0; step < 10; ++step) {
    builder.sample(kPid, step * kMillisecond, "ab", Counter::cycles, 1000);
    builder.sample(kPid, step * kMillisecond + 10, "ac", Counter::cycles, 3000);
    builder.sample(kPid, step * kMillisecond + 20, step < 9 ? "ab" : "ac", Counter::cache_misses, 7);
  }
  for (const uint32_t core : {kNoCore, 0U, 255U})
    builder.add({Observed::value, 0, 0, 0, core, static_cast<uint32_t>(Gauge::branch_misses), core});
  CHECK(finish(kSecond).samples == 30);
  CHECK(json_at("/sampled_events", {"info", path}) == R"(["cycles","cache-misses"])");
  CHECK(samples(path).at("a").weight == 40'000);
  CHECK(samples(path).at("c").weight == 30'000);
  CHECK(samples(path, {"--event", "cache-misses"}).at("b").weight == 63);
  CHECK(json_at("/charts", {"info", path}) == R"(["branch misses"])");
  const std::shared_ptr<Capture> capture = must_open(path);
  CHECK(series_named(*capture, SeriesKind::chart, "branch misses, core 255").total.max == 255);
}

TEST_CASE("samples are limited to a range and to a core") {
  const Folder folder;
  const std::string path = save_walk(folder / "walk.kymo");
  CHECK(samples(path).at("a").samples == 3600);
  CHECK(samples(path).at("a").self_samples == 1800);
  CHECK(samples(path, {"--core", "2"}).at("b").samples == 450);
  CHECK(samples(path, {"--from", "1400ms", "--to", "1500ms"}).at("b").samples == 50);
  CHECK(json_at("/callers/0/name", {"callers", path, "b"}) == "\"a\"");
}

TEST_CASE_FIXTURE(ObservationFixture, "a sampled stack lasts through a preemption, but not through a sleep") {
  constexpr Nanos kHalf = kMillisecond / 2;
  for (const Nanos time : {Nanos{0}, 10 * kMillisecond, 20 * kMillisecond}) {
    builder.add({Observed::switch_in, time, kPid, kPid, 0});
    builder.sample(kPid, time + kHalf, "a");
    builder.add({time == 0 ? Observed::preempted : Observed::blocked, time + 2 * kHalf, kPid, kPid, 0});
  }
  finish(kSecond);
  CHECK(samples(path).at("a").weight == 3 * kMillisecond);
  const std::shared_ptr<const Snapshot> snapshot = must_open(path)->snapshot();
  CHECK(snapshot->tracks.at(Scope::everything(*snapshot, usual_event(*snapshot)).tracks.at(0))->zones == 2);
}

TEST_CASE_FIXTURE(ObservationFixture,
                  "a sampled stack bridges two missing samples, but not four, and not a short sleep") {
  builder.add({Observed::switch_in, 0, kPid, kPid, 0});
  for (const Nanos step : {0, 1, 4, 9}) builder.sample(kPid, step * kMillisecond, "a");
  builder.add({Observed::blocked, 10 * kMillisecond, kPid, kPid, 0});
  builder.add({Observed::switch_in, 11 * kMillisecond, kPid, kPid, 0});
  builder.sample(kPid, 11 * kMillisecond, "a");
  finish(kSecond);
  CHECK(samples(path).at("a").weight == 5 * kMillisecond);
  const std::shared_ptr<const Snapshot> snapshot = must_open(path)->snapshot();
  CHECK(snapshot->tracks.at(Scope::everything(*snapshot, usual_event(*snapshot)).tracks.at(0))->zones == 3);
}

TEST_CASE_FIXTURE(ObservationFixture, "running time that has no samples is pointed out") {
  builder.add({Observed::switch_in, 0, kPid, kPid, 0});
  for (Nanos step = 0; step < 200; ++step) builder.sample(kPid, step * kMillisecond, "a");
  builder.add({Observed::blocked, kSecond, kPid, kPid, 0});
  finish(kSecond);
  CHECK(contains(test::kymo({"stats", path}).errors, "the samples cover 200.0 ms of the 1.000 s"));
  CHECK(test::kymo({"stats", path, "--to", "300ms"}).errors == "");
}

TEST_CASE("a wait is counted until the thread runs again") {
  const Folder folder;
  ObservationBuilder builder(1, Observation::kSwitches | Observation::kWall);
  const uint64_t in_w[] = {uint64_t{'w'} << 8U};
  builder.add({.kind = Observed::waiting, .pid = kPid, .thread = kPid, .addresses = in_w});
  builder.flush(kSecond);
  builder.add({Observed::switch_in, 3 * kSecond, kPid, kPid, 0});
  builder.sample(kPid, 3 * kSecond, "a");
  const auto rows = samples(builder.save(5 * kSecond, folder / "waits.kymo"));
  CHECK(rows.at("w").weight == 3 * kSecond);
  CHECK(rows.at("w").samples == 3000);
  CHECK(rows.at("a").samples == 1);
}

TEST_CASE_FIXTURE(ObservationFixture, "only cores that are online have tracks") {
  const std::array<uint64_t, 3> online{0, 1, 200};
  builder.add({.kind = Observed::setup, .core = 201, .code = Observation::kSwitches, .addresses = online});
  builder.run(kPid, 1, 10, 20);
  std::set<uint32_t> cores_with_tracks;
  const std::shared_ptr<const Snapshot> snapshot = must_open(builder.save(30, path))->snapshot();
  for (const auto& track : snapshot->tracks) {
    if (track->kind == TrackKind::core) cores_with_tracks.insert(track->system_id);
  }
  CHECK(cores_with_tracks == std::set<uint32_t>{0, 1, 200});
}

TEST_CASE("a polled process that sleeps is dormant until it ends") {
  const Folder folder;
  ObservationBuilder builder(2, 0);
  builder.add({Observed::seen, 10, kPid, kPid, kNoCore, 0, 1});
  builder.add({Observed::died, 500, kPid, kPid});
  const std::shared_ptr<const Snapshot> snapshot = must_open(builder.save(600, folder / "polled.kymo"))->snapshot();
  const auto is_load = [](const auto& series) { return series->kind == SeriesKind::load; };
  const auto load = std::find_if(snapshot->series.begin(), snapshot->series.end(), is_load);
  REQUIRE(load != snapshot->series.end());
  CHECK((*load)->roots.back().end == 500);
}
