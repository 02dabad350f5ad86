// Benchmarks what --gpu adds to a frame, and what a GPU zone costs the CPU, the latter against a peer.
#include <fmt/core.h>

#include <cmath>

#include "tests/bench/parts.hpp"
#include "tests/bench/variant.hpp"
#include "tests/support/queries.hpp"

namespace kymo::bench {
namespace {

/// A subject's median frame in nanoseconds. `clock` is "wall" or "cpu".
double frame_time_of(test::Words command, const test::Words& options, const std::string& clock) {
  command.insert(command.end(), options.begin(), options.end());
  command.emplace_back("timed");
  const std::string output = must_run(command).output;
  return std::stod(output.substr(output.find(clock + " ") + clock.size()));
}

test::Words recorded_with(const std::string& path, const std::string& subject, test::Words options) {
  options.insert(options.end(), {"--sample", "0"});
  return test::launched_to(path, {test::built(subject)}, options);
}

void measure_gpu_frames(const std::string& subject, const std::string& path, Results& results) {
  constexpr double kFrame = 1e9 / 120;
  constexpr int kFrameRounds = 11;
  const test::Words alone{test::built(subject)};
  int64_t steps = 8;
  const auto options = [&] { return test::Words{"frames=60", fmt::format("steps={}", steps)}; };
  for (int attempt = 0; attempt < 5; ++attempt)
    steps = std::max(std::llround(static_cast<double>(steps) * kFrame / frame_time_of(alone, options(), "wall")), 1LL);

  Samples plain;
  Samples again;
  Samples recorded;
  Samples ratios;
  for (int round = 0; round < kFrameRounds; ++round) {
    const double before = plain.values.emplace_back(frame_time_of(alone, options(), "wall"));
    const double watched = frame_time_of(recorded_with(path, subject, {}), options(), "wall");
    const double traced = frame_time_of(recorded_with(path, subject, {"--gpu"}), options(), "wall");
    const double after = frame_time_of(alone, options(), "wall");
    ratios.values.push_back(100 * (2 * traced / (before + after) - 1));
    recorded.values.push_back(100 * (2 * watched / (before + after) - 1));
    again.values.push_back(100 * (after / before - 1));
  }
  if (test::stats(path, {"--gpu"}).at("heavy").count != 60) throw std::runtime_error("the capture lacks GPU zones");
  Results::figure("  a frame alone, ms", plain.text(kMillisecond, 2));
  Results::figure("  a second run against the first, %", again.text());
  Results::figure("  recorded without --gpu, %", recorded.text());
  Results::figure("  with --gpu, %", ratios.text());
  results.goal("  what --gpu adds to a frame", ratios.median(), 2, "%");
}

void measure_gpu_zones(const std::string& api, const std::string& subject, const std::string& path, Results& results) {
  constexpr int kZones = 500;
  constexpr int kFrames = 30;
  const auto cost_of = [&](const test::Words& command) {
    const auto frame_with = [&](int zones) {
      return frame_time_of(
          command, {"size=16", "steps=1", fmt::format("frames={}", kFrames), fmt::format("zones={}", zones)}, "cpu");
    };
    const double without = frame_with(0);
    return (frame_with(kZones) - without) / kZones;
  };
  const std::optional<Peer> peer = Peer::find();
  Samples own;
  Samples peers;
  for (int round = 0; round < kRounds; ++round) {
    own.values.push_back(cost_of(recorded_with(path, subject + "-zones", {})));
    if (test::stats(path, {"--gpu"}).at("empty").count != int64_t{kZones} * kFrames)
      throw std::runtime_error("the capture lacks GPU zones");
    if (peer) peers.values.push_back(cost_of({peer->command, api}));
  }
  Results::figure("  thread CPU of a GPU zone, ns", own.text());
  if (!peer) return;
  Results::figure("  the same of " + peer->name, peers.text());
  results.goal("  a zone, over the peer's", own.median() / peers.median(), 1, "times");
}

}  // namespace

void measure_gpu(const std::string& path, Results& results) {
  for (const auto& [api, subject] : {std::pair{"vulkan", "kymo-vulkan"}, {"opengl", "kymo-egl"}}) {
    Results::figure(api, "");
    measure_gpu_frames(subject, path, results);
    measure_gpu_zones(api, subject, path, results);
  }
}

}  // namespace kymo::bench
