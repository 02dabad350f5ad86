// Tests reshaped trees, flat tables and callers against their twins, and the options that ask for them.
#include <doctest/doctest.h>

#include "client/analysis/calls/call_tree.hpp"
#include "client/analysis/calls/callers.hpp"
#include "client/analysis/calls/group_titles.hpp"
#include "tests/client/analysis/accounting/invented_capture.hpp"
#include "tests/client/analysis/tables/random_stacks.hpp"
#include "tests/support/examples.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("reshaping");

namespace {

/// By path or name: the count, the total and the self value.
using Totals = std::map<std::string, std::array<int64_t, 3>>;

std::string text_of_totals(const Totals& totals) {
  std::string text;
  for (const auto& [key, values] : totals) {
    if (values == std::array<int64_t, 3>{}) continue;
    text += key;
    for (const int64_t value : values) text += " " + std::to_string(value);
    text += '\n';
  }
  return text;
}

struct ReshapedQueries {
  RandomStacks& capture;
  Scope scope;
  std::vector<ReshapedStack> stacks;
  Reader reader{capture.live.capture};
  std::shared_ptr<const Snapshot> snapshot = capture.live.capture.snapshot();

  void check_tree(bool is_bottom_up, bool of_bytes) {
    Totals expected;
    for (ReshapedStack stack : stacks) {
      if (is_bottom_up) std::reverse(stack.names.begin(), stack.names.end());
      const int64_t value = of_bytes ? stack.bytes : stack.self;
      std::string path;
      for (const std::string& name : stack.names) {
        auto& [count, total, self] = expected[path += name + ";"];
        if (is_bottom_up || scope.event != 0 || &name == &stack.names.back()) count += stack.count;
        total += value;
      }
      expected[path][2] += value;
    }
    const NameId metric = of_bytes ? reader.dictionary().find_name("bytes").value() : Metric::kTime;
    const CallTree tree = call_tree(reader, *snapshot, scope, {.is_bottom_up = is_bottom_up, .metric = metric}).value();
    Totals found;
    for (uint32_t index = 1; index < tree.nodes.size(); ++index) {
      std::string path;
      for (const TreeKey key : tree.path_to(index)) path += reader.dictionary().text(key) + ";";
      found[path] = {static_cast<int64_t>(tree.nodes[index].count), tree.nodes[index].total, tree.nodes[index].self};
    }
    CHECK(text_of_totals(found) == text_of_totals(expected));
  }

  void check_flat_table() {
    Totals expected;
    for (const ReshapedStack& stack : stacks) {
      expected[stack.names.back()][0] += stack.count;
      expected[stack.names.back()][2] += stack.self;
      for (const std::string& name : std::set(stack.names.begin(), stack.names.end())) expected[name][1] += stack.self;
    }
    Totals found;
    const FlatTable flat = flat_table(reader, *snapshot, scope, Grouping::name).value();
    for (const FlatRow& row : flat.rows) {
      found[reader.dictionary().text(row.name)] = {
          scope.event != 0 ? row.samples().self : static_cast<int64_t>(row.count()), row.inclusive, row.self};
    }
    CHECK(text_of_totals(found) == text_of_totals(expected));
  }

