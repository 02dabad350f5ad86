// Tests `kymo compact`: the file gets smaller, and queries give the same results.
#include <doctest/doctest.h>

#include <filesystem>

#include "client/capture/index/nodes/zone_node.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("compact");

namespace {

/// The output of many commands on the capture. The file is always given the same name, so that outputs compare equal.
std::string query_results(const std::string& path, const Words& variables = {}) {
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
    text += must_succeed(test::kymo(arguments, variables));
  }
  return text;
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
    const std::string expected = query_results(folder / name);
    CHECK((query_results(folder / "small") == expected));
    CHECK(info(folder / "small").warnings == info(folder / name).warnings);
    if (name == "recorded") CHECK(std::filesystem::file_size(folder / "small") < whole.size() * 9 / 10);
    REQUIRE(test::kymo({"compact", folder / "small", "-o", folder / "again"}).status == 0);
    CHECK((query_results(folder / "again") == expected));
  }
}

TEST_CASE("compacting repairs a damaged capture as far as it can, and says so") {
  const Folder folder;
  REQUIRE(test::kymo({"record", "-o", folder / "run", "--", built("kymo-workload-kymo"), "working", "400000"}).status ==
          0);
  const std::shared_ptr<Capture> capture = must_open(folder / "run");
  const auto& threads = capture->snapshot()->tracks;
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
