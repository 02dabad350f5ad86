// How unevenly peers share their work: for each zone or sampled function, the least, mean and greatest time of a peer,
// who was slowest, and what that cost the others. The times are exact totals from the index. Only the rounds of the
// longest zones need their single calls.
#pragma once

#include "client/analysis/imbalance/peers.hpp"
#include "client/analysis/imbalance/rounds.hpp"
#include "client/analysis/scope_walk.hpp"
#include "client/analysis/search/pattern.hpp"

namespace kymo::analysis {

struct ImbalanceRow {
  NameId name = 0;
  bool is_wait = false;  // the peers wait for each other in it; see wait_frames.hpp
  /// It adds little to another row: a sampled function that only calls that one, or a caller or callee of a wait.
  bool is_echo = false;
  // By peer.
  std::vector<int64_t> times;  // inclusive
  std::vector<int64_t> waits;  // the part of that in waits, which never counts against a peer

  uint64_t rounds = 0;  // 0 if the loss is that of the totals
  Loss loss;

  [[nodiscard]] int64_t least() const { return std::ranges::min(times); }
  [[nodiscard]] int64_t mean() const;
  [[nodiscard]] int64_t greatest() const { return std::ranges::max(times); }
  /// The peer that caused most of the loss, if there is any loss.
  [[nodiscard]] std::optional<size_t> slowest() const;
};

struct GroupImbalance {
  PeerGroup group;              // with only the peers that are compared
  std::vector<Peer> unknown;    // the others, each with its `doubt`
  Range range;                  // see `find_known_range`
  std::vector<int64_t> totals;  // by peer: its time in any zone, but for threads that hardly ran
  /// The culprit, then the other work and then the waits, each by its loss, and their echoes last. Empty if under two
  /// peers can be compared.
  std::vector<ImbalanceRow> rows;
  bool has_culprit = false;  // the first row's loss is worth a mention

  /// A loss as a share of all peers' time.
  [[nodiscard]] double share_of(int64_t lost) const;
};

struct ImbalanceRequest {
  Pattern waits;  // further names of waits
  bool has_processes = true;
  bool has_threads = true;
};

struct Imbalance {
  Metric metric;
  /// The busiest ranks first, and then by loss. Groups with under 1 % of the busiest one's time are left out.
  std::vector<GroupImbalance> groups;
};

/// Returns nullopt if cancelled.
std::optional<Imbalance> find_imbalance(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                        const ImbalanceRequest& request, const OnProgress& on_progress = {});

}  // namespace kymo::analysis
