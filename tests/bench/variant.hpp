// The workloads of the recording benchmarks, and the variants in which each is run.
#pragma once

#include <optional>

#include "tests/bench/results.hpp"
#include "tests/support/child.hpp"

namespace kymo::bench {

constexpr double kMegabyte = 1e6;

/// Another profiler, given as an external command in KYMO_BENCH_PEER. docs/performance.md describes that command.
struct Peer {
  static std::optional<Peer> find();

  std::string command;
  std::string name;
};

struct Workload {
  std::string name;
  int64_t events = 0;
  /// A real program to run instead of workload.cpp, given as a command in KYMO_BENCH_PROGRAM. It prints no figures.
  std::string program;
};

/// One way to run a workload, with its costs in each round. Recording throws if the capture lacks an event.
struct Variant {
  /// `kind` is "none", "bare" or "kymo". A "kymo" build runs here with nothing recording it.
  void run_alone(const std::string& kind, const Workload& workload);
  void run_alone(const Peer& peer, const Workload& workload);
  void record(const Workload& workload, const std::string& path);
  void record(const Peer& peer, const Workload& workload, const std::string& path);
  /// Records the peer's program, which must have Tracy's client, with Kymo.
  void record_through_kymo(const Peer& peer, const Workload& workload, const std::string& path);

  /// This variant's thread time minus that of `base`, round by round.
  [[nodiscard]] Samples added_to(const Variant& base) const;

  Samples thread_time;
  Samples all_time;  // of every thread, the recorder's too
  Samples wall_time;
  Samples program_bytes;
  Samples recorder_bytes;
  Samples file_bytes;
  Samples stats_time;  // to open the file and print its statistics
  Samples stats_bytes;

  // Measured during the last round. The bytes are running peaks.
  Samples tenth_times;
  Samples tenth_bytes;
  Samples recorder_bytes_over_time;

 private:
  /// Returns what the command printed.
  std::string run(const test::Words& command, const test::Words& variables = {}, const test::Words& recorder = {});
  void check_capture(const Workload& workload, const std::string& path);
  void read_figures(const Workload& workload, const std::string& output);
  std::string read_stats(const test::Words& command, const std::string& path);
};

/// Runs the command with a timeout of ten minutes. Throws if it fails.
test::Outcome must_run(const test::Words& command);

}  // namespace kymo::bench
