#include "client/viewer/timeline/columns/level_cells.hpp"

#include <algorithm>

namespace kymo::viewer {

LevelCells LevelCells::row_at(const std::vector<uint32_t>& level_of) const {
  LevelCells row{width, std::vector<ZoneColumn>(width), std::vector<uint8_t>(matches.empty() ? 0 : width)};
  for (size_t column = 0; column < width; ++column) {
    const ZoneColumn& outermost = cells[column];
    if (outermost.label == kNoLabel) continue;
    ZoneColumn& cell = row.cells[column] = cells[level_of[column] * width + column];
    cell.busy = outermost.busy;
    cell.begins += outermost.begins;
    cell.ends += outermost.ends;
    if (column != 0 && row.cells[column - 1].label != kNoLabel && level_of[column] != level_of[column - 1]) {
      ++cell.begins;
      ++row.cells[column - 1].ends;
    }
    for (size_t level = 0; !matches.empty() && level <= level_of[column]; ++level)
      row.matches[column] |= matches[level * width + column];
  }
  return row;
}

std::vector<uint32_t> LevelCells::innermost(size_t count) const {
  std::vector<uint32_t> level_of(width);
  for (uint32_t level = 1; level < std::min(count, levels()); ++level) {
    for (size_t column = 0; column < width; ++column) {
      const ZoneColumn& cell = cells[level * width + column];
      if (level_of[column] + 1 == level && cell.label != kNoLabel && 2 * cell.busy >= cells[column].busy)
        level_of[column] = level;
    }
  }
  return level_of;
}

void LevelCells::overlay(const LevelCells& other) {
  cells.resize(std::max(cells.size(), other.cells.size()));
  if (!matches.empty()) matches.resize(cells.size());
  for (size_t column = 0; column < width; ++column) {
    if (other.cells[column].label == kNoLabel || 2 * other.cells[column].busy < cells[column].busy) continue;
    for (size_t at = column; at < cells.size(); at += width) {
      cells[at] = at < other.cells.size() ? other.cells[at] : ZoneColumn();
      if (!matches.empty()) matches[at] = at < other.matches.size() ? other.matches[at] : 0;
    }
  }
}

}  // namespace kymo::viewer