  void check_callers(const std::string& function) {
    Totals expected;
    for (const ReshapedStack& stack : stacks) {
      const auto innermost = std::find(stack.names.rbegin(), stack.names.rend(), function);
      if (innermost == stack.names.rend()) continue;
      expected["from " + (innermost + 1 != stack.names.rend() ? innermost[1] : "")][1] += stack.self;
      if (innermost != stack.names.rbegin()) expected["to " + innermost[-1]][1] += stack.self;
    }
    const Callers callers =
        callers_of(reader, *snapshot, scope, reader.dictionary().find_name(function).value()).value();
    Totals found;
    for (const CallerRow& row : callers.callers)
      found["from " + reader.dictionary().text(row.name)][1] = row.attributed[0];
    for (const CallerRow& row : callers.callees)
      found["to " + reader.dictionary().text(row.name)][1] = row.attributed[0];
    CHECK(text_of_totals(found) == text_of_totals(expected));
  }
};

void check_against_twins(uint64_t seed, bool is_sampled, size_t events, int rounds) {
  RandomStacks capture(seed, is_sampled, events);
  Dictionary& dictionary = capture.live.capture.dictionary;
  const std::shared_ptr<const Snapshot> snapshot = capture.live.capture.snapshot();
  for (int round = 0; round < rounds; ++round) {
    Scope scope = Scope::everything(*snapshot, usual_event(*snapshot));
    REQUIRE(scope.tracks.size() == 1);
    const auto in_first_quarter = [&] {
      return static_cast<Nanos>(capture.random() % static_cast<uint64_t>(capture.end / 4));
    };
    if (round % 2 != 0) scope.range = {in_first_quarter(), capture.end - in_first_quarter()};
    const std::vector<TrueStep> steps = capture.random_steps();
    std::string described = "seed " + std::to_string(seed) + (is_sampled ? ", samples:" : ", zones:");
    scope.reshaping.dictionary = &dictionary;
    for (const TrueStep& step : steps) {
      scope.reshaping.steps.push_back({step.kind, step.name.empty() ? kNoName : dictionary.add_name(step.name)});
      described += " " + std::to_string(static_cast<int>(step.kind)) + " " + step.name;
    }
    CAPTURE(described);
    ReshapedQueries queries{capture, scope, capture.twin(steps, scope.range)};
    queries.check_tree(false, false);
    queries.check_tree(true, !is_sampled);
    queries.check_flat_table();
    if (!queries.stacks.empty())
      queries.check_callers(queries.stacks[capture.random() % queries.stacks.size()].names.back());
  }
}

std::string folded_stacks(const std::string& path, Words options) {
  options.insert(options.begin(), {"export", path, "-o", "-", "--format", "folded"});
  return must_succeed(test::kymo(options));
}

}  // namespace

TEST_CASE("reshaped trees, flat tables and callers equal their twins") {
  for (uint64_t seed = 0; seed < 12; ++seed) check_against_twins(seed, seed % 2 != 0, 400, 25);
}

