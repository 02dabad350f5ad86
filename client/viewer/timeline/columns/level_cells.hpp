// A track's zones as cells for each pixel column, and the folding of several levels into one row.
#pragma once

#include "client/viewer/timeline/columns/columns.hpp"

namespace kymo::viewer {

/// The cells of some levels, one row after another.
struct LevelCells {
  size_t width = 0;
  std::vector<ZoneColumn> cells;
  std::vector<uint8_t> matches;  // nonzero where the search matches; empty without a search

  [[nodiscard]] size_t levels() const { return cells.size() / width; }
  /// One row that has, in each column, the cell at the level which `level_of` gives for it. Its edges are also those at
  /// which the level changes, and it matches where any level down to that one does.
  [[nodiscard]] LevelCells row_at(const std::vector<uint32_t>& level_of) const;
  /// For each column, the deepest of the first `count` levels that has most of the column's busy time.
  [[nodiscard]] std::vector<uint32_t> innermost(size_t count) const;
  /// In each column where `other` is about as busy, takes all levels from that.
  void overlay(const LevelCells& other);
};

}  // namespace kymo::viewer
