// Findings on the command line and in the viewer's model, and the lanes and the size of the report.
#include <doctest/doctest.h>

#include <thread>

#include "client/formats/html/lanes.hpp"
#include "client/formats/html/timeline.hpp"
#include "client/formats/html/writer.hpp"
#include "client/viewer/models/reports/findings_model.hpp"
#include "tests/client/analysis/accounting/invented_capture.hpp"
#include "tests/client/analysis/findings/invented_program.hpp"
#include "tests/support/browser.hpp"
#include "tests/support/queries.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

std::string save_game(const std::string& path, const GameFaults& faults) {
  InventedProgram program(2);
  play_game(program, faults);
  return program.live.save(path);
}

/// The findings model on a timeline, as the window drives it.
struct FindingsView {
  FindingsView(const std::shared_ptr<Capture>& shown, bool is_live)
      : capture(shown), timeline(*shown, nullptr, is_live) {
    timeline.resize(1000, 400, 1);
    settle();
  }

  void settle() {
    do {
      timeline.update();
      std::vector<AsyncQueryBase*> queries;
      bool has_changed = false;
      const QuerySource source{capture, timeline.scene().snapshot, [] {}};
      QueryTracker tracker{source, queries, has_changed};
      model.update(tracker, timeline);
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    } while (!model.query().is_settled() || !timeline.is_settled());
  }

  std::shared_ptr<Capture> capture;
  Timeline timeline;
  FindingsModel model;
};

}  // namespace

TEST_SUITE_BEGIN("findings_outputs");

TEST_CASE("kymo stats --findings prints text, JSON and CSV, and takes the narrowing options") {
  const Folder folder;
  const Recording game{save_game(folder / "game", {true, true, true})};
  const std::string text = must_succeed(test::kymo(game.command({"stats", "--findings"})));
  CHECK(text.starts_with("1. Hitch: 3 frames of up to 30."));
  CHECK(contains(text, "\n3. Leak: 'heap' leaks "));
  CHECK(game.column({"stats", "--findings"}, "kind") == "hitch lock leak growth ");
  CHECK(game.json({"stats", "--findings"}, "/rows/2/stack") == R"(["tick","actor 1"])");
  CHECK(game.json({"stats", "--findings"}, "/rows/1/places/0/duration_ns") == "30000001");
  CHECK(game.json({"stats", "--findings"}, "/not_checked") ==
        R"([{"kind":"gpu","reason":"fewer than 20 frames have GPU zones; record with --gpu"}])");
  CHECK(game.column({"stats", "--findings", "--top", "1"}, "kind") == "hitch ");
  CHECK(game.column({"stats", "--findings", "--from", "1s", "--to", "2s"}, "kind") == "leak growth ");
  CHECK(game.column({"stats", "--findings", "--thread", "thread 1"}, "kind").empty());
  CHECK(game.column({"stats", "--findings", "--under", "actor 1"}, "kind") == "leak ");
  CHECK(contains(must_succeed(test::kymo(game.command({"stats", "--findings", "--csv"}))), "start_ns"));
  for (const char* other : {"--locks", "--frames", "--samples"})
    CHECK(test::kymo(game.command({"stats", "--findings", other})).status == 2);
}

TEST_CASE("a click on a finding selects its place, and the markers narrow the list") {
  const Folder folder;
  FindingsView view(must_open(save_game(folder / "game", {true, true, true})), false);
  REQUIRE(view.model.list().size() == 4);
  for (size_t index = 0; index < 4; ++index) {
    view.model.go_to(index, 0, view.timeline);
    view.settle();
    const Range wanted = view.model.list()[index].places[0].range;
    const Range shown = view.timeline.view().range();
    CAPTURE(index);
    CHECK(view.model.chosen() == index);
    CHECK(view.timeline.scene().selected.has_value());
    CHECK(shown.overlap(wanted.from, wanted.to) > (wanted.to - wanted.from) * 99 / 100);
    CHECK(shown.to - shown.from < 5 * (wanted.to - wanted.from));
  }

  view.timeline.marks().set_markers(kSecond, 2 * kSecond);
  view.model.is_between_markers = true;
  view.settle();
  CHECK(view.model.heading() == "2 findings in 1.000 s");
  CHECK(view.model.chosen() == 1);
}

