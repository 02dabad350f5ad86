// Tests statistics, trees and callers on cases small enough to work out by hand, and frame reports and comparisons.
#include <doctest/doctest.h>

#include <random>

#include "client/analysis/reports/table.hpp"
#include "client/analysis/zones/frame_report.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("analysis");

namespace {

struct Built {
  explicit Built(StreamBuilder&& builder) {
    live->catch_up(builder.bytes());
    snapshot = live->capture.snapshot();
    scope = Scope::everything(*snapshot);
  }

  [[nodiscard]] NameId id(const std::string& name) const { return live->capture.dictionary.find_name(name).value(); }
  [[nodiscard]] Run run() const { return {{live, &live->capture}, snapshot, scope}; }

  /// The flat table as text, with "name count inclusive self;" for each row.
  std::string flat() {
    std::string text;
    const FlatTable table = flat_table(reader, *snapshot, scope, Grouping::name).value();
    for (const FlatRow& row : table.rows)
      text += line(reader.dictionary().text(row.name), {static_cast<int64_t>(row.count()), row.inclusive, row.self});
    return text;
  }

  /// The call tree as text, with "name count total self;(children)" for each node.
  std::string tree(const TreeRequest& request = {}) {
    return below(call_tree(reader, *snapshot, scope, request).value(), 0);
  }

  /// The rows as text, with "name calls attributed;" for each.
  [[nodiscard]] std::string listed(const std::vector<CallerRow>& caller_rows) const {
    std::string text;
    for (const CallerRow& caller_row : caller_rows)
      text += line(caller_row.name == CallerRow::kRoot ? "(root)" : reader.dictionary().text(caller_row.name),
                   {static_cast<int64_t>(caller_row.count), caller_row.attributed[0]});
    return text;
  }

  std::shared_ptr<LiveCapture> live = std::make_shared<LiveCapture>();
  Reader reader{live->capture};
  std::shared_ptr<const Snapshot> snapshot;
  Scope scope;

 private:
  static std::string line(std::string text, std::initializer_list<int64_t> numbers) {
    for (const int64_t number : numbers) text += " " + std::to_string(number);
    return text + ";";
  }

  [[nodiscard]] std::string below(const CallTree& whole, uint32_t parent) const {
    std::string text;
    for (const uint32_t index : whole.children_of(parent, CallTree::Order::total, reader.dictionary())) {
      const TreeNode& node = whole.nodes[index];
      text += line(reader.dictionary().text(node.key), {static_cast<int64_t>(node.count), node.total, node.self});
      if (node.first_child != 0) text += "(" + below(whole, index) + ")";
    }
    return text;
  }
};

std::string slower_by(double share, const Built& before, const Built& after, Per per = Per::total) {
  std::string names;
  Result<Comparison> rows = compare(before.run(), after.run(), per);
  REQUIRE(rows.ok());
  for (const Difference& row : rows->rows) names += row.is_slower_by(share) ? row.name + ";" : "";
  return names;
}

}  // namespace

TEST_CASE("a recursive name counts once, and its innermost occurrence is the one that is attributed") {
  Built it(recursion_example());
  CHECK(it.flat() == "main 1 100 30;f 3 70 45;g 2 40 25;");
  CHECK(it.tree() == "main 1 100 30;(f 2 70 30;(g 1 40 20;(f 1 20 15;(g 1 5 5;))))");
  CHECK(it.tree({.is_bottom_up = true, .most_depth = 2}) ==
        "f 3 45 0;(main 2 30 30;g 1 15 0;)main 1 30 30;g 2 25 0;(f 2 25 0;)");

  const Callers callers = callers_of(it.reader, *it.snapshot, it.scope, it.id("f")).value();
  CHECK(it.listed(callers.callers) == "main 2 50;g 1 20;");
  CHECK(it.listed(callers.callees) == "g 2 25;");
  CHECK(it.listed(callers_of(it.reader, *it.snapshot, it.scope, it.id("main"))->callers) == "(root) 1 100;");

  const FunctionDetails details = function_details(it.reader, *it.snapshot, it.scope, it.id("f")).value();
  CHECK(details.lengths.percentiles == std::array<Nanos, 5>{20, 60, 60, 60, 60});
  CHECK(std::pair(details.periods.finished, details.periods.max) == std::pair<uint64_t, Nanos>(1, 70));
}

