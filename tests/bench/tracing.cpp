// Benchmarks the overhead of tracing locks and allocations, the latter against heaptrack.
#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "tests/bench/parts.hpp"
#include "tests/bench/variant.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

Outcome run_under(Words before, const Words& command) {
  before.insert(before.end(), command.begin(), command.end());
  return must_run(before);
}

Words recorder(const std::string& path, Words options = {}) {
  options.insert(options.begin(), {"record", "-o", path});
  options.emplace_back("--");
  return kymo_command(options);
}

}  // namespace

void measure_locks(const std::string& path, Results& results) {
  constexpr int64_t kCalls = 20'000'000;
  std::map<std::string, Samples> times;
  int64_t missing = 0;
  for (int round = 0; round < kRounds; ++round) {
    for (const std::string kind : {"none", "zone", "plain", "preloaded", "traced"}) {
      const bool preloads = kind == "preloaded";
      const Outcome outcome =
          run_under(recorder(path, preloads ? Words{"--locks"} : Words{}),
                    {built("kymo-workload-locking"), std::to_string(kCalls), preloads ? "plain" : kind});
      times[kind].values.push_back(std::stod(outcome.output) / kCalls);
    }
    missing += std::abs(kCalls - std::stoll(json_at("/rows/0/hold_count", {"stats", "--locks", path})));
  }
  const auto added = [&](const char* kind, const char* base) { return times[kind].median() - times[base].median(); };
  Results::figure("thread CPU of an empty function, ns", times["none"].text());
  Results::figure("  with a zone", times["zone"].text());
  Results::figure("  with a std::mutex", times["plain"].text());
  Results::figure("  with a kymo::Mutex", times["traced"].text());
  Results::figure("  with a std::mutex, under --locks", times["preloaded"].text());
  results.goal("what kymo::Mutex adds to std::mutex", added("traced", "plain") / added("zone", "none"), 1, "zones");
  results.goal("holds missing, in all rounds", static_cast<double>(missing), 0, "");
}

void measure_memory(const std::string& path, Results& results) {
  const Words workload{built("kymo-workload-allocating"), "20000"};
  const std::string heaptrack_path = path + ".heaptrack";
  struct Tracer {
    std::string name;
    Words before;
    Samples wall_time;
    Samples cpu_time;
  } tracers[] = {{"alone", {}},
                 {"heaptrack", {"heaptrack", "-o", heaptrack_path}},
                 {"--memory-sample 64K", recorder(path, {"--memory-sample", "64K"})},
                 {"--memory", recorder(path, {"--memory"})}};
  for (int round = 0; round < kRounds; ++round) {
    for (Tracer& each : tracers) {
      const Nanos start = now();
      each.cpu_time.values.push_back(static_cast<double>(run_under(each.before, workload).cpu_time));
      each.wall_time.values.push_back(static_cast<double>(now() - start));
    }
  }
  const auto& [alone, heaptrack, sampled, kymo] = tracers;
  Results::figure("allocations", json_at("/pools/0/count", {"stats", "--memory", path}));
  for (const Tracer& each : tracers) {
    Results::figure(each.name + ": start to finished file, s", each.wall_time.text(kSecond, 2));
    Results::figure("  CPU of all processes, s", each.cpu_time.text(kSecond, 2));
  }
  const auto added = [&base = alone](const Tracer& each) { return each.wall_time.median() - base.wall_time.median(); };
  results.goal("the time that --memory adds, over heaptrack's", added(kymo) / added(heaptrack), 1, "times");
  results.goal("events lost", static_cast<double>(info(path).lost_events), 0, "");
  for (const auto& [name, file] :
       {std::pair{"Kymo", path}, {"heaptrack", heaptrack_path + ".zst"}, {"heaptrack", heaptrack_path + ".gz"}}) {
    if (!std::filesystem::exists(file)) continue;
    Results::figure(fmt::format("{}'s file, MB", name),
                    fmt::format("{:.1f}", static_cast<double>(std::filesystem::file_size(file)) / 1e6));
  }
}

}  // namespace kymo::bench
