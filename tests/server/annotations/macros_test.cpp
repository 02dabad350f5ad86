// Runs the annotations in every_macro.c, in both languages, and with KYMO_DISABLE.
#include <doctest/doctest.h>

#include "tests/server/annotations/annotated.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("annotation_macros");

TEST_CASE("the macros for names, images and discards record, as do parameters, in C and in C++") {
  for (const std::string program : {"kymo-subject-c", "kymo-subject-cpp"}) {
    CAPTURE(program);
    const Annotated capture;
    must_succeed(run({built(program), "busy", "renamed"}, {"KYMO_OUTPUT=" + capture.path}));
    // The server may send the zone's begin before a process's very first name.
    CHECK(capture.sql("SELECT count(*) FROM zones WHERE 'renamed' IN (name, arg(id, 'text'))") == "1\n");
    CHECK(stats(capture.path).contains("renamed") == info(capture.path).warnings.empty());
    CHECK(capture.rows({"stats", "--memory"}, "/pools").at("pool").at("live_bytes") == 0);
    CHECK(capture.sql("SELECT name, unit, value FROM counters WHERE unit LIKE '(%' ORDER BY 1") ==
          "enemies,(parameter),3\nreset,(trigger),0\nshadows,(switch),1\n");
    CHECK(series_named(*must_open(capture.path), SeriesKind::images, "frame image").total.count == 1);
  }
}

TEST_CASE("with KYMO_DISABLE they record nothing, and parameters have their first values") {
  const Folder folder;
  for (const char* program : {"kymo-subject-c-disabled", "kymo-subject-cpp-disabled"})
    CHECK(run({built(program), "busy", "renamed"}, {"KYMO_OUTPUT=" + folder / "out"}).status == 0);
  CHECK(folder.count_entries() == 0);
}
