// Benchmarks the overhead of scheduling events, of sampling, and of recording every function call.
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <numeric>

#include "server/observe/sources/events.hpp"
#include "tests/bench/parts.hpp"
#include "tests/support/ordinary_user.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

Outcome run_successfully(const Words& command, const Words& variables = {}) {
  Outcome outcome = run(command, variables);
  must_succeed(outcome);
  return outcome;
}

double seconds_of(const Words& command) {
  const Nanos start = now();
  run_successfully(command);
  return static_cast<double>(now() - start) / kSecond;
}

uintmax_t bytes_in(const std::string& folder) {
  uintmax_t bytes = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder))
    bytes += entry.is_regular_file() ? entry.file_size() : 0;
  return bytes;
}

/// Runs one of kymo-busy's scenarios that time themselves.
class Watched {
 public:
  enum class Mode { alone, alone_again, timer, scheduling, sampling, perf };

  Watched(const std::string& scenario, uint32_t argument) : arguments_{scenario, std::to_string(argument)} {}

  /// Returns the time that the scenario's work took.
  double run(Mode mode) {
    // A program that links Kymo is not sampled by default.
    Words words{user_.program(mode >= Mode::sampling ? "kymo-busy" : "kymo-busy-zones")};
    words.insert(words.end(), arguments_.begin(), arguments_.end());
    if (mode == Mode::timer) return run_with_timer(words);
    if (mode == Mode::perf) return run_with_perf(words);
    if (mode < Mode::scheduling) return std::stod(run_successfully(user_.command(words)).output);
    const std::string path = user_.folder / "watched.kymo";
    words.insert(words.begin(), {user_.program("kymo"), "record", "-o", path, "--"});
    const double time = std::stod(run_successfully(user_.command(words)).output);
    last = info(path);
    if (mode == Mode::sampling) capture_bytes = static_cast<double>(std::filesystem::file_size(path));
    if (last.scheduling != "exact" || (last.samples != 0) != (mode == Mode::sampling))
      throw std::runtime_error("the program was not watched as intended: " + last.warnings);
    return time;
  }

  Info last;
  double capture_bytes = 0;
  double perf_bytes = 0;

 private:
  double run_with_perf(Words words) {
    const std::string path = user_.folder / "perf.data";
    std::filesystem::remove(path);
    words.insert(words.begin(), {"perf", "record", "--quiet", "--no-buildid", "--no-bpf-event", "-e", "cpu-clock", "-F",
                                 "1000", "--call-graph", "dwarf", "-o", path, "--"});
    const double time = std::stod(run_successfully(user_.command(words)).output);
    perf_bytes = static_cast<double>(std::filesystem::file_size(path));
    return time;
  }

  /// The control: the kernel's timer interrupts the program as for sampling, but takes no stack and stores nothing.
  double run_with_timer(const Words& words) {
    perf_event_attr event = sources::event_for(Counter::cpu_clock);
    event.sample_period = kSecond / ObserveOptions::kUsualRate;
    const int own[] = {gettid()};
    sources::EventSet timer;
    if (timer.attach(event, {own, true, true}) != 0) throw std::runtime_error("the kernel refuses a timer");
    const double time = std::stod(run_successfully(user_.command(words)).output);
    std::vector<uint64_t> counts(sources::count_cores());
    timer.add_counts(counts);
    if (std::accumulate(counts.begin(), counts.end(), 0.0) < time / 2)
      throw std::runtime_error("the timer did not follow the program");
    return time;
  }

  OrdinaryUser user_;
  Words arguments_;
};

using Mode = Watched::Mode;

