// Narrowing and splitting by machine on the command line, and machines in info, SQL and exports.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "client/analysis/reports/machines.hpp"
#include "tests/client/analysis/machines/cluster.hpp"
#include "tests/support/observation_builder.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("machine_queries");

namespace {

struct SavedCluster {
  Folder folder;
  std::string path = save_cluster(folder / "cluster.kymo");
  Recording recording{path};

  [[nodiscard]] std::string output(const Words& words) const {
    return must_succeed(test::kymo(recording.command(words)));
  }
  [[nodiscard]] int64_t steps(const Words& options) const { return stats(path, options)["step"].count; }
};

}  // namespace

TEST_CASE_FIXTURE(SavedCluster, "--machine takes a whole name first, and otherwise an expression") {
  CHECK(steps({}) == 6);
  CHECK(steps({"--machine", "box"}) == 1);
  CHECK(steps({"--machine", "box (2)"}) == 3);
  CHECK(steps({"--machine", "^b"}) == 4);
  CHECK(steps({"--machine", "od", "--process", "100"}) == 2);
  CHECK(steps({"--process", "rank 2"}) == 3);
  CHECK(steps({"--where", "machine=node"}) == 2);

  const Outcome none = test::kymo({"stats", path, "--machine", "mars"});
  CHECK(none.status == 1);
  CHECK(contains(none.errors, "no machine's name matches 'mars'"));
  CHECK(contains(none.errors, "'box', 'node', 'box (2)'"));
  CHECK(test::kymo({"stats", path, "--machine", "("}).status == 2);
  CHECK(contains(test::kymo({"stats", path, "--machine", "box", "--core", "3"}).errors,
                 "box has no core 3; its last is 1"));
  CHECK(test::kymo({"stats", path, "--machine", "node", "--core", "3"}).status == 0);
}

TEST_CASE_FIXTURE(SavedCluster, "--per-machine gives each machine's own answer, as text, JSON and CSV") {
  for (const Words& query : {Words{"stats"},
                             {"stats", "--function", "step"},
                             {"stats", "--processes"},
                             {"tree"},
                             {"callers", "step"},
                             {"outliers", "step"},
                             {"path", "step"},
                             {"info"}}) {
    CAPTURE(query.back());
    const auto with = [&](const Words& more) {
      Words words = query;
      words.insert(words.end(), more.begin(), more.end());
      return output(words);
    };
    const nlohmann::json split = nlohmann::json::parse(with({"--per-machine", "--json"}))["machines"];
    REQUIRE(split.size() == 3);
    std::string text;
    for (nlohmann::json answer : split) {
      const std::string name = answer["machine"];
      const nlohmann::json alone = nlohmann::json::parse(with({"--machine", name, "--json"}));
      if (!alone.contains("machine")) answer.erase("machine");
      CHECK(answer == alone);
      text.append(text.empty() ? "== " : "\n== ").append(name).append(" ==\n").append(with({"--machine", name}));
    }
    CHECK(with({"--per-machine"}) == text);
  }
  // Only the last machine has a metric, and so its columns.
  const std::string csv = output({"stats", "--per-machine", "--csv"});
  CHECK(csv.starts_with("machine,name,inclusive_ns,"));
  CHECK(contains(csv, ",note,inclusive_bytes,self_bytes\nbox,step,100000000,"));
  CHECK(contains(csv, ",,,\nnode,step,200000000,"));
  CHECK(csv.ends_with(",,30,30\n"));
  CHECK(recording.column({"stats", "--group-by", "machine"}, "group") == "box (2) node box ");
}

TEST_CASE_FIXTURE(SavedCluster, "a machine that has no answer leaves the others theirs") {
  const Outcome some = test::kymo({"path", path, "step", "--at", "550ms", "--per-machine", "--json"});
  CHECK(some.status == 0);
  CHECK(nlohmann::json::parse(some.output)["machines"].size() == 1);
  CHECK(contains(some.errors, "node is left out"));
  CHECK(test::kymo({"path", path, "step", "--at", "950ms", "--per-machine", "--json"}).status == 1);
}

