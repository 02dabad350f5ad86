#include "client/analysis/calls/flat_table.hpp"

#include <numeric>

#include "client/analysis/calls/reshaper.hpp"
#include "client/analysis/search/nearest_names.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/analysis/waits/idle_threads.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

class Flattener {
 public:
  Flattener(const Dictionary& dictionary, Grouping grouping) : dictionary_(dictionary), grouping_(grouping) {}

  FlatRow& row_of(TrackIndex track_index, NameId name, SiteId site) {
    const bool has_thread = grouping_ == Grouping::thread_and_name;
    uint32_t& row_number =
        row_numbers_(has_thread ? track_index : TrackIndex(0), grouping_ == Grouping::line ? line_of(site) : name);
    if (row_number == 0) {
      flat.rows.push_back({{name}, has_thread ? std::optional(track_index) : std::nullopt, site});
      row_number = static_cast<uint32_t>(flat.rows.size());
    }
    return flat.rows[row_number - 1];
  }

  void add(TrackIndex track_index, const PathTable& table, const std::vector<NameId>& names) {
    std::vector<uint32_t> keys = names;
    for (size_t index = 0; grouping_ == Grouping::line && index < keys.size(); ++index)
      keys[index] = line_of(dictionary_.label(table.rows[index].label).site);
    const std::vector<bool> is_outermost = table.outermost(keys);
    note_metrics(dictionary_, table, flat.metrics);
    for (size_t metric = 0; metric < flat.metrics.size(); ++metric) {
      const std::vector<int64_t> self = self_values(dictionary_, table, flat.metrics[metric].name);
      const std::vector<int64_t> total = with_callees(table, self);
      for (size_t index = 1; index < table.rows.size(); ++index) {
        const Label& label = dictionary_.label(table.rows[index].label);
        FlatRow& row = row_of(track_index, names[index], label.site);
        if (row.member == kNoLabel && names[index] != label.name) row.member = table.rows[index].label;
        const int64_t inclusive = is_outermost[index] ? total[index] : 0;
        if (metric == 0) {
          NameRow numbers = static_cast<const NameRow&>(table.rows[index]);
          numbers.self = self[index];
          numbers.inclusive = inclusive;
          row.merge(numbers);
          if (is_outermost[index]) add_to(row.unknown, table.rows[index].unknown);
          if (table.rows[index].parent == 0) add_to(flat.unknown, table.rows[index].unknown);
        } else {
          row.amounts.resize(flat.metrics.size() - 1);
          add_to(row.amounts[metric - 1].self, self[index]);
          add_to(row.amounts[metric - 1].inclusive, inclusive);
        }
      }
    }
  }

  FlatTable finish() {
    std::erase_if(flat.rows, [](const FlatRow& row) {
      return row.count() == 0 && row.inclusive == 0 &&
             std::all_of(row.amounts.begin(), row.amounts.end(),
                         [](const MetricValues& each) { return each.inclusive == 0; });
    });
    flat.totals.resize(flat.metrics.size());
    for (FlatRow& row : flat.rows) {
      row.amounts.resize(flat.metrics.size() - 1);
      add_to(flat.totals[0], row.self);
      if (row.name == flat.idle_name) add_to(flat.idle_time, row.self);
      for (size_t metric = 1; metric < flat.metrics.size(); ++metric)
        add_to(flat.totals[metric], row.amounts[metric - 1].self);
    }
    std::stable_sort(flat.rows.begin(), flat.rows.end(), [&](const FlatRow& left, const FlatRow& right) {
      if (left.inclusive != right.inclusive) return left.inclusive > right.inclusive;
      return dictionary_.text(left.name) < dictionary_.text(right.name);
    });
    flat.put_idle_last();
    return std::move(flat);
  }

  FlatTable flat;

 private:
  /// A number for the site's file and line, which several sites may share.
  uint32_t line_of(SiteId site) {
    uint32_t& line = lines_(dictionary_.site(site).file, dictionary_.site(site).line);
    return line != 0 ? line : line = site + 1;
  }

