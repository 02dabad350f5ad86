// An open capture among several panels: its preset, the panels' models, and the caret and selection after reopening.
#include <doctest/doctest.h>

#include <filesystem>

#include "client/viewer/models/workspace/document_host.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "tests/client/viewer/seconds_capture.hpp"
#include "tests/support/child.hpp"
#include "tests/support/mixed_example.hpp"
#include "tests/support/observation_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("workspace");

namespace {

/// A capture file, opened and updated as the window does it.
struct OpenCapture {
  explicit OpenCapture(const std::string& path) {
    host.start_opening(path, DocumentHost::Opening::document);
    wait_until("the document", [&] { return host.finish_job(), host.document() != nullptr; });
    settle();
  }

  void settle() {
    int calm = 0;
    wait_until("the results", [&] {
      timeline().resize(1000, 600, 1);
      calm = !host.update_document(true) && host.document()->is_settled() ? calm + 1 : 0;
      return calm == 2;
    });
  }
  [[nodiscard]] Timeline& timeline() const { return host.document()->timeline(); }
  [[nodiscard]] AnalysisModels& models() const { return host.document()->models; }
  /// The selection's title and start.
  [[nodiscard]] std::string selected() const {
    const std::optional<Focus>& focus = timeline().scene().selected;
    return focus ? focus->description.title + " " + std::to_string(focus->description.span.from / kMillisecond) : "";
  }

  Preferences preferences;
  Dialogs dialogs;
  Notices notices;
  DocumentHost host{preferences, dialogs, notices, [] {}};
};

void forget_places() {
  std::filesystem::remove_all(state_file("places"));
}

Preset preset_of_file(const std::string& path) {
  const std::shared_ptr<Capture> capture = must_open(path);
  return preset_for(*capture->snapshot(), summarize(*capture, *capture->snapshot()));
}

}  // namespace

TEST_CASE("a capture's contents choose its preset") {
  const Folder folder;
  StreamBuilder locking(1);
  locking.event(0, EventKind::acquire, "cache", 10, 1);
  locking.event(0, EventKind::release, "cache", 20, 1);
  locking.finish(30);
  CHECK(preset_of_file(write_seconds(folder)) == Preset::frames);
  CHECK(preset_of_file(save_mixed_example(folder / "mixed.kymo")) == Preset::memory);
  write_file(folder / "locks", as_text(locking.bytes()));
  must_succeed(test::kymo({"export", folder / "locks", "-o", folder / "locks.kymo"}));
  CHECK(preset_of_file(folder / "locks.kymo") == Preset::locks);
  CHECK(preset_of_file(save_walk(folder / "walk.kymo")) == Preset::sampling);
  CHECK(preset_of_file(save(recursion_example(), folder / "zones.kymo")) == Preset::general);
}

TEST_CASE("the preset follows a live capture at first, and never replaces the user's choice") {
  const Snapshot snapshot;
  const Summary samples{.samples = 5};
  const Summary frames{.frame_boundaries = 2, .samples = 5};
  Preferences it;
  Arrangement& arrangement = it.arrangement;
  PresetChooser live;
  CHECK(live.update(snapshot, samples, true, 0, arrangement));
  CHECK(live.update(snapshot, frames, true, kSecond, arrangement));
  CHECK(arrangement.preset == Preset::frames);

  PresetChooser late;
  CHECK_FALSE(late.update(snapshot, {}, true, 0, arrangement));
  CHECK(late.update(snapshot, samples, true, PresetChooser::kLiveTrial, arrangement));
  CHECK_FALSE(late.update(snapshot, frames, true, 2 * PresetChooser::kLiveTrial, arrangement));

  PresetChooser interrupted;
  interrupted.update(snapshot, samples, true, 0, arrangement);
  it.show(PanelKind::events);
  CHECK_FALSE(interrupted.update(snapshot, frames, true, kSecond, arrangement));

  it.move_to_new_window(PanelKind::flame);
  const PanelLayout own = it.layout();
  PresetChooser().update(snapshot, frames, false, 0, arrangement);
  CHECK(it.layout() == own);
  arrangement.use_preset(Preset::locks);
  CHECK_FALSE(PresetChooser().update(snapshot, frames, false, 0, arrangement));
}

