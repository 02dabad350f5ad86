// Tests the importers' input: numbers, line ends, compression, encodings and pipes, and the errors for unreadable
// files.
#include <doctest/doctest.h>

#include <filesystem>

#include "client/formats/streams/decimal.hpp"
#include "client/formats/streams/input.hpp"
#include "client/formats/streams/local_numbers.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

Outcome shell(const Folder& folder, const std::string& script) {
  return run({"bash", "-o", "pipefail", "-c", "cd \"$0\"; " + script, folder.path()}, {"K=" + built("kymo")});
}

/// A trace that crosses every buffer boundary, with UTF-8 characters of all lengths.
std::string long_trace() {
  std::string text = "[\n";
  for (int number = 0; number < 12'000; ++number) {
    text += R"({"name":"é名😀 )" + std::to_string(number % 7) + R"(","ph":"X","pid":1,"tid":2,"ts":)" +
            std::to_string(10 * number) + ",\"dur\":5},\n";
  }
  return text + "]\n";
}

}  // namespace

TEST_CASE("decimal numbers are read from their digits") {
  CHECK(read_decimal("1695835542481129.0015", 3) == 1'695'835'542'481'129'002);
  CHECK(read_decimal("1695835542481129.0014999", 3) == 1'695'835'542'481'129'001);
  CHECK(read_decimal("-1.2345", 3) == -1235);
  CHECK(read_decimal("1.5e3", 3) == 1'500'000);
  CHECK(read_decimal("+25E-4", 3) == 3);
  CHECK(read_decimal("4e-9", 3) == 0);
  CHECK(read_decimal(".75", 2) == 75);
  CHECK(read_decimal("0e999999999999999999999") == 0);
  CHECK(read_decimal("9223372036854775807") == INT64_MAX);
  CHECK(read_decimal("-9223372036854775808") == INT64_MIN);
  for (const char* text : {"", "-", ".", "100a", "1e", "1e+", "1 ", "NaN", "9223372036854775808", "1e19", "0x10"})
    CHECK_FALSE(read_decimal(text).has_value());
  CHECK(read_real("+10.5") == 10.5);
  CHECK_FALSE(read_real("inf").has_value());
}

TEST_CASE("a number is read with all of its characters, or not at all") {
  CHECK(read_decimal("\u22125") == -5);
  CHECK(read_real("\u22120.5") == -0.5);
  CHECK_FALSE(read_real("+-5").has_value());
  CHECK(read_whole("1.5e3") == 1500);
  CHECK_FALSE(read_whole("1.0000000000000000000001").has_value());
  CHECK(read_integer("9007199254740993.0") == 9007199254740993);

  const std::map<std::string, std::string> plain{{"1000.500", "1000.500"},
                                                 {"1000,500", "1000.500"},
                                                 {"0,125", "0.125"},
                                                 {"1,234,567", "1234567"},
                                                 {"1.234.567", "1234567"},
                                                 {"1.234,5", "1234.5"},
                                                 {"12,34,567", "1234567"},
                                                 {"1\u00a0234", "1234"},
                                                 {"1'234.567", "1234.567"},
                                                 {"1,234E+11", "1.234E+11"},
                                                 {"\u22125", "-5"},
                                                 {"\u20135", "-5"},
                                                 {"5-", "-5"},
                                                 {"\uff0d\uff11\uff0e5", "-1.5"},
                                                 {"(1 000)", "-1000"}};
  for (const auto& each : plain) {
    CAPTURE(each.first);
    const LocalNumber number = read_local_number(each.first).value();
    CHECK(number.digits == each.second);
    CHECK(number.ambiguous_mark == 0);
  }
  const LocalNumber ambiguous = read_local_number("-12,500").value();
  CHECK(ambiguous.digits_for('.') == "-12500");
  CHECK(ambiguous.digits_for(',') == "-12.500");
  for (const char* text : {"", "-", "1 2", "1.2.3", "1,23,4", "1.234,567.8", "5\u20ac", "\u00bd", "1\u00b2", "\u06615",
                           "--5", "-5-", "(5", "1.5 000", "1,", "5%"})
    CHECK_MESSAGE(!read_local_number(text), std::string(text));
}

TEST_CASE("lines end in any way, also at a buffer's edge") {
  const Folder folder;
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string line(1023 + 1 - end.size(), 'x');
    std::string text = "y";
    for (int count = 0; count < 600; ++count) text += line + end;
    write_file(folder / "lines", text + std::string("a\0b", 3));
    Result<File> file = File::open_for_reading(folder / "lines");
    Input input(*file);
    CHECK(input.next_line() == "y" + line);
    while (input.line() < 600) REQUIRE(input.next_line() == line);
    CHECK(input.next_line() == std::string_view("a\0b", 3));
    CHECK_FALSE(input.next_line().has_value());
  }
}

