// Tests the CSV output of the commands that print tables.
#include "tests/client/formats/every_kind.hpp"
#include "tests/support/mixed_example.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

/// The columns named in `keys` from each row, as Python's csv module reads them.
std::string columns(Words command, const std::string& keys) {
  const Folder folder;
  command.emplace_back("--csv");
  write_file(folder / "table", must_succeed(test::kymo(command)));
  const char* script =
      "import csv, sys\n"
      "for row in csv.DictReader(open(sys.argv[1], newline=''), strict=True):\n"
      "  assert None not in row and None not in row.values()\n"
      "  print(*(row[key] for key in sys.argv[2].split()), end=';')";
  return must_succeed(run({"python3", "-X", "utf8", "-c", script, folder / "table", keys}));
}

}  // namespace

TEST_CASE("each table is CSV with plain numbers") {
  const Folder folder;
  const std::string path = save_every_kind(folder / "whole");
  CHECK(columns({"stats", path}, "name inclusive_ns self_ns count") ==
        "outer 900 650 1;job 600 600 1;inner 250 250 1;");
  CHECK(columns({"stats", path, "--top", "1"}, "name") == "outer;");
  CHECK(columns({"tree", path}, "id parent_id name") == "1  outer;2 1 inner;3  job;");
  CHECK(columns({"callers", path, "outer"}, "name") == "(root);outer;inner;");
  CHECK(contains(columns({"compare", path, path}, "name"), "inner;"));
  CHECK(columns({"path", path, "outer"}, "step") == "main: outer;");
  CHECK(columns({"stats", path, "--frames"}, "name start_ns duration_ns number") == "tick 30 800 1;");

  const std::string mixed = save_mixed_example(folder / "mixed");
  for (const auto& table : {std::pair("--locks", "cache"),
                            {"--states", "loading"},
                            {"--tasks", "fiber"},
                            {"--spans", "download"},
                            {"--flows", "job"},
                            {"--signals", "wire"},
                            {"--memory", "draw"}}) {
    CAPTURE(std::string(table.first));
    CHECK(
        contains(columns({"stats", mixed, table.first}, table.first == std::string("--memory") ? "call_path" : "name"),
                 table.second));
  }
  CHECK(test::kymo({"stats", path, "--csv", "--json"}).status == 2);
}

TEST_CASE("names stay text in a table") {
  const Folder folder;
  const auto first_name = [&](const char* prefix) {
    return columns({"stats", save_every_kind(folder / "whole", prefix), "--top", "1"}, "name");
  };
  CHECK(first_name("=1+1") == "'=1+1outer;");
  CHECK(first_name("a, \"b\"\n\x1b") == "a, \"b\"\\n\\x1bouter;");
}
