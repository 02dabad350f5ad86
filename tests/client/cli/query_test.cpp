// Tests the output and exit statuses of `stats`, `tree`, `callers` and `compare`.
#include <doctest/doctest.h>

#include "tests/support/examples.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("queries");

namespace {

/// The command's exit status, followed by its error message.
std::string refusal(const Words& arguments) {
  const Outcome outcome = test::kymo(arguments);
  CHECK(outcome.output == "");
  return std::to_string(outcome.status) + " " + outcome.errors;
}

}  // namespace

TEST_CASE("tree and callers have the keys and numbers that are promised") {
  const Folder folder;
  const std::string path = save(recursion_example(), folder / "it");
  CHECK(json_at("/roots", {"tree", path, "--under", "g", "--from", "45ns"}) ==
        R"([{"children":[{"children":[],"count":1,"inclusive_ns":5,"name":"f","self_ns":5}],)"
        R"("count":1,"inclusive_ns":15,"name":"g","self_ns":10}])");
  CHECK(json_at("/roots/0/children/0/cut", {"tree", path, "--depth", "2"}) == "true");
  CHECK(json_at("/roots/0/inclusive_ns", {"tree", path, "--path", "main", "--path", "f"}) == "40");
  CHECK(json_at("/roots/0/name", {"tree", path, "--bottom-up"}) == R"("f")");
  CHECK(json_at("/roots/0/name", {"tree", path, "--per-thread"}) == R"("thread 0")");
  CHECK(json_at("/roots/0/inclusive", {"tree", path, "--metric", "bytes"}) == "700");
  CHECK(
      json_at("", {"callers", path, "f"}) ==
      R"({"callees":[{"attributed_ns":25,"count":2,"metrics":{"bytes":{"attributed":200}},"name":"g"}],"callers":[)"
      R"({"attributed_ns":50,"count":2,"metrics":{"bytes":{"attributed":200}},"name":"main"},)"
      R"({"attributed_ns":20,"count":1,"metrics":{"bytes":{"attributed":500}},"name":"g"}],"count":3,"inclusive_ns":70,)"
      R"("metrics":{"bytes":{"inclusive":700,"self":500}},"name":"f","self_ns":45,"warnings":[]})");
  CHECK(json_at("/callers/0/name", {"callers", path, "main"}) == R"x("(root)")x");
  CHECK(json_at("/rows/0/name", {"stats", path, "--sort", "count"}) == R"("f")");
  CHECK(json_at("/slowest/1", {"stats", path, "--function", "f"}) ==
        R"({"duration_ns":20,"pid":100,"start_ns":30,"thread":"thread 0","tid":100})");
}

TEST_CASE("stats --frames explains the slowest frame, or any other") {
  const Folder folder;
  const std::string path = save(frames_example({.hitch = 4}), folder / "it");
  CHECK(json_at("/rows/0/frame", {"stats", path, "--frames"}) ==
        R"({"duration_ns":40000000,"number":4,"start_ns":30000000})");
  CHECK(json_at("/rows/0/against_median/0/name", {"stats", path, "--frames"}) == R"("collect")");
  CHECK(json_at("/rows/0/over_budget", {"stats", path, "--frames", "--budget", "9ms"}) == "10");
  CHECK(json_at("/rows/0/against_median/0/change_ns", {"stats", path, "--frames", "--frame", "5"}) == "0");
  CHECK(
      contains(test::kymo({"stats", path, "--frames"}).output, "self times in frame #4, against the median frame #1"));
  CHECK(refusal({"stats", path, "--frames", "--frame", "11"}) == "1 kymo: the capture has no finished frame #11\n");
}

TEST_CASE("compare fails on a regression, and only on that") {
  const Folder folder;
  const std::string before = save(frames_example({.frames = 400, .noise = 0.5}), folder / "before");
  const std::string again = save(frames_example({.frames = 400, .noise = 0.5, .seed = 1}), folder / "again");
  const std::string slower =
      save(frames_example({.frames = 400, .physics = 1.3, .noise = 0.5, .seed = 2}), folder / "slower");
  CHECK(test::kymo({"compare", before, again, "--fail-over", "10%"}).status == 0);
  CHECK(test::kymo({"compare", before, slower}).status == 0);
  CHECK(test::kymo({"compare", before, slower, "--fail-over", "50%"}).status == 0);
  const Outcome doubtful = test::kymo({"compare", before, slower, "--fail-over", "25%"});
  CHECK(doubtful.status == 0);
  CHECK(contains(doubtful.errors, "physics is over the limit, but varies too much"));
  CHECK(test::kymo({"compare", before, slower, "--fail-over", "10%", "--fail-status", "3"}).status == 3);
  CHECK(test::kymo({"compare", before, folder / "none", "--fail-over", "10%", "--fail-status", "3"}).status == 1);
  StreamBuilder unfinished(1);
  unfinished.begin(0, "tick", 0);
  unfinished.end(0, kMillisecond);
  unfinished.progress(kMillisecond);
  write_file(folder / "cut", as_text(unfinished.bytes()));
  const Outcome cut = test::kymo({"compare", before, folder / "cut", "--fail-over", "10%", "--fail-status", "3"});
  CHECK(cut.status == 1);
  CHECK(contains(cut.errors, "cut is cut short"));
  const Outcome failed = test::kymo({"compare", before, slower, "--fail-over", "10%", "--top", "1"});
  CHECK(failed.status == 1);
  CHECK(failed.errors.starts_with("kymo: regression: physics went from 1."));

  const std::string hitch = save(frames_example({.hitch = 4}), folder / "hitch");
  CHECK(json_at("/rows/0/change_ns", {"compare", hitch, hitch, "--old-to", "10ms", "--from", "30ms", "--to", "70ms"}) ==
        "30000000");
}

