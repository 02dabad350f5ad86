// An open document without a window: its prompts, the scopes of its panels, and templates.
#include "client/viewer/models/document/document.hpp"

#include <doctest/doctest.h>

#include "client/viewer/models/dialogs/layout_prompts.hpp"
#include "client/viewer/settings/store.hpp"
#include "client/viewer/timeline/navigation.hpp"
#include "tests/client/viewer/seconds_capture.hpp"
#include "tests/support/child.hpp"
#include "tests/support/mixed_example.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("models");

namespace {

/// A capture file, opened and updated as the window does it.
struct DocumentFixture {
  explicit DocumentFixture(const std::string& path)
      : document(must_open(path), nullptr, path, TrackChoices::kRow, [] {}) {
    document.timeline().resize(1000, 600, 1);
    update_until("the tracks", [&] { return !track_titles().empty() && document.is_settled(); });
  }

  void update_until(const std::string& what, const std::function<bool()>& is_done) {
    wait_until(what, [&] {
      document.update(preferences);
      return is_done();
    });
  }

  /// The titles of the tracks in view, each followed by a semicolon.
  [[nodiscard]] std::string track_titles() const {
    std::string titles;
    for (const TrackHeader& header : document.timeline().scene().list.headers) titles += header.title + ";";
    return titles;
  }

  /// Each row of the Statistics panel, as its title and first value.
  [[nodiscard]] std::string statistics() const {
    const SortedTable& table = document.models.statistics;
    std::string text;
    for (const uint32_t index : table.order()) {
      const TableRow row = table.row(index);
      text += row.title + " " + format_cell(table.table().columns[0], row.values[0], document.models.gigahertz) + ";";
    }
    return text;
  }

  Preferences preferences;
  Document document;
};

/// Enters `text` into the prompt, and returns its error message, which is empty on success.
std::string submit_prompt(Prompt prompt, const std::string& text) {
  prompt.text = text;
  return prompt.apply(prompt);
}

}  // namespace

TEST_CASE("the scope of the visible range follows the view, to where there are no zones") {
  const Folder folder;
  DocumentFixture fixture(write_seconds(folder, 2));
  Timeline& timeline = fixture.document.timeline();
  fixture.document.models.choice.kind = ScopeChoice::Kind::visible;
  fixture.update_until("all zones", [&] { return contains(fixture.statistics(), "outer 5.000 s;"); });

  REQUIRE(submit_prompt(time_prompt(timeline), "8.8s") == "");
  fixture.update_until("the caret", [&] { return timeline.scene().caret_x.has_value(); });
  set_span(timeline, 100 * kMillisecond);
  fixture.update_until("no zones", [&] { return fixture.statistics().empty(); });
}

TEST_CASE("a task's context narrows the tracks and the statistics, until all contexts are chosen again") {
  const Folder folder;
  DocumentFixture fixture(save_mixed_example(folder / "mixed.kymo"));
  Timeline& timeline = fixture.document.timeline();
  timeline.edit_tracks().context = {Context::Kind::task, "fiber"};
  fixture.update_until("the task's zones", [&] {
    return fixture.statistics() == "fiber 5.000 s;fetch 4.600 s;[waiting] 2.000 s;[ready] 1.000 s;";
  });
  CHECK_FALSE(contains(fixture.track_titles(), "thread"));

  timeline.edit_tracks().context = {};
  fixture.update_until("all zones", [&] { return contains(fixture.statistics(), "frame 6.000 s;"); });
}

TEST_CASE("a template passes its inspectors on to another capture") {
  const Folder folder;
  DocumentFixture first(save_mixed_example(folder / "mixed.kymo"));
  first.document.add_inspectors("inspector talk\nquiet -> asked on message ask\nasked -> quiet on message answer");
  Notices notices;
  REQUIRE(submit_prompt(save_template_prompt(first.document, notices), "talking") == "");
  CHECK(contains(notices.notice(), "Saved the template"));

  DocumentFixture other(save_mixed_example(folder / "other.kymo"));
  CHECK(submit_prompt(apply_template_prompt(other.document), "talking") == "");
  CHECK(remove_template("talking").ok());
  other.update_until("the inspector's track", [&] { return contains(other.track_titles(), "talk;"); });
}

TEST_CASE("the prompt for a clock rate takes only a rate") {
  double gigahertz = 0;
  CHECK(contains(submit_prompt(clock_rate_prompt(gigahertz), "fast"), "not a rate"));
  CHECK(gigahertz == 0);
  CHECK(submit_prompt(clock_rate_prompt(gigahertz), "2.5 GHz") == "");
  CHECK(gigahertz == 2.5);
}