TEST_CASE("packing, encoding and pipes change nothing") {
  const Folder folder;
  write_file(folder / "clean", long_trace());
  const Outcome clean = shell(folder, "$K stats clean --json");
  REQUIRE(contains(clean.output, "é名😀 6"));
  for (const std::string filter :
       {"gzip -c clean", "zstd -qc clean", "gzip -c clean | zstd -qc",
        "(head -c 999 clean | gzip; tail -c +1000 clean | gzip)", "(gzip -c clean; head -c 512 /dev/zero)",
        R"((printf '\xef\xbb\xbf'; cat clean))", R"(sed 's/$/\r\n/' clean)", "iconv -f utf-8 -t utf-16 clean",
        R"((printf '\xfe\xff'; iconv -f utf-8 -t utf-16be clean))", "iconv -f utf-8 -t utf-16 clean | gzip",
        "$K import clean -o made.kymo && gzip -c made.kymo", "cat made.kymo"}) {
    CAPTURE(filter);
    CHECK(shell(folder, filter + " > other && $K stats other --json").output == clean.output);
    CHECK(shell(folder, filter + " | $K stats - --json").output == clean.output);
  }
  CHECK(shell(folder, "$K stats <(cat clean) --json").output == clean.output);
  for (const std::string unmarked : {"utf-16be", "utf-16le"})
    CHECK(
        contains(shell(folder, "iconv -f utf-8 -t " + unmarked + " clean | $K stats -").errors, "no byte-order mark"));
}

TEST_CASE("a packed file that is cut is read as far as it goes, and says so") {
  const Folder folder;
  write_file(folder / "clean", long_trace());
  for (const std::string packer : {"gzip", "zstd -q"}) {
    REQUIRE(shell(folder, packer + " -c clean > whole; head -c -200 whole > cut").status == 0);
    const Info found = info(folder / "cut");
    CHECK((found.zones > 6000 && found.zones < 12'000));
    CHECK(contains(found.warnings, "cut short"));
    CHECK_FALSE(found.complete);
  }
  REQUIRE(shell(folder, "head -c -20 clean > cut").status == 0);
  CHECK_FALSE(info(folder / "cut").complete);
  CHECK(info(folder / "clean").complete);
}

TEST_CASE("what cannot be read gets its cause, and leaves an earlier file alone") {
  const Folder folder;
  write_file(folder / "clean", long_trace());
  write_file(folder / "out.kymo", "precious");
  const std::pair<const char*, const char*> cases[] = {
      {"true", "empty"},
      {"echo 'Dear diary, what a day'", "nor Trace Event JSON"},
      {"printf PERFILE2xxxxxxxx", "lists no event"},
      {"printf 2ELIFREPxxxxxxxx", "perf script"},
      {R"(printf '\n\x04\x3a\x02\x08\x01')", "no events; a packet of polled statistics"},
      {"xz -c clean", "xz -dc"},
      {R"(echo '{"$schema":"https://www.speedscope.app/file-format-schema.json"}')", "speedscope"},
      {R"(echo '{"name":"a package","version":1}')", "no \"traceEvents\""},
      {"echo '[]'", "no \"traceEvents\" and no list of events"},
      {R"(echo '[{"name":"a","ph":"X","ts":"soon"}]')", "at event 1, an event whose time"},
      {"(gzip -c clean | head -c -8; printf checksum)", "damaged"},
      {"(echo '[{}'; head -c 200M /dev/zero | tr '\\0' ' ') | zstd -q", "400 times"},
      {R"((printf '[{"name":"'; head -c 65M /dev/zero | tr '\0' x))", "64 MiB"}};
  for (const auto& each : cases) {
    CAPTURE(std::string(each.first));
    shell(folder, std::string(each.first) + " > in");
    const Outcome outcome = shell(folder, "/usr/bin/time -f 'peak %M' $K import in -o out.kymo");
    CHECK(outcome.status == 1);
    CHECK_MESSAGE(contains(outcome.errors, each.second), outcome.errors);
    // The outcome's own peak would include that of this test.
    CHECK(std::stoi(outcome.errors.substr(outcome.errors.rfind("peak ") + 5)) < 256 * 1024);
    CHECK(read_file(folder / "out.kymo") == "precious");
    CHECK(folder.count_entries() == 3);
  }
}
