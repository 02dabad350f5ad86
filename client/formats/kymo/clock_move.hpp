// How a merge moves one capture's times.
#pragma once

#include <algorithm>
#include <cmath>

#include "client/namespaces.hpp"
#include "common/base/bytes.hpp"
#include "common/base/time.hpp"

namespace kymo::formats {

/// Adds `shift` at the time `pivot`, and `drift` more for each nanosecond after it. The order of times is kept.
struct ClockMove {
  Nanos shift = 0;
  double drift = 0;
  Nanos pivot = 0;

  [[nodiscard]] Nanos offset_at(Nanos time) const {
    return drift == 0 ? shift : shift + std::llround(drift * static_cast<double>(time - pivot));
  }
  [[nodiscard]] Nanos operator()(Nanos time) const {
    return std::clamp(time + offset_at(time), kEarliestTime, kLatestTime);
  }
  bool operator==(const ClockMove&) const = default;
};

}  // namespace kymo::formats
