// Finds when one function runs and when it is in a callee, for that function's row in the timeline.
#pragma once

#include "client/analysis/search/node_scan.hpp"

namespace kymo::analysis {

/// The zones of a leaf's row that touch the range.
std::span<const Zone> touching(std::span<const Zone> row, Range range);

/// When the zones of one name run in their own body, and when they are suspended in a callee. A map has one row.
class FunctionScan : public NodeScan {
 public:
  static constexpr uint8_t kRunning = 4;
  static constexpr uint8_t kSuspended = 8;
  /// The default limit of `threads_in`. Each track needs a leaf in the cache, and all must fit there at once.
  static constexpr size_t kMostThreadsAtOnce = 200;

  explicit FunctionScan(NameId name) : name_(name) {}

  [[nodiscard]] virtual bool is_of_line() const { return false; }

  /// The tracks that may have the function in the range.
  std::vector<TrackIndex> threads_in(Reader& reader, const Snapshot& snapshot, Range range,
                                     size_t most = kMostThreadsAtOnce) const;

  /// Visits the leaf's running and suspended intervals that touch the range. `flags` is the state, with kOneStart if
  /// that state starts at `begin`.
  using Visit = std::function<void(Nanos begin, Nanos end, uint8_t flags)>;
  virtual void visit_stretches(const Dictionary& dictionary, const NodeRef& ref, const ZoneLeaf& leaf, Range range,
                               const Visit& visit) const;

  /// One of the track's calls that touch the range; among nested calls, an innermost one.
  std::optional<FoundZone> call_in(Reader& reader, const Track& track, Range range) const;

 protected:
  [[nodiscard]] bool may_be_in(const NameRow& row) const override { return row.name == name_; }
  [[nodiscard]] virtual bool wants(const Label& label) const { return label.name == name_; }
  /// An innermost wanted zone in the range, and its depth. The zone is null if the leaf has none.
  [[nodiscard]] virtual std::pair<const Zone*, uint32_t> innermost_in(const Dictionary& dictionary,
                                                                      const ZoneLeaf& leaf, Range range) const;

 private:
  void scan_leaf(Reader& reader, const Track& track, const NodeRef& ref, const ZoneLeaf& leaf,
                 NodeMap& map) const override;

  /// Calls `visit` for the leaves in the range that have the name, until that returns true.
  bool any_leaf(Reader& reader, const std::vector<NodeRef>& refs, Range range,
                const std::function<bool(const NodeRef&)>& visit) const;

  NameId name_;
};

}  // namespace kymo::analysis
