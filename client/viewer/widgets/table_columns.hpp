// A table's columns: where they go, and the headings through which the user sorts, resizes, moves and hides them.
#pragma once

#include "client/viewer/widgets/analysis_widgets.hpp"

namespace kymo::viewer {

/// Where the parts of a row go, from its left edge. Columns that are hidden or do not fit have no width.
struct TableCells {
  struct Span {
    float left = 0;
    float right = 0;
    [[nodiscard]] Area in(const Area& line) const {
      return {line.left + left, line.top, line.left + right, line.bottom};
    }
  };

  TableCells(const WindowStyle& style, SortedTable& table, float width, const TableOptions& options);

  Span bar;
  Span title;
  std::vector<Span> values;   // by the column's index
  std::vector<size_t> shown;  // the indices of those with a width, from left to right
};

void show_headings(const PanelContext& panel, const Area& line, const TableCells& cells, SortedTable& table,
                   const TableOptions& options);

}  // namespace kymo::viewer
