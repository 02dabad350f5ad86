// Tests the viewer's columns, breadcrumbs and the path of the selected zone, without a window.
#include <doctest/doctest.h>

#include <cmath>

#include "client/analysis/calls/reshaper.hpp"
#include "client/capture/executor/loader.hpp"
#include "client/viewer/models/analysis_models.hpp"
#include "tests/support/examples.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("table_models");

namespace {

struct PanelsFixture : TimelineFixture {
  using Tab = Preferences::Tab;
  using Kind = ReshapeStep::Kind;

  PanelsFixture() {
    builder = recursion_example();
    refresh();
  }

  /// Each row's title and first value. The tree's chosen row has a *.
  std::string rows(Tab tab, const SortedTable& table) {
    preferences.show(tab);
    wait_until("the results", [&] {
      timeline.update();
      return !models.update(timeline, preferences, "") && models.is_settled();
    });
    std::string text;
    for (const uint32_t index : table.order()) {
      const TableRow row = table.row(index);
      text += std::string(row.depth, '>') + row.title + " " + std::to_string(std::llround(row.values[0])) +
              (tab == Tab::tree && models.tree.chosen_row() == index ? "*;" : ";");
    }
    return text;
  }
  std::string tree() { return rows(Tab::tree, models.tree.rows); }

  void select(uint32_t depth, Nanos time) {
    Reader reader(live.capture);
    const TrackIndex track{0};
    timeline.selector().select(TimelineItem{
        {DisplayKind::zones, track}, zone_near(reader, *live.capture.snapshot()->tracks[track], depth, time, 0)});
  }
  void add(Kind kind, const std::string& name = {}) {
    models.choice.reshaping.add(0, {kind, name.empty() ? kNoName : dictionary.add_name(name)}, dictionary);
  }
  [[nodiscard]] std::string breadcrumbs() const {
    std::string text;
    for (const ReshapeStep& step : models.choice.reshaping.steps(0)) text += step_title(step, dictionary) + ";";
    return text;
  }

  Dictionary& dictionary = live.capture.dictionary;
  Preferences preferences;
  Loader loader{[] {}};
  AnalysisModels models{std::shared_ptr<Capture>(&live.capture, [](Capture*) {}), loader, [] {}};
};

}  // namespace

TEST_CASE_FIXTURE(PanelsFixture, "the tree opens the selected zone's own path") {
  select(3, 31);
  CHECK(tree() == "main 100;>f 70;>>g 40;>>>f 20*;");
  select(1, 85);
  CHECK(tree() == "main 100;>f 70*;>>g 40;>>>f 20;");
  models.tree.expand_all(false);
  CHECK(tree() == "main 100;");
  select(4, 36);
  add(Kind::merge, "f");
  CHECK(tree() == "main 100;>g 40;>>g 5*;");
  models.is_bottom_up = true;
  CHECK(tree() == "main 60;g 40*;>main 35;>g 5;>>main 5;");
  models.is_bottom_up = false;
  models.choice.keeps_threads_apart = true;
  CHECK(tree() == "thread 0 (tid 100) 100;>main 100;>>g 40;>>>g 5*;");
}

TEST_CASE_FIXTURE(PanelsFixture, "steps reach the tree, callers and statistics, and any of them can be undone") {
  models.tree.expand_all(true);
  add(Kind::focus, "f");
  add(Kind::fold_recursion);
  CHECK(breadcrumbs() == "Focus: f;All recursion folded;");
  CHECK(tree() == "f 70;>g 25;");
  CHECK(rows(Tab::statistics, models.statistics) == "f 70;g 25;");
  models.choose_function(dictionary.add_name("f"), timeline);
  CHECK(rows(Tab::callers, models.caller_tables[0]) == "(root) 70;");
  CHECK(models.choice.reshaping.steps(dictionary.add_name("cpu-clock")).empty());
  models.choice.reshaping.remove(0, 0, dictionary);
  CHECK(tree() == "main 100;>f 70;>>g 25;");
}

TEST_CASE_FIXTURE(PanelsFixture, "a grouping replaces another, and takes the steps on its groups along") {
  add(Kind::group_by_file);
  add(Kind::focus, "main.cpp");
  add(Kind::fold_recursion);
  CHECK(tree() == "main.cpp 100;");
  add(Kind::group_by_site);
  add(Kind::drop, "g");
  CHECK(breadcrumbs() == "All recursion folded;By source site;Without: g;");
  add(Kind::group_by_site);
  CHECK(breadcrumbs() == "All recursion folded;Without: g;");
}

TEST_CASE("columns of zeros start hidden, and columns can be hidden, moved and resized one by one") {
  SortedTable table;
  const auto set = [&](double late) {
    table.set({{{"First"}, {"Late"}, {"Count"}, {"Max"}}, {{"a", {0, late, 2, 3}}, {"b", {0, NAN, 4, 5}}}});
  };
  const auto headings = [&] { return table.as_text().substr(0, table.as_text().find('\n')); };
  set(0);
  CHECK(headings() == "Name\tFirst\tCount\tMax");
  set(1);
  CHECK(headings() == "Name\tFirst\tLate\tCount\tMax");
  const std::vector<Column> columns = table.table().columns;
  table.choice.flip(columns[2]);
  table.choice.move(columns, 3, 0);
  set(0);
  CHECK(table.as_text(0, 0) == "Name\tMax\tFirst\na\t3 ns\t0 ns\n");
  table.choice.flip(table.table().columns[1]);
  table.choice.move(columns, 0, std::nullopt);
  CHECK(headings() == "Name\tMax\tLate\tFirst");

  table.choice.resize(columns[3], 200);
  CHECK(table.choice.width_of(columns[3]).value() == 200);
  CHECK(!table.choice.width_of(columns[0]));
  std::vector<float> widths{80, 80, 80, 200};
  table.choice.fit(table.table().columns, 0, 300, widths);
  CHECK(widths == std::vector<float>{80, 0, 0, 200});
}
