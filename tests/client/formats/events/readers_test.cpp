// Tests that third-party programs can read the exports.
#include "client/capture/model/text.hpp"
#include "tests/client/formats/every_kind.hpp"
#include "tests/support/mixed_example.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

std::string python(const std::string& script, const std::string& path) {
  return must_succeed(run(
      {"python3", "-X", "utf8", "-c", "import csv, json, sys\nfile = open(sys.argv[1], newline='')\n" + script, path}));
}

std::string xpath(const std::string& path, const std::string& expression) {
  std::string text = must_succeed(run({"xmllint", "--xpath", "string(" + expression + ")", path}));
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

bool fits_schema(const std::string& path) {
  return run({"xmllint", "--nonet", "--noout", "--schema", KYMO_SCHEMA, path}).status == 0;
}

}  // namespace

TEST_CASE("xmllint finds the XML true to its schema, and its values right") {
  const Folder folder;
  const std::string path = folder / "out.xml";
  write_file(path, exported(save_mixed_example(folder / "mixed"), "xml"));
  CHECK(fits_schema(path));
  std::string text = exported(save_every_kind(folder / "whole"), "xml");
  write_file(path, text);
  CHECK(xpath(path, "//zone[@name='inner']/@duration_ns") == "250");
  CHECK(xpath(path, "//track[@id=//zone[@unfinished]/@track]/@name") == "worker");
  CHECK(xpath(path, "//counter[@name='heap']/@value") == "-9007199254740993");
  CHECK(xpath(path, "//sample[@weight=77]/function[2]") == "leaf");
  CHECK(xpath(path, "count(//events/*)") == "14");
  write_file(path, text.replace(text.find("start_ns"), 5, "begin"));
  CHECK_FALSE(fits_schema(path));

  for (const auto& name : kHostileNames) {
    CAPTURE(name.second);
    write_file(path, exported(save_every_kind(folder / "whole", name.first), "xml"));
    CHECK(fits_schema(path));
    if (!contains(name.first, "\\")) CHECK(xpath(path, "//zone[1]/@name") == name.second + "outer");
  }
}

TEST_CASE("Python reads the CSV") {
  const Folder folder;
  const std::string path = folder / "out.csv";
  write_file(path, exported(save_every_kind(folder / "whole"), "csv"));
  CHECK(python("for row in csv.DictReader(file, strict=True):\n"
               "  print(*(row[key] for key in 'kind name start_ns duration_ns value text thread'.split() if row[key]))",
               path) ==
        "zone outer 0 900 main\ncounter heap 10 -9007199254740993\ncounter ratio 20 0.1\nframe tick 30\n"
        "state phase 40 700 loading\nspan load 50 600\nzone inner 100 250 detail main\nflow handoff 200 250 main\n"
        "message 300 hello main\nzone job 400 600 worker\nbookmark here 500\nsample cycles 600 10 77 start;leaf main\n"
        "state phase 740 260 playing\nframe tick 830 800\n");
  for (const auto& name : kHostileNames) {
    CAPTURE(name.second);
    write_file(path, exported(save_every_kind(folder / "whole", name.first), "csv"));
    CHECK(python("rows = list(csv.reader(file, strict=True))\nprint(len(rows), {len(row) for row in rows})", path) ==
          "15 {19}\n");
  }
}

TEST_CASE("Python reads the JSON, which has nothing that Perfetto would drop") {
  const Folder folder;
  const std::string path = folder / "out.json";
  for (const auto& name : kHostileNames) {
    CAPTURE(name.second);
    write_file(path, exported(save_every_kind(folder / "whole", name.first), "json"));
    CHECK(python("events = json.load(file)['traceEvents']\n"
                 "assert all(each['pid'] > 0 and each['tid'] > 0 and each.get('ts', 0) >= 0 for each in events)\n"
                 "edges = [each for each in events if each['ph'] in 'BE']\n"
                 "print(edges[0]['name'], *(each['ph'] + str(each['ts']) for each in edges))",
                 path) == valid_utf8(name.first) + "outer B0.0 B0.1 E0.35 E0.9 B0.4\n");
  }
}

TEST_CASE("no text format lets a control character or a bad byte through") {
  const Folder folder;
  for (const auto& name : kHostileNames) {
    save_every_kind(folder / "whole", name.first);
    for (const std::string format : {"json", "csv", "txt", "xml", "btf", "folded"}) {
      CAPTURE(name.second);
      CAPTURE(format);
      std::string text = exported(folder / "whole", format);
      if (format == "txt") CHECK(contains(text, name.second + "inner"));
      std::erase(text, '\n');
      CHECK(printable(text) == text);
    }
  }
}

TEST_CASE("the text's columns line up") {
  const Folder folder;
  const std::string text = exported(save_every_kind(folder / "whole"), "txt");
  CHECK(contains(text,
                 "   Start (s)  Duration (s)  Thread       Kind      Event\n"
                 " 0.000000000   0.000000900  main (11)    zone      outer\n"));
  CHECK(contains(text, "\n 0.000000100   0.000000250  main (11)    zone        inner  \"detail\"\n"));
  CHECK(contains(text, "\n 0.000000400   0.000000600  worker (12)  zone      job  (unfinished)\n"));
}
