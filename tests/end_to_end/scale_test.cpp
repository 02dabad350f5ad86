// More threads at the same work, and smaller files, with the same answers.
#include <doctest/doctest.h>
#include <fcntl.h>

#include <filesystem>

#include "client/capture/zone_node.hpp"
#include "common/observation.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("scale");

namespace {

/// What many commands say of it, from a file that always has the same name.
std::string answers_on(const std::string& path, const Words& variables = {}) {
  const Folder folder;
  const std::string copy = folder / "run.kymo";
  std::filesystem::copy_file(path, copy);
  std::string text;
  for (const Words& words : {Words{"stats", "--json"},
                             {"stats", "--json", "--from", "30ms", "--to", "170ms"},
                             {"tree", "--json"},
                             {"stats", "--json", "--locks"},
                             {"export", "--format", "csv", "-o", "-"}}) {
    Words arguments = words;
    arguments.push_back(copy);
    const Outcome outcome = test::kymo(arguments, variables);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    text += outcome.output;
  }
  return text;
}

int count_threads(int pid) {
  const std::filesystem::directory_iterator tasks("/proc/" + std::to_string(pid) + "/task");
  return static_cast<int>(std::count_if(begin(tasks), end(tasks), [](const auto& task) {
    return read_file(task.path() / "comm").starts_with(kServerThreadName);
  }));
}

}  // namespace

TEST_CASE("a compacted capture is smaller, and has the same answers") {
  const Folder folder;
  REQUIRE(test::kymo({"record", "-o", folder / "recorded", "--", built("kymo-demo"), "1"}).status == 0);
  REQUIRE(run({built("kymo-demo"), "1"}, {"KYMO_OUTPUT=" + folder / "written"}).status == 0);
  const std::string whole = read_file(folder / "recorded");
  write_file(folder / "cut", whole.substr(0, whole.size() * 2 / 3));
  for (const std::string name : {"recorded", "written", "cut"}) {
    CAPTURE(name);
    REQUIRE(test::kymo({"compact", folder / name, "-o", folder / "small"}).status == 0);
    const std::string answers = answers_on(folder / name);
    CHECK((answers_on(folder / "small") == answers));
    CHECK(info(folder / "small").warnings == info(folder / name).warnings);
    if (name == "recorded") CHECK(std::filesystem::file_size(folder / "small") < whole.size() * 9 / 10);
    REQUIRE(test::kymo({"compact", folder / "small", "-o", folder / "again"}).status == 0);
    CHECK((answers_on(folder / "again") == answers));
  }
}

TEST_CASE("compacting mends a damaged capture as far as it can, and says so") {
  const Folder folder;
  REQUIRE(test::kymo({"record", "-o", folder / "run", "--", built("kymo-workload-kymo"), "working", "400000"}).status ==
          0);
  const std::shared_ptr<Capture> capture = must_open(folder / "run");
  const auto& threads = capture->snapshot()->threads;
  const NodeRef root = (*std::find_if(threads.begin(), threads.end(), [](const auto& each) {
                         return each->zones == 400'000;
                       }))->roots[0];
  for (const bool is_in_index : {true, false}) {
    CAPTURE(is_in_index);
    ZoneNode node;
    for (NodeRef ref = root; node.read(capture->store, ref) && ref.level != 0;) ref = node.children[1];
    std::string bytes = read_file(folder / "run");
    bytes[(is_in_index ? root.extent : node.blocks[0]).offset + 30] ^= 1;
    write_file(folder / "damaged", bytes);
    const Outcome outcome = test::kymo({"compact", folder / "damaged", "-o", folder / "small"});
    CHECK(outcome.status == 0);
    CHECK(contains(outcome.errors, "damaged"));
    const int64_t zones = info(folder / "small").zones;
    CHECK((is_in_index ? zones == 400'000 : zones < 400'000 && zones > 380'000));
  }
}

TEST_CASE("compacting leaves its input and an earlier output alone when it cannot work") {
  const Folder folder;
  write_file(folder / "text", "not a capture");
  write_file(folder / "out", "earlier");
  CHECK(contains(test::kymo({"compact", folder / "text", "-o", folder / "out"}).errors, "not a Kymo capture"));
  CHECK(contains(test::kymo({"compact", folder / "out", "-o", folder / "out"}).errors, "being read"));
  CHECK(test::kymo({"compact", folder / "text", "-o", "-"}).status == 2);
  CHECK(read_file(folder / "out") == "earlier");
}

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

TEST_CASE("ThreadSanitizer finds no race in a crew") {
  const Outcome outcome = run({built("kymo-crew-tsan")});
  CHECK(outcome.errors == "");
  CHECK(outcome.output == "20000\n");
}

TEST_CASE("a file that is being written has no name yet, and so a killed command leaves nothing") {
  const Folder folder;
  Result<Draft> draft = Draft::create(folder / "out");
  REQUIRE(draft->file().write_at(0, as_bytes("whole")).ok());
  if (const File probe(open(folder.path().c_str(), O_TMPFILE | O_RDWR, 0600), {}); probe.is_open())
    CHECK(folder.count_entries() == 0);
  REQUIRE(draft->commit().ok());
  CHECK(read_file(folder / "out") == "whole");
  CHECK(folder.count_entries() == 1);
}

TEST_CASE("time that the profiler took from the threads is told, and so is a wrong number of workers") {
  const Folder folder;
  StreamBuilder builder(1);
  builder.event(0, EventKind::overhead, "", kSecond, 300 * kMillisecond);
  builder.event(0, EventKind::overhead, "", 2 * kSecond, 200 * kMillisecond);
  builder.finish(3 * kSecond);
  const Outcome outcome = test::kymo({"info", save(std::move(builder), folder / "run.kymo")}, {"KYMO_WORKERS=many"});
  CHECK(contains(outcome.output, "helped or waited for 500.0 ms"));
  CHECK(contains(outcome.errors, "KYMO_WORKERS is not a number"));
}
