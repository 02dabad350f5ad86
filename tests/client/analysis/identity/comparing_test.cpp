// Tests that `compare --fail-over` checks the total, and that rows about one thread identify that thread.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <random>

#include "tests/support/examples.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;
using Json = nlohmann::json;

TEST_SUITE_BEGIN("comparing");

namespace {

/// An outermost zone that each request has.
struct Step {
  std::string name;
  int64_t microseconds = 0;
  int64_t bytes = 0;
};

class Captures {
 public:
  /// Each request is also a frame. Lengths vary by up to 50%.
  std::string of(const std::vector<Step>& steps, int requests = 400) {
    StreamBuilder builder(1);
    Nanos time = 0;
    for (int request = 0; request < requests; ++request) {
      builder.frame(0, time);
      for (const Step& step : steps) {
        builder.begin(0, step.name, time);
        if (step.bytes != 0) builder.amount(0, "heap bytes", step.bytes, time);
        builder.end(0, time += step.microseconds * static_cast<Nanos>(500 + random_() % 1001));
      }
    }
    builder.frame(0, time);
    builder.finish(time);
    return save(std::move(builder), next_path(".kymo"));
  }

  std::string of_text(const std::string& ending, const std::string& text) {
    std::string path = next_path(ending);
    write_file(path, text);
    return path;
  }

 private:
  std::string next_path(const std::string& ending) { return folder_ / (std::to_string(++count_) + ending); }

  Folder folder_;
  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  int count_ = 0;
};

/// The names that fail a limit of 10%. The exit status must agree.
std::string regressions(const std::string& before, const std::string& after, const Words& options = {}) {
  Words command{"compare", before, after, "--json", "--fail-over", "10%", "--fail-status", "3"};
  command.insert(command.end(), options.begin(), options.end());
  const Outcome outcome = test::kymo(command);
  INFO(outcome.errors);
  const Json result = Json::parse(outcome.output);
  std::string names;
  for (const Json& row : result["regressions"]) names += row["name"].get<std::string>() + ";";
  CHECK(outcome.status == (names.empty() ? 0 : 3));
  return names;
}

/// Two processes, in which three threads are all called "worker".
constexpr const char* kWorkers = R"([
  {"ph": "M", "name": "thread_name", "pid": 7, "tid": 11, "args": {"name": "worker"}},
  {"ph": "M", "name": "thread_name", "pid": 7, "tid": 12, "args": {"name": "worker"}},
  {"ph": "M", "name": "thread_name", "pid": 8, "tid": 11, "args": {"name": "worker"}},
  {"ph": "X", "name": "job", "pid": 7, "tid": 11, "ts": 0, "dur": 30},
  {"ph": "X", "name": "job", "pid": 7, "tid": 12, "ts": 0, "dur": 20},
  {"ph": "X", "name": "job", "pid": 8, "tid": 11, "ts": 0, "dur": 10}])";

std::string ids_in(const std::string& pointer, const Words& command) {
  std::string text;
  for (const Json& row : Json::parse(json_at(pointer, command)))
    text += row["pid"].dump() + "/" + row["tid"].dump() + " ";
  return text;
}

}  // namespace

TEST_CASE("new work fails the total, however it is divided") {
  Captures captures;
  const std::string before = captures.of({{"serve", 100}});
  const std::string after = captures.of({{"serve", 100}, {"audit", 30}});
  for (const char* per : {"total", "call", "frame"}) {
    INFO(per);
    CHECK(regressions(before, after, {"--per", per}) == "(total);");
    CHECK(regressions(after, before, {"--per", per}) == "");
    CHECK(regressions(before, captures.of({{"serve", 100}, {"audit", 3}}), {"--per", per}) == "");
  }
  const std::string errors = test::kymo({"compare", before, after, "--fail-over", "10%", "--top", "1"}).errors;
  CHECK(errors.starts_with("kymo: regression: the total went from "));
  CHECK(contains(errors, "the greatest new name is audit"));
}

TEST_CASE("old zones that vary widely do not hide new work") {
  Captures captures;
  const std::vector<Step> uneven{{"serve", 1}, {"serve", 1}, {"serve", 1}, {"serve", 1000}};
  const std::string before = captures.of(uneven, 2);
  std::vector<Step> more = uneven;
  more.push_back({"audit", 1500});
  CHECK(regressions(before, captures.of(more, 2)) == "(total);frame;");
  // A rise of the same size in such zones alone could be chance. Every frame is longer, though.
  CHECK(regressions(before, captures.of({{"serve", 1}, {"serve", 1}, {"serve", 1}, {"serve", 2500}}, 2)) == "frame;");
}

TEST_CASE("new hitches are not hidden by the variance that they add") {
  Captures captures;
  const std::vector<Step> steady(200, {"serve", 1000});
  const std::string before = captures.of(steady, 1);
  std::vector<Step> one_stall = steady;
  one_stall[70].microseconds = 400'000;
  std::vector<Step> slow_end = steady;
  std::fill(slow_end.end() - 25, slow_end.end(), Step{"serve", 9000});
  for (const char* per : {"total", "call"}) {
    INFO(per);
    CHECK(regressions(before, captures.of(one_stall, 1), {"--per", per}) == "serve;(total);");
    CHECK(regressions(before, captures.of(slow_end, 1), {"--per", per}) == "serve;(total);");
    CHECK(regressions(before, captures.of(steady, 1), {"--per", per}) == "");
  }
}

