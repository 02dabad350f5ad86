// Tests the recording of every call in programs that are compiled with -finstrument-functions.
#include <doctest/doctest.h>

#include <algorithm>

#include "tests/support/ordinary_user.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("calls");

namespace {

constexpr int64_t kCallsOfFib20 = 21'891;

std::string record_calls(OrdinaryUser& user, Words options, const std::string& scenario, int number) {
  options.insert(options.end(), {"--", user.program("kymo-calls"), scenario, std::to_string(number)});
  return user.record(options);
}

}  // namespace

TEST_CASE("every call is a zone, with its name from the client") {
  OrdinaryUser user;
  for (const char* scenario : {"fib", "thread"}) {
    const std::string path = record_calls(user, {}, scenario, 20);
    CHECK(stats(path).at("calls::fib").count == kCallsOfFib20);
    CHECK(stats(path).at("main").count == 1);
    CHECK(info(path).unfinished_zones == 0);
    CHECK(info(path).samples == 0);
  }
  const std::string own = user.folder / "own.kymo";
  CHECK(run({built("kymo-calls"), "fib", "20"}, {"KYMO_OUTPUT=" + own}).output == "6765\n");
  CHECK(stats(own).at("calls::fib").count == kCallsOfFib20);
}

TEST_CASE("the functions of a stripped program stay apart") {
  const Folder folder;
  must_succeed(run({"strip", "-o", folder / "stripped", built("kymo-calls")}));
  must_succeed(run(launched_to(folder / "out", {folder / "stripped", "fib", "20"})));
  const auto rows = stats(folder / "out");
  CHECK_FALSE(rows.contains("calls::fib"));
  CHECK(std::count_if(rows.begin(), rows.end(), [](const auto& row) { return row.second.count == kCallsOfFib20; }) ==
        1);
}

TEST_CASE("calls stay nested through exceptions and longjmp") {
  OrdinaryUser user;
  for (const auto& each : {std::pair{"throw", "calls::catcher"}, {"jump", "calls::jumper"}}) {
    const std::string path = record_calls(user, {}, each.first, 100);
    const auto rows = stats(path);
    CHECK(rows.at("calls::flee").count == 500);
    CHECK(rows.at(each.second).count == 100);
    CHECK(json_at("/callers/0/name", {"callers", path, "calls::after"}) == '"' + std::string(each.second) + '"');
    CHECK(json_at("/callers/0/count", {"callers", path, "calls::after"}) == "100");
    CHECK(json_at("/callers/0/count", {"callers", path, each.second}) == "100");
    CHECK(info(path).unfinished_zones == 0);
  }
}

TEST_CASE("patterns and thresholds leave calls out") {
  OrdinaryUser user;
  const auto names = [&](const Words& options, const std::string& scenario, int number) {
    std::string all;
    for (const auto& each : stats(record_calls(user, options, scenario, number)))
      all += each.first + "=" + std::to_string(each.second.count) + " ";
    return all;
  };
  CHECK(names({"--include", "^calls::(after|flee)$", "--exclude", "flee"}, "throw", 3) == "calls::after=3 ");
  CHECK(names({"--exclude", "catch"}, "throw", 3) == "calls::after=3 calls::flee=15 main=1 ");
  CHECK(names({"--max-depth", "4"}, "fib", 20) == "calls::fib=7 main=1 ");
  CHECK(names({"--min-duration", "19ms"}, "slow", 3) == "calls::slow=3 main=1 ");
  CHECK(test::kymo({"record", "--include", "(", "--", "true"}).status == 2);

  const auto complaints = [&](const std::string& program) {
    return test::kymo({"record", "-o", user.folder / "out", "--include", "fib", "--", program, "fib", "3"}).errors;
  };
  CHECK(contains(complaints("true"), "had no effect"));
  REQUIRE(run({"objcopy", "--strip-all", user.program("kymo-calls")}).status == 0);
  CHECK(contains(complaints(user.program("kymo-calls")), "is stripped"));
}
