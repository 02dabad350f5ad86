// The state of the analysis panels, without a window.
#include "client/viewer/models/analysis_models.hpp"

#include <doctest/doctest.h>

#include <cmath>

#include "client/capture/executor/loader.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("models");

namespace {

using Tab = Preferences::Tab;

struct ModelsFixture : TimelineFixture {
  explicit ModelsFixture(StreamBuilder&& events = recursion_example(), bool is_live = false)
      : TimelineFixture(is_live) {
    builder = std::move(events);
    refresh();
  }

  void settle(Tab tab) {
    preferences.show(tab);
    wait_until("the results", [&] {
      timeline.update();
      return !models.update(timeline, preferences, "") && models.is_settled();
    });
  }

  /// Each row's title and first value.
  std::string rows(Tab tab, const SortedTable& table) {
    settle(tab);
    std::string text;
    for (const uint32_t index : table.order()) {
      const TableRow row = table.row(index);
      text += std::string(row.depth, '>') + row.title + " " + std::to_string(std::llround(row.values[0])) + ";";
    }
    return text;
  }
  std::string statistics() { return rows(Tab::statistics, models.statistics); }
  std::string tree() { return rows(Tab::tree, models.tree.rows); }

  std::string flame() {
    settle(Tab::flame);
    models.flame.resize(kWidth, 400, 1);
    models.flame.update(*timeline.scene().snapshot, live.capture.dictionary);
    std::string text;
    for (const Text& label : models.flame.list().texts) text += label.text + (label.is_match ? "!;" : ";");
    return text;
  }

  void filter(const std::string& text) {
    models.filter_text = text;
    models.apply_filter();
  }
  [[nodiscard]] NameId id(const std::string& name) { return live.capture.dictionary.find_name(name).value(); }

  Preferences preferences;
  Loader loader{[] {}};
  AnalysisModels models{std::shared_ptr<Capture>(&live.capture, [](Capture*) {}), loader, [] {}};
};

}  // namespace

TEST_CASE_FIXTURE(ModelsFixture, "a table sorts, filters and copies") {
  CHECK(statistics() == "main 100;f 70;g 40;");
  models.statistics.sort_by(2);
  CHECK(statistics() == "f 70;main 100;g 40;");
  models.statistics.sort_by(2);
  CHECK(statistics() == "g 40;main 100;f 70;");
  models.statistics.sort_by(SortedTable::kTitles);
  CHECK(statistics() == "f 70;g 40;main 100;");
  filter("AI");
  const std::string text = models.statistics.as_text();
  CHECK(text.starts_with("Name\tInclusive\t%\tSelf\t"));
  CHECK(contains(text, "\nmain\t100 ns\t100.0 %\t30 ns\t30.0 %\t1\t"));
  CHECK(std::count(text.begin(), text.end(), '\n') == 2);
}

TEST_CASE_FIXTURE(ModelsFixture, "the tree folds, and stays so when its scope changes") {
  CHECK(tree() == "main 100;");
  models.tree.expand_all(true);
  CHECK(tree() == "main 100;>f 70;>>g 40;>>>f 20;>>>>g 5;");
  models.tree.toggle(models.tree.node_at(2));
  models.choice.kind = ScopeChoice::Kind::visible;
  timeline.show({0, 49}, 0);  // a view includes the nanosecond at its right edge
  CHECK(tree() == "main 50;>f 40;>>g 30;");
  models.choice.kind = ScopeChoice::Kind::whole;
  settle(Tab::tree);
  models.tree.expand_hottest();
  CHECK(tree() == "main 100;>f 70;>>g 40;>>>f 20;");
  CHECK(models.function() == id("f"));
  models.tree.expand_all(false);
  models.is_bottom_up = true;
  CHECK(tree() == "f 45;main 30;g 25;");
  models.metric = id("bytes");
  CHECK(tree() == "f 500;g 200;main 0;");
}

