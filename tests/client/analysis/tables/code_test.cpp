// Tests the arrows and shares of a disassembly, and finding a source file by the path in its debug information.
#include <doctest/doctest.h>

#include <filesystem>
#include <random>

#include "client/analysis/source/source_view.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("code_listing");

TEST_CASE("every jump has its arrow, and lines in one lane never touch") {
  std::mt19937 random(7);
  size_t without_lane = 0;
  for (int round = 0; round < 40; ++round) {
    std::vector<Instruction> code(20 + random() % 200);
    for (size_t index = 0; index < code.size(); ++index) {
      code[index].address = 0x1000 + 4 * index;
      // Some jumps go into the middle of an instruction.
      if (random() % 5 == 0) code[index].jump = 0x1000 + 2 * (random() % (2 * code.size()));
    }
    const std::vector<JumpArrow> arrows = jump_arrows(code);
    std::vector<std::optional<uint64_t>> drawn(code.size());
    std::vector<std::array<int, JumpArrow::kMostLanes>> lines(code.size());
    for (const JumpArrow& arrow : arrows) {
      for (const size_t source : arrow.sources) drawn[source] = code[arrow.target].address;
      CHECK(arrow.first == std::min(arrow.target, std::ranges::min(arrow.sources)));
      CHECK(arrow.last == std::max(arrow.target, std::ranges::max(arrow.sources)));
      for (size_t row = arrow.first; arrow.lane && row <= arrow.last; ++row) REQUIRE(++lines[row][*arrow.lane] == 1);
      without_lane += arrow.lane ? 0 : 1;
    }
    for (size_t index = 0; index < code.size(); ++index)
      CHECK((drawn[index] == (code[index].jump.value_or(1) % 4 == 0 ? code[index].jump : std::nullopt)));
  }
  CHECK(without_lane != 0);
}

TEST_CASE("an inner loop gets the inner lane") {
  std::vector<Instruction> code(6);
  for (size_t index = 0; index < code.size(); ++index) code[index].address = index;
  code[3].jump = 2;
  code[5].jump = 0;
  const std::vector<JumpArrow> arrows = jump_arrows(code);
  REQUIRE(arrows.size() == 2);
  CHECK(arrows[0].lane.value() == 1);
  CHECK(arrows[1].lane.value() == 0);
}

TEST_CASE("a zone's relative path is found through the absolute path of sampled code") {
  const Folder folder;
  for (const std::string part : {"audio", "video"}) {
    std::filesystem::create_directories(folder / (part + "/src"));
    write_file(folder / (part + "/src/util.c"), part);
  }
  LiveCapture live;
  StreamBuilder builder(1);
  builder.finish(1);
  live.catch_up(builder.bytes());
  Dictionary& dictionary = live.capture.dictionary;
  uint32_t sites = 0;
  const auto source_of = [&](const char* signature) {
    dictionary.add_site(0, {++sites, 1, 0, "zone", signature, "../src/util.c"});
    Reader reader(live.capture);
    const SourceRequest request{.site = dictionary.site_of_label(dictionary.label_of(0, sites)), .folder = "/nowhere"};
    const SourceView view = read_source(reader, *live.capture.snapshot(), request, {}).value();
    return view.error.empty() ? view.file.lines.at(0).text : view.error;
  };
  const auto add_sampled = [&](const char* name, const std::string& path) {
    dictionary.add_site(0, {++sites, 1, 0, name, name, path, {}, "? /bin/game"});
  };
  CHECK(contains(source_of("void mix(int)"), "not on this machine"));
  add_sampled("mix", folder / "audio/src/util.c");
  CHECK(source_of("void other()") == "audio");
  add_sampled("scale", folder / "video/src/util.c");
  CHECK(source_of("void mix(int)") == "audio");
  CHECK(source_of("scale") == "video");
  CHECK(contains(source_of("void other()"), "not on this machine"));
}
