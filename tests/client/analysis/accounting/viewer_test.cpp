// Tests how the timeline and the panels' models show unknown time, kernel frames, idle threads and processes.
#include <doctest/doctest.h>

#include "client/analysis/search/zone_search.hpp"
#include "client/capture/executor/loader.hpp"
#include "client/viewer/models/analysis_models.hpp"
#include "client/viewer/timeline/describe/description.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "tests/client/analysis/accounting/invented_capture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("accounting_views");

namespace {

struct OpenedView {
  explicit OpenedView(const std::string& path) : capture(must_open(path)) {
    timeline.resize(600, 800, 1);
    timeline.update();
    timeline.show({0, capture->snapshot()->end}, 0);
    timeline.update();
  }

  /// The titles of the table's rows, once the tab has its results.
  std::string titles(Preferences::Tab tab, const SortedTable& table) {
    preferences.show(tab);
    wait_until("the results", [&] {
      timeline.update();
      return !models.update(timeline, preferences, "") && models.is_settled();
    });
    std::string text;
    for (const uint32_t index : table.order()) text += table.row(index).title + ";";
    return text;
  }

  /// The title and the facts of the item at `x`, in the first row of the last track.
  std::string describe_at(int x) {
    timeline.select_at({static_cast<double>(x), timeline.scene().list.headers.back().top + 12});
    timeline.update();
    REQUIRE(timeline.selection());
    Reader reader(*capture);
    const Description found = describe_item(reader, *capture->snapshot(), *timeline.selection(), Detail::full).value();
    std::string text = found.title + "\n";
    for (const Fact& fact : found.facts) text += fact.name + ": " + fact.value + "\n";
    return text;
  }

  /// How many columns of the strips that `is_wanted` accepts.
  size_t count_texels(const std::function<bool(const Strip&, const Texel&)>& is_wanted) const {
    const DisplayList& list = timeline.scene().list;
    size_t count = 0;
    for (size_t index = 0; index < list.texels.size(); ++index)
      count += is_wanted(list.strips[index / static_cast<size_t>(list.width)], list.texels[index]) ? 1 : 0;
    return count;
  }

  std::shared_ptr<Capture> capture;
  Timeline timeline{*capture, nullptr, false};
  Preferences preferences;
  Loader loader{[] {}};
  AnalysisModels models{capture, loader, [] {}};
};

}  // namespace

TEST_CASE("the timeline hatches unknown time and explains it, and draws the woken state") {
  const Folder folder;
  OpenedView view(save_late_join(folder / "late"));
  CHECK(view.count_texels([](const Strip& strip, const Texel& texel) {
    return strip.color == kUnknownColor && texel.second == Texel::kGap;
  }) == 250);
  CHECK(view.count_texels([](const Strip&, const Texel& texel) { return (texel.first & 0xffffffU) == kWokenColor; }) ==
        20);
  CHECK(contains(view.describe_at(150), ": not observed\nDuration: 250.0 ms\n"));
  const std::string zone = view.describe_at(220);
  CHECK(contains(zone, "Running: 50.00 ms · 50 %"));
  CHECK(contains(zone, "Not observed: 50.00 ms · 50 %"));
}

TEST_CASE("Find does not take an unknown CPU time for a short one") {
  const Folder folder;
  const std::shared_ptr<Capture> capture = must_open(save_late_join(folder / "late"));
  const ZoneQuery query{.name = *Pattern::part("work"), .duration = {0, 70 * kMs}, .timing = Timing::cpu};
  Reader reader(*capture);
  CHECK(std::make_shared<ZoneSearch>(*capture, query)->count(reader, *capture->snapshot()).matches == 1);
}

TEST_CASE("kernel frames have colours that no name of the program has, and no source") {
  const Folder folder;
  OpenedView view(save_server(folder / "server"));
  Dictionary& dictionary = view.capture->dictionary;
  const NameId name = dictionary.find_name("copy_page").value();
  const uint32_t color = color_of_name(dictionary, name);
  CHECK(is_dark(color));
  CHECK(std::ranges::none_of(palette(), is_dark));
  const size_t columns = view.count_texels([&](const Strip&, const Texel& texel) {
    return (texel.second & Texel::kNameBits) == name && (texel.first & 0xffffffU) == color;
  });
  CHECK((columns >= 240 && columns <= 242));  // 400 ms, and a column that each edge may touch
  for (const char* frame : {"copy_page", "[unsampled]"}) {
    view.models.choose_function(dictionary.find_name(frame), view.timeline);
    view.titles(Preferences::Tab::source, view.models.statistics);
    CHECK(view.models.source.view.value().error.starts_with("There is no source and no disassembly"));
  }
}

TEST_CASE("the panels fold idle threads into a last row, until they are asked for") {
  const Folder folder;
  OpenedView view(save_server(folder / "server"));
  CHECK(view.titles(Preferences::Tab::statistics, view.models.statistics).ends_with(";[idle threads];"));
  CHECK(view.titles(Preferences::Tab::tree, view.models.tree.rows).ends_with(";[idle threads];"));
  view.models.choice.shows_idle = true;
  CHECK(view.titles(Preferences::Tab::statistics, view.models.statistics).starts_with("[blocked in futex];"));
}

TEST_CASE("processes are told apart in the timeline, and their panel narrows the others") {
  const Folder folder;
  OpenedView view(save_build(folder / "build"));
  CHECK(std::ranges::count(view.timeline.scene().list.headers, "cc1 · alpha.c (pid 11)", &TrackHeader::title) == 1);
  ProcessesModel& processes = view.models.processes;
  CHECK(view.titles(Preferences::Tab::processes, processes.view.table)
            .starts_with("cc1 · beta.c;postgres · checkpointer;"));
  processes.choose(0, *view.capture->snapshot(), view.models.choice);
  CHECK(view.titles(Preferences::Tab::statistics, view.models.statistics) == "in_12;main;");
  processes.choose(0, *view.capture->snapshot(), view.models.choice);
  CHECK(contains(view.titles(Preferences::Tab::statistics, view.models.statistics), "in_11;"));
}

TEST_SUITE_END();
