// Measures how often the gate is wrong about real runs on this machine.
#include <fmt/core.h>

#include "tests/bench/parts.hpp"
#include "tests/bench/variant.hpp"

namespace kymo::bench {

void measure_gate(Results& results) {
  constexpr int kTrials = 20;
  constexpr int kUnclear = 3;
  const std::string program = "'" + test::built("kymo-service") + "' 3000";
  std::array<int, 2> wrong{};
  std::array<int, 2> unclear{};
  Samples times;
  for (int trial = 0; trial < 2 * kTrials; ++trial) {
    const int is_slower = trial % 2;
    const Nanos start = now();
    const test::Outcome outcome =
        test::Child(test::kymo_command({"compare", "--run", program, program + (is_slower != 0 ? " 30" : ""),
                                        "--fail-over", "10%", "--fail-status", "9", "--time-limit", "1min"}))
            .wait(120 * kSecond);
    times.values.push_back(static_cast<double>(now() - start));
    if (outcome.status != 0 && outcome.status != kUnclear && outcome.status != 9)
      throw std::runtime_error(outcome.errors);
    wrong[is_slower] += (outcome.status == 9) != (is_slower != 0) ? 1 : 0;
    unclear[is_slower] += outcome.status == kUnclear ? 1 : 0;
  }
  results.goal(fmt::format("unchanged programs that are called slower, of {}", kTrials), wrong[0], 1, "");
  results.goal("programs with 30 % more work that are not", wrong[1], 1, "");
  Results::figure("too noisy to tell, of each", fmt::format("{} and {}", unclear[0], unclear[1]));
  Results::figure("time to an outcome, s", times.text(kSecond));
}

}  // namespace kymo::bench
