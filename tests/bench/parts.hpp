// The benchmark's parts. The variants take turns within each round, so that drift in the machine's speed affects all of
// them equally.
#pragma once

#include <cstdint>

#include "tests/bench/results.hpp"

namespace kymo::bench {

constexpr int kRounds = 7;
constexpr int64_t kManyZones = 100'000'000;
constexpr int64_t kFewZones = 1'000'000;

/// Two captures of one workload.
struct Captures {
  std::string many;
  std::string few;
  std::string size = "100 M";  // the size of the first capture
};

/// `pace` is "flat" or "working". Leaves both captures on disk for later parts.
void measure_recording(const std::string& pace, const Captures& captures, Results& results);
void measure_opening(const Captures& captures, Results& results);
void measure_frames(const Captures& captures, Results& results);
void measure_interaction(const Captures& captures, Results& results);
void measure_trees(const Captures& captures, Results& results);
// These parts record their own captures at the given path.
void measure_workloads(const std::string& path, Results& results);
void measure_program(const std::string& path, Results& results);
void measure_billion(Captures captures, Results& results);
void measure_workers(const std::string& path);
void measure_threads(const std::string& path, Results& results);
void measure_processes(const std::string& path, Results& results);
void measure_recursion(const std::string& path, Results& results);
void measure_questions(const std::string& path, Results& results);
void measure_calls(const std::string& path, Results& results);
void measure_locks(const std::string& path, Results& results);
void measure_gpu(const std::string& path, Results& results);
void measure_memory(const std::string& path, Results& results);

void measure_importing(const std::string& path, Results& results);
void measure_tracy_clients(const std::string& path, Results& results);
void measure_perf_data(const std::string& path, Results& results);
void measure_gate(Results& results);
void measure_summary(Results& results);
void measure_live(Results& results);
void measure_watching(Results& results);
void measure_python(Results& results);
void soak(int minutes, Results& results);

}  // namespace kymo::bench