TEST_CASE("a clock has two bounds where they differ by more than a half") {
  const ClockFit tight{.basis = ClockFit::Basis::measured, .error = 2'500'000, .measured_error = 41'000};
  CHECK(both_bounds_text(tight) == "± 41.00 µs while connected,\n± 2.500 ms before that or at a step");
  CHECK(both_bounds_text(tight, {.error = 9'000}).starts_with("± 50.00 µs while connected,\n± 2.509 ms"));
  CHECK(both_bounds_text(tight, {.error = kUnknownClockError}).empty());
  CHECK(both_bounds_text({.error = 150, .measured_error = 100}).empty());
  CHECK(both_bounds_text({.basis = ClockFit::Basis::flows, .error = 150}).empty());
}

TEST_CASE_FIXTURE(SavedCluster, "info gives each machine's clock, and an unknown bound is no number") {
  CHECK(recording.json({"info"}, "/machines/1/error_ns") == "2000000");
  CHECK(recording.json({"info"}, "/machines/1/least_round_trip_ns") == "4000000");
  CHECK(recording.json({"info"}, "/machines/1/clock_basis") == R"("measured")");
  CHECK(recording.json({"info"}, "/machines/2/name") == R"x("box (2)")x");
  CHECK(recording.json({"info"}, "/machines/2/host") == R"("box")");
  CHECK(recording.json({"info"}, "/machines/2/error_ns") == "null");
  CHECK(recording.json({"info", "--machine", "node"}, "/events") == recording.json({"info"}, "/machines/1/events"));
  const std::string text = output({"info"});
  CHECK(contains(text, "solver · rank 2 (pid 100) on box (2) exited"));
  CHECK(contains(text, "error unknown"));
  CHECK(contains(text, "2.000 ms"));

  const std::string walk = save_walk(folder / "walk.kymo");
  CHECK(json_at("/machines/0/name", {"info", walk}) == R"("here")");
  CHECK(!contains(must_succeed(test::kymo({"info", walk})), "clock error"));
}

TEST_CASE_FIXTURE(SavedCluster, "equal pids on different machines stay apart in tables") {
  const std::string text = output({"stats", "--per-thread"});
  CHECK(contains(text, "rank 1 (pid 100 on box"));
  CHECK(contains(text, "rank 2 (pid 100 on box (2)"));
  CHECK(!contains(text, "#"));
  CHECK(recording.column({"stats", "--per-thread"}, "machine") == "box (2) node box ");
  CHECK(contains(output({"stats", "--per-thread", "--csv"}), ",pid,tid,machine\n"));
  CHECK(
      sql_rows(path,
               "SELECT m.name, m.cores, m.error_ns, p.rank, count(*) FROM zones z JOIN tracks t ON t.id = z.track_id "
               "JOIN processes p ON p.id = t.process_id JOIN machines m ON m.id = p.machine_id AND m.id = t.machine_id "
               "GROUP BY m.id") == "box,2,0,1,1\nnode,4,2000000,0,2\nbox (2),,,2,3\n");
  CHECK(output({"sql", "SELECT DISTINCT machine_id FROM tracks WHERE process_id IS NULL", "--machine", "node",
                "--csv"}) == "machine_id\n1\n");
}

TEST_CASE_FIXTURE(SavedCluster, "a starved thread is held against its own machine's cores") {
  const std::string findings = output({"stats", "--findings"});
  CHECK(contains(findings, "busy on node"));
  CHECK(!contains(findings, "busy on box"));
}

TEST_CASE_FIXTURE(SavedCluster, "a Chrome trace has a pid and a tid of its own for each machine's thread") {
  must_succeed(test::kymo({"export", path, "-o", folder / "out.json"}));
  std::set<int64_t> pids;
  std::set<int64_t> tids;
  std::string names;
  const nlohmann::json trace = nlohmann::json::parse(read_file(folder / "out.json"));
  for (const nlohmann::json& event : trace["traceEvents"]) {
    if (event["name"] == "process_name") names.append(event["args"]["name"].get<std::string>()).append(";");
    if (event["name"] != "step") continue;
    pids.insert(event["pid"].get<int64_t>());
    tids.insert(event["tid"].get<int64_t>());
  }
  CHECK(pids.size() == 3);
  CHECK(tids.size() == 3);
  CHECK(contains(names, "solver · rank 1 on box;"));
  CHECK(contains(names, "solver · rank 2 on box (2) (pid 100);"));
}

TEST_CASE_FIXTURE(SavedCluster, "a cut of one machine keeps its cores, and nothing of the others") {
  must_succeed(test::kymo({"export", path, "--machine", "node", "-o", folder / "node.kymo"}));
  CHECK(stats(folder / "node.kymo")["step"].count == 2);
  CHECK(sql_rows(folder / "node.kymo",
                 "SELECT DISTINCT m.name FROM tracks t JOIN machines m ON m.id = t.machine_id WHERE t.kind = 'core'") ==
        "node\n");
  CHECK(sql_rows(folder / "node.kymo", "SELECT name FROM machines") == "node\n");
}

TEST_SUITE_END();
