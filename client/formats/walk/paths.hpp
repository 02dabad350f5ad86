// Collects a scope's call paths for the exporters of stacks: folded and pprof.
#pragma once

#include "client/formats/streams/output.hpp"

namespace kymo::formats {

/// Call paths, each with its self value for every metric. Row 0 of the table stands for the empty path.
struct Paths {
  PathTable table;                           // a row's `finished` is its zones or its own samples
  std::vector<std::vector<int64_t>> values;  // by metric, and then by row
  TrackIndex track = kNoTrack;               // unless threads are merged
};

enum class Merge {
  by_name,   // across threads too; a row's `label` is then a NameId
  by_label,  // within each thread
};

/// The scope's metrics: the amounts that its zones carry, and last the main metric, which is time or the samples'
/// weight. Returns nullopt if cancelled.
std::optional<std::vector<Metric>> metrics_in(const Run& run, const OnProgress& on_progress);

/// Gives the scope's paths in batches, so that memory is bounded. A path may be in several. `write` is to stop once its
/// `should_continue` returns false.
Status visit_merged_paths(const Run& run, const std::vector<Metric>& metrics, Merge merge, const Output& out,
                          const OnProgress& on_progress,
                          const std::function<void(const Paths&, const std::function<bool()>& should_continue)>& write);

/// Reports to `job.on_loss` what the capture has besides the scope's call paths, since a file of stacks cannot hold it.
void report_path_losses(const ExportJob& job, bool has_paths);

}  // namespace kymo::formats
