// Moving and closing panels, presets and the user's own arrangement, and how they are stored.
#include <doctest/doctest.h>

#include "client/viewer/settings/json.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("workspace");

namespace {

/// The timeline and the details, over a group of the statistics, the tree and the flame graph.
Preferences three_tabs() {
  Result<Preferences> read = read_preferences(R"({"workspace": {"presets": {"general": [{"panels":
      {"kind": "column", "parts": [{"kind": "timeline"}, {"size": 200, "tabs": ["statistics", "tree", "flame"]}]}}]}}})");
  REQUIRE(read.ok());
  return *read;
}

/// The outline of the layout, without the part that it starts with when the timeline and the details are as usual.
std::string lower_part(const Preferences& preferences) {
  const std::string upper = "column(row(timeline [*details]) ";
  const std::string outline = outline_of(preferences.layout());
  return outline.starts_with(upper) ? outline.substr(upper.size()) : outline;
}

Preferences stored_and_read(const Preferences& preferences) {
  Result<Preferences> read = read_preferences(change_preferences("", {}, preferences));
  REQUIRE_MESSAGE(read.ok(), read.error().message);
  return *read;
}

}  // namespace

TEST_CASE("panels move into splits and tabs, and empty groups go") {
  using enum PanelKind;
  using enum PanelPlace::Where;
  Preferences it = three_tabs();
  CHECK(lower_part(it) == "[*statistics tree flame])");
  it.move(flame, {.where = right, .group = flame});
  it.move(source, {.where = right, .group = flame});
  it.show(tree);
  CHECK(lower_part(it) == "row([statistics *tree] [*flame] [*source]))");
  CHECK((it.is_showing(tree) && it.is_showing(flame) && it.is_showing(source) && !it.is_showing(statistics)));
  CHECK(it.layout().windows[0].root.parts[1].size == 200);

  it.move(flame, {.where = below, .group = flame});
  CHECK(lower_part(it) == "row([statistics *tree] [*flame] [*source]))");
  it.move(flame, {.group = statistics, .before = tree});
  it.move(statistics, {.where = above, .group = source});
  CHECK(lower_part(it) == "row([*flame tree] column([*statistics] [*source])))");
  it.close(statistics);
  it.move(source, {PanelPlace::Anchor::window, left});
  CHECK(lower_part(it) == "row([*source] column(row(timeline [*details]) [*flame tree]))");
}

TEST_CASE("the side panel and the last lower panel are switched off, and keep their places") {
  using enum PanelKind;
  Preferences it = three_tabs();
  for (const PanelKind panel : {details, statistics, flame, tree}) it.close(panel);
  CHECK(lower_part(it) == "[*tree])");
  CHECK_FALSE((it.shows_details || it.shows_tables || it.active_panel()));
  it.show(locks);
  CHECK(lower_part(it) == "[tree *locks])");
  CHECK((it.is_showing(locks) && !it.is_showing(details)));
  it.move(details, {.group = locks});
  it.shows_details = false;
  CHECK(it.is_showing(tree));
}

TEST_CASE("a window's panels show while the main window's are off, and come back to where they were") {
  using enum PanelKind;
  Preferences it = three_tabs();
  it.move_to_new_window(flame, {true, 2000, 40, 800, 600});
  it.move(source, {.where = PanelPlace::Where::below, .group = flame});
  it.move_to_new_window(details);
  CHECK(lower_part(it) == "column(timeline [*statistics tree]) + column([*flame] [*source]) + [*details]");
  CHECK(stored_and_read(it) == it);
  it.shows_tables = false;
  CHECK((it.is_showing(flame) && !it.is_showing(statistics)));
  it.close_window(2);
  it.close_window(1);
  CHECK(lower_part(it) == "[statistics tree *flame source])");
  CHECK(it.is_showing(flame));

  it.arrangement.use_preset(Preset::sampling);
  const std::string preset = lower_part(it);
  it.move_to_new_window(source);
  it.bring_back(source);
  CHECK(lower_part(it) == preset);
}

