#include "tests/client/formats/profilers/imported.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_CASE("speedscope's sampled and evented profiles are read in their units") {
  const ImportedFile file(kSpeedscopeExample);
  CHECK(file.warnings() == "");
  CHECK(file.zones() == "main,1000,6000,0\ncafé,2000,2000,1\n");
  CHECK(file.sql("select event, stack, sum(weight) from samples group by 1, 2 order by 1, 2") ==
        "bytes,café,64\ntime,main,2000000\ntime,\"main;café\",1750000\n");
  CHECK(ImportedFile("\xef\xbb\xbf\r\n" + std::string(kSpeedscopeExample)).zones() == file.zones());
  CHECK(ImportedFile("```json\n" + std::string(kSpeedscopeExample) + "\n```\n").zones() == file.zones());
  CHECK(contains(ImportedFile(std::string(kSpeedscopeExample) + "{}").refusal(), "not valid JSON at byte"));
  CHECK(contains(ImportedFile(kSpeedscopeExample.substr(0, 200)).refusal(), "cut short"));
}

TEST_CASE("a Firefox profile gives samples, markers and counters") {
  const ImportedFile file(kFirefoxExample);
  CHECK(file.warnings() == "");
  CHECK(file.sql("select time_ns, count, stack from samples") ==
        "0,1,\"main;lib.so+0x40\"\n1000000,3,main\n4000000,1,[no stack]\n");
  CHECK(file.sql("select name, start_ns, duration_ns from spans order by 2") ==
        "load,0,3000000\nload,1000000,5000000\n");
  CHECK(file.sql("select key, value from args order by 1") == "name,main\ntype,Text\n");
  CHECK(file.sql("select text from messages") == "click\n");
  CHECK(file.sql("select name, value from counters") == "malloc,100\nmalloc,70\n");
}

TEST_CASE("a newer Firefox profile shares its tables, and a raw one is refused") {
  CHECK(ImportedFile(kSharedFirefoxExample).sql("select time_ns, weight, stack from samples") ==
        "0,500000,\"main;left\"\n2000000,2000000,\"main;right\"\n");
  CHECK(contains(ImportedFile(R"({"meta":{"interval":1,"startTime":0,"version":30},"threads":[]})").refusal(),
                 "raw or old"));
}

TEST_CASE("Ninja's log has a process for each build, and a row for each job") {
  const ImportedFile log(kNinjaExample);
  CHECK(log.warnings() == "");
  CHECK(info(log.path).processes == 2);
  CHECK(log.sql("select name, start_ns / 1000000, duration_ns / 1000000, track_id from zones order by 4, 2") ==
        "b.h,0,30,0\nmy app,40,10,0\na.o,0,10,1\nkept.h,10,30,1\na.o,0,900,2\n");
  CHECK(log.sql("select value from args where key = 'also'") == "b.cpp\n");
  CHECK(contains(ImportedFile(std::string(kNinjaExample) + "12\t1").warnings(),
                 "no step of a build was skipped (at line 8)"));
}
