// The state of the Groups, Outliers and SQL panels, without a window.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "client/viewer/models/document/document.hpp"
#include "tests/client/analysis/questions/requests.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("question_panels");

namespace {

struct OpenedService {
  OpenedService(const std::string& path, PanelKind panel) : document(must_open(path), nullptr, path, 20, [] {}) {
    preferences.show(panel);
    timeline.resize(1000, 600, 1);
    settle();
  }

  void settle() {
    wait_until("the panel", [&] { return !document.update(preferences) && document.is_settled(); });
  }
  void ask(const std::string& query) {
    models.sql.text = query;
    models.sql.run();
    settle();
  }
  [[nodiscard]] bool shows_track(const std::string& title) const {
    return std::ranges::count(timeline.scene().kept.headers, title, &TrackHeader::title) != 0;
  }

  Preferences preferences;
  Document document;
  Timeline& timeline = document.timeline();
  AnalysisModels& models = document.models;
};

std::string row_titles(const SortedTable& table) {
  std::string titles;
  for (const TableRow& row : table.table().rows) titles += row.title + ";";
  return titles;
}

constexpr ServiceShape kWithTail{.tail = 400 * kMicrosecond};

}  // namespace

TEST_CASE("a group narrows the other panels, and stays among the groups") {
  const Folder folder;
  OpenedService opened(save_service(folder / "run.kymo", kWithTail), PanelKind::groups);
  GroupsModel& groups = opened.models.groups;
  CHECK(row_titles(groups.table) == "/user;/search;");
  groups.choose_key(analysis::Key::named("tenant"), false);
  opened.settle();
  groups.choose(1, opened.models.choice.where);
  opened.settle();
  CHECK(row_titles(groups.table) == "globex;acme;");
  CHECK(groups.chosen_row(opened.models.choice.where) == 1);

  opened.preferences.show(PanelKind::sql);
  opened.ask("SELECT count(*) FROM zones");
  CHECK(opened.models.sql.result().rows.at(0).cells[0] == "60");
  groups.choose(1, opened.models.choice.where);
  opened.settle();
  CHECK(opened.models.sql.result().rows.at(0).cells[0] == "2020");
}

TEST_CASE("outliers are the slowest calls, or those between the markers") {
  const Folder folder;
  OpenedService opened(save_service(folder / "run.kymo", kWithTail), PanelKind::outliers);
  OutliersModel& outliers = opened.models.outliers;
  CHECK(outliers.sentence().starts_with("Click a zone"));
  opened.models.choose_function(opened.document.capture->dictionary.find_name("request"), opened.timeline);
  opened.settle();
  CHECK(row_titles(outliers.table).starts_with("tenant=acme;retry;"));
  outliers.calls = OutliersModel::Calls::markers;
  opened.timeline.marks().set_markers(100 * kMillisecond, 130 * kMillisecond);
  opened.settle();
  CHECK(contains(outliers.sentence(), "30 of 1,000"));
}

TEST_CASE("a row leads to its zone, and a result becomes a track that no table counts") {
  const Folder folder;
  OpenedService opened(save_service(folder / "run.kymo", kWithTail), PanelKind::sql);
  SqlModel& sql = opened.models.sql;
  opened.ask("SELECT id, name, start_ns, duration_ns FROM zones WHERE duration_ns >= 400000");
  REQUIRE(sql.status() == "40 rows");
  sql.go_to(0, opened.timeline);
  CHECK(opened.timeline.selection().value().zone.value().begin == 7 * kMillisecond);
  sql.add_track(opened.timeline);
  opened.ask("SELECT start_ns AS time_ns, arg(id, 'size') AS value FROM zones WHERE name = 'request'");
  sql.add_track(opened.timeline);
  opened.ask("SELECT (SELECT count(*) FROM zones) + (SELECT count(*) FROM states) + (SELECT count(*) FROM counters)");
  CHECK(sql.result().rows.at(0).cells[0] == "2020");
  for (const char* title : {"Query 1", "Query 1, row 2", "Query 2"}) CHECK(opened.shows_track(title));
  sql.add_track(opened.timeline);
  CHECK(contains(sql.status(), "needs start_ns"));
  sql.remove_tracks();
  opened.settle();
  CHECK_FALSE(opened.shows_track("Query 1"));
}

TEST_CASE("a query that is saved with a capture does not run by itself") {
  const Folder folder;
  const std::string path = save_service(folder / "run.kymo");
  REQUIRE(append_annotations(path, File::open_for_reading(path)->stamp(), {.queries = {"SELECT 1"}}).ok());
  const OpenedService opened(path, PanelKind::sql);
  CHECK(opened.timeline.marks().now().queries == Words{"SELECT 1"});
  CHECK(opened.timeline.marks().is_saved());
  CHECK(opened.models.sql.status().empty());
}

TEST_SUITE_END();