/// Measuring an overhead of 1% needs many short rounds, each compared with an unobserved run of the same round.
void measure_busy(uint32_t threads, Results& results) {
  constexpr size_t kStartUpRounds = 61;
  constexpr size_t kModes = 6;
  Watched watched("busy", threads);
  Samples added[kModes];
  Samples over_perf;
  for (size_t round = 0; round < kStartUpRounds; ++round) {
    double times[kModes];
    for (size_t turn = 0; turn < kModes; ++turn) {
      const size_t mode = (round + turn) % kModes;
      times[mode] = watched.run(static_cast<Mode>(mode));
    }
    for (size_t mode = 0; mode < kModes; ++mode) added[mode].values.push_back(100 * (times[mode] / times[0] - 1));
    over_perf.values.push_back(times[static_cast<size_t>(Mode::sampling)] / times[static_cast<size_t>(Mode::perf)]);
  }
  const auto middle = [&](Mode mode) {
    const Samples& all = added[static_cast<size_t>(mode)];
    return fmt::format("(half of the rounds from {:.1f} to {:.1f})", all.percentile(25), all.percentile(75));
  };
  const auto median = [&](Mode mode) { return added[static_cast<size_t>(mode)].median(); };
  Results::figure(fmt::format("busy threads: {}; a second run alone adds", threads),
                  fmt::format("{:.2f} % {}", median(Mode::alone_again), middle(Mode::alone_again)));
  Results::figure("  the kernel's timer alone, at 1 kHz",
                  fmt::format("{:.2f} % {}", median(Mode::timer), middle(Mode::timer)));
  results.goal("  scheduling " + middle(Mode::scheduling), median(Mode::scheduling), 1, "%");
  Results::figure("  sampling", fmt::format("{:.2f} % {}", median(Mode::sampling), middle(Mode::sampling)));
  Results::figure("  perf with DWARF stacks", fmt::format("{:.2f} % {}", median(Mode::perf), middle(Mode::perf)));
  results.goal("  the program's time, sampled by Kymo over by perf", over_perf.median(), 1, "times");
  results.goal("  file size, Kymo's over perf's", watched.capture_bytes / watched.perf_bytes, 0.1, "times");
}

void measure_switches() {
  constexpr uint32_t kRoundTrips = 100'000;
  Watched watched("rally", kRoundTrips);
  Samples alone;
  Samples recorded;
  for (int round = 0; round < kRounds; ++round) {
    alone.values.push_back(watched.run(Mode::alone));
    recorded.values.push_back(watched.run(Mode::scheduling));
  }
  Results::figure("two threads that only wake each other, ns a switch", alone.text(2 * kRoundTrips, 0));
  Results::figure("  with scheduling", recorded.text(2 * kRoundTrips, 0));
  Results::figure("  warnings of the last round", watched.last.warnings.empty() ? "none" : watched.last.warnings);
}

}  // namespace

void measure_watching(Results& results) {
  if (!has_perf_events()) return Results::figure("not measured", "an ordinary user gets no perf events here");
  measure_busy(1, results);
  measure_busy(2 * sources::count_cores(), results);
  measure_switches();
}

void measure_calls(const std::string& path, Results& results) {
  constexpr int64_t kCalls = 29'860'703;
  const Folder folder;
  Samples empty;
  Samples with_kymo;
  Samples with_uftrace;
  int64_t missing = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::filesystem::remove(path);
    std::filesystem::remove_all(folder / "data");
    empty.values.push_back(seconds_of({built("kymo-calls-plain"), "fib", "35"}));
    with_kymo.values.push_back(
        seconds_of(kymo_command({"record", "-o", path, "--", built("kymo-calls"), "fib", "35"})));
    with_uftrace.values.push_back(seconds_of(
        {"uftrace", "record", "--no-libcall", "-d", folder / "data", built("kymo-calls-plain"), "fib", "35"}));
    missing += std::abs(stats(path).at("calls::fib").count - kCalls);
  }
  if (!contains(run_successfully({"uftrace", "report", "-d", folder / "data"}).output, std::to_string(kCalls)))
    throw std::runtime_error("uftrace did not record every call");
  const auto our_bytes = static_cast<double>(std::filesystem::file_size(path));
  const auto their_bytes = static_cast<double>(bytes_in(folder / "data"));
  Results::figure("with empty hooks, s", empty.text(1, 2));
  Results::figure("start to finished file with uftrace, s", with_uftrace.text(1, 2));
  Results::figure("  with Kymo", with_kymo.text(1, 2));
  results.goal("  Kymo over uftrace", with_kymo.median() / with_uftrace.median(), 0.333, "times");
  results.goal(fmt::format("file size, {:.1f} MB over {:.0f} MB", our_bytes / 1e6, their_bytes / 1e6),
               our_bytes / their_bytes, 0.1, "times");
  results.goal("calls missing, in all rounds", static_cast<double>(missing), 0, "");
}

}  // namespace kymo::bench
