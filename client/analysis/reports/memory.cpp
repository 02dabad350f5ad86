#include "client/analysis/reports/memory.hpp"

#include <cmath>
#include <map>

#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/runtime_frames.hpp"

namespace kymo::analysis {
namespace {

using Form = Column::Form;

constexpr size_t kMostPaths = 2000;

/// Adds up one pool's amounts by call path.
class PoolTotals {
 public:
  struct Node {
    uint32_t parent = 0;
    NameId name = 0;
    // Bytes and blocks.
    std::array<int64_t, 2> live{};
    std::array<int64_t, 2> allocated{};
  };

  PoolTotals(const Dictionary& dictionary, const std::string& pool) : dictionary_(dictionary) {
    size_t index = 0;
    for (const std::string_view end : {kBytesMetric, kBlocksMetric, kFreedBytesMetric, kFreedBlocksMetric})
      metrics_[index++] = dictionary.find_name(pool + std::string(end)).value_or(0);
  }

  void add(const PathTable& table, bool is_live) {
    std::vector<uint32_t> node_of_row(table.rows.size());
    for (size_t row = 1; row < table.rows.size(); ++row) {
      const Node node{node_of_row[table.rows[row].parent], dictionary_.label(table.rows[row].label).name};
      uint32_t& index = children_(node.parent, node.name);
      if (index == 0) {
        index = static_cast<uint32_t>(nodes.size());
        nodes.push_back(node);
      }
      node_of_row[row] = index;
    }
    for (const PathAmount& amount : table.amounts) {
      const auto kind = static_cast<size_t>(
          std::find(metrics_.begin(), metrics_.end(), dictionary_.site(amount.metric).name) - metrics_.begin());
      if (kind >= (is_live ? 4 : 2) || node_of_row[amount.path] == 0) continue;
      for (Node* node : {&nodes[node_of_row[amount.path]], nodes.data()})
        add_to((is_live ? node->live : node->allocated)[kind % 2], kind < 2 ? amount.value : -amount.value);
    }
  }

  void list(const std::string& pool, Report& paths) const {
    std::vector<const Node*> used;
    for (const Node& node : std::span(nodes).subspan(1)) {
      if (node.live[1] != 0 || node.allocated[1] != 0) used.push_back(&node);
    }
    std::stable_sort(used.begin(), used.end(), [](const Node* left, const Node* right) {
      return std::pair(left->live[0], left->allocated[0]) > std::pair(right->live[0], right->allocated[0]);
    });
    used.resize(std::min(used.size(), kMostPaths));
    for (const Node* node : used) add_row(*node, pool, paths);
  }

  std::vector<Node> nodes{1};  // node 0 has the totals

 private:
  void add_row(const Node& node, const std::string& pool, Report& paths) const {
    constexpr size_t kNamesInTitle = 4;
    std::vector<std::string> stack;
    std::string title;
    std::optional<NameId> caller;
    size_t named = 0;
    for (const Node* each = &node; each != nodes.data(); each = &nodes[each->parent]) {
      const std::string& name = stack.emplace_back(dictionary_.text(each->name));
      if (named == kNamesInTitle || (is_runtime_frame(name) && (named != 0 || each->parent != 0))) continue;
      if (named++ == 0) caller = each->name;
      title += (title.empty() ? "" : " ← ") + name;
    }
    std::vector<double> values;
    for (const int64_t value : {node.live[0], node.live[1], node.allocated[0], node.allocated[1]})
      values.push_back(static_cast<double>(value));
    Report::Row& row = paths.add_row(title, std::move(values), pool);
    row.texts.emplace_back("pool", pool);
    row.stack.assign(stack.rbegin(), stack.rend());
    paths.table.rows.back().name = caller;
  }

