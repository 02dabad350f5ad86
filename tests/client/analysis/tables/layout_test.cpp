// Tests how names are shortened, and how the command line fits its tables to a width.
#include <doctest/doctest.h>

#include <random>
#include <set>
#include <sstream>

#include "client/analysis/short_names.hpp"
#include "client/capture/model/text.hpp"
#include "tests/client/analysis/accounting/invented_capture.hpp"
#include "tests/support/examples.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("table_layout");

namespace {

std::vector<std::string> printed_lines(const Words& command, const std::string& columns) {
  std::istringstream output(must_succeed(test::kymo(command, {"COLUMNS=" + columns})));
  std::vector<std::string> lines;
  for (std::string line; std::getline(output, line);) lines.push_back(line);
  return lines;
}

std::string long_name(int number) {
  return "Load /Game/Environments/Forest/Props/Rocks/SM_Rock_" + std::to_string(number) + "/Materials/Default.uasset";
}

std::string save_long_names(const std::string& path) {
  StreamBuilder builder(1);
  Nanos time = 0;
  for (int number = 0; number < 12; ++number) {
    builder.frame(0, time);
    for (int depth = 0; depth <= 5 * number; ++depth) builder.begin(0, long_name(number), ++time);
    builder.amount(0, "texture bytes", number, time);
    builder.amount(0, "never", 0, time);
    builder.number(0, 4700 + number, time);
    builder.text(0, "cold", time);
    while (builder.depth(0) != 0) builder.end(0, time += 1000);
  }
  builder.frame(0, time);
  builder.finish(time);
  return save(std::move(builder), path);
}

}  // namespace

TEST_CASE("a long name keeps the word that tells it apart") {
  const NameShortener assets({long_name(1), long_name(12), long_name(7)});
  CHECK(contains(assets.shorten(long_name(12), 24), "SM_Rock_12"));
  CHECK(assets.shorten(long_name(12), 24).starts_with("Load"));
  CHECK(assets.shorten(long_name(7), 100) == long_name(7));
  const std::string member = "std::vector<std::pair<int, float>, std::allocator<std::pair<int, float> > >::push_back";
  CHECK(NameShortener({member, "main"}).shorten(member, 25) == "std::vector<…>::push_back");
  CHECK(NameShortener({"finish_task_switch.isra.0", "main"}).shorten("finish_task_switch.isra.0", 20) ==
        "finish_task_switch…");
}

TEST_CASE("shortened names fit, are valid text, and stay distinct") {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    // Each name differs from a common one in at most three places.
    std::vector<std::string> letters(30 + random() % 60);
    for (std::string& letter : letters) letter = std::array{"a", "b", "_", "/", "<", ">", "é", "名"}[random() % 8];
    const std::array places{random() % letters.size(), random() % letters.size(), random() % letters.size()};
    std::set<std::string> names;
    for (int count = 0; count < 12; ++count) {
      for (const size_t place : places) letters[place] = std::array{"1", "2", "ü"}[random() % 3];
      std::string name;
      for (const std::string& letter : letters) name += letter;
      names.insert(name);
    }
    const NameShortener shortener({names.begin(), names.end()});
    for (size_t room = 0; room < 30; room += 3) {
      std::set<std::string> shortened;
      for (const std::string& name : names) {
        const std::string text = *shortened.insert(shortener.shorten(name, room)).first;
        REQUIRE(is_utf8(text));
        REQUIRE(count_characters(text) <= room);
      }
      if (room >= 9) CHECK(shortened.size() == names.size());
    }
  }
}

TEST_CASE("tables start with the name, and fit any width") {
  const Folder folder;
  const std::string zones = save_long_names(folder / "zones");
  const std::string build = save_build(folder / "build");
  for (const size_t width : {60, 80, 132}) {
    for (const Words& command : {Words{"stats", zones},
                                 {"stats", zones, "--per-thread"},
                                 {"stats", zones, "--frames"},
                                 {"stats", zones, "--function", long_name(3)},
                                 {"tree", zones},
                                 {"callers", zones, long_name(3)},
                                 {"compare", zones, zones},
                                 {"stats", build, "--processes"},
                                 {"info", build}}) {
      for (const std::string& line : printed_lines(command, std::to_string(width)))
        CHECK_MESSAGE(count_characters(line) <= width, line);
    }
  }
  const std::vector<std::string> lines = printed_lines({"stats", zones}, "80");
  REQUIRE(lines.size() == 14);
  CHECK(lines[1].starts_with("name  "));
  CHECK(contains(lines[2], "SM_Rock_11"));
  CHECK(contains(test::kymo({"stats", zones}, {"COLUMNS=80"}).errors, "no room for"));
  CHECK(!contains(printed_lines({"stats", zones}, "400")[0], "never"));
}

TEST_CASE("a pipe gets every column and whole names") {
  const Folder folder;
  const std::string zones = save_long_names(folder / "zones");
  for (const std::string columns : {"", "0", "wide"}) {
    const std::vector<std::string> lines = printed_lines({"stats", zones}, columns);
    CHECK(contains(lines.at(0), "never"));
    CHECK(contains(lines.at(1), "deviation"));
    CHECK(lines.at(2).starts_with(long_name(11) + "  "));
  }
  CHECK(printed_lines({"stats", zones, "--csv"}, "40") == printed_lines({"stats", zones, "--csv"}, ""));
}

TEST_CASE("a wide character takes two cells") {
  const Folder folder;
  StreamBuilder builder(1);
  for (const char* name : {"物理", "draw"}) builder.begin(0, name, 0);
  builder.finish(100);
  const std::vector<std::string> lines = printed_lines({"tree", save(std::move(builder), folder / "it")}, "");
  CHECK(count_characters(lines.at(1).substr(0, lines[1].find("100 ns"))) + 2 == lines.at(2).find("100 ns"));
}

TEST_CASE("the slowest calls have their frames and attributes, and sampled functions have calls too") {
  const Folder folder;
  const std::vector<std::string> lines =
      printed_lines({"stats", save_long_names(folder / "zones"), "--function", long_name(1)}, "");
  CHECK(lines.back().starts_with("thread 0 (tid 100)  1.000 µs"));
  CHECK(lines.back().ends_with("  2  4701, cold"));

  const Recording server{save_server(folder / "server")};
  CHECK(server.json({"stats", "--function", "flush"}, "/slowest/0/duration_ns") == "400000000");
  CHECK(contains(server.json({"stats", "--function", "flush"}, "/warnings"), "runs of samples"));
}
