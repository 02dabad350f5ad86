// What the analysis panels share. Each fills an area of the present window.
#pragma once

#include "client/viewer/panels/panels.hpp"

namespace kymo::viewer {

struct TableOptions {
  const char* id;
  const char* heading = "Name";  // of the titles; null for no line of headings
  std::optional<NameId> highlighted_name;
  std::optional<size_t> highlighted_row;
  bool reveals_highlighted_row = false;
  /// If set, each row has a bar for the sorted column at the left, and its title at the right. This value fills the
  /// bar.
  std::optional<double> whole_bar;
  bool is_main = false;  // Ctrl+C copies it
  bool has_swatches = true;
  bool is_tree = false;
};

struct TableClick {
  size_t row = 0;  // the row's index in the table
  bool folds = false;
};

std::optional<TableClick> show_table(const PanelContext& panel, const Area& area, SortedTable& table,
                                     const TableOptions& options);
/// Shows a table of functions. A click on a row with a name chooses that function.
void show_functions(const PanelContext& panel, const Area& area, SortedTable& table, TableOptions options);

/// The histogram, and under it the facts.
void show_distribution(const PanelContext& panel, const Area& area, const Distribution& lengths,
                       const std::vector<Fact>& list);

/// Draws the steps that reshape the call stacks, if there are any, and takes their lines off the top of the area.
void show_breadcrumbs(const PanelContext& panel, Area& area);

/// Draws the flame graph and handles its input. Returns the node that was clicked. A right click also opens the menu of
/// the chosen function.
std::optional<uint32_t> show_flame(const PanelContext& panel, const Area& area, Flame& flame, const CallTree& tree,
                                   const std::function<std::vector<Fact>(uint32_t)>& facts_of_node);

/// Shows a text that says why a panel is empty.
void show_remark(const PanelContext& panel, const Area& area, std::string_view text);
/// Says that the scope has no zones or samples, or that they are still being counted.
void show_no_zones(const PanelContext& panel, const Area& area);

/// Takes the right part off the area, with a line between the two.
Area split_off(const PanelContext& panel, Area& area, float width);

/// A scrolling listing of code. It scrolls to the row `wanted`, or to `first` when it appears. `show_row` gets a row's
/// index and its minimum width.
void show_listing(const WindowStyle& style, const char* id, const Area& area, size_t rows, std::optional<size_t> wanted,
                  size_t first, const std::function<void(size_t, float)>& show_row);
/// What the samples' margin holds, over a listing. Returns the rest of the line.
Area show_weight_heading(const WindowStyle& style, const Area& line, const SourceView& view);
/// The samples of a line or an instruction, at the left of it, with their share of `whole`.
void show_weight(const PanelContext& panel, const Area& line, const SourceView& view, const MetricValues& values,
                 int64_t whole);
float weight_width(const WindowStyle& style, const SourceView& view);

/// The metric's name, safe to print.
std::string title_of_metric(const PanelContext& panel, NameId metric);
/// A menu's contents: a switch for each value and share that the table has.
void column_items(const PanelContext& panel, SortedTable& table);

/// Moves the cursor to the next line, if a control of that width would pass the right of the clip rectangle.
void wrap_for(const WindowStyle& style, float width);
/// A drop-down button and its menu. The next item goes beside it.
void menu_button(const PanelContext& panel, const char* name, const std::string& text, bool is_highlighted,
                 const char* meaning, const std::function<void()>& items);
/// Draws the sentence beside the line's menus, or under them if it is long, and takes all that off the area.
void end_menu_line(const PanelContext& panel, Area& area, std::string_view sentence, uint32_t color);
/// The scope, progress and the filter, which the panels share. Returns its bottom, as it may take more lines.
float scope_bar(const PanelContext& panel, Area area);

void statistics_panel(const PanelContext& panel, Area area);
void tree_panel(const PanelContext& panel, Area area);
void callers_panel(const PanelContext& panel, Area area);
void flame_panel(const PanelContext& panel, Area area);
void source_panel(const PanelContext& panel, Area area);
void code_panel(const PanelContext& panel, const Area& area);
void frames_panel(const PanelContext& panel, Area area);
void plot_panel(const PanelContext& panel, Area area);
void compare_panel(const PanelContext& panel, Area area);
/// Locks, or the chosen one of states, tasks, spans, flows and signals.
void report_panel(const PanelContext& panel, Area area, Topic topic);
void memory_panel(const PanelContext& panel, Area area);
void processes_panel(const PanelContext& panel, const Area& area);
void path_panel(const PanelContext& panel, Area area);
void findings_panel(const PanelContext& panel, Area area);
void groups_panel(const PanelContext& panel, Area area);
void outliers_panel(const PanelContext& panel, Area area);
void imbalance_panel(const PanelContext& panel, Area area);
void sql_panel(const PanelContext& panel, Area area);
void parameters_panel(const PanelContext& panel, const Area& area);

}  // namespace kymo::viewer