TEST_CASE("reshaping gives the same through the index's tables, and across leaves") {
  for (const bool is_sampled : {false, true}) check_against_twins(100, is_sampled, 30'000, 3);
}

TEST_CASE("each option reshapes as the manual says, in the order given") {
  const Folder folder;
  const std::string path = save(recursion_example(), folder / "it");
  CHECK(folded_stacks(path, {"--merge", "g"}) == "main 30\nmain;f 50\nmain;f;f 20\n");
  CHECK(folded_stacks(path, {"--merge", "main", "--drop", "g"}) == "f 30\nmain 30\n");
  CHECK(folded_stacks(path, {"--fold-recursion"}) == "main 30\nmain;f 45\nmain;f;g 25\n");
  CHECK(folded_stacks(path, {"--fold-recursion-of", "g"}) == "main 30\nmain;f 30\nmain;f;g 25\nmain;f;g;f 15\n");
  CHECK(folded_stacks(path, {"--focus", "g", "--fold-recursion"}) == "g 25\ng;f 15\n");
  CHECK(folded_stacks(path, {"--fold-recursion", "--focus", "g"}) == "g 25\n");
  CHECK(folded_stacks(path, {"--merge", "f", "--merge", "g"}) == "main 100\n");
  CHECK(folded_stacks(path, {"--by", "file"}) == "main.cpp 100\n");
  CHECK(folded_stacks(path, {"--fold-library", "project/src"}) == "[project/src] 100\n");
  CHECK(json_at("/roots/0/inclusive_ns", {"tree", path, "--drop", "g"}) == "60");
  CHECK(json_at("/callers/0/name", {"callers", path, "g", "--merge", "f"}) == R"("main")");
  REQUIRE(test::kymo({"export", path, "-o", folder / "it.pprof", "--by", "file"}).status == 0);
  CHECK(json_at("/rows/0/name", {"stats", folder / "it.pprof"}) == R"("main.cpp")");
}

TEST_CASE("a step that makes no sense is refused") {
  const Folder folder;
  const std::string path = save(recursion_example(), folder / "it");
  const auto refusal = [](const Words& words) {
    const Outcome outcome = test::kymo(words);
    return std::to_string(outcome.status) + " " + outcome.output + outcome.errors;
  };
  CHECK(refusal({"tree", path, "--merge", "mian"}).starts_with("1 kymo: no zone is named 'mian'"));
  CHECK(refusal({"tree", path, "--by", "file", "--focus", "f"})
            .starts_with("1 kymo: no zone is named 'f'; the only name is 'main.cpp'"));
  CHECK(refusal({"tree", path, "--fold-library", "libc"}).starts_with("1 kymo: no module, source folder or file"));
  CHECK(refusal({"tree", path, "--by", "line"}).starts_with("2 kymo: --by"));
  CHECK(refusal({"stats", path, "--frames", "--merge", "f"}).starts_with("2 "));
  CHECK(refusal({"export", path, "-o", folder / "it.json", "--merge", "f"}).starts_with("2 "));
}

TEST_CASE("steps see the stacks of idle threads") {
  const Folder folder;
  const Recording server{save_server(folder / "server")};
  CHECK(server.rows({"stats", "--merge", "flush"}).at("[idle threads]").at("self_ns") == 3 * kSecond);
  CHECK(server.json({"stats", "--drop", "wait_for_job"}, "/total_ns") == "1000000000");
  CHECK(server.rows({"stats", "--focus", "wait_for_job"}).at("wait_for_job").at("inclusive_ns") == 3 * kSecond);
  CHECK(server.rows({"stats", "--fold-library", "kernel"}).at("[kernel]").at("self_ns") == 400 * kMs);
  CHECK(server.column({"stats", "--by", "module", "--focus", "[kernel]"}, "name") == "[kernel] ");
}

TEST_CASE("unknown time moves with the stacks") {
  const Folder folder;
  const Recording late{save_late_join(folder / "late")};
  const Numbers plain = late.rows({"stats", "--cpu-time"}).at("work");
  const Numbers merged = late.rows({"stats", "--cpu-time", "--merge", "inner"}).at("work");
  CHECK(merged.at("unknown_ns") == 150 * kMs);
  CHECK(merged.at("self_ns") == plain.at("inclusive_ns"));
  CHECK(late.json({"stats", "--cpu-time", "--focus", "inner"}, "/unknown_ns") == "0");
}

TEST_CASE("the run-time names of one site are one row, and one name at two sites is two") {
  const Folder folder;
  StreamBuilder builder(1);
  builder.declare("", "src/anim.cpp", 43);
  for (Nanos index = 0; index < 500; ++index) {
    builder.begin(0, "Anim: Character_" + std::to_string(index), 10 * index, true);
    builder.begin(0, "blend", 10 * index);
    builder.end(0, 10 * index + 2);
    builder.end(0, 10 * index + 5);
  }
  builder.finish(5000);
  const Recording run{save(std::move(builder), folder / "it")};
  CHECK(run.column({"stats", "--by", "site"}, "name") == "Anim: Character_* (anim.cpp:43) blend ");
  CHECK(run.json({"stats", "--by", "site"}, "/rows/0/count") == "500");
  CHECK(run.json({"callers", "Anim: Character_* (anim.cpp:43)", "--by", "site"}, "/callees/0/attributed_ns") == "1000");

  Dictionary dictionary;
  dictionary.add_site(0, {1, 3, 0, "load", "f", "a/util.c"});
  dictionary.add_site(0, {2, 3, 0, "load", "g", "b/util.c"});
  CHECK(GroupTitles(dictionary).of_site(dictionary.label_of(0, 2)) == "load (b/util.c:3)");
}

TEST_CASE("a pattern keeps whole words and numbers") {
  CHECK(pattern_of({"job 10", "job 11"}) == "job *");
  CHECK(pattern_of({"GET /user/ann/", "GET /user/anna/"}) == "GET /user/*/");
  CHECK(pattern_of({"tile 10 of 20", "tile 20 of 20"}) == "tile * of 20");
  CHECK(pattern_of({"é", "è"}) == "*");
  CHECK(pattern_of({"only 1"}) == "only 1");
}
