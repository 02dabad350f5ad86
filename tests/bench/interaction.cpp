// Benchmarks the viewer's cost during interaction and while it is idle.
#include <fmt/core.h>
#include <unistd.h>

#include <numbers>

#include "client/analysis/units.hpp"
#include "client/viewer/app/screen.hpp"
#include "tests/bench/parts.hpp"
#include "tests/bench/picture.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/x_display.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

constexpr int kScriptFrames = 1200;

/// One frame of scripted input. The script zooms from the whole capture to 100 ns and back, twice, while it pans.
void follow_script(Timeline& timeline, int frame) {
  const Snapshot& snapshot = *timeline.scene().snapshot;
  const TimeView& view = timeline.view();
  const double depth = 1 - std::abs(1 - 4.0 * (frame % (kScriptFrames / 2)) / kScriptFrames);
  const auto whole = static_cast<double>(snapshot.end - snapshot.begin);
  const double span = whole * std::pow(100 / whole, depth);
  timeline.zoom(view.width() * (frame < kScriptFrames / 2 ? 0.3 : 0.7), view.scale() * view.width() / span);
  timeline.viewport().pan(std::round(40 * std::sin(2 * std::numbers::pi * frame / 170)));
}

/// Plays the script. Loading runs in the background, as in the real window.
void play(const std::string& name, Results& results, const std::function<void(int)>& frame) {
  Samples costs;
  for (int number = 0; number < kScriptFrames; ++number) {
    const Nanos start = now();
    frame(number);
    costs.values.push_back(static_cast<double>(now() - start));
    wait_for_next_frame(start);
  }
  Results::figure(name + ", ms a frame", costs.text(kMillisecond, 2));
  results.goal("  99th percentile over median", costs.percentile(99) / costs.median(), 2, "times");
}

void measure_window(Picture& picture, const std::string& path, Results& results) {
  Preferences preferences;
  preferences.arrangement.use_preset(Preset::general);
  preferences.show(Preferences::Tab::events);
  Workspace workspace([] {}, preferences);
  Screen screen;
  const auto draw = [&] {
    workspace.update();
    picture.draw([&](Canvas& canvas) { screen.draw(canvas, workspace); });
  };
  workspace.switcher.open(path);
  settle([&] { return draw(), workspace.document() != nullptr && workspace.document()->timeline().is_settled(); });
  Document& document = *workspace.document();
  Timeline& timeline = document.timeline();

  const auto time_until = [&](const std::string& what, const std::function<bool()>& is_done) {
    const Nanos start = now();
    settle([&] { return draw(), is_done(); });
    Results::figure(what, format_time(now() - start));
  };
  document.finder.form.fields = {"middle"};
  document.show_finder(true);
  time_until("Find by name: until the count is whole", [&] { return timeline.scene().searched == 1; });
  if (timeline.scene().matches != kManyZones / 4) throw std::runtime_error("Find has counted wrongly");
  document.finder.form.fields = {"leaf", ">300ns"};
  document.apply_find();
  time_until("Find by duration: until count and picture are whole", [&] { return timeline.is_settled(); });

  play("The whole window with Find and Events, scrubbed", results, [&](int number) {
    follow_script(timeline, number);
    timeline.scrub(number % timeline.view().width());
    draw();
  });
  settle([&] { return draw(), document.events.is_settled(); });
  if (std::abs(document.events.rows()[0].position.time - *timeline.caret()) > kSecond / 10)
    throw std::runtime_error("the events are not at the caret");
}

Nanos cpu_time_of(int pid) {
  clockid_t clock = 0;
  if (clock_getcpuclockid(pid, &clock) != 0) throw std::runtime_error("the viewer has gone");
  return read_clock(clock);
}

void measure_idling(const std::string& path, Results& results) {
  const Folder folder;
  const XDisplay display;
  Child viewer({built("kymo"), "view", "--report", folder / "report", path}, {display.variable()});
  const auto wait_for = [&](const char* line) {
    wait_until(line, [&] { return contains(read_file(folder / "report"), line); });
  };
  wait_for("settled=true");
  display.xdotool({"mousemove", "600", "260", "key", "ctrl+f"});
  wait_for("find=typing");
  sleep(2);
  const Nanos start = now();
  const Nanos before = cpu_time_of(viewer.pid());
  sleep(10);
  results.goal("An idle window, with the cursor in a field",
               100.0 * static_cast<double>(cpu_time_of(viewer.pid()) - before) / static_cast<double>(now() - start), 1,
               "% of a core");
}

}  // namespace

void play_script(Picture& picture, Capture& capture, const std::string& name, bool shows_threads, Results& results) {
  Loader loader([] {});
  Timeline timeline(capture, &loader, false);
  timeline.edit_tracks().shows_code = shows_threads;
  picture.prepare(timeline);
  settle([&] { return picture.draw(timeline), timeline.is_settled(); });
  play(name, results, [&](int number) {
    follow_script(timeline, number);
    picture.draw(timeline);
  });
}

void measure_interaction(const Captures& captures, Results& results) {
  {
    Picture picture;
    play_script(picture, *must_open(captures.many), "The timeline, panned and zoomed", true, results);
    measure_window(picture, captures.many, results);
  }
  measure_idling(captures.many, results);
}

}  // namespace kymo::bench
