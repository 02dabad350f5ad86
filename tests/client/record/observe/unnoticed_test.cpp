// Tests that sampling does not change a program's behaviour, as an ordinary user, with and without perf events.
#include <doctest/doctest.h>

#include "tests/support/machine.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("unnoticed");

namespace {

Words joined(Words first, const Words& rest) {
  first.insert(first.end(), rest.begin(), rest.end());
  return first;
}

/// Runs the program alone and under `kymo record`, both after the words of `prefix`, and expects the same status and
/// the same bytes in both of its streams. Returns the capture's path.
std::string check_unnoticed(const OrdinaryUser& user, const Words& program, const Words& prefix = {}) {
  std::string path = user.folder / "out.kymo";
  // The shell keeps the program's errors apart from the recorder's, and passes the sampler on to it.
  const Words merged = joined({"sh", "-c", R"(exec "$@" 2>&1 3>&-)", "sh"}, program);
  const Outcome alone = run(user.command(joined(prefix, merged)));
  const Outcome sampled =
      run(user.command(joined(joined(prefix, {user.program("kymo"), "record", "-o", path, "--"}), merged)));
  REQUIRE_MESSAGE(alone.status == 0, alone.output);
  CHECK_FALSE(alone.output.empty());
  CHECK(sampled.output == alone.output);
  CHECK_MESSAGE(sampled.status == 0, sampled.errors);
  return path;
}

/// Each program spends much of its time in large reads and writes, or in waits with a timeout.
const std::vector<Words> kRealPrograms{
    {"sh", "-c", "dd if=/dev/zero bs=4M count=150 status=none | dd bs=1M iflag=fullblock status=none | cksum"},
    {"sh", "-c", "dd if=/dev/urandom bs=2M count=30 status=none | wc -c"},
    {"sh", "-c", "seq 150000 | sort -r | xz -1 -T2 --block-size=200000 | xz -d | sha256sum"},
    {"/usr/bin/python3", "-c",
     "import ctypes, os\n"
     "libc, zeros = ctypes.CDLL(None), os.open('/dev/zero', os.O_RDONLY)\n"
     "print([(len(os.read(zeros, 1 << 22)), sum(range(9000)), libc.poll(None, 0, 1)) for _ in range(150)])"},
};

}  // namespace

TEST_CASE("real programs give the same bytes") {
  for (const Perf perf : {Perf::allow, Perf::refuse}) {
    const OrdinaryUser user(perf);
    for (const Words& program : kRealPrograms) {
      CAPTURE(program[2]);
      const std::string path = check_unnoticed(user, program);
      const auto rows = samples(path);
      CHECK(rows.size() > 3);
    }
  }
}

TEST_CASE("no system call is cut short") {
  for (const Perf perf : {Perf::allow, Perf::refuse}) {
    const OrdinaryUser user(perf);
    CHECK(samples(check_unnoticed(user, {user.program("kymo-unaware"), "transfer"})).contains("unaware::burn"));
  }
}

TEST_CASE("no system call is cut short by the timer for an old kernel") {
  const OrdinaryUser user(Perf::refuse);
  const std::string path =
      check_unnoticed(user, {user.program("kymo-unaware"), "transfer"}, {"setarch", "--uname-2.6"});
  CHECK(samples(path).contains("unaware::burn"));
}

TEST_CASE("no system call is cut short in a program that is joined by its pid") {
  OrdinaryUser user(Perf::refuse);
  Child program(user.command({user.program("kymo-unaware"), "transfer-when-told"}));
  program.read_line();
  const std::string path = user.folder / "out.kymo";
  Child recorder(user.command({user.program("kymo"), "record", "-o", path, "--pid", std::to_string(program.pid())}));
  wait_until("the recorder's watcher", [&] {
    return contains(run({"sh", "-c", "cat /proc/" + std::to_string(recorder.pid()) + "/task/*/comm"}).output,
                    "watcher");
  });
  program.send_line();
  CHECK(program.wait().output == "ready\nshort reads 0, short writes 0, interrupted 0\n");
  REQUIRE(recorder.wait().status == 0);
  auto rows = samples(path);
  CHECK(rows["[kernel]"].weight + rows["[unsampled]"].weight > 20 * kMillisecond);
}

TEST_CASE("io_uring's waits do not end early" * doctest::skip(!has_io_uring())) {
  const OrdinaryUser user(Perf::refuse);
  CHECK(samples(check_unnoticed(user, {user.program("kymo-unaware"), "uring"})).contains("unaware::burn"));
}

TEST_CASE("signals, stacks, descriptors and the environment are the program's own") {
  const OrdinaryUser user(Perf::refuse);
  const std::string program = user.program("kymo-unaware");
  // Blocking all signals, SIGPROF and setuid do not end the sampling either.
  CHECK(samples(check_unnoticed(user, {program, "signals"})).at("unaware::burn").weight > 180 * kMillisecond);
  CHECK(samples(check_unnoticed(user, {program, "fiber"})).at("unaware::in_fiber").weight > 170 * kMillisecond);
  CHECK(samples(check_unnoticed(user, {program, "environment"})).contains("unaware::burn"));
  CHECK(samples(check_unnoticed(user, {program, "environment"}, {"env", "LD_PRELOAD=libm.so.6"}))
            .contains("unaware::burn"));
  CHECK(samples(check_unnoticed(user, {"env", "-i", program, "environment"})).contains("unaware::burn"));
}

TEST_CASE("the timers stop before a sandbox could kill the program for them") {
  const OrdinaryUser user(Perf::refuse);
  const auto rows = samples(check_unnoticed(user, {user.program("kymo-unaware"), "sandbox"}));
  CHECK(rows.at("unaware::burn").weight > 80 * kMillisecond);
  CHECK(rows.at("[unsampled]").weight > 150 * kMillisecond);
  CHECK(samples(check_unnoticed(user, {user.program("kymo-unaware"), "reset"})).contains("[unsampled]"));
}

TEST_CASE("resource limits do not fail a sampled program") {
  const OrdinaryUser user(Perf::refuse);
  for (const std::string limit : {"--fsize=4096", "--sigpending=0", "--nofile=4"}) {
    CAPTURE(limit);
    check_unnoticed(user, {"prlimit", limit, user.program("kymo-unaware"), "fiber"});
  }
}

TEST_CASE("a filter that kills for perf events leaves the recorder and the program alive") {
  const OrdinaryUser user(Perf::kill);
  CHECK(samples(check_unnoticed(user, {user.program("kymo-unaware"), "fiber"})).contains("unaware::in_fiber"));
}
