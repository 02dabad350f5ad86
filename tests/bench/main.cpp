// kymo-bench [PART...]. docs/performance.md explains the figures. The status is 1 if a goal is missed.
#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "client/capture/storage/file.hpp"
#include "tests/bench/parts.hpp"
#include "tests/bench/variant.hpp"
#include "tests/support/namespaces.hpp"
#include "tests/support/offscreen.hpp"

using namespace kymo::bench;

int main(int count, char** arguments) try {
  const kymo::test::Sandbox sandbox;
  const kymo::test::Folder folder;
  const Captures captures{folder / "many.kymo", folder / "few.kymo"};
  Results results;
  fmt::print("Medians of {} rounds or more, with the least and the greatest.\n", kRounds);
  fmt::print("{} cores; OpenGL is {}.\n", std::thread::hardware_concurrency(), kymo::test::Offscreen(1, 1).renderer());
  if (!kymo::bench::Peer::find())
    fmt::print("KYMO_BENCH_PEER is not set, so the goals that need a peer are not judged.\n");
  std::set<std::string> parts{"soak"};
  const auto is_wanted = [&](const std::string& part) {
    parts.insert(part);
    return count == 1 || std::find(arguments + 1, arguments + count, part) != arguments + count;
  };
  for (const std::string pace : {"flat", "working"}) {
    if (!is_wanted(pace) && !is_wanted("recording")) continue;
    const std::string title = pace == "flat" ? "Flat out" : "Working";
    Results::section(title + ": recording 100 M zones");
    measure_recording(pace, captures, results);
    if (!is_wanted(pace)) continue;
    Results::section(title + ": opening, with statistics");
    measure_opening(captures, results);
    Results::section(title + ": the exact call tree of a random range");
    measure_trees(captures, results);
    Results::section(title + ": drawing");
    measure_frames(captures, results);
    Results::section(title + ": using the viewer");
    measure_interaction(captures, results);
  }
  if (!results.chart.empty() && kymo::capture::write_whole_file(KYMO_CHART, kymo::as_bytes(results.chart.svg())).ok())
    fmt::print("\nThe chart is in {}\n", KYMO_CHART);
  if (is_wanted("workloads")) measure_workloads(captures.many, results);
  if (is_wanted("program")) {
    Results::section("A real program");
    measure_program(captures.many, results);
  }
  if (is_wanted("billion")) {
    Results::section("A billion zones, flat out");
    measure_billion(captures, results);
  }
  if (is_wanted("live")) {
    Results::section("The whole window, while it follows a running workload");
    measure_live(results);
  }
  if (is_wanted("workers")) {
    Results::section("What more cores give, on 25 M working zones");
    measure_workers(captures.many);
  }
  if (is_wanted("threads")) {
    Results::section("100 M zones in 5,000 threads, with 10,000 counters: drawing while the caret moves");
    measure_threads(captures.many, results);
  }
  if (is_wanted("processes")) {
    Results::section("256 processes on 32 clocks that call one recorder");
    measure_processes(captures.many, results);
  }
  if (is_wanted("recursion")) {
    Results::section("Recursion");
    measure_recursion(captures.many, results);
  }
  if (is_wanted("questions")) {
    Results::section("Attributes, groups and SQL, on 100 M zones");
    measure_questions(captures.many, results);
  }
  if (is_wanted("tracy")) {
    Results::section("Taking in 100 M zones from a program that has Tracy's client");
    measure_tracy_clients(captures.many, results);
  }
  if (is_wanted("perf")) {
    Results::section("The top functions of a perf.data file with DWARF stacks");
    measure_perf_data(captures.many, results);
  }
  if (is_wanted("compare")) {
    Results::section("kymo compare --run --fail-over 10%, on the service example");
    measure_gate(results);
  }
  if (is_wanted("watching")) {
    Results::section("Time that is added to a program by its scheduling, and by that with samples at 1 kHz");
    measure_watching(results);
  }
  if (is_wanted("python")) {
    Results::section("Time that is added to a Python program by samples at 1 kHz");
    measure_python(results);
  }
  if (is_wanted("calls")) {
    Results::section("Every call of fib(35)");
    measure_calls(captures.many, results);
  }
  if (is_wanted("locks")) {
    Results::section("A lock that nobody else wants, taken 20 M times while it is recorded");
    measure_locks(captures.many, results);
  }
  if (is_wanted("memory")) {
    Results::section("A program that does little but allocate, under --memory and under heaptrack");
    measure_memory(captures.many, results);
  }
  if (is_wanted("gpu")) {
    Results::section("Frames and zones on the GPU");
    measure_gpu(captures.many, results);
  }
  if (is_wanted("summary")) {
    Results::section("What the summary adds to the server's CPU, with nobody connected");
    measure_summary(results);
  }
  if (is_wanted("import")) {
    Results::section("Importing Trace Event JSON");
    measure_importing(captures.many, results);
  }
  if (count > 1 && is_wanted("soak")) soak(count > 2 ? std::clamp(std::stoi(arguments[2]), 1, 60) : 20, results);
  for (const std::string& word : kymo::test::Words(arguments + 1, arguments + count)) {
    if (!parts.contains(word) && word.find_first_not_of("0123456789") != std::string::npos)
      throw std::runtime_error("there is no part '" + word + "'; docs/performance.md names them");
  }
  fmt::print("\n{} goals missed\n", results.misses());
  return results.misses() == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kymo-bench: %s\n", error.what());
  return 1;
}