TEST_CASE_FIXTURE(ModelsFixture, "callers re-centre and go back, and the timeline follows") {
  models.choose_function(id("f"), timeline);
  CHECK(rows(Tab::callers, models.caller_tables[0]) == "main 50;g 20;");
  models.choose_function(id("g"), timeline);
  CHECK(rows(Tab::callers, models.caller_tables[2]) == "f 15;");
  CHECK(timeline.scene().highlight == id("g"));
  models.go_back(timeline);
  CHECK(rows(Tab::callers, models.caller_tables[2]) == "g 25;");
  CHECK_FALSE(models.can_go_back());
}

TEST_CASE_FIXTURE(ModelsFixture, "the flame graph is picked, searched and zoomed") {
  CHECK(flame() == "all;main;f;g;f;g;");
  const int row = models.flame.metrics().row;
  const uint32_t outer_g = models.flame.node_at(390, 3 * row).value();
  CHECK(models.tree.tree().nodes[outer_g].total == 40);
  CHECK_FALSE(models.flame.node_at(410, 3 * row));
  filter("g");
  CHECK(flame() == "all;main;f;g!;f;g!;");
  CHECK(models.flame.matched_share() == 0.4);
  models.flame.zoom_to(outer_g);
  flame();
  CHECK(models.flame.node_at(900, 3 * row) == outer_g);
}

