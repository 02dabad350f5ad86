// Random captures whose functions are in several files and modules, and the twin of reshaping them. The twin keeps
// every stack whole, and applies each step to it as the manual words it.
#pragma once

#include <random>

#include "client/analysis/calls/reshaping.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {

struct TrueStep {
  ReshapeStep::Kind kind = ReshapeStep::Kind::merge;
  std::string name;
};

struct ReshapedStack {
  std::vector<std::string> names;  // outermost first
  int64_t count = 0;               // calls, or samples
  int64_t self = 0;
  int64_t bytes = 0;
};

class RandomStacks {
 public:
  /// Zones with recursion, run-time names and an amount of bytes; or with `is_sampled`, samples of "cpu-clock".
  RandomStacks(uint64_t seed, bool is_sampled, size_t events);

  /// One to four steps, each about a name that the earlier ones leave.
  std::vector<TrueStep> random_steps();
  /// One entry for each zone or sample in the range that is not dropped.
  [[nodiscard]] std::vector<ReshapedStack> twin(const std::vector<TrueStep>& steps, Range range) const;

  LiveCapture live;
  std::mt19937_64 random;
  Nanos end = 0;

 private:
  struct Recorded {
    std::vector<size_t> functions;  // indices into the table of functions
    Nanos begin = 0;
    Nanos end = 0;
    int64_t bytes = 0;  // recorded at `begin`; in samples, the weight of one that is taken then
    std::vector<Range> callees;
  };

  void invent_calls(size_t events);
  /// Gives the calls' begins and ends in order of time.
  void replay(const std::function<void(const Recorded&)>& begin,
              const std::function<void(const Recorded&)>& finish) const;
  void write_zones();
  void write_samples();

  bool is_sampled_;
  std::vector<Recorded> recorded_;
};

}  // namespace kymo::test