TEST_CASE("each kind of scope narrows the answer") {
  Built it(recursion_example());
  it.scope.range = {45, 85};
  CHECK(it.flat() == "main 1 40 10;f 3 30 20;g 1 15 10;");
  it.scope.function = it.id("g");
  CHECK(it.tree() == "g 1 15 10;(f 1 5 5;)");
  it.scope = {{}, {TrackIndex(0)}, zone_near(it.reader, *it.snapshot->tracks[TrackIndex(0)], 3, 31, 0)};
  CHECK(it.tree() == "f 1 20 15;(g 1 5 5;)");
  it.scope = {{}, {}};
  CHECK(it.flat() == "");
}

TEST_CASE("a metric is a column like time") {
  Built it(recursion_example());
  const Table table = table_of(flat_table(it.reader, *it.snapshot, it.scope, Grouping::name).value(), *it.snapshot,
                               it.reader.dictionary());
  REQUIRE(table.columns.size() == 11);
  CHECK(table.columns[9].title == "Inclusive bytes");
  CHECK(table.rows[2].title == "g");
  CHECK(std::pair(table.rows[2].values[9], table.rows[2].values[10]) == std::pair(700.0, 200.0));
  CHECK(it.tree({.metric = it.id("bytes")}) == "main 1 700 0;(f 2 700 0;(g 1 700 200;(f 1 500 500;(g 1 0 0;))))");
}

TEST_CASE("an unknown function gets the nearest names") {
  Built it(frames_example({}));
  CHECK(*find_function(it.reader, *it.snapshot, "draw") == it.id("draw"));
  CHECK(contains(find_function(it.reader, *it.snapshot, "Physcs").error().message, "the nearest are 'physics', "));
  CHECK_FALSE(find_function(it.reader, *it.snapshot, "frame").ok());
}

TEST_CASE("frames have exact percentiles, and a slow one is explained") {
  const Load load{.frames = 3000, .noise = 0.3, .hitch = 1234};
  StreamBuilder builder = frames_example(load);
  const std::vector<Nanos> boundaries = builder.frames;
  Built it(std::move(builder));
  std::mt19937_64 random(3);
  for (int round = 0; round < 20; ++round) {
    const Nanos from = boundaries[random() % 2000] + round % 2;
    const Range range = round == 0 ? Range() : Range{from, boundaries[2000 + random() % 1000] + round % 3};
    std::vector<Nanos> lengths;
    for (size_t end = 1; end < boundaries.size(); ++end) {
      if (boundaries[end - 1] < range.to && boundaries[end] > range.from)
        lengths.push_back(boundaries[end] - boundaries[end - 1]);
    }
    std::sort(lengths.begin(), lengths.end());
    const FrameReport report =
        frame_report(it.reader, *it.snapshot, frame_series(*it.snapshot)[0], {range}, 11 * kMillisecond).value();
    REQUIRE(report.lengths.count == lengths.size());
    CHECK(report.lengths.percentiles[3] == lengths[(lengths.size() * 99 - 1) / 100]);
    CHECK(report.over_budget == lengths.end() - std::upper_bound(lengths.begin(), lengths.end(), 11 * kMillisecond));
    CHECK(*report.median->end - report.median->begin == lengths[(lengths.size() - 1) / 2]);
    for (const Frame& frame : report.slowest) CHECK(frame.begin == boundaries[frame.number - 1]);
    if (round != 0) continue;
    CHECK(report.slowest[0].number == load.hitch);
    const Series& series = *it.snapshot->series[report.series];
    CHECK(frame_numbered(it.reader, series, load.hitch)->begin == report.slowest[0].begin);
    CHECK_FALSE(frame_numbered(it.reader, series, 3002));
    const Difference reason =
        against_median(it.reader, *it.snapshot, {{}, {TrackIndex(0)}}, *report.median, report.slowest[0])[0];
    CHECK(std::tuple(reason.name, reason.before.count, reason.change()) == std::tuple("collect", 0, 30e6));
  }
}

