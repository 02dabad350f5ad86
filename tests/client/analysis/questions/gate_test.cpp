// The outcomes of `kymo compare` and `kymo check`, on invented runs.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/client/analysis/questions/requests.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("gates");

namespace {

/// Compares a run for each of the old factors with one for each of the new.
Outcome gate(const std::vector<double>& before, const std::vector<double>& after, const Words& options = {}) {
  const Folder folder;
  Words command{"compare", "--fail-over", "10%"};
  command.insert(command.end(), options.begin(), options.end());
  for (const bool is_old : {true, false}) {
    command.emplace_back(is_old ? "--old" : "--new");
    for (const double factor : is_old ? before : after)
      command.push_back(save_service(folder / fmt::format("{}.kymo", command.size()), {200, factor}));
  }
  return test::kymo(command);
}

Outcome check_budget(const std::string& path, const std::string& budget, const Words& options = {}) {
  write_file(path + ".budget", budget);
  return test::kymo(Recording{path, options}.command({"check", path + ".budget"}));
}

}  // namespace

TEST_CASE("several runs are slower, not slower, or too noisy to tell") {
  const std::vector<double> steady{1, 1.01, 0.99, 1.02, 0.98};
  const Outcome slower = gate(steady, {1.3, 1.31, 1.29, 1.33, 1.28}, {"--json"});
  CHECK(slower.status == 1);
  CHECK(nlohmann::json::parse(slower.output)["outcome"] == "slower");
  CHECK(gate(steady, {1.03, 1.01, 1.04, 1.02, 1}).status == 0);
  const std::vector<double> noisy{0.8, 1.6, 1, 1.5, 0.9};
  CHECK(gate(steady, noisy).status == 3);
  CHECK(gate(steady, noisy, {"--unclear-status", "0"}).status == 0);
  CHECK(contains(gate(steady, noisy).output, "too noisy to tell"));
}

TEST_CASE("a tail that hardly moves the total fails at its percentile") {
  const Folder folder;
  const std::string before = save_service(folder / "old.kymo");
  const std::string after = save_service(folder / "new.kymo", {.tail = 330 * kMicrosecond});
  CHECK(test::kymo({"compare", before, after, "--fail-over", "10%"}).status == 0);
  const Outcome outcome = test::kymo({"compare", before, after, "--percentile", "99", "--fail-over", "10%"});
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.errors, "p99 of zone request"));
  CHECK(test::kymo({"compare", before, before, "--percentile", "99", "--fail-over", "10%"}).status == 0);
}

TEST_CASE("two commands are run in turns until the outcome is clear") {
  const std::string program = built("kymo-service");
  CHECK(test::kymo(
            {"compare", "--run", program + " 300", program + " 300 400", "--fail-over", "10%", "--time-limit", "40s"})
            .status == 1);
  const Outcome failed =
      test::kymo({"compare", "--run", program + " 10", "exit 7", "--fail-over", "10%", "--fail-status", "9"});
  CHECK(failed.status == 1);
  CHECK(contains(failed.errors, "7"));
}

TEST_CASE("a budget passes at its limit and fails past it") {
  const Folder folder;
  const std::string path = save_service(folder / "run.kymo", {.tail = 400 * kMicrosecond});
  CHECK(check_budget(path,
                     "\xEF\xBB\xBF# limits\r\nzone request p99 <= 500.7us\r\nframes over 1ms <= 0\r\n"
                     "zone request max <= 101 us where tenant=globex\r\nzone retry count <= 20")
            .status == 0);
  for (const char* line : {"zone request p99 <= 500.6us", "frames over 0.9ms <= 50%", "zone retry count <= 19",
                           "zone request mean <= 200us where tenant=acme"}) {
    INFO(std::string(line));
    CHECK(check_budget(path, line).status == 1);
  }
  // What was not recorded is unknown, and passes no budget.
  CHECK(contains(check_budget(path, "memory leaks <= 0").errors, "no allocations"));
  CHECK(check_budget(path, "zone retry max <= 1s where tenant=nobody").status == 3);
  CHECK(
      contains(check_budget(path, "zone retry count <= 1 where tenant=nobody").errors, "nothing meets tenant=nobody"));
}

TEST_CASE("a wrong budget gets its place and the nearest names") {
  const Folder folder;
  const std::string path = save_service(folder / "run.kymo");
  CHECK(contains(check_budget(path, "\nzone request meen <= 1ms").errors,
                 ":2:14: 'meen' is no statistic of zone; the nearest are 'mean'"));
  CHECK(contains(check_budget(path, "zone request max <= 5").errors, ":1:21: '5' is no time with a unit"));
  const Outcome misspelt = check_budget(path, "zone reqest max <= 1s");
  CHECK(misspelt.status != 0);
  CHECK(contains(misspelt.errors + misspelt.output, "the nearest are 'request'"));
}

TEST_CASE("names stay text in Markdown and in JUnit's XML") {
  const Folder folder;
  StreamBuilder builder(1);
  builder.begin(0, "a|b `c` <d> & ]]>\x01", 0);
  builder.end(0, kSecond);
  const std::string path = save_stream(builder, kSecond, folder / "run.kymo");
  CHECK(check_budget(path, "zone \"a|b `c` <d> & ]]>\x01\" max <= 1ms",
                     {"--markdown", folder / "gate.md", "--junit", folder / "gate.xml"})
            .status == 1);
  CHECK(contains(read_file(folder / "gate.md"), "`` max of zone a\\|b `c` <d> & ]]>"));
  CHECK(contains(must_succeed(run({"xmllint", "--xpath", "string(//testcase[failure]/@name)", folder / "gate.xml"})),
                 "a|b `c` <d> & ]]>"));
}

TEST_SUITE_END();
