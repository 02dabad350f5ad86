// Machines as groups in the timeline, and as a choice of the panels' scope.
#include <doctest/doctest.h>

#include "client/viewer/models/queries/scope_choice.hpp"
#include "tests/client/analysis/machines/cluster.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("machine_timeline");

namespace {

struct ClusterTimeline {
  ClusterTimeline() {
    timeline.resize(1000, 2000, 1);
    timeline.update();
  }

  const std::vector<TrackHeader>& headers() {
    timeline.update();
    return timeline.scene().list.headers;
  }
  const TrackHeader& header(const std::string& title) {
    const auto found = std::ranges::find(headers(), title, &TrackHeader::title);
    if (found == timeline.scene().list.headers.end()) throw std::runtime_error("no track is named " + title);
    return *found;
  }
  /// The titles of all but the threads.
  std::string outline() {
    std::string text;
    for (const TrackHeader& each : headers()) {
      if (each.id.kind != DisplayKind::zones)
        text.append(each.prefers_short_title ? each.short_title : each.title).append(";");
    }
    return text;
  }
  std::string hovered_facts(double x, int y) {
    timeline.point_at(Timeline::Pointer{x, y});
    timeline.update();
    std::string text;
    if (!timeline.scene().hovered) return text;
    for (const Fact& fact : timeline.scene().hovered->description.facts)
      text.append(fact.name).append(": ").append(fact.value).append(";");
    return text;
  }
  void filter(const std::string& expression) { timeline.edit_tracks().filter = *Pattern::expression(expression); }

  Folder folder;
  std::shared_ptr<Capture> capture = must_open(save_cluster(folder / "cluster.kymo"));
  Timeline timeline{*capture, nullptr, false};
};

}  // namespace

TEST_CASE_FIXTURE(ClusterTimeline, "each machine heads its own processes and cores, in order of rank") {
  CHECK(!contains(outline(), "core"));
  timeline.edit_tracks().expands_threads = true;
  CHECK(outline() ==
        "node;solver · rank 0 (pid 100);System;core 0;core 1;core 2;core 3;box;solver · rank 1 (pid 100);System;core "
        "0;core 1;box (2);solver · rank 2 (pid 100);");
  CHECK(header("node").tag == "± 2.000 ms");
  CHECK(header("box").tag == "reference clock");
  CHECK(header("box (2)").tag == "clock unknown");
  const std::string facts = hovered_facts(900, header("node").top + 5);
  CHECK(contains(facts, "Offset: +3.000 s;Drift: +50.0 ppm;Least round trip: 4.000 ms;"));

  timeline.track_area().toggle(header("node").id);
  timeline.track_area().hide(header("box (2)").id);
  CHECK(outline() == "node;box;solver · rank 1 (pid 100);System;core 0;core 1;");
}

TEST_CASE_FIXTURE(ClusterTimeline, "a filter finds a machine, or a track on each") {
  filter(expression_for(header("box").key));
  CHECK(outline() == "box;solver · rank 1 (pid 100);System;core 0;core 1;");
  filter("^core 3$");
  CHECK(outline() == "node;System;core 3;");
  filter("pid 100 on node");
  CHECK(outline() == "node;solver · rank 0 (pid 100);");
  filter(expression_for(header("solver · rank 0 (pid 100)").key));
  CHECK(contains(outline(), "rank 0"));
}

TEST_CASE_FIXTURE(ClusterTimeline, "each machine's X-Ray has its own cores") {
  timeline.edit_tracks().xray = true;
  std::vector<int> tops;
  for (const TrackHeader& each : headers()) {
    if (each.title == "X-Ray") tops.push_back(each.top + each.height / 2);
  }
  REQUIRE(tops.size() == 3);
  CHECK(hovered_facts(5, tops[0]) == "Of: 4 cores;");
  CHECK(hovered_facts(5, tops[1]) == "Of: 2 cores;");
  CHECK(hovered_facts(5, tops[2]).empty());
}

TEST_CASE_FIXTURE(ClusterTimeline, "an arrow between machines gives the bound on its length, also to a folded one") {
  timeline.edit_tracks().shows_arrows = true;
  for (int round = 0; round < 2; ++round) {
    timeline.update();
    REQUIRE(timeline.scene().arrows.all.size() == 1);
    const Arrow arrow = timeline.scene().arrows.all[0];
    const std::string facts =
        hovered_facts((arrow.from_x + arrow.to_x) / 2, static_cast<int>((arrow.from_y + arrow.to_y) / 2));
    CHECK(contains(facts, "Length: 200.0 ms ± 2.000 ms;"));
    CHECK(contains(facts, "rank 0 on node;"));
    timeline.track_area().toggle(header("node").id);
  }
}

TEST_CASE_FIXTURE(ClusterTimeline, "the panels' scope can be some machines") {
  Reader reader(*capture);
  const ScopeChoice choice{.machines = std::set{MachineIndex(2)}};
  const ResolvedScope resolved = resolve(choice, timeline, reader, capture->dictionary);
  const std::vector<NameRow> rows = statistics(reader, *capture->snapshot(), resolved.scope);
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].count() == 3);
  CHECK(whole_title(resolved, choice, *capture->snapshot(), capture->dictionary) == "Whole capture, on box (2)");
}

TEST_SUITE_END();
