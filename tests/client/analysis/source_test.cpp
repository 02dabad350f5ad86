// Tests the syntax colouring of source files, and finding a source file that has moved.
#include "client/analysis/source/source.hpp"

#include <doctest/doctest.h>
#include <sys/stat.h>

#include <filesystem>

#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("analysis");

namespace {

/// A letter for each byte: k for a keyword, n a number, t a text, c a comment and d a directive.
std::string colours_of(std::string_view contents) {
  std::string text;
  for (const SourceLine& line : read_syntax(contents)) {
    const size_t start = text.size();
    for (const SourceLine::Run& run : line.runs)
      text.resize(start + run.end, ".kntcd"[static_cast<size_t>(run.syntax)]);
    text += '\n';
  }
  return text;
}

}  // namespace

TEST_CASE("source gets its colours, also across lines and where it is cut short") {
  CHECK(colours_of("int x1 = 1'000; // if") == "kkk......nnnnn..ccccc\n");
  CHECK(colours_of(R"(#if KYMO_A("\"//"))") == "ddd.dddddd.tttttt.\n");
  CHECK(colours_of("a /*/ do\nif */ do") == "..cccccc\nccccc.kk\n");
  CHECK(colours_of("R\"x(a)\"\n)x\" 1") == "ttttttt\nttt.n\n");
  CHECK(colours_of("\"open\\") == "tttttt\n");
  CHECK(read_syntax("a\tb\x1b[2J\r\n")[0].text == "a   b\\x1b[2J");
}

TEST_CASE("a source that has moved is found through a substitution, and however it was saved") {
  const Folder folder;
  std::filesystem::create_directories(folder / "new/src");
  write_file(folder / "new/src/a.cpp", "one\ntwo\n");
  write_file(folder / "new/src/b.cpp", "\xef\xbb\xbfone\r\ntwo");
  write_file(folder / "new/src/c.cpp", std::string("\xff\xfeo\0n\0e\0\n\0t\0w\0o\0", 16));
  CHECK(load_source("/gone/src/a.cpp", {}, folder.path()).error().message ==
        "/gone/src/a.cpp is not on this machine, or has moved");

  const PathSubstitutions moved{substitution_for("/gone/src/a.cpp", folder / "new/src/a.cpp"), {"/", "/nowhere/"}};
  CHECK(moved.at("/gone/") == folder / "new/");
  for (const std::string name : {"a", "b", "c"}) {
    Result<SourceFile> file = load_source("/gone/src/" + name + ".cpp", moved, "");
    REQUIRE(file.ok());
    REQUIRE(file->lines.size() == 2);
    CHECK(file->lines[0].text + file->lines[1].text == "onetwo");
  }
  CHECK(load_source("src/a.cpp", {}, folder / "new/build/captures")->path == folder / "new/src/a.cpp");

  // Reading a pipe would never end.
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  CHECK_FALSE(load_source(folder / "pipe", {}, "").ok());
}
