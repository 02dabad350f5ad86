// Writes a plot's points as a counter, which the timeline then draws like any other.
#pragma once

#include "client/analysis/inspectors/plot_definition.hpp"
#include "client/analysis/trends/plot_source.hpp"
#include "client/capture/index/series_indexer.hpp"

namespace kymo::analysis {

/// The counter takes a call's length where the call begins, and a frame's sum where the frame begins. It is written to
/// the capture's side store, and grows as a live capture does.
class PlotWriter {
 public:
  struct Limits {
    size_t calls_in_piece = size_t{1} << 19U;  // which are sorted in memory
    uint64_t points = uint64_t{1} << 22U;      // beyond these, calls are thinned out
  };

  PlotWriter(Capture& capture, PlotDefinition definition) : PlotWriter(capture, std::move(definition), Limits()) {}
  PlotWriter(Capture& capture, PlotDefinition definition, Limits limits);

  /// Adds the calls and slices that end before `until`. Returns false if it was cancelled.
  bool advance(Reader& reader, const Snapshot& snapshot, Nanos until, const OnProgress& on_progress);

  [[nodiscard]] std::shared_ptr<const Series> series() { return indexer_ ? indexer_->view() : nullptr; }
  /// Why the track is empty or thinned out; usually empty. Safe to print.
  [[nodiscard]] std::string caution() const;

 private:
  /// None while the capture lacks a name that the definition uses.
  [[nodiscard]] std::optional<PlotSource> source_in(Reader& reader, const Snapshot& snapshot) const;
  bool add_calls(const PlotSource& source, Nanos until, const OnProgress& on_progress);
  void write_calls(std::vector<std::pair<Nanos, int64_t>>& calls);
  bool add_sums(const PlotSource& source, Nanos until, bool is_final, const OnProgress& on_progress);

  Capture& capture_;
  PlotDefinition definition_;
  Limits limits_;
  std::optional<SeriesIndexer> indexer_;
  Nanos time_ = kStartOfTime;  // all that ends before this has been added
  Nanos last_slice_end_ = kStartOfTime;
  uint64_t calls_in_group_ = 1;  // of which only the shortest and the longest are written
  bool has_points_ = false;
  bool has_too_many_intervals_ = false;
};

}  // namespace kymo::analysis
