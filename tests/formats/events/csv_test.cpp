#include <regex>

#include "tests/formats/every_kind.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

/// `script` changes `rows`, or the `style` in which Python's csv writes them.
std::string saved_again(const std::string& path, const std::string& script) {
  return must_succeed(run({"python3", "-c",
                           "import csv, io, sys\n"
                           "rows = list(csv.reader(open(sys.argv[1], encoding='utf-8', newline='')))\n"
                           "style, encoding = {}, 'utf-8'\n" +
                               script +
                               "\nout = io.StringIO()\n"
                               "csv.writer(out, **style).writerows(rows)\n"
                               "sys.stdout.buffer.write(out.getvalue().encode(encoding))",
                           path}));
}

}  // namespace

TEST_CASE("a CSV that a spreadsheet has saved again reads as the clean one") {
  const Folder folder;
  const std::string clean = exported(save_every_kind(folder / "whole", "größe, \"€\"; "), "csv");
  write_file(folder / "clean", clean);
  for (const char* script : {
           "encoding = 'utf-8-sig'",
           "encoding = 'cp1252'",
           "style, encoding = {'delimiter': '\\t'}, 'utf-16'",
           "style = {'quoting': csv.QUOTE_ALL}",
           "style = {'lineterminator': '\\r'}",
           "style = {'delimiter': ';'}; rows = [[c.replace('0.1', '0,1') for c in r] for r in rows]",
           "rows = [[c.replace('-9007199254740993', '-9.0072E+15') if ':' not in c else c for c in r] for r in rows]",
           "rows = [r + ['', ''] for r in rows] + [[''] * 21, []]",
           "rows = [r[::-1] for r in rows]",
           "rows[0] = [c.replace('_', ' ').title() for c in rows[0]]; rows[:0] = [['Table 1'], []]",
           "rows[1:] = rows[:0:-1]",
           "rows[0] = [c.upper() for c in rows[0]]; rows.insert(0, ['sep=;']); style = {'delimiter': ';'}",
           "rows = [r + ['a note\\nof two lines' if n else 'notes'] for n, r in enumerate(rows)]",
       }) {
    CAPTURE(script);
    write_file(folder / "saved", saved_again(folder / "clean", script));
    CHECK(exported(folder / "saved", "csv") == clean);
    CHECK(info(folder / "saved").warnings == "");
  }
}

TEST_CASE("no cell is a formula, under either separator") {
  const Folder folder;
  for (const char* lead : {"=1+1", "+1", "-x", "@SUM(A1)", "a;=1+1", "\t=1", " =1"}) {
    CAPTURE(lead);
    const std::string text = exported(save_every_kind(folder / "whole", lead), "csv");
    CHECK_FALSE(std::regex_search(text, std::regex("[\n,;][ \"\t]*([=+@]|-[^0-9])")));
    CHECK(contains(text, "outer"));
  }
}

TEST_CASE("a few columns are enough, and bad rows are counted") {
  const Folder folder;
  write_file(folder / "in",
             "kind,name,start_ns,duration_ns\nzone,a,0,\"1,000\"\nzone,b,x,1\nzone,c,5,-1\nwhat,d,1,1\n");
  CHECK(stats(folder / "in").at("a").self == 1000);
  const Info found = info(folder / "in");
  CHECK(found.zones == 1);
  for (const char* place : {"line 3", "line 4", "line 5"}) CHECK(contains(found.warnings, place));

  write_file(folder / "in", "kind,name,start_ns,duration_ns\nzone,a,0,1.5E9\n");
  CHECK(stats(folder / "in").at("a").self == 1'500'000'000);

  const auto refusal = [&](const std::string& text) {
    write_file(folder / "in", text);
    const Outcome outcome = test::kymo({"info", folder / "in"});
    CHECK(outcome.status == 1);
    return outcome.errors;
  };
  CHECK(contains(refusal("name,start_ns\na,1\n"), "line 1: the header has no column 'kind'"));
  CHECK(contains(refusal("kind,name,start_ns\nzone,a,soon\n"), "at line 2, a row whose start"));
  CHECK(contains(refusal(must_succeed(test::kymo({"stats", save_every_kind(folder / "whole"), "--csv"}))), "a table"));
}
