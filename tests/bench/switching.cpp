// Benchmarks Kymo on what other profilers make, against those profilers' own tools.
#include <fmt/core.h>

#include <filesystem>

#include "tests/bench/parts.hpp"
#include "tests/bench/variant.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {

void measure_tracy_clients(const std::string& path, Results& results) {
  const std::optional<Peer> peer = Peer::find();
  if (!peer || !peer->name.starts_with("Tracy")) return fmt::print("This part needs Tracy as the peer.\n");
  for (const std::string pace : {"flat", "working"}) {
    const Workload workload{pace, kManyZones};
    Variant own;
    Variant peers;
    for (int round = 0; round < kRounds; ++round) {
      own.record_through_kymo(*peer, workload, path);
      peers.record(*peer, workload, path + ".peer");
    }
    Results::figure(pace + ": until the file is finished", own.wall_time.text(kSecond, 2) + " s");
    Results::figure("  " + peer->name, peers.wall_time.text(kSecond, 2) + " s");
    results.goal("  Kymo over the peer", own.wall_time.median() / peers.wall_time.median(), 1, "times");
    results.goal("  the recorder's memory", own.recorder_bytes.median() / kMegabyte, 128, "MB");
    Results::figure("  that of " + peer->name, peers.recorder_bytes.text(kMegabyte, 0) + " MB");
  }
}

void measure_perf_data(const std::string& path, Results& results) {
  const std::string data = path + ".data";
  must_run({"perf", "record", "--quiet", "--output", data, "--event", "cpu-clock", "--freq", "4000", "--call-graph",
            "dwarf", "--", test::built("kymo-workload-none"), "working", std::to_string(kManyZones)});
  const auto run = [](const test::Words& command, Samples& times, Samples& megabytes) {
    const Nanos start = now();
    megabytes.values.push_back(static_cast<double>(must_run(command).peak_megabytes));
    times.values.push_back(static_cast<double>(now() - start));
  };
  Samples own_times, own_megabytes, perf_times, perf_megabytes;
  for (int round = 0; round < kRounds; ++round) {
    run(test::kymo_command({"stats", data}), own_times, own_megabytes);
    run({"perf", "report", "--input", data, "--stdio", "--no-inline", "--call-graph", "none"}, perf_times,
        perf_megabytes);
  }
  Results::figure("samples", fmt::format("{} in {:.0f} MB", test::info(data).samples,
                                         static_cast<double>(std::filesystem::file_size(data)) / kMegabyte));
  Results::figure("kymo stats", own_times.text(kSecond, 2) + " s, " + own_megabytes.text(1, 0) + " MiB");
  Results::figure("perf report --no-inline", perf_times.text(kSecond, 2) + " s, " + perf_megabytes.text(1, 0) + " MiB");
  results.goal("  Kymo over perf", own_times.median() / perf_times.median(), 1, "times");
  std::filesystem::remove(data);
}

}  // namespace kymo::bench
