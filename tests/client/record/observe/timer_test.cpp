// Tests timer-based sampling, where perf events are refused or scarce, and how unsampled time is reported. All cases
// run as an ordinary user.
#include <doctest/doctest.h>

#include <filesystem>

#include "server/observe/sources/refusal.hpp"
#include "tests/support/machine.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("timer");

namespace {

double milliseconds_in(const std::map<std::string, SampleRow>& rows, const std::string& name) {
  const auto row = rows.find(name);
  return row != rows.end() ? static_cast<double>(row->second.weight) / kMillisecond : 0;
}

/// The last tick's worth of each thread is not sampled, and a tick may be 10 ms.
bool is_near(double milliseconds, double expected) {
  return milliseconds > 0.8 * expected && milliseconds < 1.2 * expected;
}

}  // namespace

TEST_CASE("threads and children are sampled, however they are started") {
  OrdinaryUser user(Perf::refuse);
  const std::string path = user.record({"--", user.program("kymo-unaware"), "relatives"});
  const auto rows = samples(path);
  for (const std::string name : {"unaware::in_thread", "unaware::in_c_thread", "unaware::in_fork"})
    CHECK_MESSAGE(is_near(milliseconds_in(rows, name), 200), name, ": ", milliseconds_in(rows, name));
  CHECK(is_near(milliseconds_in(rows, "unaware::in_child"), 800));
  CHECK_FALSE(rows.contains("[truncated]"));
  CHECK_FALSE(rows.contains("[unknown]"));
  for (const auto& row : rows) CHECK_FALSE(contains(row.first, "run_thread"));
}

TEST_CASE("time in the kernel goes to the calling function" * doctest::skip(!has_timer_task_work())) {
  OrdinaryUser user(Perf::refuse);
  const auto rows = samples(user.record({"--", user.program("kymo-unaware"), "kernel"}));
  CHECK(is_near(milliseconds_in(rows, "unaware::in_kernel"), 300));
  CHECK(is_near(milliseconds_in(rows, "unaware::burn"), 300));
  CHECK(milliseconds_in(rows, "[unsampled]") < 30);
}

TEST_CASE("on an old kernel, time in the kernel is one row") {
  const OrdinaryUser user(Perf::refuse);
  const std::string path = user.folder / "out.kymo";
  must_succeed(run(user.command({"setarch", "--uname-2.6", user.program("kymo"), "record", "-o", path, "--",
                                 user.program("kymo-unaware"), "kernel"})));
  const auto rows = samples(path);
  CHECK(milliseconds_in(rows, "unaware::in_kernel") < 50);
  CHECK(is_near(milliseconds_in(rows, "[kernel]"), 300));
  CHECK(is_near(
      milliseconds_in(rows, "[kernel]") + milliseconds_in(rows, "[unsampled]") + milliseconds_in(rows, "main"), 600));
}

TEST_CASE("a static program's CPU time is [unsampled], with the cause and the remedy") {
  OrdinaryUser user(Perf::refuse);
  const std::string path = user.record({"--", user.program("kymo-busy-static"), "split", "500"});
  CHECK_FALSE(samples(path).contains("main"));
  CHECK(is_near(milliseconds_in(samples(path), "[unsampled]"), 500));
  CHECK(contains(info(path).warnings, "kymo-busy-static is linked statically"));
  CHECK(contains(info(path).warnings, "allows them"));
}

TEST_CASE("a program with Kymo in it samples itself for --pid") {
  OrdinaryUser user(Perf::refuse);
  Child program(user.command({user.program("kymo-busy-zones"), "serve"}));
  program.read_line();
  const auto rows =
      samples(user.record({"--duration", "1s", "--sample", "1000", "--pid", std::to_string(program.pid())}));
  CHECK(rows.at("work::split").weight > 50 * kMillisecond);
  CHECK(milliseconds_in(rows, "[unsampled]") < 30);
}

TEST_CASE("stacks are whole under a small limit on locked memory" * doctest::skip(!has_perf_events())) {
  const OrdinaryUser user;
  const std::string path = user.folder / "out.kymo";
  must_succeed(run(user.command({"prlimit", "--memlock=65536", user.program("kymo"), "record", "-o", path, "--",
                                 user.program("kymo-unaware"), "large-frame"})));
  const auto rows = samples(path);
  CHECK(rows.at("main").samples >= rows.at("unaware::burn").samples);
  CHECK(info(path).scheduling == "exact");
}

TEST_CASE("a child that may not be observed lives on, and is reported as alive" * doctest::skip(!has_perf_events())) {
  OrdinaryUser user;
  // The kernel treats an unreadable program like a set-user-id one.
  const std::string secret = user.program("kymo-busy");
  std::filesystem::permissions(secret, std::filesystem::perms::owner_exec | std::filesystem::perms::others_exec);
  const std::string path = user.record({"--", "sh", "-c", secret + " split 1000; true"});
  CHECK(contains(info(path).warnings, "kymo-busy cannot be observed from its start on"));
  const std::shared_ptr<const Snapshot> snapshot = must_open(path)->snapshot();
  REQUIRE(snapshot->processes.size() == 2);
  CHECK(snapshot->processes[ProcessIndex(1)].end - snapshot->begin > 800 * kMillisecond);
  const Scheduled child = info(path).scheduled.at("kymo-busy");
  CHECK(child.running + child.blocked < 100 * kMillisecond);
}

TEST_CASE("the advice on perf events is true at each level of paranoia") {
  const auto advice = [](int paranoid, bool needs_privileges, bool is_filtered) {
    return std::string(sources::Refusal{EACCES, needs_privileges, paranoid, is_filtered}.explain().data());
  };
  for (const int level : {3, 4}) {
    CHECK(contains(advice(level, false, false), "sysctl kernel.perf_event_paranoid=2"));
    CHECK(contains(advice(level, false, false), "but not CAP_PERFMON"));
  }
  CHECK(advice(3, false, true).ends_with("set that on the host, and add --cap-add PERFMON"));
  CHECK(advice(2, true, false).ends_with("kernel.perf_event_paranoid=0` allows them, and so does CAP_PERFMON"));
  CHECK(contains(advice(2, false, true), "seccomp filter"));
}