TEST_CASE("a live capture is not checked for each new snapshot, but at once when it ends") {
  StreamBuilder builder(1);
  const auto live = std::make_shared<LiveCapture>();
  builder.begin(0, "all", 0);
  builder.progress(kSecond);
  live->catch_up(builder.bytes());
  const Nanos start = now();
  FindingsView view({live, &live->capture}, true);
  builder.finish(2 * kSecond);
  live->catch_up(builder.bytes());
  view.settle();
  CHECK((view.model.heading() == "No findings in 1.000 s" || now() - start >= FindingsModel::kLiveInterval));
  view.timeline.end_live();
  view.settle();
  CHECK(view.model.heading() == "No findings in 2.000 s");
}

TEST_CASE("lanes have every zone at full detail, and at a coarser one every long zone and all the busy time") {
  StreamBuilder builder(1);
  const Nanos end = add_random_events(builder, 5, 40'000, 0);
  builder.finish(end);
  LiveCapture live;
  live.catch_up(builder.bytes());
  Reader reader(live.capture);
  const std::shared_ptr<const Snapshot> snapshot = live.capture.snapshot();
  const Track& track = *snapshot->tracks[TrackIndex(0)];
  constexpr uint32_t kDepth = 4;
  const LaneRequest request{{}, kDepth, SIZE_MAX};
  using Boxes = std::vector<std::tuple<std::string, Nanos, Nanos>>;
  std::vector<Boxes> expected(kDepth);
  for (const TrueZone& zone : builder.zones[0]) {
    if (zone.depth < kDepth) expected[zone.depth].emplace_back(zone.name, zone.begin, zone.end);
  }

  const std::vector<Lane> exact = lanes_of(reader, track, {}, request).value();
  REQUIRE(exact.size() == kDepth);
  for (uint32_t depth = 0; depth < kDepth; ++depth) {
    Boxes found;
    for (const LaneBox& box : exact[depth])
      found.emplace_back(live.capture.dictionary.text(box.name), box.begin, box.end);
    CHECK((found == expected[depth]));
  }

  for (const Nanos columns : {20, 2000}) {
    const Nanos resolution = end / columns;
    const std::vector<Lane> lanes = lanes_of(reader, track, {resolution}, request).value();
    for (uint32_t depth = 0; depth < kDepth; ++depth) {
      const Lane& lane = lanes.at(depth);
      CHECK(std::ssize(lane) <= 3 * columns);
      size_t faults = 0;
      for (size_t index = 1; index < lane.size(); ++index) faults += lane[index].begin < lane[index - 1].end ? 1 : 0;
      for (const auto& [name, begin, finish] : expected[depth]) {
        const Nanos middle = begin + (finish - begin) / 2;
        const auto box =
            std::partition_point(lane.begin(), lane.end(), [&](const LaneBox& each) { return each.end < middle; });
        const bool is_covered = box != lane.end() && box->begin <= middle;
        const bool is_named =
            is_covered && live.capture.dictionary.text(box->name) == name && box->form != LaneBox::Form::merged;
        faults += (finish - begin > 8 * resolution ? is_named : is_covered) ? 0 : 1;
      }
      CHECK(faults == 0);
    }
  }
  CHECK_FALSE(lanes_of(reader, track, {}, {{}, kDepth, 100}));
}

TEST_CASE("the timeline fits its bytes, and says what it merged") {
  InventedProgram program(2);
  const Findings findings = play_game(program, {true, true, true});
  const Folder folder;
  const std::shared_ptr<Capture> capture = must_open(program.live.save(folder / "game"));
  const ExportJob job{{capture, capture->snapshot(), Scope::everything(*capture->snapshot())}};
  Reader reader(*capture);
  const TimelineHtml whole = timeline_html(reader, job, {}).value();
  CHECK(whole.left_out.empty());
  const size_t most = whole.html.size() * 3 / 4;
  const TimelineHtml merged = timeline_html(reader, job, {most, {}, findings.list[0].places}).value();
  CHECK(merged.html.size() < most + 300);
  CHECK(contains(merged.left_out.at(0), "merges neighbouring zones that are shorter than "));
  CHECK(contains(merged.left_out.at(0), "around findings"));
}

TEST_CASE("a report of many threads with long names that need escaping stays within its size") {
  constexpr uint32_t kThreads = 120;
  StreamBuilder builder(kThreads);
  for (uint32_t thread = 0; thread < kThreads; ++thread) {
    for (Nanos call = 0; call < 40; ++call) {
      builder.begin(thread, std::to_string(thread * 40 + call) + std::string(500, '"'), call * kMillisecond, true);
      builder.end(thread, call * kMillisecond + 900 * kMicrosecond);
    }
  }
  builder.finish(kSecond);
  LiveCapture live;
  live.catch_up(builder.bytes());
  const Folder folder;
  const std::string html =
      must_succeed(test::kymo({"export", live.save(folder / "wide"), "-o", "-", "--format", "html"}));
  CHECK(html.size() <= kMostReportBytes);
  for (const char* part : {"timeline has only 100 of 120 threads", "has no room for the names", "of 4,800 names",
                           "greatest of 4,800 call paths"})
    CHECK_MESSAGE(contains(html, part), part);
}

TEST_CASE("the report lists findings and memory, and its timeline zooms, pans, tells and follows a link") {
  const Folder folder;
  const std::string prefix = "[lib<b>.so]</template>\" ";
  must_succeed(
      test::kymo({"export", save_game(folder / "game", {true, true, true, prefix}), "-o", folder / "report.html"}));
  CHECK(browse(folder, R"(
    say(shown('#findings .tag'), all('b').length, shown('#findings h3')[2].replace(/leaks .* in/, 'leaks in'));
    say(shown('#memory tbody span').slice(0, 2).join('|'));
    const timeline = all('.timeline')[0];
    const canvas = timeline.querySelector('canvas');
    const view = () => [timeline.dataset.shownFrom, timeline.dataset.shownTo].map(Number);
    const span = () => Math.round((view()[1] - view()[0]) / 1e6);
    const send = (Type, name, x, y, more) => {
      const {left, top} = canvas.getBoundingClientRect();
      canvas.dispatchEvent(new page.defaultView[Type](name, {clientX: left + x, clientY: top + y, ...more}));
    };
    const middle = (190 + canvas.clientWidth) / 2;
    say(span());
    all('#findings .finding')[1].querySelector('a').click();
    say(span());
    const tips = new Set();
    for (let y = 0; y < canvas.clientHeight; y += 3) {
      send('PointerEvent', 'pointermove', middle, y);
      if (!all('.tip')[0].hidden) tips.add(all('.tip strong')[0].textContent.replace(/#.*/, '#') + ' ' + all('.tip')[0].lastChild.data.slice(0, 3));
    }
    say([...tips].join('|'));
    send('WheelEvent', 'wheel', middle, 50, {ctrlKey: true, deltaY: -400});
    const before = view()[0];
    send('PointerEvent', 'pointerdown', middle, 50);
    send('PointerEvent', 'pointermove', middle - (canvas.clientWidth - 190) / 2, 50);
    say(span(), Math.round((view()[0] - before) / 1e6));)") ==
        "Hitch,Lock,Leak,Growth 0 'heap' leaks in '" + prefix + "actor 1'\nheap|" + prefix +
            "actor 1 ← tick\n4843\n45\n" + "# 30.|[blocked] 30.|tick 30.|" + prefix + "intern 30.|waiting for " +
            prefix + "table 30.|flush 30.|heap 24 \n11 6\n");
}

TEST_CASE("the report's flame graph leaves out idle threads, and its notes keep the case of names") {
  const Folder folder;
  must_succeed(test::kymo({"export", save_server(folder / "server"), "-o", folder / "report.html"}));
  CHECK(browse(folder, R"(
    say(all('.flame div').filter(box => parseInt(box.style.top) <= 20).map(box => box.textContent + Math.round(parseFloat(box.style.width))));
    say(shown('#tree tbody span').pop());
    say(page.defaultView.getComputedStyle(all('#flame > .note')[0], '::first-letter').textTransform);)") ==
        "all100,main90,[unsampled]10\n[idle threads]\nnone\n");
}

TEST_SUITE_END();
