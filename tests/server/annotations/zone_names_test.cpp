// Tests KYMO_ZONE_NAME and kymo_find_site: the reader on invented streams, and the server on real programs.
#include <doctest/doctest.h>

#include "tests/server/annotations/annotated.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("zone_names");

namespace {

constexpr const char* kLateNameWarning = "a zone was renamed after its begin had been sent";
constexpr const char* kNamesAndTexts = "SELECT name, depth, arg(id, 'text') FROM zones ORDER BY start_ns, depth";

}  // namespace

TEST_CASE("a name goes to the innermost open zone, also after its children, and the last name holds") {
  StreamBuilder builder(1);
  builder.begin(0, "outer", 10);
  builder.event(0, EventKind::zone_name, "", 11, 0, "first try");
  builder.begin(0, "inner", 20, true);
  builder.text(0, "a text", 21);
  builder.event(0, EventKind::zone_name, "", 22, 0, "child");
  builder.end(0, 30);
  builder.event(0, EventKind::zone_name, "", 31, 0, "parent");
  builder.counter(0, "count", 5, 32);
  builder.end(0, 50);
  builder.begin(0, "outer", 60);
  builder.end(0, 65);
  const Annotated capture;
  save_stream(builder, 100, capture.path);
  CHECK(capture.sql(kNamesAndTexts) == "parent,0,\nchild,1,a text\nouter,0,\n");
  CHECK(capture.sql("SELECT duration_ns, line FROM zones ORDER BY start_ns") == "40,7\n10,7\n5,7\n");
  CHECK(capture.sql("SELECT time_ns - (SELECT min(start_ns) FROM zones), value FROM counters") == "22,5\n");
  CHECK(info(capture.path).warnings == "");
}

TEST_CASE("a name in a later block than its zone's begin is the zone's text, with a warning") {
  StreamBuilder builder(1);
  builder.begin(0, "outer", 10);
  builder.flush(0);
  builder.begin(0, "inner", 20);
  builder.event(0, EventKind::zone_name, "", 21, 0, "child");
  builder.end(0, 30);
  builder.event(0, EventKind::zone_name, "", 31, 0, "parent");
  builder.end(0, 50);
  const Annotated capture;
  save_stream(builder, 100, capture.path);
  CHECK(capture.sql(kNamesAndTexts) == "outer,0,parent\nchild,1,\n");
  CHECK(contains(info(capture.path).warnings, kLateNameWarning));
}

TEST_CASE("a program renames every kind of zone, and an empty name changes nothing") {
  const auto capture = Annotated::whole("names");
  CHECK(capture->sql(R"(SELECT name, arg(id, 'number') FROM zones WHERE name != 'job' AND duration_ns IS NOT NULL
                        AND start_ns >= (SELECT max(time_ns) FROM messages) AND name != 'announce' ORDER BY 1)") ==
        "begun,\nchild,\ndynamic,\nin a task,\nkept,\nkept,\nkept in a task,\nscoped,1\n");
  CHECK(capture->sql("SELECT DISTINCT file LIKE '%subject.cpp' FROM zones WHERE name IN ('scoped', 'begun')") == "1\n");
  // An attempt that was held up may have been late.
  const std::string warnings = info(capture->path).warnings;
  CHECK_MESSAGE((warnings.empty() || capture->printed != "1"), warnings);
}

TEST_CASE("no name is parted from its zone where a page or a block ends") {
  // Several threads can empty the pool of pages, and must then encode their own.
  for (const std::string scenario : {"many-names", "crowded-names"}) {
    CAPTURE(scenario);
    const auto capture = Annotated::whole(scenario);
    auto rows = stats(capture->path);
    CHECK(rows["even"].count + rows["odd"].count + rows["unnamed"].count == 960'000);
    CHECK(rows["unnamed"].count <= std::stoi(capture->printed));
    CHECK(std::max(rows["even"].count, rows["odd"].count) <= 480'000);
  }
}

TEST_CASE("a name that follows a flush is the zone's text, and the zone stays whole") {
  const auto capture = Annotated::whole("late-name");
  CHECK(capture->sql(kNamesAndTexts) == "unnamed,0,too late\nchild,1,\n");
  const Info found = info(capture->path);
  CHECK(found.unfinished_zones == 0);
  CHECK(contains(found.warnings, kLateNameWarning));
  CHECK(std::ranges::count(found.warnings, '\n') == 1);
}

TEST_CASE("a name outside all zones is reported, and names nothing") {
  const auto capture = Annotated::whole("stray-name");
  CHECK(capture->sql(kNamesAndTexts) == "after,0,\n");
  CHECK(must_open(capture->path)->snapshot()->problems[static_cast<size_t>(Problem::detail_without_zone)] == 1);
}

TEST_CASE("a client that joins late sees the new name of a zone that is still open") {
  CHECK(Annotated::joined_late("old-name")->sql(kNamesAndTexts) == "long ago,0,\n");
}

TEST_CASE("kymo_find_site copies a source location, finds it again, and keeps the end of a long path") {
  const auto capture = Annotated::whole("sites");
  CHECK(capture->printed == "same");
  CHECK(capture->sql("SELECT name, substr(file, -9), nullif(line, 0), count(*) FROM zones WHERE name = 'script' "
                     "GROUP BY 1, 2, 3 ORDER BY 2, 3") ==
        "script,first.lua,7,2\nscript,first.lua,8,1\nscript,other.lua,8,1\n");
  CHECK(stats(capture->path).at("bare").count == 1);
}
