// Tests that parallel encoding, ingest and scans give the same results with any number of workers.
#include <doctest/doctest.h>

#include <filesystem>

#include "common/format/observation.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("scale");

namespace {

int count_threads(int pid) {
  const std::filesystem::directory_iterator tasks("/proc/" + std::to_string(pid) + "/task");
  return static_cast<int>(std::count_if(begin(tasks), end(tasks), [](const auto& task) {
    return read_file(task.path() / "comm").starts_with(kServerThreadName);
  }));
}

}  // namespace

TEST_CASE("several encoders and ingest workers lose nothing") {
  const Folder folder;
  for (const std::string workload : {"threads", "names", "recursion", "counters"}) {
    CAPTURE(workload);
    REQUIRE(test::kymo({"record", "-o", folder / "run", "--", built("kymo-workload-kymo"), workload, "3000000"},
                       {"KYMO_ENCODERS=4", "KYMO_WORKERS=3"})
                .status == 0);
    const Info found = info(folder / "run");
    CHECK(found.zones + found.counter_points == 3'000'000);
    CHECK(found.unfinished_zones + found.lost_events == 0);
    CHECK(found.warnings == "");
  }
}

TEST_CASE("scans give the same answers with any number of workers") {
  const Folder folder;
  const std::string path = folder / "run";
  REQUIRE(test::kymo({"record", "-o", path, "--", built("kymo-workload-kymo"), "recursion", "1000000"}).status == 0);
  for (const Words& words :
       {Words{"stats", "--function", "sink", "--json", path}, {"callers", path, "sink", "--json"}}) {
    const Outcome alone = test::kymo(words, {"KYMO_WORKERS=0"});
    REQUIRE_MESSAGE(alone.status == 0, alone.errors);
    CHECK(test::kymo(words, {"KYMO_WORKERS=5"}).output == alone.output);
  }
}

TEST_CASE("further encoders come when the server falls behind, and go when the program is quiet") {
  Child program({built("kymo-subject"), "crowd"}, {"KYMO_ENCODERS=3", "KYMO_LISTEN=off"});
  wait_until("another encoder", [&] { return count_threads(program.pid()) > 1; });
  CHECK(count_threads(program.pid()) <= 3);
  program.send_line();
  wait_until("its end", [&] { return count_threads(program.pid()) == 1; });
  CHECK(program.wait().status == 0);
}

TEST_CASE("ThreadSanitizer finds no race in the ordered work pool") {
  const Outcome outcome = run({built("kymo-work-pool-tsan")});
  CHECK(outcome.errors == "");
  CHECK(outcome.output == "20000\n");
}

TEST_CASE("time that the profiler took from the threads is reported, and so is a wrong number of workers") {
  const Folder folder;
  StreamBuilder builder(1);
  builder.event(0, EventKind::overhead, "", kSecond, 300 * kMillisecond);
  builder.event(0, EventKind::overhead, "", 2 * kSecond, 200 * kMillisecond);
  builder.finish(3 * kSecond);
  const Outcome outcome = test::kymo({"info", save(std::move(builder), folder / "run.kymo")}, {"KYMO_WORKERS=many"});
  CHECK(contains(outcome.output, "helped or waited for 500.0 ms"));
  CHECK(contains(outcome.errors, "KYMO_WORKERS is not a number"));
}