TEST_CASE("noise passes a comparison, and a slowdown fails it") {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    // With so few frames, the totals often differ by more than the limit.
    const Built few(frames_example({.frames = 12, .noise = 0.9, .seed = seed}));
    CHECK(slower_by(0.1, few, Built(frames_example({.frames = 12, .noise = 0.9, .seed = seed + 100}))) == "");
    const Built many(frames_example({.frames = 400, .noise = 0.5, .seed = seed}));
    CHECK(slower_by(0.1, many, Built(frames_example({.frames = 400, .noise = 0.5, .seed = seed + 100}))) == "");
    CHECK(slower_by(0.1, many,
                    Built(frames_example({.frames = 400, .physics = 1.3, .noise = 0.5, .seed = seed + 100}))) ==
          "physics;");
  }
}

TEST_CASE("runs of different length are compared per call or per frame") {
  const Built before(frames_example({.frames = 10}));
  const Built after(frames_example({.frames = 20, .physics = 2}));
  CHECK(slower_by(0.5, before, after) == "tick;physics;draw;");
  CHECK(slower_by(0.5, before, after, Per::call) == "physics;");
  CHECK(slower_by(0.5, before, after, Per::frame) == "physics;");
  CHECK(slower_by(0, after, before, Per::frame) == "");

  Result<TreeDifference> trees = compare_trees(before.run(), after.run(), Per::frame, false);
  std::map<std::string, std::pair<double, double>> values;
  for (size_t node = 1; node < trees->values.size(); ++node)
    values[after.reader.dictionary().text(trees->tree.nodes[node].key)] = trees->values[node];
  CHECK(values == decltype(values){{"tick", {10e6, 13e6}}, {"physics", {3e6, 6e6}}, {"draw", {7e6, 7e6}}});

  const Built other(recursion_example());
  CHECK(contains(compare(before.run(), other.run(), Per::total).error().message, "no zone name in common"));
  CHECK(contains(compare(other.run(), other.run(), Per::frame).error().message, "need frames"));
}

TEST_CASE("a stack 10,000 deep is a tree like any other, and slow work can be cancelled") {
  constexpr Nanos kDeep = 10'000;
  Built it(deep_example(kDeep, 8));
  const CallTree tree = call_tree(it.reader, *it.snapshot, it.scope, {}).value();
  REQUIRE(tree.nodes.size() == kDeep + 1);
  CHECK(std::tuple(tree.nodes.back().depth, tree.nodes.back().count, tree.nodes.back().total) ==
        std::tuple(kDeep, 8, 8));
  CHECK(tree.nodes[0].total == 8 * (2 * kDeep - 1));
  CHECK(call_tree(it.reader, *it.snapshot, it.scope, {.is_bottom_up = true})->nodes.back().is_cut);

  std::vector<double> steps;
  const auto stop_halfway = [&](double done) { return steps.emplace_back(done) < 0.5; };
  CHECK_FALSE(call_tree(it.reader, *it.snapshot, it.scope, {}, stop_halfway));
  CHECK(std::is_sorted(steps.begin(), steps.end()));
  CHECK(std::count_if(steps.begin(), steps.end(), [](double done) { return done >= 0.5; }) == 1);
  CHECK_FALSE(callers_of(it.reader, *it.snapshot, it.scope, it.id("even"), stop_halfway));
  CHECK_FALSE(
      function_details(it.reader, *it.snapshot, it.scope, it.id("odd"), [](double done) { return done < 0.2; }));
  CHECK_FALSE(compare(it.run(), it.run(), Per::total, stop_halfway).ok());
}
