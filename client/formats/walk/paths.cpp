#include "client/formats/walk/paths.hpp"

#include "client/analysis/calls/reshaper.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::formats {
namespace {

constexpr size_t kPathsInBatch = 250'000;

void merge_into(Paths& paths, Dictionary& dictionary, const PathTable& table, const std::vector<NameId>& names,
                const std::vector<Metric>& metrics, Merge merge) {
  std::vector<uint32_t> merged_rows(table.rows.size());
  for (size_t index = 1; index < merged_rows.size(); ++index) {
    const PathRow& row = table.rows[index];
    uint32_t key = merge == Merge::by_name ? names[index] : row.label;
    if (merge == Merge::by_label && names[index] != dictionary.label(row.label).name)
      key = dictionary.with_name(kNoLabel, dictionary.text(names[index]));  // a group, which has no site
    merged_rows[index] = paths.table.child(merged_rows[row.parent], key);
    paths.table.rows[merged_rows[index]].finished += row.count();
  }
  paths.values.resize(metrics.size());
  for (size_t metric = 0; metric < metrics.size(); ++metric) {
    const std::vector<int64_t> values = self_values(dictionary, table, metrics[metric].name);
    paths.values[metric].resize(paths.table.rows.size());
    for (size_t index = 1; index < merged_rows.size(); ++index)
      add_to(paths.values[metric][merged_rows[index]], values[index]);
  }
}

}  // namespace

std::optional<std::vector<Metric>> metrics_in(const Run& run, const OnProgress& on_progress) {
  Reader reader(*run.capture);
  const Dictionary& dictionary = reader.dictionary();
  std::vector<Metric> metrics{first_metric(*run.snapshot, run.scope)};
  if (!visit_paths(reader, *run.snapshot, run.scope, on_progress,
                   [&](TrackIndex, const PathTable& table) { note_metrics(dictionary, table, metrics); }))
    return std::nullopt;
  if (run.scope.event != 0 && metrics.size() > 1) metrics.erase(metrics.begin() + 1);  // the number of samples
  // Traced stacks have amounts but no weight.
  if (metrics.size() > 1 && dictionary.text(run.scope.event) == kTracesEvent) metrics.erase(metrics.begin());
  std::rotate(metrics.begin(), metrics.begin() + 1, metrics.end());
  return metrics;
}

Status visit_merged_paths(
    const Run& run, const std::vector<Metric>& metrics, Merge merge, const Output& out, const OnProgress& on_progress,
    const std::function<void(const Paths&, const std::function<bool()>& should_continue)>& write) {
  double done = 0;
  bool is_cancelled = false;
  const std::function<bool()> should_continue = [&] {
    is_cancelled = is_cancelled || !on_progress(done);
    return !is_cancelled && out.ok();
  };
  Paths paths;
  const auto flush = [&] {
    if (paths.table.rows.size() > 1 && should_continue()) write(paths, should_continue);
    paths = {};
  };
  Reader reader(*run.capture);
  const auto on_walk = [&](double share) {
    done = share;
    return should_continue();
  };
  const auto add = [&](TrackIndex track_index, const PathTable& table, const std::vector<NameId>& names) {
    if (paths.table.rows.size() >= kPathsInBatch || (merge == Merge::by_label && track_index != paths.track)) flush();
    if (merge == Merge::by_label) paths.track = track_index;
    merge_into(paths, run.capture->dictionary, table, names, metrics, merge);
  };
  visit_reshaped_paths(reader, *run.snapshot, run.scope, on_walk, add);
  flush();
  return is_cancelled ? Status(cancelled()) : Status();
}

void report_path_losses(const ExportJob& job, bool has_paths) {
  const Run& run = job.run;
  if (!has_paths) job.on_loss("the scope has no zones or samples, so the file has no call paths");
  const bool lacks_zones = run.scope.event != 0 || run.scope.is_gpu;
  std::string others = lacks_zones && usual_event(*run.snapshot) == 0 ? "the zones" : "";
  if (!run.scope.is_gpu && !Scope::on_gpu(*run.snapshot).tracks.empty())
    others += others.empty() ? "the GPU's zones" : ", the GPU's zones";
  for (const NameId event : sampled_events(*run.snapshot)) {
    if (event == run.scope.event) continue;
    others += others.empty() ? "the samples of " : ", the samples of ";
    others += printable(run.capture->dictionary.text(event));
  }
  if (!others.empty()) job.on_loss("the file holds one kind of stacks, so these were left out: " + others);
}

}  // namespace kymo::formats
