// Exact percentiles and a histogram of durations, in a few megabytes.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "client/namespaces.hpp"
#include "common/base/time.hpp"

namespace kymo::analysis {

/// The distribution of some durations. All values are exact.
struct Distribution {
  /// In thousandths. A percentile is the least length that this share of all lengths does not exceed.
  static constexpr std::array<uint64_t, 5> kPercentiles{500, 900, 950, 990, 999};

  struct Bar {
    Nanos from = 0;
    Nanos to = 0;  // exclusive
    uint64_t count = 0;
  };

  uint64_t count = 0;
  Nanos min = 0;
  Nanos max = 0;
  Nanos mean = 0;
  std::array<Nanos, kPercentiles.size()> percentiles{};
  std::vector<Bar> histogram;  // on a logarithmic scale
};

/// Gives each length to `take`, and returns false if it was cancelled. `pass` counts from 0.
using Lengths = std::function<bool(int pass, const std::function<void(Nanos)>& take)>;

/// Needs a few megabytes for any number of lengths. Up to `most_kept` lengths take one pass, and more usually take two.
/// Returns nullopt if cancelled.
std::optional<Distribution> distribution_of(const Lengths& lengths, size_t most_kept = 500'000);

}  // namespace kymo::analysis