  const Dictionary& dictionary_;
  std::array<NameId, 4> metrics_{};
  PairMap children_;
};

void add_shared_columns(Report& report) {
  report.add_column("live_bytes",
                    {"Live", "Allocated, in whichever state, and not yet freed", Form::amount, 0, "bytes"});
  report.add_column("live_blocks", {"Blocks", "Allocated and not yet freed", Form::count, 1});
  report.add_column("bytes", {"Allocated", "Within the scope, whether it was freed or not", Form::amount, 2, "bytes"});
  report.add_column("count", {"Allocations", "Within the scope", Form::count, 3});
}

/// The series' greatest value in the range, and the first time at which it holds.
Point peak_of(Reader& reader, const Series& series, Range range) {
  Point peak{range.from, point_at(reader, series, range.from).value_or(Point()).number};
  const std::optional<Point> greatest = greatest_point(reader, series, range);
  return greatest && greatest->number > peak.number ? *greatest : peak;
}

/// The scope for the traced stacks of `kind`. Where the stacks themselves show the function or task, it filters by path
/// and not by time. That is exact, and also applies to live blocks.
Scope scope_of_traces(TrackKind kind, const Snapshot& snapshot, const Scope& scope) {
  Scope traced = scope_for(kind, snapshot, scope);
  if (scope.function && (kind == TrackKind::zone_traces || usual_event(snapshot) != 0)) {
    traced.function = scope.function;
    traced.within = scope.within;
  } else if (scope.task && kind == TrackKind::zone_traces) {
    traced.function = std::exchange(traced.task, std::nullopt);
  }
  return traced;
}

}  // namespace

std::optional<MemoryReport> memory_report(Reader& reader, const Snapshot& snapshot, const Scope& scope, Moment moment,
                                          const OnProgress& on_progress) {
  MemoryReport report;
  add_shared_columns(report.pools);
  add_shared_columns(report.paths);
  report.pools.add_column("peak_bytes", {"Peak", "The most that was live, on all threads", Form::amount, 0, "bytes"});
  report.pools.add_column("peak_ns", {"Peak at", "From the capture's start", Form::time, 4});

  std::array scopes{scope_of_traces(TrackKind::traces, snapshot, scope),
                    scope_of_traces(TrackKind::zone_traces, snapshot, scope)};
  const Range range = scopes[0].range;
  // The tracks of each of `scopes`, by stream and pool.
  std::map<std::pair<uint32_t, std::string_view>, std::array<std::vector<TrackIndex>, 2>> tracks;
  for (size_t kind = 0; kind < scopes.size(); ++kind) {
    for (const TrackIndex track_index : scopes[kind].tracks) {
      const Track& track = *snapshot.tracks[track_index];
      if (track.parent != kNoTrack)
        tracks[{track.stream, snapshot.tracks[track.parent]->name}][kind].push_back(track_index);
    }
  }
  const double step = 0.25 / static_cast<double>(std::max<size_t>(tracks.size(), 1));
  double done = 0;
  for (const auto& series : snapshot.series) {
    const std::string& name = reader.dictionary().text(series->name);
    const auto own = tracks.find({series->stream, name});
    if (series->signal != Signal::memory || own == tracks.end()) continue;
    // The pool did not yet exist in the range, or its process had ended.
    if ((series->total.first_time >= range.to && !moment.time) || snapshot.streams[series->stream].end < range.from)
      continue;
    const Point peak = peak_of(reader, *series, range);
    const Nanos end = moment.is_peak ? peak.time + 1 : moment.time ? *moment.time + 1 : range.to;
    PoolTotals tally(reader.dictionary(), name);
    for (size_t kind = 0; kind < scopes.size(); ++kind) {
      Scope& traced = scopes[kind];
      traced.tracks = own->second[kind];
      const Scope until{.range = {kStartOfTime, end}, .tracks = traced.tracks, .function = traced.function};
      for (const bool is_live : {true, false}) {
        const double from = std::exchange(done, done + step);
        if (!visit_paths(reader, snapshot, is_live ? until : traced, part_of(on_progress, from, done),
                         [&](TrackIndex, const PathTable& table) { tally.add(table, is_live); }))
          return std::nullopt;
      }
    }
    const Stream& stream = snapshot.streams[series->stream];
    const bool has_others = snapshot.processes.size() > 1;
    const PoolTotals::Node& all = tally.nodes[0];
    std::vector<double> values;
    for (const int64_t value : {all.live[0], all.live[1], all.allocated[0], all.allocated[1], peak.number,
                                std::max<Nanos>(peak.time - snapshot.begin, 0)})
      values.push_back(static_cast<double>(value));
    Report::Row& row = report.pools.add_row(
        name, std::move(values),
        has_others ? stream.name + " (pid " + std::to_string(stream.pid) + on_machine(snapshot, stream.machine) + ")"
                   : "");
    row.texts.emplace_back("process", stream.name);
    if (has_several_machines(snapshot)) row.texts.emplace_back("machine", machine_name(snapshot, stream.machine));
    row.time = std::max(peak.time, snapshot.begin);
    tally.list(has_others ? name + " of " + stream.name : name, report.paths);
  }
  report.pools.sort_by({4});
  report.paths.sort_by({0, 2});
  return report;
}

const char* advice_on_memory(const Snapshot& snapshot) {
  const bool has_any = std::any_of(snapshot.series.begin(), snapshot.series.end(),
                                   [](const auto& series) { return series->signal == Signal::memory; });
  return has_any ? nullptr : "the capture has no allocations; use KYMO_ALLOCATE and KYMO_FREE, or record with --memory";
}

}  // namespace kymo::analysis
