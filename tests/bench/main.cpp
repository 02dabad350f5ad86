// kymo-bench [flat|working|threads]. docs/performance.md explains the figures. The status is 1 if a goal is missed.
#include <fmt/core.h>

#include "tests/bench/parts.hpp"
#include "tests/support/folder.hpp"

using namespace kymo::bench;

int main(int count, char** arguments) try {
  const kymo::test::Sandbox sandbox;
  const kymo::test::Folder folder;
  const Captures captures{folder / "many.kymo", folder / "few.kymo"};
  Results results;
  fmt::print("Medians of {} rounds or more, with the least and the greatest.\n", kRounds);
  for (const std::string pace : {"flat", "working"}) {
    if (count > 1 && pace != arguments[1]) continue;
    const std::string title = pace == "flat" ? "Flat out" : "Working";
    Results::section(title + ": recording 100 M zones");
    measure_recording(pace, captures, results);
    Results::section(title + ": opening, with statistics");
    measure_opening(captures, results);
    Results::section(title + ": drawing");
    measure_frames(captures, results);
    Results::section(title + ": using the viewer");
    measure_interaction(captures, results);
  }
  if (count == 1 || arguments[1] == std::string("threads")) {
    Results::section("100 M zones in 1,000 threads: drawing while the caret moves");
    measure_threads(captures.many, results);
  }
  fmt::print("\n{} goals missed\n", results.misses());
  return results.misses() == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kymo-bench: %s\n", error.what());
  return 1;
}