TEST_CASE("a deep tree is loaded as it is expanded") {
  ModelsFixture it(deep_example(10'000, 2));
  it.models.is_bottom_up = true;
  it.models.tree.expand_all(true);
  it.settle(Tab::tree);
  TreeModel& tree = it.models.tree;
  REQUIRE(tree.rows.order().size() == 2 * 64);
  REQUIRE(tree.rows.row(63).is_open == false);
  tree.toggle(tree.node_at(63));
  it.settle(Tab::tree);
  CHECK(tree.rows.order().size() == 3 * 64);
  CHECK(tree.rows.row(127).depth == 127);
}

TEST_CASE("Expand All lists every entry of a tree that is larger than the usual") {
  constexpr Nanos kSide = 500;
  StreamBuilder builder(1);
  Nanos time = 0;
  for (Nanos outer = 0; outer < kSide; ++outer) {
    builder.begin(0, "outer " + std::to_string(outer), time);
    for (Nanos inner = 0; inner < kSide; ++inner) {
      builder.begin(0, "inner " + std::to_string(inner), time);
      builder.end(0, ++time);
    }
    builder.end(0, time);
  }
  builder.finish(time);
  ModelsFixture it(std::move(builder));
  it.settle(Tab::tree);
  REQUIRE(it.models.tree.tree().nodes.size() == 1 + kSide);
  it.models.tree.expand_all(true);
  it.settle(Tab::tree);
  REQUIRE(it.models.tree.rows.order().size() == kSide + kSide * kSide);
  CHECK(it.models.tree.rows.row(kSide + kSide * kSide - 1).title == "inner 99");
  CHECK(it.models.tree.remark() == nullptr);
}

TEST_CASE_FIXTURE(ModelsFixture, "each value and share of a metric can be hidden or shown") {
  settle(Tab::statistics);
  const std::vector<Column>& columns = models.statistics.table().columns;
  const auto first_lines = [&] {
    const std::string text = models.statistics.as_text(0, 1);
    return text.substr(text.find("Deviation"));
  };
  CHECK(first_lines().starts_with("Deviation\tInclusive bytes\tSelf bytes\nf\t70 ns\t70.0 %\t45 ns\t"));
  models.statistics.choice.flip(columns[0]);
  models.statistics.choice.flip(columns.back());
  CHECK(first_lines().starts_with("Deviation\tInclusive bytes\tSelf bytes\tSelf bytes %\nf\t70.0 %\t45 ns\t"));
  CHECK(first_lines().ends_with("\t71.4 %\n"));
  models.statistics.choice.flip_metric(id("bytes"), columns);
  CHECK(first_lines().starts_with("Deviation\nf"));
  models.statistics.choice.flip_metric(id("bytes"), columns);
  CHECK(first_lines().starts_with("Deviation\tInclusive bytes\tSelf bytes\nf"));
}

TEST_CASE_FIXTURE(ModelsFixture, "columns give way until the rest fit, and the column chosen last stays") {
  settle(Tab::statistics);
  const std::vector<Column>& columns = models.statistics.table().columns;
  ColumnChoice& choice = models.statistics.choice;
  const auto fitting = [&](float room, size_t sorted = 0) {
    std::vector<float> widths(columns.size(), 1);
    choice.fit(columns, sorted, room, widths);
    std::string headings;
    for (size_t index = 0; index < columns.size(); ++index)
      headings += widths[index] != 0 ? choice.heading_of(columns, index) + ";" : "";
    return headings;
  };
  CHECK(fitting(10) == "Inclusive;%;Self;%;Count;Mean;Max;Inclusive bytes;Self bytes;");
  CHECK(fitting(3) == "Inclusive;Self;Count;");
  CHECK(fitting(0, 5) == "Min;");
  choice.flip(columns[3]);
  CHECK(fitting(2) == "Inclusive;Self %;");
  choice.flip(columns[9]);
  CHECK(fitting(2) == "Inclusive;Inclusive bytes;");
  CHECK_FALSE(choice.appears(columns[3]));
}

TEST_CASE("a window of statistics keeps its scope, and takes in threads that start later") {
  ModelsFixture it(StreamBuilder(2), true);
  it.builder.begin(0, "open", 0);
  it.builder.progress(100);
  it.refresh();
  it.settle(Tab::tree);
  const ScopeChoice between{.kind = ScopeChoice::Kind::markers};
  CHECK(contains(it.models.open_window(between, it.timeline), "Set both markers"));
  it.timeline.marks().set_markers(10, 250);
  REQUIRE(it.models.open_window(between, it.timeline) == "");
  StatisticsWindow& window = it.models.windows.front();
  CHECK(it.rows(Tab::tree, window.table) == "open 90;");
  it.timeline.marks().set_markers(0, 1);
  it.builder.begin(1, "open", 200);
  it.builder.progress(300);
  it.refresh();
  CHECK(it.rows(Tab::tree, window.table) == "open 290;");
  for (size_t count = 1; count < StatisticsWindow::kMost; ++count) it.models.open_window({}, it.timeline);
  CHECK(contains(it.models.open_window({}, it.timeline), "Close one"));
  window.is_closed = true;
  it.settle(Tab::tree);
  CHECK(it.models.windows.size() == StatisticsWindow::kMost - 1);
}

TEST_CASE("the panels follow a live capture") {
  ModelsFixture it(StreamBuilder(2), true);
  it.builder.begin(0, "open", 0);
  it.builder.progress(100);
  it.refresh();
  CHECK(it.statistics() == "open 100;");
  it.builder.begin(1, "open", 200);
  it.builder.progress(300);
  it.refresh();
  CHECK(it.statistics() == "open 400;");
  it.models.choice.keeps_threads_apart = true;
  CHECK(it.statistics() == "open 300;open 100;");
  it.models.choice.tracks = {TrackIndex(1)};
  CHECK(it.statistics() == "open 100;");
  it.models.choice.kind = ScopeChoice::Kind::markers;
  it.settle(Tab::statistics);
  CHECK(contains(it.models.scope().unavailable_reason, "Set both markers"));
}

TEST_CASE("a slow query shows its progress, and once cancelled waits for a retry") {
  LiveCapture live;
  const QuerySource source{{&live.capture, [](Capture*) {}}, live.capture.snapshot(), [] {}};
  std::atomic<bool> may_end = false;
  const auto work = [&](Reader&, const Snapshot&, const OnProgress& on_progress) {
    bool should_continue = true;
    wait_until("the end", [&] { return !(should_continue = on_progress(0.25)) || may_end; });
    return should_continue ? std::optional(7) : std::nullopt;
  };
  AsyncQuery<int> query;
  wait_until("progress", [&] { return !query.follow(source, {}, work) && query.progress() == 0.25; });
  query.cancel();
  may_end = true;
  CHECK_FALSE(query.follow(source, {}, work));
  CHECK(std::pair(query.is_cancelled(), query.is_working()) == std::pair(true, false));
  query.retry();
  wait_until("the result", [&] { return query.follow(source, {}, work) == 7; });
}
