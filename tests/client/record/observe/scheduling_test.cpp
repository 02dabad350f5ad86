// Tests context switches, cores, processes and charts, on the real kernel and as an ordinary user.
#include <doctest/doctest.h>
#include <unistd.h>

#include <fstream>

#include "client/analysis/zones/point_lookup.hpp"
#include "server/observe/sources/events.hpp"
#include "server/observe/sources/procfs.hpp"
#include "tests/client/record/observe/stolen_time.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("scheduling");

namespace {

/// The expected running time of a program that works for a given CPU time. The kernel's records are in wall time, which
/// also includes what a hypervisor has stolen since this object was made.
class Expectation {
 public:
  [[nodiscard]] bool is_about(Nanos time, Nanos milliseconds) const {
    const Nanos expected = milliseconds * kMillisecond;
    return time > expected * 9 / 10 && time < expected * 5 / 4 + stolen_time() - stolen_before_;
  }

 private:
  Nanos stolen_before_ = stolen_time();
};

void check_pinned(const Expectation& expectation, const std::string& path) {
  const Scheduled pinned = info(path).scheduled.at("pinned");
  REQUIRE(pinned.cores.size() == 2);
  CAPTURE(pinned.cores.begin()->second);
  CAPTURE(pinned.cores.rbegin()->second);
  CHECK(expectation.is_about(pinned.cores.begin()->second, 300));
  CHECK(expectation.is_about(pinned.cores.rbegin()->second, 600));
  CHECK(pinned.migrations == 1);
}

double greatest_of(const Capture& capture, const std::string& chart) {
  return series_named(capture, SeriesKind::chart, chart).total.max;
}

}  // namespace

TEST_CASE("a pinned thread is seen on its two cores" * doctest::skip(!has_perf_events() || !has_two_cores())) {
  OrdinaryUser user;
  const Expectation expectation;
  SUBCASE("without Kymo in it") {
    check_pinned(expectation, user.record({"--", user.program("kymo-busy"), "pinned"}));
  }
  SUBCASE("by its own server") {
    const std::string path = user.folder / "own.kymo";
    const Words variables{"KYMO_OUTPUT=" + path, "KYMO_SCHEDULING=on"};
    REQUIRE(run(user.command({user.program("kymo-busy-zones"), "pinned"}), variables).status == 0);
    check_pinned(expectation, path);
    CHECK(info(path).scheduling == "exact");
  }
  SUBCASE("with zones, whose times can be limited to a core") {
    const std::string path = user.record({"--", user.program("kymo-busy-zones"), "pinned"});
    check_pinned(expectation, path);
    Nanos on_cores = 0;
    const Scheduled pinned = info(path).scheduled.at("pinned");
    for (const auto& each : pinned.cores) {
      const Nanos whole = stats(path, {"--core", std::to_string(each.first)}).at("whole").inclusive;
      CHECK((whole <= each.second && whole > each.second * 9 / 10));
      on_cores += whole;
    }
    CHECK(stats(path, {"--cpu-time"}).at("whole").inclusive == on_cores);
    CHECK(contains(test::kymo({"stats", path, "--core", "4000"}).errors, "has no core 4000"));
  }
}

TEST_CASE("being preempted is told from sleeping" * doctest::skip(!has_perf_events())) {
  OrdinaryUser user;
  const Expectation expectation;
  const std::string path = user.record({"--", user.program("kymo-busy-zones"), "contend"});
  const Info found = info(path);
  const Scheduled sleeper = found.scheduled.at("sleeper");
  CHECK(found.warnings == "");
  CHECK(expectation.is_about(sleeper.running, 200));
  CHECK(sleeper.preempted > 100 * kMillisecond);
  CHECK(sleeper.blocked >= 195 * kMillisecond);
  CHECK(sleeper.switches - sleeper.preemptions >= 10);
  CHECK(found.scheduled.at("rival").blocked < sleeper.blocked / 2);
  CHECK(stats(path, {"--cpu-time"}).at("doze zone").inclusive < stats(path).at("doze zone").inclusive / 10);
}

TEST_CASE("without perf events, cores come from the edges of zones" * doctest::skip(!has_two_cores())) {
  SUBCASE("under a launcher") {
    OrdinaryUser user(Perf::refuse);
    const std::string path = user.record({"--", user.program("kymo-busy-zones"), "pinned"});
    const Info found = info(path);
    CHECK(found.scheduling == "approximate");
    CHECK(contains(found.warnings, "scheduling is approximate"));
    CHECK(contains(found.warnings, "PERFMON"));
    CHECK(found.scheduled.at("pinned").cores.size() == 2);
    CHECK(found.scheduled.at("pinned").migrations == 1);
    CHECK(contains(test::kymo({"stats", path, "--cpu-time"}).errors, "CPU time is not known"));
  }
  SUBCASE("and a child without Kymo is looked at from outside") {
    OrdinaryUser user(Perf::refuse);
    const std::string path =
        user.record({"--", user.program("kymo-busy-zones"), "family", user.program("kymo-busy-static")});
    CHECK(info(path).scheduled.at("kymo-busy-stati").running > 50 * kMillisecond);
  }
  SUBCASE("and a filter that would kill the program is not tried") {
    const OrdinaryUser user(Perf::kill);
    const std::string path = user.folder / "own.kymo";
    CHECK(run(user.command({user.program("kymo-busy-zones"), "pinned"}), {"KYMO_OUTPUT=" + path}).status == 0);
    CHECK(contains(info(path).warnings, "KYMO_SCHEDULING=on"));
    CHECK(info(path).scheduled.at("pinned").cores.size() == 2);
  }
}

