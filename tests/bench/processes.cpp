// Benchmarks one recorder, and one viewer, that 256 processes on 32 pretended machines call at once.
#include <fmt/core.h>

#include <csignal>
#include <deque>

#include "client/viewer/app/screen.hpp"
#include "tests/bench/parts.hpp"
#include "tests/bench/picture.hpp"
#include "tests/bench/thread_time.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/sockets.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

constexpr int kCallers = 256;
constexpr int kCallersPerMachine = 8;
constexpr const char* kCallersToken = "KYMO_TOKEN=for the benchmark";

std::string free_address() {
  std::string address;
  bind_to_loopback(address);
  return address;
}

/// Adds callers up to that number. Each records 2,100 zones a second.
void start_callers(std::deque<Child>& callers, size_t count, const std::string& address) {
  while (callers.size() < count) {
    const size_t machine = callers.size() / kCallersPerMachine;
    callers.emplace_back(Words{built("kymo-host"), std::to_string(1000 * (machine + 1)), "0", "20"},
                         Words{"KYMO_RECORDER=" + address, kCallersToken, fmt::format("PMI_RANK={}", callers.size())});
  }
}

/// Ends all callers at once, and returns how many events they have recorded.
int64_t end_callers(std::deque<Child>& callers) {
  int64_t events = 0;
  for (const Child& caller : callers) caller.send_line("\n");
  for (Child& caller : callers) events += std::stoll(caller.wait().output.substr(std::string_view("ready\n").size()));
  return events;
}

void measure_recorder_of_callers(const std::string& path, Results& results) {
  constexpr unsigned kSeconds = 20;
  const std::string address = free_address();
  Child recorder(kymo_command({"record", "-o", path, "--listen", address}), {kCallersToken});
  std::deque<Child> callers;
  start_callers(callers, kCallers, address);
  sleep(kSeconds);
  const int64_t emitted = end_callers(callers);
  recorder.signal(SIGINT);
  const Outcome outcome = recorder.wait();
  must_succeed(outcome);

  const std::shared_ptr<const Snapshot> snapshot = must_open(path)->snapshot();
  int64_t kept = 0;
  for (const Stream& stream : snapshot->streams) kept += static_cast<int64_t>(stream.events);
  Nanos error = 0;
  for (const Machine& machine : snapshot->machines) error = std::max(error, machine.clock.measured_error);
  const auto seconds = static_cast<double>(snapshot->end - snapshot->begin) / kSecond;
  Results::figure("processes, machines", fmt::format("{}, {}", snapshot->processes.size(), snapshot->machines.size()));
  Results::figure("events a second, M", fmt::format("{:.2f}", static_cast<double>(kept) / seconds / 1e6));
  Results::figure("the recorder's CPU, cores",
                  fmt::format("{:.2f}", static_cast<double>(outcome.cpu_time) / kSecond / seconds));
  Results::figure("the widest clock bound, ms", fmt::format("{:.2f}", static_cast<double>(error) / kMillisecond));
  results.goal("emitted events that are not in the capture", static_cast<double>(std::abs(emitted - kept)), 0,
               "events");
  results.goal("the recorder's peak memory", static_cast<double>(outcome.peak_megabytes), 512, "MB");
}

/// The CPU time of the window's thread for each frame, while it follows `shown` of the callers. Another recorder takes
/// the rest, so that the cores are always as busy.
Samples frames_with_callers(const std::string& path, size_t shown) {
  constexpr int kFollowedFrames = 400;
  Picture picture;
  Workspace workspace([] {}, Preferences());
  Screen screen;
  const auto draw = [&] {
    workspace.update();
    picture.draw([&](Canvas& canvas) { screen.draw(canvas, workspace); });
    Document* document = workspace.document();
    return document != nullptr && document->timeline().scene().snapshot != nullptr &&
           document->timeline().scene().snapshot->processes.size() >= shown;
  };
  const std::string address = free_address();
  workspace.switcher.connect({.listen = address, .token = std::strchr(kCallersToken, '=') + 1});
  draw();
  const std::string other = free_address();
  const Child neighbor(kymo_command({"record", "-o", path, "--listen", other}), {kCallersToken});
  std::deque<Child> callers;
  start_callers(callers, shown, address);
  start_callers(callers, kCallers, other);
  settle(draw);

  Samples costs;
  Samples lengths;
  for (int frame = 0; frame < kFollowedFrames; ++frame) {
    const Nanos start = now();
    const Nanos own_start = thread_time();
    draw();
    costs.values.push_back(static_cast<double>(thread_time() - own_start));
    lengths.values.push_back(static_cast<double>(now() - start));
    wait_for_next_frame(start);
  }
  if (!workspace.document()->is_recording() || workspace.document()->summary().lost_events != 0)
    throw std::runtime_error("the callers' streams have broken off");
  Results::figure(
      fmt::format("the viewer on {} of them: a frame's median and 99th, ms", shown),
      fmt::format("{:.1f}, {:.1f}", lengths.median() / kMillisecond, lengths.percentile(99) / kMillisecond));
  Results::figure("  CPU of the window's own thread",
                  fmt::format("{:.1f}, {:.1f}", costs.median() / kMillisecond, costs.percentile(99) / kMillisecond));
  return costs;
}

}  // namespace

void measure_processes(const std::string& path, Results& results) {
  constexpr size_t kScreenful = 16;
  measure_recorder_of_callers(path, results);
  const Samples few = frames_with_callers(path, kScreenful);
  const Samples all = frames_with_callers(path, kCallers);
  results.goal("its 99th percentile on all, over that on a screenful", all.percentile(99) / few.percentile(99), 2,
               "times");
}

}  // namespace kymo::bench
