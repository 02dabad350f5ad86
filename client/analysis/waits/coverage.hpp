// How much of what a table of CPU time or of samples stands for was really measured.
#pragma once

#include "client/analysis/calls/flat_table.hpp"

namespace kymo::analysis {

/// A smaller unknown share is not worth a note.
constexpr double kNoticeableShare = 0.01;

/// All is 0 for a table of zones' wall time, which depends on no observation of the threads.
struct Coverage {
  /// Wall time whose scheduling was not observed: that of the zones, or for samples, of the scope's threads.
  Nanos unknown = 0;
  /// `unknown` as a share of itself and the zones' CPU time, or for samples, of the threads' wall time.
  double unknown_share = 0;
  /// The share of the threads' running time that samples of the CPU clock lack, since they are not accounted.
  double missed_share = 0;
  /// The share of the samples' weight that is in the total, but in no function.
  double unsampled_share = 0;
};

/// `flat` is the scope's table, with all of its rows.
Coverage coverage_of(Reader& reader, const Snapshot& snapshot, const Scope& scope, const FlatTable& flat);

}  // namespace kymo::analysis
