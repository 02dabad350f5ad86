// Puts an imbalance into the words and tables that the command line and the viewer both show. All is safe to print.
#pragma once

#include "client/analysis/imbalance/imbalance.hpp"
#include "client/analysis/reports/table.hpp"

namespace kymo::analysis {

constexpr const char* kNoPeers =
    "no peers to compare: those are the ranks of a job, or processes or threads of one name that run side by side";

struct ImbalanceReport {
  const Snapshot& snapshot;
  const Dictionary& dictionary;
  const Metric& metric;
  const GroupImbalance& imbalance;

  /// "4 ranks of solver".
  [[nodiscard]] std::string title() const;
  /// Who was slowest, where, and what that cost.
  [[nodiscard]] std::string headline() const;
  /// Says which peers are left out, and why. Empty if none is.
  [[nodiscard]] std::string caution() const;
  /// Says which part of `asked` was compared. Empty if that is all of it.
  [[nodiscard]] std::string note_on_range(Range asked) const;
  /// One row for each of the imbalance's rows.
  [[nodiscard]] Table zone_table() const;
  /// One row for each peer, those that are unknown last.
  [[nodiscard]] Table peer_table(const ImbalanceRow& row) const;
};

}  // namespace kymo::analysis
