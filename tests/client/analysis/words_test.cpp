// Tests how times, values and names are formatted and parsed.
#include <doctest/doctest.h>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/symbols/native/debug_info.hpp"
#include "tests/support/namespaces.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("words");

TEST_CASE("times have a unit and three or four digits") {
  CHECK(format_time(0) == "0 ns");
  CHECK(format_time(999) == "999 ns");
  CHECK(format_time(1000) == "1.000 µs");
  CHECK(format_time(16'666'667) == "16.67 ms");
  CHECK(format_time(999'999'999) == "1.000 s");
  CHECK(format_moment(12'345'678'901, 1000) == "12.345 678 s");
  CHECK(format_moment(500 * kMillisecond, 100 * kMillisecond) == "500 ms");
}

TEST_CASE("typed times are exact, and need a unit") {
  CHECK(parse_time("1.5s") == 1'500'000'000);
  CHECK(parse_time("200 ms") == 200'000'000);
  CHECK(parse_time("86400.000000001s") == 86'400'000'000'001);
  CHECK(parse_time("3µs") == 3000);
  CHECK(parse_time("0") == 0);
  CHECK(parse_time(format_moment(10'848'241'850, 1)) == 10'848'241'850);
  for (const char* bad : {"", "5", "s", "1.2.3s", "-1s", "1e3s", "99999999999999999999h"}) CHECK_FALSE(parse_time(bad));
}

TEST_CASE("values keep their digits and scale their units") {
  CHECK(format_count(1'234'567) == "1,234,567");
  CHECK(format_value(Point{0, INT64_MIN}, "") == "-9,223,372,036,854,775,808");
  CHECK(format_value(1536, "bytes") == "1.50 KiB");
  CHECK(format_value(0.25, "V") == "0.25 V");
}

TEST_CASE("users' text cannot steer a terminal") {
  CHECK(printable("a\x1b[2J\nb") == "a\\x1b[2J\\nb");
  CHECK(printable("naïve 日本") == "naïve 日本");
  CHECK(printable("\xff\xc3") == "\\xff\\xc3");
  CHECK(valid_utf8("tab\t\xff") == "tab\t\\xff");
}

TEST_CASE("a symbol loses a compiler's endings, and keeps dots of its own") {
  const auto name_of = [](std::string_view symbol) {
    CodeFrame frame;
    frame.set_symbol(symbol);
    return frame.name;
  };
  CHECK(name_of("work.cold") == "work");
  CHECK(name_of("work.isra.0.cold@@V1") == "work");
  CHECK(name_of("_Z4worki.omp_fn.0") == "work");
  CHECK(name_of("_ZN3art4walkEv$3a913e8ef75407576c1e948e1f806120") == "art::walk");
  CHECK(name_of("__dl__Z8do_dlsymPv") == "do_dlsym");
  CHECK(name_of("Main$3a913e8ef75407576c1e948e1f806120") == "Main$3a913e8ef75407576c1e948e1f806120");
  CHECK(name_of("main.coldStart") == "main.coldStart");
  CHECK(name_of("_ZN11alloc..sync4drop17h0123456789abcdefE").starts_with("alloc"));
}