TEST_CASE("a longer run is no regression per call or per frame, and hides none") {
  Captures captures;
  const std::string before = captures.of({{"serve", 100}});
  for (const char* per : {"call", "frame"}) {
    INFO(per);
    CHECK(regressions(before, captures.of({{"serve", 100}}, 1600), {"--per", per}) == "");
    CHECK(regressions(before, captures.of({{"serve", 100}, {"audit", 50}}, 200), {"--per", per}) == "(total);frame;");
  }
}

TEST_CASE("a renamed zone, and many small changes, count in the total") {
  Captures captures;
  const std::string before = captures.of({{"parse", 20}, {"query", 80}});
  CHECK(regressions(before, captures.of({{"parse", 20}, {"lookup", 80}})) == "");
  CHECK(regressions(before, captures.of({{"parse", 20}, {"lookup", 120}})) == "(total);frame;");

  // No name changes by 1% of the whole.
  std::vector<Step> steps;
  steps.reserve(100);
  for (int index = 0; index < 100; ++index) steps.push_back({"step " + std::to_string(index), 10});
  const std::string fast = captures.of(steps, 40);
  for (Step& step : steps) step.microseconds = 13;
  CHECK(regressions(fast, captures.of(steps, 40)) == "(total);");
}

TEST_CASE("the total of samples, and of another metric, is judged") {
  Captures captures;
  const std::string sampled = captures.of_text(".folded", "serve 300\n");
  CHECK(regressions(sampled, captures.of_text(".folded", "serve 300\naudit 60\n")) == "(total);");
  CHECK(regressions(sampled, captures.of_text(".folded", "serve 300\naudit 20\n")) == "");
  CHECK(regressions(sampled, captures.of_text(".folded", "serve 300.5\n")) == "");
  CHECK(regressions(sampled, captures.of_text(".folded", "serve 600\n")) == "serve;(total);");

  const Words bytes{"--metric", "heap bytes"};
  const std::string before = captures.of({{"serve", 100, 1000}});
  const std::string after = captures.of({{"serve", 100, 1000}, {"audit", 1, 500}});
  CHECK(regressions(before, after) == "");
  CHECK(regressions(before, after, bytes) == "(total);");
  CHECK(regressions(before, captures.of({{"serve", 100, 1200}}), bytes) == "serve;(total);");
  CHECK(json_at("/total/new_ns", {"compare", before, after, bytes[0], bytes[1]}) == "600000");
  // Bytes that were not recorded are not zero.
  const Outcome unknown = test::kymo({"compare", before, captures.of({{"serve", 100}}), bytes[0], bytes[1]});
  CHECK(unknown.status == 1);
  CHECK(contains(unknown.errors, "the new side has no metric named 'heap bytes'"));
}

TEST_CASE("each row of a thread has its pid and tid") {
  Captures captures;
  const std::string path = captures.of_text(".json", kWorkers);
  const std::string all = "7/11 7/12 8/11 ";
  CHECK(ids_in("/rows", {"stats", path, "--per-thread"}) == all);
  CHECK(ids_in("/roots", {"tree", path, "--per-thread"}) == all);
  CHECK(ids_in("/slowest", {"stats", path, "--function", "job"}) == all);
  CHECK(ids_in("/rows", {"path", path, "job"}) == "7/11 ");
  CHECK(json_at("/rows/0/thread", {"stats", path, "--per-thread"}) == "\"worker\"");

  const std::string report = captures.of_text(".html", "");
  must_succeed(test::kymo({"export", path, "-o", report}));
  CHECK(contains(read_file(report), "worker (pid 7, tid 12)"));
  for (Words command : {Words{"stats", path, "--per-thread"}, Words{"tree", path, "--per-thread"},
                        Words{"stats", path, "--function", "job"}}) {
    CHECK(contains(must_succeed(test::kymo(command)), "worker (pid 7, tid 12)"));
    command.emplace_back("--csv");
    const std::string csv = must_succeed(test::kymo(command));
    INFO(csv);
    CHECK(contains(csv, ",pid,tid\n"));
    CHECK(contains(csv, ",7,12\n"));
    CHECK_FALSE(contains(csv, "(pid"));
  }
}

TEST_CASE("sampled threads of one name have a row each") {
  Captures captures;
  const std::string path = captures.of_text(".txt",
                                            "worker 7/11 1.000: 300 cycles:\n\t1000 spin+0x1 (/bin/app)\n\n"
                                            "worker 7/12 1.001: 200 cycles:\n\t1000 spin+0x1 (/bin/app)\n\n");
  CHECK(ids_in("/rows", {"stats", path, "--per-thread"}) == "7/11 7/12 ");
  CHECK(contains(must_succeed(test::kymo({"stats", path, "--per-thread"})), "spin  (worker (tid 12))"));
}
