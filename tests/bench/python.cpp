// Compares what sampling costs a Python program under Kymo and under py-spy, at the same rate.
#include "tests/bench/parts.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {

using namespace kymo::test;

void measure_python(Results& results) {
  if (run({"sh", "-c", "command -v py-spy"}).status != 0)
    return Results::figure("not measured", "py-spy is not on the PATH");
  constexpr size_t kPythonRounds = 15;
  const Folder folder;
  // It takes apart a module of the standard library, and prints how long that took.
  const Words program{"/usr/bin/python3", "-c", R"(import ast, difflib, sys, time
text = open(difflib.__file__).read()
start = time.perf_counter()
for _ in range(12): difflib.SequenceMatcher(None, text[:4000], ast.unparse(ast.parse(text))[:4000]).ratio()
open(sys.argv[1], 'w').write(str(time.perf_counter() - start)))",
                      folder / "seconds"};
  const Words spy{"py-spy", "record", "--rate", "1000", "--format", "raw", "--output", folder / "stacks"};
  const auto with = [](Words words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
  };
  const std::array<Words, 4> commands{program, launched_to(folder / "capture", program),
                                      with(with(spy, {"--"}), program),
                                      with(with(spy, {"--nonblocking", "--"}), program)};
  std::array<Samples, 4> added;
  Samples over_spy;
  for (size_t round = 0; round < kPythonRounds; ++round) {
    std::array<double, 4> times{};
    for (size_t turn = 0; turn < commands.size(); ++turn) {
      const size_t mode = (round + turn) % commands.size();
      write_file(folder / "seconds", "");
      // py-spy's exit status depends on who notices the program's end first.
      run(commands[mode]);
      times[mode] = std::stod(read_file(folder / "seconds"));
    }
    for (size_t mode = 0; mode < commands.size(); ++mode)
      added[mode].values.push_back(100 * (times[mode] / times[0] - 1));
    over_spy.values.push_back(times[1] / times[2]);
  }
  if (!samples(folder / "capture").contains("unparse") || !contains(read_file(folder / "stacks"), "unparse"))
    throw std::runtime_error("the program's functions were not sampled");
  Results::figure("Kymo adds, %", added[1].text());
  Results::figure("py-spy adds, %", added[2].text());
  Results::figure("py-spy --nonblocking adds, %", added[3].text());
  results.goal("the program's time under Kymo, over that under py-spy", over_spy.median(), 1, "times");
}

}  // namespace kymo::bench
