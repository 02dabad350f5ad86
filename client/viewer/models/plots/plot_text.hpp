// The words of the Over time panel: its captions, its tooltips and its list of selected points. All are safe to print.
#pragma once

#include "client/analysis/reports/table.hpp"
#include "client/analysis/trends/frame_stacks.hpp"
#include "client/analysis/trends/plot_selection.hpp"

namespace kymo::viewer {

/// What one point stands for: "call", "run" of samples, "frame" or "interval".
const char* noun_of_points(const PlotSubject& subject, bool is_sampled);

/// "115,200 calls · total 974.8 ms · 2 unknown".
std::string caption_of_grid(const PlotGrid& grid, bool is_sampled);
/// "Self time in 899 frames".
std::string caption_of_stacks(const FrameStacks& stacks);

/// "Frame #12", or an interval's start.
std::string title_of_slice(const TimeSlice& slice, const Snapshot& snapshot);
std::string title_of_band(const StackBand& band, const Dictionary& dictionary);

std::vector<Fact> facts_of_point(const DetailedPoint& detailed, std::string_view unit, const Snapshot& snapshot,
                                 const Dictionary& dictionary);
std::vector<Fact> facts_of_column(const StackColumn& column, const Snapshot& snapshot);

/// One row for each of the selection's greatest points.
Table table_of_points(const PlotSelection& selection, const std::string& unit, const Snapshot& snapshot,
                      const Dictionary& dictionary);

}  // namespace kymo::viewer
