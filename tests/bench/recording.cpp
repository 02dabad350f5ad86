// Benchmarks the overhead of recording, against the bare loop and against another profiler (the peer).
#include <fmt/core.h>

#include <filesystem>

#include "client/analysis/zones/statistics.hpp"
#include "tests/bench/parts.hpp"
#include "tests/bench/variant.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {
namespace {

using namespace kymo::test;

constexpr int kShortRounds = 31;

/// The measurements of all variants on one workload.
struct Trials {
  Trials(Workload chosen, int rounds, const std::string& path) : workload(std::move(chosen)) {
    for (int round = 0; round < rounds; ++round) {
      none.run_alone("none", workload);
      if (workload.program.empty()) bare.run_alone("bare", workload);
      if (peer) with_peer.record(*peer, workload, path + ".peer");
      kymo.record(workload, path);
    }
  }

  /// Prints one figure for Kymo and for the peer.
  void show(const std::string& name, const std::function<Samples(const Variant&)>& pick, double unit,
            int decimals) const {
    Results::figure(name, pick(kymo).text(unit, decimals));
    if (peer) Results::figure("  " + peer->name, pick(with_peer).text(unit, decimals));
  }

  [[nodiscard]] Chart::Panel panel(const std::string& title, const std::function<double(const Variant&)>& pick,
                                   bool has_bare = false) const {
    Chart::Panel result{title, {{"Kymo", pick(kymo)}}};
    if (peer) result.bars.push_back({peer->name, pick(with_peer)});
    if (has_bare) result.bars.push_back({"Bare loop", pick(bare)});
    return result;
  }

  [[nodiscard]] double events() const { return static_cast<double>(workload.events); }

  void show_costs() const {
    Results::figure("thread CPU with no events, ns each", none.thread_time.text(events()));
    Results::figure("  bare loop", bare.thread_time.text(events()));
    show("  recorded", &Variant::thread_time, events(), 1);
    show("CPU of program, server and recorder, ns each", &Variant::all_time, events(), 1);
    Results::figure("start to end of the bare loop, s", bare.wall_time.text(kSecond, 2));
    show("start to finished file, s", &Variant::wall_time, kSecond, 2);
    show(
        "memory added to the program, MB", [&](const Variant& each) { return added_bytes(each); }, kMegabyte, 0);
    show("memory in the recorder, MB", &Variant::recorder_bytes, kMegabyte, 0);
    show("file bytes each, with the index", &Variant::file_bytes, events(), 2);
  }

  [[nodiscard]] Samples added_bytes(const Variant& each) const {
    Samples bytes = each.program_bytes;
    for (double& value : bytes.values) value -= none.program_bytes.median();
    return bytes;
  }

  void check_memory_goals(Results& results) const {
    results.goal("most memory added to the program", added_bytes(kymo).greatest() / kMegabyte, 64, "MB");
    results.goal("most memory in the recorder", kymo.recorder_bytes.greatest() / kMegabyte, 128, "MB");
  }

  Workload workload;
  std::optional<Peer> peer = Peer::find();
  Variant none;
  Variant bare;
  Variant kymo;
  Variant with_peer;
};

/// Returns the size of the compacted file.
double measure_compacting(const Trials& trials, const std::string& path) {
  const std::string small = path + ".small";
  const Nanos start = now();
  must_run(kymo_command({"compact", path, "-o", small}));
  const auto time = static_cast<double>(now() - start);
  if (must_run(kymo_command({"tree", path})).output != must_run(kymo_command({"tree", small})).output)
    throw std::runtime_error("the compacted capture has another call tree");
  const auto bytes = static_cast<double>(std::filesystem::file_size(small));
  std::filesystem::remove(small);
  Results::figure("  after `kymo compact`",
                  fmt::format("{:.2f}, in {:.1f} s", bytes / trials.events(), time / kSecond));
  return bytes;
}

/// Measures the overhead per zone in many short rounds. In a long run, the machine's speed drifts by more than the few
/// nanoseconds to be measured.
void measure_addition(const std::string& path, Results& results) {
  const Trials trials({"working", 4'000'000}, kShortRounds, path);
  const auto added = [&](const Variant& each) { return each.added_to(trials.none); };
  trials.show("thread CPU added to a zone, in short rounds, ns", added, trials.events(), 1);
  Results::figure("  bare loop", added(trials.bare).text(trials.events()));
  if (trials.peer)
    results.goal("  Kymo over the peer", added(trials.kymo).median() / added(trials.with_peer).median(), 1, "times");
  results.chart.add(trials.panel(
      "Added to a working zone, ns", [&](const Variant& each) { return added(each).median() / trials.events(); },
      true));
}

void measure_not_recording(Results& results) {
  Trials trials({"flat", kManyZones}, 0, {});
  for (int round = 0; round < kShortRounds; ++round) {
    trials.none.run_alone("none", trials.workload);
    trials.kymo.run_alone("kymo", trials.workload);
    if (trials.peer) trials.with_peer.run_alone(*trials.peer, trials.workload);
  }
  const auto added = [&](const Variant& each) { return each.added_to(trials.none); };
  trials.show("thread CPU added to a zone when not recording, ns", added, trials.events(), 2);
  if (trials.peer)
    results.goal("  Kymo over the peer", added(trials.kymo).median() / added(trials.with_peer).median(), 0.5, "times");
  results.chart.add(trials.panel("Added to a zone when not recording, ns",
                                 [&](const Variant& each) { return added(each).median() / trials.events(); }));
}

void check_flat_goals(const Trials& trials, Results& results) {
  results.goal("thread CPU over the bare loop's", trials.kymo.thread_time.median() / trials.bare.thread_time.median(),
               1.15, "times");
  results.goal("time to the finished file over the bare loop's",
               trials.kymo.wall_time.median() / trials.bare.wall_time.median(), 1.5, "times");
  if (trials.peer)
    results.goal("  over the peer's", trials.kymo.wall_time.median() / trials.with_peer.wall_time.median(), 0.285,
                 "times");
  Chart& chart = results.chart;
  chart.add(trials.panel(
      "Thread CPU a zone, flat out, ns",
      [&](const Variant& each) { return each.thread_time.median() / trials.events(); }, true));
  chart.add(trials.panel(
      "100 M zones, start to finished file, s", [](const Variant& each) { return each.wall_time.median() / kSecond; },
      true));
  chart.add(trials.panel("Memory added to the program, MB",
                         [&](const Variant& each) { return trials.added_bytes(each).median() / kMegabyte; }));
  chart.add(trials.panel("Memory in the recorder, MB",
                         [](const Variant& each) { return each.recorder_bytes.median() / kMegabyte; }));
  chart.add(trials.panel("Open them and print statistics, ms",
                         [](const Variant& each) { return each.stats_time.median() / kMillisecond; }));
  measure_not_recording(results);
}

void check_working_goals(const Trials& trials, double compacted_bytes, Results& results) {
  results.goal("file bytes a zone, as recorded", trials.kymo.file_bytes.median() / trials.events(), 3, "");
  if (trials.peer)
    results.goal("  compacted, over the peer's", compacted_bytes / trials.with_peer.file_bytes.median(), 0.8, "times");
  Chart::Panel sizes = trials.panel("File bytes a working zone",
                                    [&](const Variant& each) { return each.file_bytes.median() / trials.events(); });
  sizes.bars.insert(sizes.bars.begin() + 1, {"Kymo, compact", compacted_bytes / trials.events()});
  results.chart.add(sizes);
}

}  // namespace