TEST_CASE("scheduling can be switched off") {
  OrdinaryUser user;
  const std::string path = user.record({"--", user.program("kymo-busy-zones"), "split", "20"}, {"KYMO_SCHEDULING=off"});
  CHECK(info(path).zones > 0);
  CHECK(contains(test::kymo({"tree", path, "--cpu-time"}).errors, "has no scheduling"));
}

TEST_CASE("children are followed through fork and exec" * doctest::skip(!has_perf_events())) {
  OrdinaryUser user;
  const Expectation expectation;
  const std::string path = user.record({"--", user.program("kymo-busy"), "family", user.program("kymo-busy-static")});
  CHECK(info(path).processes == 3);
  CHECK(json_at("/processes/2/name", {"info", path}) == "\"kymo-busy-static\"");
  CHECK(expectation.is_about(samples(path, {"--thread", "^kymo-busy$"}).at("work::split (kymo-busy)").weight, 150));
  CHECK(expectation.is_about(samples(path, {"--thread", "stati"}).at("work::split (kymo-busy-static)").weight, 150));
}

TEST_CASE("charts show memory, faults and I/O, and name what is missing") {
  OrdinaryUser user;
  const std::shared_ptr<Capture> capture = must_open(user.record({"--", user.program("kymo-busy"), "grow"}));
  CHECK(greatest_of(*capture, "resident memory") > 64 << 20U);
  CHECK(greatest_of(*capture, "resident memory") < 96 << 20U);
  CHECK(greatest_of(*capture, "page faults") > 0);
  CHECK(greatest_of(*capture, "CPU load") > 0);
  if (access("/proc/self/io", R_OK) == 0) {
    CHECK(greatest_of(*capture, "I/O written") > 64 << 20U);
  } else {
    note_skip("the chart of I/O");
  }

  const std::string chosen =
      user.record({"--charts", "memory,cycles", "--", user.program("kymo-busy"), "split", "300"});
  const bool is_missing = contains(info(chosen).warnings, "the chart 'cycles' is missing: ");
  CHECK(json_at("/charts", {"info", chosen}) ==
        (is_missing ? R"(["resident memory"])" : R"(["resident memory","cycles"])"));
}

TEST_CASE("--system names the setting that it needs, and the program is still recorded") {
  OrdinaryUser user(Perf::refuse);
  const Info found = info(user.record({"--system", "--", user.program("kymo-busy-zones"), "split", "50"}));
  CHECK(contains(found.warnings, "--system records only the program: perf events are refused"));
  CHECK(found.zones > 0);
}

TEST_CASE("--system has another process's scheduling, but not its stacks" *
          doctest::skip(!has_perf_events() || geteuid() != 0)) {
  const Folder folder;
  Child other({built("kymo-busy-static"), "serve"});
  other.read_line();
  REQUIRE(test::kymo({"record", "-o", folder / "out", "--system", "--", built("kymo-busy"), "split", "300"}).status ==
          0);
  const std::shared_ptr<const Snapshot> snapshot = must_open(folder / "out")->snapshot();
  std::vector<TrackKind> kinds;
  for (const auto& track : snapshot->tracks) {
    if (track->process == kNoProcess || snapshot->processes[track->process].pid != static_cast<uint32_t>(other.pid()))
      continue;
    CHECK(snapshot->processes[track->process].is_foreign);
    CHECK(snapshot->processes[track->process].name.starts_with("kymo-busy-stat"));
    kinds.push_back(track->kind);
  }
  const Info found = info(folder / "out");
  // Root in a container may be refused all the same.
  const bool is_refused = contains(found.warnings, "--system records only the program");
  if (is_refused) note_skip("--system as root");
  CHECK(kinds == (is_refused ? std::vector<TrackKind>() : std::vector{TrackKind::process, TrackKind::schedule}));
  CHECK(found.processes == 1);
  const bool has_interrupts = std::any_of(snapshot->series.begin(), snapshot->series.end(), [&](const auto& series) {
    return series->kind == SeriesKind::interrupts && snapshot->tracks[series->track]->name == "kymo-busy";
  });
  CHECK(has_interrupts != (is_refused || contains(found.warnings, "interrupts are not recorded")));
}
