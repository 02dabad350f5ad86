#include <fmt/core.h>

#include <filesystem>

#include "client/analysis/statistics.hpp"
#include "tests/bench/parts.hpp"
#include "tests/support/memory.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

constexpr double kMegabyte = 1e6;

struct Contender {
  Samples thread_time;
  Samples all_time;  // of every thread, the recorder's too
  Samples wall_time;
  Samples program_bytes;
  Samples outer_bytes;  // of the command itself, which may be the recorder

  void run(const Words& command, const Words& variables = {}) {
    constexpr Nanos kLongest = 600 * kSecond;
    const Nanos start = now();
    Child child(command, variables);
    int64_t bytes = 0;
    wait_until(
        "the workload",
        [&] {
          bytes = std::max(bytes, peak_resident_bytes(std::to_string(child.pid())));
          return !child.is_running();
        },
        kLongest);
    wall_time.values.push_back(static_cast<double>(now() - start));
    const Outcome outcome = child.wait();
    if (outcome.status != 0) throw std::runtime_error("the workload failed: " + outcome.errors);
    thread_time.values.push_back(std::stod(outcome.output));
    program_bytes.values.push_back(std::stod(outcome.output.substr(outcome.output.find(' '))));
    all_time.values.push_back(static_cast<double>(outcome.cpu_time));
    outer_bytes.values.push_back(static_cast<double>(bytes));
  }
};

Words workload(const std::string& kind, int64_t zones, const std::string& pace) {
  return {built("kymo-workload-" + kind), std::to_string(zones), pace};
}

Words recorded(const std::string& path, int64_t zones, const std::string& pace) {
  Words command = workload("kymo", zones, pace);
  command.insert(command.begin(), {built("kymo"), "record", "-o", path, "--"});
  return command;
}

}  // namespace

void measure_recording(const std::string& pace, const Captures& captures, Results& results) {
  Contender none;
  Contender bare;
  Contender kymo;
  Contender idle;
  int64_t missing = 0;
  for (int round = 0; round < kRounds; ++round) {
    std::filesystem::remove(captures.many);
    none.run(workload("none", kManyZones, pace));
    bare.run(workload("bare", kManyZones, pace));
    kymo.run(recorded(captures.many, kManyZones, pace));
    const Info found = info(captures.many);
    missing +=
        std::abs(kManyZones - found.zones) + found.unfinished_zones + found.lost_events + (found.complete ? 0 : 1);
    if (pace == "flat") idle.run(workload("kymo", kManyZones, pace), {"KYMO_MODE=on-demand"});
  }
  Contender().run(recorded(captures.few, kFewZones, pace));

  const auto zones = static_cast<double>(kManyZones);
  Results::figure("thread CPU with no zones, ns a call", none.thread_time.text(zones));
  if (pace == "flat") Results::figure("  Kymo, not recording", idle.thread_time.text(zones));
  Results::figure("  bare loop", bare.thread_time.text(zones));
  Results::figure("  Kymo, recorded", kymo.thread_time.text(zones));
  results.goal("  recorded over bare", kymo.thread_time.median() / bare.thread_time.median(), 1.3, "times");
  Results::figure("CPU of program, server and recorder, ns a zone", kymo.all_time.text(zones));
  Results::figure("start to end of the bare loop, s", bare.wall_time.text(kSecond, 2));
  Results::figure("start to finished file, s", kymo.wall_time.text(kSecond, 2));
  results.goal("zones missing or lost, in all rounds", static_cast<double>(missing), 0, "");
  results.goal("most memory added to the program",
               (kymo.program_bytes.greatest() - none.program_bytes.median()) / kMegabyte, 64, "MB");
  results.goal("most memory in the recorder", kymo.outer_bytes.greatest() / kMegabyte, 128, "MB");
  Results::figure("file bytes a zone, with the index",
                  fmt::format("{:.2f}", static_cast<double>(std::filesystem::file_size(captures.many)) / zones));
}

void measure_opening(const Captures& captures, Results& results) {
  constexpr int kRuns = 8 * kRounds;
  for (const bool whole : {true, false}) {
    Samples command[2];
    Samples work[2];
    for (int run = 0; run < 2 * kRuns; ++run) {
      const std::string& path = run % 2 == 0 ? captures.few : captures.many;
      const Nanos start = now();
      const std::shared_ptr<Capture> capture = must_open(path);
      const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
      const Nanos third = (snapshot->end - snapshot->begin) / 3;
      Scope scope = Scope::everything(*snapshot);
      if (!whole) scope.range = {snapshot->begin + third, snapshot->end - third};
      Reader reader(*capture);
      if (statistics(reader, *snapshot, scope).size() != 4) throw std::runtime_error("the statistics are wrong");
      work[run % 2].values.push_back(static_cast<double>(now() - start));

      Words words = kymo_command({"stats", path});
      if (!whole)
        words.insert(words.end(), {"--from", fmt::format("{}ns", third), "--to", fmt::format("{}ns", 2 * third)});
      const Nanos launch = now();
      if (Child(words).wait().status != 0) throw std::runtime_error("kymo stats failed");
      command[run % 2].values.push_back(static_cast<double>(now() - launch));
    }
    Results::figure(whole ? "`kymo stats`, 1 M zones, ms" : "the same of the middle third, 1 M zones, ms",
                    command[0].text(kMillisecond, 2));
    Results::figure("  100 M zones", command[1].text(kMillisecond, 2));
    results.goal("  100 M over 1 M", command[1].median() / command[0].median(), 3, "times");
    results.goal(fmt::format("  without the process's start ({:.0f} µs for 100 M)", work[1].median() / kMicrosecond),
                 work[1].median() / work[0].median(), 3, "times");
  }
}

}  // namespace kymo::bench