void measure_recording(const std::string& pace, const Captures& captures, Results& results) {
  const Trials trials({pace, kManyZones}, kRounds, captures.many);
  trials.show_costs();
  const double compacted_bytes = measure_compacting(trials, captures.many);
  trials.check_memory_goals(results);
  trials.show("open it and print statistics, ms", &Variant::stats_time, kMillisecond, 1);
  // The kernel counts this process's memory towards a child's peak, and this process is small only before it draws.
  if (pace == "flat") trials.show("  memory for that, MB", &Variant::stats_bytes, kMegabyte, 0);
  if (trials.peer)
    results.goal("  that time over the peer's", trials.kymo.stats_time.median() / trials.with_peer.stats_time.median(),
                 0.01, "times");
  pace == "flat" ? check_flat_goals(trials, results) : check_working_goals(trials, compacted_bytes, results);
  if (pace != "flat") measure_addition(captures.few, results);
  Variant().record({pace, kFewZones}, captures.few);
}

void measure_workloads(const std::string& path, Results& results) {
  constexpr int64_t kEvents = 10'000'000;
  for (const Workload& workload : {Workload{"threads", 2 * kEvents},
                                   {"names", kEvents},
                                   {"counters", kEvents},
                                   {"recursion", kEvents},
                                   {"service", kEvents / 5}}) {
    Results::section(fmt::format("The workload '{}': {} M events", workload.name, workload.events / 1'000'000));
    const Trials trials(workload, kRounds, path);
    trials.show_costs();
    measure_compacting(trials, path);
    trials.check_memory_goals(results);
  }
}

void measure_program(const std::string& path, Results& results) {
  const char* program = std::getenv("KYMO_BENCH_PROGRAM");
  if (program == nullptr || *program == '\0') return Results::figure("not measured", "KYMO_BENCH_PROGRAM is not set");
  must_run(kymo_command({"record", "-o", path, "--", program, "kymo"}));
  const Info first = info(path);
  Results::figure("zones, which every capture must have", std::to_string(first.zones));
  const Trials trials({"program", first.zones + first.counter_points, program}, kRounds, path);
  Results::figure("start to end with no zones, s", trials.none.wall_time.text(kSecond, 2));
  trials.show("start to finished file, s", &Variant::wall_time, kSecond, 2);
  Results::figure("CPU with no zones, s", trials.none.all_time.text(kSecond, 2));
  trials.show("CPU of program, server and recorder, s", &Variant::all_time, kSecond, 2);
  trials.show("memory in the recorder, MB", &Variant::recorder_bytes, kMegabyte, 0);
  trials.show("open it and print statistics, ms", &Variant::stats_time, kMillisecond, 1);
  trials.show("file bytes a zone, with all else that it records", &Variant::file_bytes, trials.events(), 2);
  measure_compacting(trials, path);
  results.goal("most memory in the recorder", trials.kymo.recorder_bytes.greatest() / kMegabyte, 128, "MB");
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
    Results::figure("  " + captures.size + " zones", command[1].text(kMillisecond, 2));
    results.goal("  " + captures.size + " over 1 M", command[1].median() / command[0].median(), 3, "times");
    results.goal(
        fmt::format("  without the process's start ({:.0f} µs for the larger)", work[1].median() / kMicrosecond),
        work[1].median() / work[0].median(), 3, "times");
  }
}

}  // namespace kymo::bench
