// Attributes from the macros to the answers and the exports.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/client/analysis/questions/requests.hpp"
#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("attributes");

TEST_CASE("zones, spans, tasks and messages keep their attributes and the types") {
  const Folder folder;
  const std::string path = folder / "run.kymo";
  must_succeed(run(launched_to(path, {built("kymo-subject-attributes")})));
  CHECK(sql_rows(path,
                 "SELECT key, type, value FROM args JOIN zones ON id = zone_id WHERE name = 'typed' AND key != 'text' "
                 "ORDER BY 1") ==
        "hit,boolean,1\nhuge,text,'18446744073709551615\nleast,integer,-9223372036854775808\nshare,real,0.25\n");
  CHECK(sql_rows(path, "SELECT arg(id, 'share') IS NULL, inherited_arg(id, 'share') FROM zones WHERE name = 'inner'") ==
        "1,0.25\n");
  CHECK(sql_rows(path, "SELECT arg(id, 'number'), arg(id, 'peer') FROM spans ORDER BY 1") == "1,a\n2,b\n3,a\n");
  CHECK(sql_rows(path, "SELECT inherited_arg(id, 'priority') FROM zones WHERE name = 'step'") == "7\n");
  CHECK(sql_rows(path, "SELECT text LIKE 'first%', value FROM messages JOIN message_args ON id = message_id") ==
        "1,3\n");
  CHECK(Recording{path}.column({"stats", "--spans", "--group-by", "peer", "--where", "peer=a"}, "count") == "2 ");

  for (const char* format : {"json", "xml", "csv"}) {
    INFO(format);
    const std::string exported = folder / (std::string("run.") + format);
    must_succeed(test::kymo({"export", path, "-o", exported}));
    CHECK(contains(read_file(exported), "-9223372036854775808"));
  }
  must_succeed(run({"xmllint", "--noout", folder / "run.xml"}));
  const std::string query =
      "SELECT arg(id, 'text'), typeof(arg(id, 'share')), arg(id, 'least') FROM zones WHERE name = 'typed'";
  CHECK(sql_rows(folder / "run.json", query) == "\"it's <b> & \"\"more\"\"\",real,-9223372036854775808\n");
  must_succeed(test::kymo({"export", path, "--strip", "-o", folder / "bare.kymo"}));
  CHECK(sql_rows(folder / "bare.kymo", "SELECT count(*) FROM args WHERE value LIKE '%more%'") == "0\n");
}

TEST_CASE("SQL has no states where only the cores at the edges of zones are known") {
  OrdinaryUser user(Perf::refuse);
  const std::string path = user.record({"--", user.program("kymo-service"), "2000"});
  REQUIRE(contains(test::kymo({"stats", path, "--cpu-time"}).errors, "only the cores at the edges"));
  CHECK(sql_rows(path, "SELECT count(*) FROM scheduling") == "0\n");
}

TEST_CASE("imported arguments and categories are attributes") {
  const Folder folder;
  const std::string path = folder / "trace.json";
  write_file(path, R"([{"ph":"X","name":"load","cat":"io","pid":1,"tid":1,"ts":0,"dur":10,"args":{"url":"a","bytes":5}},
                       {"ph":"X","name":"load","cat":"io","pid":1,"tid":1,"ts":20,"dur":30,"args":{"url":"b","bytes":70}},
                       {"ph":"X","name":"draw","cat":"gpu","pid":1,"tid":1,"ts":60,"dur":5}])");
  const Recording trace{path};
  CHECK(trace.column({"stats", "--group-by", "url"}, "group") == "b a ");
  CHECK(trace.column({"stats", "--group-by", "category"}, "group") == "io gpu ");
  CHECK(stats(path, {"--where", "bytes>9 and category=io"}).at("load").inclusive == 30 * kMicrosecond);
}

