// What a query may do, its errors, and its cancelling.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "client/analysis/sql/database.hpp"
#include "tests/client/analysis/questions/requests.hpp"
#include "tests/support/mixed_example.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("sql");

namespace {

struct SqlSession {
  explicit SqlSession(const std::string& path) : capture(must_open(path)) {
    const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
    database = std::move(*Database::open({capture, snapshot, Scope::everything(*snapshot)}));
  }

  /// The cells, each with a space after it, or else the error.
  [[nodiscard]] std::string ask(const std::string& query, const OnProgress& on_progress = {}) const {
    std::string text;
    const auto add = [&](std::span<const Cell> cells) {
      for (const Cell& cell : cells) text += analysis::spelling_of(cell) + " ";
      return true;
    };
    const Status status = database->run(query, {[](const auto&) {}, add}, on_progress);
    return status.ok() ? text : "error: " + status.error().message;
  }

  std::shared_ptr<Capture> capture;
  std::unique_ptr<Database> database;
};

}  // namespace

TEST_CASE("a query can only read the capture") {
  const Folder folder;
  const SqlSession session(save_service(folder / "run.kymo"));
  const std::string other = "'" + folder / "other.db" + "'";
  for (const std::string& query :
       Words{"ATTACH " + other + " AS other", "VACUUM INTO " + other, "SELECT load_extension(" + other + ")",
             "SELECT readfile(" + other + ")", "CREATE TABLE own(x)", "DELETE FROM zones",
             "PRAGMA temp_store_directory = " + other, "SELECT * FROM pragma_database_list"}) {
    INFO(query);
    CHECK(session.ask(query).starts_with("error: "));
  }
  CHECK(folder.count_entries() == 1);
  CHECK(session.ask("SELECT count(*) FROM zones") == "2000 ");
}

TEST_CASE("an error has its place, its cause and the nearest names") {
  const Folder folder;
  const SqlSession session(save_service(folder / "run.kymo"));
  CHECK(contains(session.ask("SELECT 1;\nSELECT  duraton_ns FROM zones"),
                 "line 2, column 9: no such column: duraton_ns; the nearest are 'duration_ns'"));
  CHECK(contains(session.ask("SELECT * FROM zone"), "no such table: zone; the nearest are 'zones'"));
  CHECK(contains(session.ask("SELECT percentil(1, 2)"), "'percentile'"));
  CHECK(contains(session.ask("SELECT name FORM zones"), "line 1, column 18"));
  CHECK(session.ask("SELECT count(arg(id, 'tennant')), count(arg(id, 'size')) FROM zones") == "0 1000 ");
  REQUIRE(session.database->warnings().size() == 1);
  CHECK(contains(session.database->warnings()[0], "'tennant'; the nearest are 'tenant'"));
}

TEST_CASE("an endless query can be cancelled, and a greedy one is refused") {
  const Folder folder;
  const SqlSession session(save_service(folder / "run.kymo"));
  int asked = 0;
  CHECK(session
            .ask("WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT max(x) FROM n",
                 [&](double) { return ++asked < 3; })
            .starts_with("error: "));
  CHECK(asked >= 3);
  CHECK(session.ask("SELECT length(randomblob(900000000))").starts_with("error: "));
  CHECK(session.ask("SELECT count(*), sum(duration_ns) FROM frames") == "1000 1000000000 ");
}

TEST_CASE("every table and example can be read, and the tables agree with the reports") {
  const Folder folder;
  const std::string path = save_mixed_example(folder / "mixed.kymo");
  const SqlSession session(path);
  for (const SqlTable& table : sql_tables()) {
    const std::string signature = table.signature();
    const char* arguments = contains(signature, ",")   ? "(0, 9000000000)"
                            : contains(signature, "(") ? "((SELECT max(id) FROM zones))"
                                                       : "";
    INFO(signature);
    CHECK_FALSE(session.ask(fmt::format("SELECT * FROM {}{}", table.name, arguments)).starts_with("error: "));
  }
  for (const SqlExample& example : sql_examples()) {
    INFO(std::string(example.title));
    CHECK_FALSE(session.ask(example.query).starts_with("error: "));
  }
  CHECK(session.ask("SELECT sum(duration_ns) FROM locks WHERE lock = 'cache' AND state = 'waiting'") == "4000000000 ");
  CHECK(session.ask("SELECT DISTINCT name FROM tracks WHERE kind = 'pool' AND name IN ('arrows', 'thread 0')") ==
        "arrows ");
  for (const auto& [name, row] : stats(path)) {
    if (name.starts_with('[')) continue;  // a task's time in a queue, which is no zone
    CHECK(session.ask("SELECT sum(self_ns) FROM zones WHERE name = '" + name + "'") == fmt::format("{} ", row.self));
  }
}

TEST_CASE("without a query, statements are read from the input") {
  const Folder folder;
  Child child(kymo_command({"sql", save_service(folder / "run.kymo"), "--csv"}));
  child.send_line("SELECT count(*) AS n");
  child.send_line("FROM zones WHERE name = 'work';");
  CHECK(contains(must_succeed(child.wait()), "1000"));
}

TEST_SUITE_END();
