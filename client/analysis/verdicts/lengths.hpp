// The mean and the percentiles of the lengths of zones, spans or frames, each with what chance alone may do to it.
#pragma once

#include "client/analysis/attributes/grouping.hpp"

namespace kymo::analysis {

struct Estimate {
  double value = 0;
  // About two standard errors to each side. The upper end is infinite if there are too few lengths to tell.
  double low = 0;
  double high = 0;
};

struct NamedLengths {
  NameRow totals;
  Estimate mean;
  std::vector<Estimate> percentiles;  // empty if none has ended
};

// The reader must be blocking. Both return nullopt if cancelled.

/// One for each name on the scope's tracks, or for `function` alone.
std::optional<std::vector<NamedLengths>> lengths_by_name(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                                         std::span<const double> percents,
                                                         const OnProgress& on_progress,
                                                         std::optional<NameId> function = std::nullopt);
/// One for each name of frames.
std::optional<std::vector<NamedLengths>> lengths_of_frames(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                                           std::span<const double> percents,
                                                           const OnProgress& on_progress);

}  // namespace kymo::analysis