TEST_CASE("a preset remembers its tabs, a move makes the arrangement one's own, and that is never lost") {
  using enum PanelKind;
  Preferences it = three_tabs();
  Arrangement& arrangement = it.arrangement;
  it.move(locks, {.group = tree});
  it.close(statistics);
  it.move(locks, {.group = locks});
  CHECK(arrangement.mode == Arrangement::Mode::automatic);
  it.move(tree, {.where = PanelPlace::Where::left, .group = tree});
  CHECK(arrangement.mode == Arrangement::Mode::own);
  CHECK(contains(outline_of(arrangement.presets[0]), "[tree flame *locks]"));

  const PanelLayout first = it.layout();
  arrangement.use_preset(Preset::memory);
  CHECK((it.is_showing(memory) && arrangement.own == first));
  it.move_to_new_window(memory);
  CHECK(arrangement.saved.at(Arrangement::kPreviousName) == first);
  CHECK(stored_and_read(it) == it);
}

TEST_CASE("the panels' settings of release 0.1.0 go into every preset") {
  const std::string old = R"({"bottom_panel": true, "bottom_panel_height": 410.0, "editor": "", "filters": {},
      "frame_budget_ns": 0, "light": true, "names_width": 150.0, "overview": true, "overview_height": 72.0,
      "row_height": 20, "scale": 1.0, "side_panel": false, "side_panel_width": 350.0, "snap_to_matches": true,
      "source_paths": {}, "tab": "callers", "window_height": 900, "window_width": 1600})";
  const Preferences migrated = *read_preferences(old);
  CHECK((migrated.is_light && !migrated.shows_details && migrated.window_width == 1600));
  Preferences it = migrated;
  for (size_t index = 0; index < kPresetNames.size(); ++index) {
    it.arrangement.preset = static_cast<Preset>(index);
    CHECK(it.active_panel() == PanelKind::callers);
    CHECK(it.layout().windows[0].root.parts[1].size == 410);
    CHECK(it.layout().group_of(PanelKind::details)->size == 350);
  }
  // A preset that is reset stays so, although the old keys are still in the file for the others.
  it.arrangement.use_preset(Preset::frames);
  CHECK(*read_preferences(change_preferences(old, migrated, it)) == it);

  CHECK(*read_preferences(R"({"tab": "statistics", "bottom_panel_height": 270, "side_panel_width": 300})") ==
        Preferences());
  CHECK_FALSE(read_preferences(R"({"bottom_panel": false, "tab": "tree"})")->is_showing(PanelKind::tree));
}

TEST_CASE("a layout that was edited by hand, or written by a later version, is repaired") {
  const auto outline = [](const std::string& windows) {
    Result<Preferences> read = read_preferences(R"({"workspace": {"mode": "own", "own": )" + windows + "}}");
    return read.ok() ? lower_part(*read) : read.error().message;
  };
  CHECK(outline("[]") == lower_part({}));
  CHECK(outline("[{}]") == "row(timeline [*details])");
  CHECK(outline(R"([{"panels": {"tabs": ["gpu", "tree", "tree"], "current": "gpu"}},
                    {"panels": {"kind": "row", "parts": [{"kind": "timeline"}, {"tabs": ["tree"]}]}},
                    {"panels": {"kind": "row", "parts": [{"tabs": ["flame"]}]}}])") == "[*tree]) + [*flame]");
  CHECK(contains(outline(R"([{"panels": {"size": 0}}])"), "\"size\" must be a number"));
}

TEST_CASE("two viewers keep each other's saved arrangements, and do not mix their layouts") {
  Preferences first;
  Preferences second;
  first.move_to_new_window(PanelKind::tree);
  first.arrangement.saved["first"] = first.layout();
  second.move(PanelKind::flame, {PanelPlace::Anchor::timeline, PanelPlace::Where::left});
  second.arrangement.saved["second"] = second.layout();
  const Preferences both = *read_preferences(change_preferences(change_preferences("", {}, first), {}, second));
  CHECK(both.layout() == second.layout());
  CHECK(both.arrangement.saved.at("first") == first.layout());
}
