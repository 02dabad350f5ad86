// Benchmarks what the summary of the history's past adds to the server's CPU time.
#include "tests/bench/parts.hpp"
#include "tests/support/child.hpp"

namespace kymo::bench {

void measure_summary(Results& results) {
  constexpr int64_t kRequests = 1'000'000;
  for (const std::string workload : {"zones", "counters", "locks", "service", "blocks"}) {
    // The history is small, so that nearly every block leaves it.
    const auto server_time = [&](const std::string& megabytes) {
      return std::stod(
          test::must_succeed(test::run({test::built("kymo-workload-summarized"), workload, std::to_string(kRequests)},
                                       {"KYMO_HISTORY_MB=2", "KYMO_SUMMARY_MB=" + megabytes})));
    };
    Samples without;
    Samples with;
    Samples added;
    for (int round = 0; round < kRounds; ++round) {
      without.values.push_back(server_time("0"));
      with.values.push_back(server_time("8"));
      added.values.push_back(100 * (with.values.back() / without.values.back() - 1));
    }
    Results::figure("'" + workload + "' without a summary, ns per request", without.text(kRequests));
    Results::figure("  with it", with.text(kRequests));
    results.goal("  the summary adds", added.median(), 10, "%");
  }
}

}  // namespace kymo::bench