  const Dictionary& dictionary_;
  PairMap lines_;
  Grouping grouping_;
  PairMap row_numbers_;  // index in `flat.rows`, plus 1
};

bool has_amounts(const Track& track) {
  return std::any_of(track.roots.begin(), track.roots.end(),
                     [](const NodeRef& ref) { return (ref.details & NodeRef::kAmounts) != 0; });
}

}  // namespace

void FlatTable::put_idle_last() {
  if (idle_threads != 0)
    std::stable_partition(rows.begin(), rows.end(), [&](const FlatRow& row) { return row.name != idle_name; });
}

std::optional<FlatTable> flat_table(Reader& reader, const Snapshot& snapshot, const Scope& scope, Grouping grouping,
                                    const OnProgress& on_progress) {
  Flattener flattener(reader.dictionary(), grouping);
  flattener.flat.metrics[0] = first_metric(snapshot, scope);
  flattener.flat.has_unknown = scope.state.has_value();
  flattener.flat.idle_name = idle_name_of(reader.dictionary(), scope);
  const bool needs_paths = scope.call || scope.function || scope.has_gates() || scope.event != 0 ||
                           grouping == Grouping::line || !scope.reshaping.steps.empty() ||
                           std::any_of(scope.tracks.begin(), scope.tracks.end(), [&](TrackIndex track_index) {
                             return has_amounts(*snapshot.tracks[track_index]);
                           });
  FirstTracks first_tracks(snapshot);
  if (needs_paths) {
    TrackIndex last_idle = kNoTrack;
    const auto add = [&](TrackIndex track_index, const PathTable& table, const std::vector<NameId>& names) {
      const bool is_idle = table.rows.size() == 2 && table.rows[1].label == scope.idle_label;
      if (is_idle && std::exchange(last_idle, track_index) != track_index) ++flattener.flat.idle_threads;
      flattener.add(first_tracks.first_track_of(track_index), table, names);
    };
    return visit_reshaped_paths(reader, snapshot, scope, on_progress, add) ? std::optional(flattener.finish())
                                                                           : std::nullopt;
  }
  // The index has tables by name even for nodes that have too many paths for a path table.
  double done = 0;
  for (const TrackIndex track_index : scope.tracks) {
    if (on_progress && !on_progress(done++ / static_cast<double>(scope.tracks.size()))) return std::nullopt;
    const TrackIndex first_track = first_tracks.first_track_of(track_index);
    for (const NameRow& row : statistics(reader, snapshot, {scope.range, {track_index}}))
      flattener.row_of(first_track, row.name, 0).merge(row);
  }
  return flattener.finish();
}

Result<NameId> find_function(Reader& reader, const Snapshot& snapshot, std::string_view name, NameId event,
                             const Reshaping& reshaping, bool is_gpu) {
  Scope scope = is_gpu ? Scope::on_gpu(snapshot) : Scope::everything(snapshot, event);
  scope.reshaping = reshaping;
  std::erase_if(scope.reshaping.steps, [](const ReshapeStep& step) { return !step.renames(); });
  std::vector<NameRow> rows;
  if (scope.reshaping.steps.empty()) {
    rows = statistics(reader, snapshot, scope);
  } else {
    const FlatTable flat = *flat_table(reader, snapshot, scope, Grouping::name);
    rows.assign(flat.rows.begin(), flat.rows.end());
  }
  std::vector<std::string_view> names;
  for (const NameRow& row : rows) {
    if (names.emplace_back(reader.dictionary().text(row.name)) == name) return row.name;
  }
  const std::string noun = is_gpu ? "GPU zone" : event != 0 ? "sampled function" : "zone";
  return Error{"no " + noun + " is named '" + printable(name) + "'" + nearest_names(name, names)};
}

}  // namespace kymo::analysis
