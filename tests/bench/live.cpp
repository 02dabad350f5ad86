// Benchmarks the viewer's cost and latency while it follows a running program.
#include <fmt/core.h>

#include "client/viewer/app/screen.hpp"
#include "tests/bench/parts.hpp"
#include "tests/bench/picture.hpp"
#include "tests/bench/thread_time.hpp"

namespace kymo::bench {

using namespace kymo::test;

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
      for (const auto& track : workspace.document()->timeline().scene().snapshot->tracks)
        newest = track->kind == TrackKind::zones ? std::max(newest, track->time) : newest;
      return newest;
    };
    const size_t index = run % paces.size();
    const auto command = [](const char* pace) { return Words{built("kymo-workload-kymo"), pace, "100000000000"}; };
    const Folder folder;
    std::optional<Child> neighbor;
    if (index == kControl) {
      const Words flat = command("flat");
      neighbor.emplace(kymo_command({"record", "-o", folder / "flat.kymo", "--", flat[0], flat[1], flat[2]}));
    }
    workspace.switcher.connect({.command = command(paces[index])});
    settle([&] { return draw() != kStartOfTime; });
    for (int frame = 0; frame < 2 * kLiveFrames; ++frame) {
      const Nanos start = now();
      const Nanos own_start = thread_time();
      const Nanos newest = draw();
      if (frame >= kLiveFrames / 2) {
        costs[index].values.push_back(static_cast<double>(now() - start));
        own_costs[index].values.push_back(static_cast<double>(thread_time() - own_start));
        delays[index].values.push_back(static_cast<double>(now() - newest));
      }
      wait_for_next_frame(start);
    }
    if (!workspace.document()->is_recording() || workspace.document()->summary().lost_events != 0)
      throw std::runtime_error("the live stream has broken off");
  }
  const auto describe = [](const Samples& samples) {
    return fmt::format("{:.1f}, {:.1f}", samples.median() / kMillisecond, samples.percentile(99) / kMillisecond);
  };
  for (size_t index = 0; index < paces.size(); ++index) {
    Results::figure(
        fmt::format("'{}'{}: a frame's median and 99th, ms", paces[index], index == kControl ? " on busy cores" : ""),
        describe(costs[index]));
    Results::figure("  CPU of the window's own thread", describe(own_costs[index]));
    Results::figure("  from the newest event to its pixel", describe(delays[index]));
  }
  results.goal("the 99th percentile flat out, over that for 'service'",
               costs[kFlat].percentile(99) / costs[0].percentile(99), 1.25, "times");
  results.goal("  over that for 'service' on cores that are as busy",
               costs[kFlat].percentile(99) / costs[kControl].percentile(99), 1.25, "times");
}

}  // namespace kymo::bench