TEST_CASE("samples take the attributes of their zones into pprof's labels, and other exports keep those") {
  const Folder folder;
  const std::string path = folder / "run.kymo";
  must_succeed(run(launched_to(path, {built("kymo-service"), "4000"}, {"--sample", "1000"})));
  const std::string query =
      "SELECT inherited_arg({}, 'endpoint') AS e, sum(count), sum(weight) FROM samples GROUP BY e HAVING sum(weight) > "
      "0";
  const std::string expected = sql_rows(path, fmt::format(fmt::runtime(query), "zone_id"));
  REQUIRE(contains(expected, "/search,"));
  must_succeed(test::kymo({"export", path, "--samples", "-o", folder / "first.pprof"}));
  must_succeed(test::kymo({"export", folder / "first.pprof", "-o", folder / "second.pprof"}));
  const size_t start = expected.find("/order");
  CHECK(contains(sql_rows(folder / "second.pprof", fmt::format(fmt::runtime(query), "frame_id")),
                 expected.substr(start)));
  for (const std::string format : {"json", "xml", "txt"})
    CHECK(contains(must_succeed(test::kymo({"export", folder / "first.pprof", "--format", format, "-o", "-"})),
                   "/search"));
  CHECK(
      contains(test::kymo({"export", folder / "first.pprof", "-o", folder / "run.csv"}).errors, "labels are left out"));
}

TEST_CASE("the slowest calls are set apart by their tenant and a callee, and not by their endpoint") {
  const Folder folder;
  const Recording service{save_service(folder / "run.kymo", {.tail = 400 * kMicrosecond})};
  CHECK(service.column({"outliers", "request", "--slowest", "2%"}, "name").starts_with("tenant=acme retry "));
  CHECK_FALSE(contains(service.column({"outliers", "request", "--slowest", "2%"}, "name"), "endpoint"));
  CHECK(service.json({"outliers", "request", "--these", "tenant=acme"}, "/chosen/count") == "20");
  CHECK(service.column({"stats", "--group-by", "tenant,endpoint"}, "count") == "653 327 13 7 ");
}

TEST_CASE("a key with too many values is bounded, and the counts still add up") {
  const Folder folder;
  const Outcome outcome =
      test::kymo({"stats", save_service(folder / "run.kymo", {.requests = 12000}), "--group-by", "size", "--json"});
  const nlohmann::json rows = nlohmann::json::parse(must_succeed(outcome))["rows"];
  int64_t count = 0;
  for (const nlohmann::json& row : rows) count += row["count"].get<int64_t>();
  CHECK(rows.size() == 10001);
  CHECK(count == 12000);
  CHECK(contains(outcome.errors + outcome.output, "10,000"));
}

TEST_CASE("a wrong key gets the nearest ones") {
  const Folder folder;
  const std::string path = save_service(folder / "run.kymo");
  for (const Words& words : {Words{"--group-by", "tennant"}, {"--where", "tennant=acme"}, {"--attribute", "tennant"}}) {
    const Outcome outcome = test::kymo({"stats", path, words[0], words[1]});
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.errors, "'tennant'; the nearest are 'tenant'"));
  }
}

// `./run fleet` has DuckDB and Spark read the files.
TEST_CASE("Parquet is streamed, with its footer at the end") {
  const Folder folder;
  const std::string path = save_service(folder / "run.kymo");
  const std::string bytes =
      must_succeed(test::kymo({"export", path, "--format", "parquet", "--tag", "build=r7", "-o", "-"}));
  REQUIRE(bytes.size() > 12);
  CHECK(bytes.starts_with("PAR1"));
  CHECK(bytes.ends_with("PAR1"));
  const auto footer = load<uint32_t>(as_bytes(bytes).data() + bytes.size() - 8);
  REQUIRE(footer < bytes.size() - 12);
  for (const char* column : {"duration_ns", "args", "host", "capture_id", "tags"})
    CHECK(contains(bytes.substr(bytes.size() - 8 - footer), column));
  CHECK(test::kymo({"export", path, "--tag", "build", "-o", folder / "run.parquet"}).status == 2);
}

TEST_SUITE_END();
