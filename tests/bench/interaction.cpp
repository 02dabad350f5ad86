// What the viewer costs while it is used, and while it is not.
#include <fmt/core.h>
#include <unistd.h>

#include <numbers>

#include "client/analysis/scope.hpp"
#include "client/analysis/units.hpp"
#include "client/ui/screen.hpp"
#include "tests/bench/parts.hpp"
#include "tests/bench/picture.hpp"
#include "tests/bench/thread_time.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/x_display.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

constexpr int kScriptFrames = 1200;

/// One frame of a hand's work: it zooms from the whole capture to 100 ns and back, twice, while it pans to and fro.
void follow_script(Timeline& timeline, int frame) {
  const Snapshot& snapshot = *timeline.scene().snapshot;
  const TimeView& view = timeline.view();
  const double depth = 1 - std::abs(1 - 4.0 * (frame % (kScriptFrames / 2)) / kScriptFrames);
  const auto whole = static_cast<double>(snapshot.end - snapshot.begin);
  const double span = whole * std::pow(100 / whole, depth);
  timeline.zoom(view.width() * (frame < kScriptFrames / 2 ? 0.3 : 0.7), view.scale() * view.width() / span);
  timeline.pan(std::round(40 * std::sin(2 * std::numbers::pi * frame / 170)));
}

/// Sixty frames a second, or as many as there is time for.
void wait_for_next_frame(Nanos last_start) {
  usleep(static_cast<useconds_t>(std::max<Nanos>(last_start + kSecond / 60 - now(), 0) / kMicrosecond));
}

/// Loading goes on beside the frames, as in the window.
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

void settle(const std::function<bool()>& update) {
  wait_until("the view", update, 300 * kSecond);
}

void measure_window(Picture& picture, const std::string& path, Results& results) {
  Workspace workspace([] {}, Preferences{.tab = Preferences::Tab::events});
  Screen screen;
  const auto draw = [&] {
    workspace.update();
    picture.draw([&](Canvas& canvas) { screen.draw(canvas, workspace); });
  };
  workspace.open(path);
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
  if (std::abs(document.events.rows()[0].place.time - *timeline.caret()) > kSecond / 10)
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

/// A capture with only the threads that the view shows.
std::shared_ptr<Capture> visible_part(const std::string& path, const DisplayList& list) {
  std::shared_ptr<Capture> capture = must_open(path);
  auto snapshot = std::make_shared<Snapshot>(*capture->snapshot());
  std::vector<std::optional<uint32_t>> places(snapshot->threads.size());
  std::vector<std::shared_ptr<const Thread>> threads;
  for (const TrackHeader& header : list.headers) {
    if (header.id.kind != TrackKind::thread) continue;
    const auto copy = [&](uint32_t place, uint32_t schedule) {
      auto thread = std::make_shared<Thread>(*snapshot->threads[place]);
      thread->schedule = schedule;
      places[place] = threads.size();
      threads.push_back(thread);
    };
    const uint32_t schedule = snapshot->threads[header.id.place]->schedule;
    const bool has_another = schedule != kNowhere && schedule != header.id.place;
    const uint32_t moved =
        schedule != kNowhere ? static_cast<uint32_t>(threads.size()) + (has_another ? 1 : 0) : kNowhere;
    copy(header.id.place, moved);
    if (has_another) copy(schedule, moved);
  }
  std::vector<std::shared_ptr<const Series>> all;
  for (const auto& series : snapshot->series) {
    if (belongs_to_thread(series->kind) && !places[series->thread]) continue;
    auto copy = std::make_shared<Series>(*series);
    if (belongs_to_thread(series->kind)) copy->thread = *places[series->thread];
    all.push_back(copy);
  }
  snapshot->threads = threads;
  snapshot->series = all;
  capture->publish(snapshot);
  return capture;
}

}  // namespace

void measure_interaction(const Captures& captures, Results& results) {
  {
    Picture picture;
    const std::shared_ptr<Capture> capture = must_open(captures.many);
    Loader loader([] {});
    Timeline timeline(*capture, &loader, false);
    picture.prepare(timeline);
    settle([&] { return picture.draw(timeline), timeline.is_settled(); });
    play("The timeline, panned and zoomed", results, [&](int number) {
      follow_script(timeline, number);
      picture.draw(timeline);
    });
    measure_window(picture, captures.many, results);
  }
  measure_idling(captures.many, results);
}