TEST_CASE("every panel that shows is up to date, with its own queries and advice") {
  using enum PanelKind;
  const Folder folder;
  OpenCapture it(save_mixed_example(folder / "mixed.kymo"));
  for (const PanelKind panel : {tree, flame, locks, states, memory, path})
    it.preferences.move(panel, {.where = PanelPlace::Where::right, .group = statistics});
  ReportsModel& reports = it.models().reports_model;
  reports.when = ReportsModel::MemoryMoment::caret;
  it.models().flame.resize(800, 200, 1);
  it.settle();
  const ReportView& lock_report = reports.reports[static_cast<size_t>(Topic::locks)];
  CHECK_FALSE(it.models().statistics.order().empty());
  CHECK_FALSE(it.models().tree.rows.order().empty());
  CHECK_FALSE(it.models().flame.list().texts.empty());
  CHECK((lock_report.advice.empty() && lock_report.table.row(0).title == "cache"));
  CHECK_FALSE(reports.reports[static_cast<size_t>(Topic::states)].rows.empty());
  CHECK(contains(reports.pools.advice, "put the caret"));
  CHECK(contains(reports.path.advice, "Select a zone"));
  CHECK(it.models().queries(flame)[0] == it.models().queries(tree)[0]);
  CHECK(it.models().queries(statistics)[0] != it.models().queries(tree)[0]);
  CHECK(it.models().queries(frames).empty());
}

TEST_CASE("the caret and the selection are saved with the capture, also for a view that is not shown again") {
  const Folder folder;
  const std::string path = write_seconds(folder);
  std::string frame;
  {
    OpenCapture it(path);
    go_to_slowest_frame(it.timeline());
    it.settle();
    frame = it.selected();
    REQUIRE(frame.starts_with("frame #"));
    it.host.document()->views.add();
    it.settle();
    go_to_zone(it.timeline(), it.host.document()->capture->dictionary.find_name("inner").value(), kSecond / 10);
    it.timeline().set_caret(7 * kSecond);
    it.settle();
    REQUIRE(it.selected() == "inner 100");
    REQUIRE(it.host.document()->save_in_place().ok());
  }
  for (const bool is_last : {false, true}) {
    forget_places();
    OpenCapture it(path);
    CHECK(it.selected() == "inner 100");
    CHECK(it.timeline().caret() == 7 * kSecond);
    CHECK_FALSE(it.host.document()->has_unsaved_data());
    REQUIRE(it.host.document()->save_in_place().ok());
    if (!is_last) continue;
    it.host.document()->views.show(0);
    it.settle();
    CHECK(it.selected() == frame);
  }
  forget_places();
}

TEST_CASE("without saving, they come back on this machine, but not for another recording at that path") {
  const Folder folder;
  const std::string path = write_seconds(folder);
  const std::string contents = read_file(path);
  forget_places();
  Range range;
  {
    OpenCapture it(path);
    go_to_zone(it.timeline(), it.host.document()->capture->dictionary.find_name("inner").value(), kSecond / 10);
    it.timeline().set_caret(kSecond / 8);
    it.settle();
    range = it.timeline().view().range();
  }
  CHECK(read_file(path) == contents);
  std::filesystem::rename(path, folder / "moved.kymo");
  CHECK_FALSE(OpenCapture(save(recursion_example(), path)).timeline().caret());
  {
    OpenCapture it(folder / "moved.kymo");
    CHECK(it.selected() == "inner 100");
    CHECK(it.timeline().caret() == kSecond / 8);
    CHECK(std::abs(it.timeline().view().range().to - range.to) < 5);
    it.timeline().set_caret(std::nullopt);
    it.timeline().selector().select(std::nullopt);
  }
  CHECK(OpenCapture(folder / "moved.kymo").selected() == "");
}

TEST_CASE("a saved selection that the capture does not have is dropped") {
  using Kind = SavedSelection::Kind;
  const Folder folder;
  forget_places();
  OpenCapture it(write_seconds(folder));
  const Range outer{0, kSecond / 2};
  for (const SavedSelection& wrong : {SavedSelection{Kind::zone, {DisplayKind::zones, 99}, 99, 0, outer},
                                      {Kind::zone, {DisplayKind::zones, 0}, 0, 99, outer},
                                      {Kind::zone, {DisplayKind::zones, 0}, 0, 0, {1, 2}},
                                      {Kind::zone, {DisplayKind::process, 0}, 0, 0, outer},
                                      {Kind::interval, {DisplayKind::zones, 0}, 0, 0, outer},
                                      {Kind::point, {DisplayKind::frames, 99}, 99, 0, outer},
                                      {Kind::point, {DisplayKind::messages, 0}, 0, 0, outer}}) {
    restore_cursor({std::nullopt, wrong}, it.timeline());
    it.settle();
    CHECK_FALSE(it.timeline().selection());
  }
  restore_cursor({std::nullopt, {Kind::zone, {DisplayKind::zones, 0}, 0, 0, outer}}, it.timeline());
  it.settle();
  CHECK(it.selected() == "outer 0");
  it.timeline().selector().select(std::nullopt);
}
