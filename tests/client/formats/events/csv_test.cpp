// Tests the import and export of events as CSV, also after a spreadsheet has saved the file again.
#include <regex>

#include "tests/client/formats/every_kind.hpp"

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
  write_file(folder / "saved", saved_again(folder / "clean", "encoding = 'cp1252'"));
  CHECK(contains(test::kymo({"info", folder / "saved"}).errors, "is not UTF-8; save it as UTF-8"));
}

TEST_CASE("no cell is a formula, under either separator") {
  const Folder folder;
  for (const char* prefix : {"=1+1", "+1", "-x", "@SUM(A1)", "a;=1+1", "\t=1", " =1"}) {
    CAPTURE(prefix);
    const std::string text = exported(save_every_kind(folder / "whole", prefix), "csv");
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
  for (const char* line : {"line 3", "line 4", "line 5"}) CHECK(contains(found.warnings, line));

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

TEST_CASE("a number in a CSV is read as its writer meant it, or refused as ambiguous") {
  const Folder folder;
  const std::string path = folder / "in";
  const auto write = [&](char separator, const std::string& rows) {
    std::string text = "kind|name|start_ns|duration_ns|value|tid|exact\n" + rows + "\n";
    std::replace(text.begin(), text.end(), '|', separator);
    write_file(path, text);
  };
  const auto length = [&](char separator, const std::string& rows) {
    write(separator, rows);
    return stats(path).at("a").self;
  };
  CHECK(length(',', "zone|a|0|2000.250") == 2000);
  CHECK(length(';', "zone|a|0|2000,750") == 2001);
  CHECK(length(';', "zone|a|0|2.250") == 2250);
  CHECK(length(',', "zone|a|0|2\u202f250") == 2250);
  // A later row shows the decimal mark.
  CHECK(length(',', "zone|a|0|2.250\nzone|b|9000|0.5") == 2);
  CHECK(length(',', "zone|a|0|2.250\nzone|b|9000|1.000.000") == 2250);
  CHECK(length(',', "zone|a|0|1.23457E+12|||duration_ns:1234567890123") == 1234567890123);
  CHECK(length(',', "zone|a|0|1234567890999|||duration_ns:1234567890123") == 1234567890999);

  const auto refusal = [&](char separator, const std::string& rows) {
    write(separator, rows);
    const Outcome outcome = test::kymo({"info", path});
    CHECK(outcome.status == 1);
    return outcome.errors;
  };
  CHECK(contains(refusal(',', "zone|a|0|5\nzone|a|9|2.250"), "line 3: in duration_ns, '2.250' is ambiguous"));
  CHECK(contains(refusal(',', "counter|c|0||\"2,250\""), "line 2: in value, '2,250' is ambiguous"));
  CHECK(contains(refusal(';', "zone|a|0,5|2.250\nzone|a|9000.5|1"), "is ambiguous"));
  CHECK(contains(refusal(',', "zone|a|0|2,250|||x"), "more cells than the header"));
  CHECK(contains(refusal(',', "zone|a|0|2 5"), "no number"));
  CHECK(contains(refusal(',', "sample|cpu|0|1|many"), "no number"));

  write(',', "counter|c|0||\u22127\ncounter|d|0||(2.5)\ncounter|e|0||1.125");
  for (const char* part : {"c = -7\n", "d = -2.5\n", "e = 1.125\n"}) CHECK(contains(exported(path, "txt"), part));
  write(',', "sample|cpu|0|1|2.5\nsample|cpu|1|1|0.25");
  CHECK(json_at("/rows/0/self_weight", {"stats", path}) == "2.75");
  write(',', "zone|a|0|9||1\nzone|a|1|2||1.0\nzone|a|0|9||1.2\nzone|a|0|9||\u7dda1");
  CHECK(info(path).threads == std::map<std::string, int64_t>{{"thread 1", 2}, {"1.2", 1}, {"\u7dda1", 1}});
}