void measure_live(Results& results) {
  constexpr int kLiveFrames = 120;
  Picture picture;
  // The last is the control: the service's stream again, while another process records flat out.
  constexpr size_t kFlat = 2;
  constexpr size_t kControl = 3;
  const std::array<const char*, 4> paces{"service", "working", "flat", "service"};
  std::array<Samples, paces.size()> costs;
  std::array<Samples, paces.size()> own_costs;
  std::array<Samples, paces.size()> delays;
  for (size_t run = 0; run < 5 * paces.size(); ++run) {
    Workspace workspace([] {}, Preferences());
    Screen screen;
    // Returns the time of the newest event in the picture.
    const auto draw = [&] {
      workspace.update();
      picture.draw([&](Canvas& canvas) { screen.draw(canvas, workspace); });
      Nanos newest = kStartOfTime;
      if (workspace.document() == nullptr || workspace.document()->timeline().scene().snapshot == nullptr)
        return newest;
      for (const auto& thread : workspace.document()->timeline().scene().snapshot->threads)
        newest = thread->role == Role::zones ? std::max(newest, thread->time) : newest;
      return newest;
    };
    const size_t place = run % paces.size();
    const auto command = [](const char* pace) { return Words{built("kymo-workload-kymo"), pace, "100000000000"}; };
    const Folder folder;
    std::optional<Child> neighbor;
    if (place == kControl) {
      const Words flat = command("flat");
      neighbor.emplace(kymo_command({"record", "-o", folder / "flat.kymo", "--", flat[0], flat[1], flat[2]}));
    }
    workspace.connect({.command = command(paces[place])});
    settle([&] { return draw() != kStartOfTime; });
    for (int frame = 0; frame < 2 * kLiveFrames; ++frame) {
      const Nanos start = now();
      const Nanos own_start = thread_time();
      const Nanos newest = draw();
      if (frame >= kLiveFrames / 2) {
        costs[place].values.push_back(static_cast<double>(now() - start));
        own_costs[place].values.push_back(static_cast<double>(thread_time() - own_start));
        delays[place].values.push_back(static_cast<double>(now() - newest));
      }
      wait_for_next_frame(start);
    }
    if (!workspace.document()->is_recording() || workspace.document()->summary().lost_events != 0)
      throw std::runtime_error("the live stream has broken off");
  }
  const auto describe = [](const Samples& samples) {
    return fmt::format("{:.1f}, {:.1f}", samples.median() / kMillisecond, samples.percentile(99) / kMillisecond);
  };
  for (size_t place = 0; place < paces.size(); ++place) {
    Results::figure(
        fmt::format("'{}'{}: a frame's median and 99th, ms", paces[place], place == kControl ? " on busy cores" : ""),
        describe(costs[place]));
    Results::figure("  CPU of the window's own thread", describe(own_costs[place]));
    Results::figure("  from the newest event to its pixel", describe(delays[place]));
  }
  results.goal("the 99th percentile flat out, over that for 'service'",
               costs[kFlat].percentile(99) / costs[0].percentile(99), 1.25, "times");
  results.goal("  over that for 'service' on cores that are as busy",
               costs[kFlat].percentile(99) / costs[kControl].percentile(99), 1.25, "times");
}

void measure_threads(const std::string& path, Results& results) {
  constexpr int kThreads = 1000;
  const Outcome outcome = test::kymo({"record", "-o", path, "--", built("kymo-subject"), "threads",
                                      std::to_string(kThreads), std::to_string(kManyZones / kThreads / 2)});
  if (outcome.status != 0 || info(path).zones < kManyZones)
    throw std::runtime_error("the threads were not recorded: " + outcome.errors);

  Picture picture;
  const std::shared_ptr<Capture> capture = must_open(path);
  Timeline all(*capture, nullptr, false);
  picture.prepare(all);
  const std::shared_ptr<Capture> part = visible_part(path, all.scene().list);
  Timeline visible(*part, nullptr, false);
  picture.prepare(visible);

  // The views are of a time at which the first thread is at work. Each is drawn once before it is timed.
  const std::vector<NodeRef>& roots = part->snapshot()->threads.at(0)->roots;
  double worst = 0;
  for (Nanos span = capture->snapshot()->end - capture->snapshot()->begin; span > kMicrosecond; span /= 8) {
    std::array<Samples, 2> costs;
    const Nanos from = (roots.front().begin + roots.back().end - span) / 2;
    for (int round = 0; round < 20 * kRounds; ++round) {
      Timeline& timeline = round % 2 == 0 ? all : visible;
      const Nanos start = now();
      timeline.show({from, from + span}, 0);
      timeline.scrub(900 + round / 2 % 2);
      picture.draw(timeline);
      if (round >= 4) costs[round % 2].values.push_back(static_cast<double>(now() - start));
    }
    if (all.scene().list.strips.size() != visible.scene().list.strips.size())
      throw std::runtime_error("the pictures differ");
    worst = std::max(worst, costs[0].median() / costs[1].median());
    Results::figure(fmt::format("  {} in view: all, and the {} visible, ms", format_time(span),
                                Scope::everything(*part->snapshot()).threads.size()),
                    fmt::format("{:6.2f} {:6.2f}", costs[0].median() / kMillisecond, costs[1].median() / kMillisecond));
  }
  results.goal("All over the visible ones, at the worst zoom", worst, 1.1, "times");
}

}  // namespace kymo::bench
