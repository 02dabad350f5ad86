#pragma once

#include <algorithm>

#include "client/namespaces.hpp"
#include "common/base/time.hpp"

namespace kymo::analysis {

/// A half-open interval of time; by default, all of time.
struct Range {
  Nanos from = kStartOfTime;
  Nanos to = kEndOfTime;

  /// A zone of length 0 is in the range that holds its time.
  [[nodiscard]] bool overlaps(Nanos begin, Nanos end) const { return begin < to && (end > from || begin >= from); }

  [[nodiscard]] Nanos overlap(Nanos begin, Nanos end) const {
    return std::max<Nanos>(std::min(end, to) - std::max(begin, from), 0);
  }

  bool operator==(const Range&) const = default;
};

}  // namespace kymo::analysis
