#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "client/namespaces.hpp"
#include "common/base/time.hpp"

namespace kymo::analysis {

/// Of some lengths of time. Everything is exact.
struct Distribution {
  /// In thousandths. Each is the least length that so many of all do not exceed.
  static constexpr std::array<uint64_t, 5> kPercentiles{500, 900, 950, 990, 999};

  struct Bar {
    Nanos from = 0;
    Nanos to = 0;  // which it does not hold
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

/// It needs a few megabytes however many lengths there are. Up to half a million take one pass; more usually take two.
std::optional<Distribution> distribution_of(const Lengths& lengths, size_t most_kept = 500'000);

}  // namespace kymo::analysis