TEST_CASE("a query that makes no sense gets a plain message") {
  const Folder folder;
  const std::string path = save(frames_example({}), folder / "it");
  const std::string other = save(recursion_example(), folder / "other");
  for (const Words& words : {Words{"callers", path, "phisics"},
                             {"stats", path, "--function", "phisics"},
                             {"tree", path, "--under", "phisics"}})
    CHECK(refusal(words).starts_with("1 kymo: no zone is named 'phisics'; the nearest are 'physics', "));
  CHECK(refusal({"tree", path, "--from", "2ms", "--to", "1ms"}).starts_with("2 kymo: --to must be later than --from"));
  CHECK(refusal({"callers", path, "draw", "--from", "1ms", "--to", "1ms"})
            .starts_with("2 kymo: --to must be later than --from"));
  CHECK(contains(refusal({"tree", path, "--from", "5s"}), "--from is after the capture's end"));
  CHECK(test::kymo({"stats", path, "--samples", "--thread", "thread"}).errors ==
        "kymo: the capture has no samples; record with --sample HZ\n");
  CHECK(contains(test::kymo({"stats", path, "--thread", "nobody"}).errors, "no thread's name matches 'nobody'"));
  CHECK(contains(refusal({"tree", other, "--metric", "byte"}), "only time, bytes"));
  CHECK(refusal({"compare", path, other}) ==
        "1 kymo: the two have no zone name in common, so there is nothing to compare\n");
  CHECK(contains(refusal({"stat", path}), "the nearest is stats"));
  CHECK(refusal({"compare", path, path, "--fail-over", "much"}).starts_with("2 "));
}

TEST_CASE("control characters in names never reach the terminal") {
  const Folder folder;
  const std::string name = "a\x1b[2J\r\a\xc2\x9b\x9b";
  const auto write = [&](Nanos length) {
    StreamBuilder builder(1);
    builder.frame(0, 0);
    for (const std::string& each : {std::string("outer"), name}) builder.begin(0, each, 0);
    builder.amount(0, name + " metric", 1, 0);
    builder.end(0, length);
    builder.frame(0, length);
    builder.finish(length);
    return save(std::move(builder), folder / std::to_string(length));
  };
  const std::string path = write(100);
  for (Words words : {Words{"stats", path},
                      {"stats", path, "--frames"},
                      {"tree", path},
                      {"callers", path, "outer"},
                      {"callers", path, name},
                      {"callers", path, "a"},
                      {"compare", path, write(900), "--fail-over", "1%"}}) {
    for (int round = 0; round < 2; ++round, words.emplace_back("--json")) {
      const Outcome outcome = test::kymo(words);
      const std::string text = outcome.output + outcome.errors;
      CAPTURE(text);
      CHECK(contains(text, "[2J"));
      CHECK(text.find_first_of("\x1b\r\a\x9b") == std::string::npos);
    }
  }
}

TEST_CASE("a tree 10,000 deep is printed whole") {
  const Folder folder;
  const std::string text = test::kymo({"tree", save(deep_example(10'000, 1), folder / "it")}).output;
  CHECK(std::count(text.begin(), text.end(), '\n') == 10'001);
  CHECK(contains(text.substr(text.rfind('\n', text.size() - 2)), " [10000] odd  "));
}

TEST_CASE("the tutorial's program shows who sweeps most") {
  const Folder folder;
  REQUIRE(test::kymo({"record", "-o", folder / "it", "--", built("kymo-sorts"), "500", "3"}).status == 0);
  const std::map<std::string, Row> rows = stats(folder / "it");
  for (const std::string sort : {"quick", "comb", "heap", "merge", "bubble"}) CHECK(rows.at(sort + " sort").count >= 3);
  const int64_t by_bubble = stats(folder / "it", {"--under", "bubble sort"}).at("sweep").count;
  const int64_t by_comb = stats(folder / "it", {"--under", "comb sort"}).at("sweep").count;
  CHECK(by_bubble + by_comb == rows.at("sweep").count);
  CHECK(by_bubble > 10 * by_comb);
}
