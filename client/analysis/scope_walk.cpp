#include "client/analysis/scope_walk.hpp"

#include "client/analysis/cut_window.hpp"
#include "client/analysis/gate.hpp"
#include "client/analysis/search/where_filter.hpp"
#include "client/analysis/waits/idle_threads.hpp"
#include "client/analysis/waits/queue_time.hpp"
#include "client/capture/executor/ordered_work_pool.hpp"

namespace kymo::analysis {
namespace {

/// Makes a sample's weight the time, and a path's own samples its count.
PathTable weighed(const Dictionary& dictionary, PathTable table) {
  for (PathRow& row : table.rows) static_cast<NameRow&>(row) = {};
  std::vector<int64_t> weights(table.rows.size());
  std::erase_if(table.amounts, [&](const PathAmount& amount) {
    const std::string& name = dictionary.text(dictionary.site(amount.metric).name);
    const bool is_weight = name == kWeightMetric;
    if (is_weight) add_to(weights[amount.path], amount.value);
    if (name == kSamplesMetric) table.rows[amount.path].finished += static_cast<uint64_t>(amount.value);
    return is_weight;
  });
  weights = with_callees(table, std::move(weights));
  for (size_t index = 1; index < table.rows.size(); ++index) table.rows[index].inclusive = weights[index];
  for (size_t index = table.rows.size() - 1; index != 0; --index)
    add_to(table.rows[table.rows[index].parent].unknown, table.rows[index].unknown);
  return table;
}

/// A table of samples with all of its amounts on one frame.
PathTable as_one_frame(const PathTable& table, LabelId label) {
  PathTable folded;
  for (const PathAmount& amount : table.amounts) folded.add_amount(folded.child(0, label), amount.metric, amount.value);
  return folded;
}

/// Walks one track's part of a scope.
///
/// A zone is counted in the leaf where it ends. The exception is the leaf that reaches the end of the range: it is the
/// last to be read, and so also counts the zones that go on beyond it.
class Walk {
 public:
  /// Returns true if it has handled the node, so that the walk skips the node's children.
  using Enter = std::function<bool(const NodeRef&, const ZoneNode&)>;
  using VisitLeaf = std::function<void(const NodeRef&)>;

  Walk(Reader& reader, const Snapshot& snapshot, const Track& track, const Scope& scope, const Gates::Tracks& tracks)
      : reader_(reader),
        thread_(track),
        // A task in a queue is on no core.
        task_states_(scope.state ? nullptr : task_states_of(snapshot, track)),
        range_(scope.range),
        call_(scope.call),
        function_(scope.function),
        gates_(reader, snapshot, track, scope, tracks, Gates::Where::by_zone),
        where_(tracks.where(reader).applies_to(track) ? &tracks.where(reader) : nullptr),
        has_times_(scope.event == 0) {
    const Stream& stream = snapshot.streams[track.stream];
    if (has_gates()) measurable_ = scope.within ? window_of(stream) : context_of(stream);
    if (!call_) return;
    // A live call may have grown, and zones of length 0 at its end are in it.
    if (const std::optional<ZoneFacts> facts = zone_facts(reader, track, *call_); facts && call_->unfinished)
      call_ = facts->zone;
    range_ = {call_->begin, call_->end + 1};
  }

  /// Returns false if it was cancelled.
  bool run(const OnProgress& on_progress, const Enter& enter, const VisitLeaf& visit) {
    if (thread_.roots.empty() || (where_ != nullptr && !where_->may_be_on(thread_))) return true;
    const Nanos first = std::max(range_.from, thread_.roots.front().begin);
    const auto length = static_cast<double>(std::max<Nanos>(std::min(range_.to, thread_.roots.back().end) - first, 1));
    const auto report = [&](const NodeRef& ref) {
      return !on_progress || on_progress(std::clamp(static_cast<double>(ref.begin - first) / length, 0.0, 1.0));
    };
    descend(thread_.roots, report, enter, visit);
    return !is_cancelled_;
  }

  [[nodiscard]] bool holds_whole(const NodeRef& ref) const {
    return range_.from < ref.begin && ref.end < range_.to - (call_ ? 1 : 0);
  }

  /// Decodes a leaf. Only leaves at the range's edges are cached: they are likely to be wanted again, and the others
  /// would only crowd the cache. A filter looks into the neighbouring leaves, and has a cache of its own for them.
  [[nodiscard]] std::shared_ptr<const ZoneLeaf> read(const NodeRef& ref) const {
    return holds_whole(ref) && where_ == nullptr ? std::make_shared<const ZoneLeaf>(reader_.zones_once(ref))
                                                 : reader_.zones(ref);
  }

  /// Runs `work(leaf)`, and passes the results to `take` in leaf order, so answers are the same with any number of
  /// cores. The work may run on the pool's threads, unless there are gates, which keep a position and cannot be shared.
  template <typename Work, typename Take>
  void share(OrderedWorkPool& pool, const NodeRef& ref, Work work, Take take) const {
    if (has_gates()) return take(work(*read(ref)));
    const auto result = std::make_shared<decltype(work(ZoneLeaf()))>();
    const OrderedWorkPool::Job job = [this, ref, work, result] { *result = work(*read(ref)); };
    if (!holds_whole(ref)) job();
    pool.add(holds_whole(ref) ? job : OrderedWorkPool::Job(), [take, result] { take(std::move(*result)); });
  }

  /// With gates, the index's precomputed tables cannot be used.
  [[nodiscard]] bool has_gates() const { return !gates_.empty(); }

  bool has_amount_at(Nanos time) { return range_.overlaps(time, time) && gates_.is_open(time); }
  Nanos time_in(Nanos from, Nanos to) { return has_times_ ? gates_.time_in(from, to) : 0; }
  [[nodiscard]] bool keeps_sample(LabelId innermost) const { return gates_.keeps_sample(innermost); }
  /// Removes the amounts of the samples that the scope leaves out by their innermost frames.
  void test_samples(PathTable& table) const {
    if (!gates_.tests_samples()) return;
    std::erase_if(table.amounts,
                  [&](const PathAmount& amount) { return !keeps_sample(table.rows[amount.path].label); });
  }
  bool counts(const FoundZone& zone) {
    return range_.overlaps(zone.begin, zone.end) && gates_.counts(zone.begin, zone.end, range_);
  }

  /// Whether the zone is in the scope, given whether its parent is.
  bool is_inside(const NodeRef& ref, uint32_t depth, const Zone& zone, bool has_parent_inside) const {
    if (has_parent_inside || (!call_ && !function_)) return true;
    if (!call_) return name_of(zone.label) == *function_;
    return depth == call_->depth && zone.begin == call_->begin && name_of(zone.label) == name_of(call_->label) &&
           follow_zone(reader_, thread_, ref, depth, zone).end == call_->end;
  }

  /// Which zones are in the scope. Empty if there is no `where`, so that `is_inside` decides.
  [[nodiscard]] ForZones<bool> filtered(const NodeRef& ref, const ZoneLeaf& leaf) const {
    if (where_ == nullptr) return {};
    return where_->inside(reader_, thread_, ref, leaf,
                          [&](uint32_t depth, const Zone& zone) { return is_inside(ref, depth, zone, false); });
  }

  PathTable paths_of(const NodeRef& ref, const ZoneLeaf& leaf) {
    const ForZones<bool> kept = filtered(ref, leaf);
    PathTable table;
    ForZones<uint32_t> paths(leaf.rows.size());
    const bool is_last = ref.end >= range_.to;
    for (uint32_t depth = 0; depth < leaf.rows.size(); ++depth) {
      paths[depth].resize(leaf.rows[depth].size());
      for (size_t index = 0; index < leaf.rows[depth].size(); ++index) {
        const Zone& zone = leaf.rows[depth][index];
        if (zone.begin >= range_.to) break;
        const uint32_t parent = depth != 0 ? paths[depth - 1][zone.parent] : 0;
        if (zone.end < range_.from || !(kept.empty() ? is_inside(ref, depth, zone, parent != 0) : kept[depth][index]))
          continue;
        PathRow& row = table.rows[paths[depth][index] = table.child(parent, zone.label)];
        const Range part{std::max({zone.begin, ref.begin, range_.from}), std::min(zone.end, range_.to)};
        add_to(row.inclusive, time_in(part.from, part.to));
        if (has_times_) add_to(row.unknown, gates_.unknown_in(part.from, part.to));
        if ((zone.continues && !is_last) || !has_times_) continue;
        const FoundZone whole = follow_zone(reader_, thread_, ref, depth, zone);
        if (!counts(whole)) continue;
        const bool has_length = !whole.unfinished && whole.begin >= measurable_.from && whole.end <= measurable_.to;
        if (!has_length) {
          ++row.unfinished;
        } else if (gates_.unknown_in(whole.begin, whole.end) != 0) {
          ++row.unmeasured;
        } else {
          row.add_finished(time_in(whole.begin, whole.end));
        }
      }
    }
    for (const ZoneAmount& amount : leaf.amounts) {
      if (thread_.kind == TrackKind::task && is_queue_metric(reader_.dictionary(), amount.metric)) continue;
      const uint32_t path = paths[amount.depth][amount.index];
      if (path != 0 && has_amount_at(amount.time)) table.add_amount(path, amount.metric, amount.value);
      if (path != 0 && is_unknown_weight(amount)) add_to(table.rows[path].unknown, amount.value);
    }
    if (task_states_ == nullptr) return table;
    visit_queue_stays(reader_, *task_states_, ref, leaf, range_, [&](const QueueStay& stay) {
      const uint32_t path = paths[stay.depth][stay.index];
      if (path == 0 && (call_ || where_ != nullptr || function_ != name_of(stay.state))) return;
      if (const Nanos time = time_in(stay.range.from, stay.range.to); time != 0)
        add_to(table.rows[table.child(path, stay.state)].inclusive, time);
    });
    return table;
  }

  /// The node's own table, if that can stand for the node.
  [[nodiscard]] std::optional<PathTable> whole_paths_of(const NodeRef& ref, const ZoneNode& node) const {
    if (!holds_whole(ref) || has_gates() || where_ != nullptr) return std::nullopt;
    return task_states_ != nullptr ? paths_with_queue_time(reader_, *task_states_, ref, node)
                                   : PathTable::decode(node.paths, reader_.dictionary());
  }

  /// The part of a whole node's table that is in the scope.
  [[nodiscard]] PathTable narrowed(PathTable whole) const {
    if (!call_ && !function_) return whole;
    PathTable table;
    std::vector<uint32_t> new_rows(whole.rows.size());
    std::vector<uint32_t> depths(whole.rows.size());
    for (size_t index = 1; index < whole.rows.size(); ++index) {
      const PathRow& row = whole.rows[index];
      depths[index] = depths[row.parent] + 1;
      if (new_rows[row.parent] == 0 && (call_ ? depths[index] <= call_->depth : name_of(row.label) != *function_))
        continue;
      new_rows[index] = table.child(new_rows[row.parent], row.label);
      table.rows[new_rows[index]].merge(row);
    }
    for (const PathAmount& amount : whole.amounts) {
      if (new_rows[amount.path] != 0) table.add_amount(new_rows[amount.path], amount.metric, amount.value);
    }
    return table;
  }

  /// The zones of one name in the order in which they began, each with whether it is recursive.
  using Calls = std::vector<std::pair<FoundZone, bool>>;
  Calls calls_of(const NodeRef& ref, const ZoneLeaf& leaf, NameId name, bool with_inherited) {
    const ForZones<bool> kept = filtered(ref, leaf);
    Calls calls;
    std::vector<bool> above;
    for (uint32_t depth = 0; depth < leaf.rows.size(); ++depth) {
      std::vector<bool> inside;
      const auto sorted = std::ssize(calls);
      for (const Zone& zone : leaf.rows[depth]) {
        inside.push_back(kept.empty() ? is_inside(ref, depth, zone, depth != 0 && above[zone.parent])
                                      : kept[depth][inside.size()]);
        if (!inside.back() || (zone.inherited && !with_inherited) || name_of(zone.label) != name) continue;
        const FoundZone whole = follow_zone(reader_, thread_, ref, depth, zone);
        if (counts(whole)) calls.emplace_back(whole, zone.recursive);
      }
      std::inplace_merge(calls.begin(), calls.begin() + sorted, calls.end(),
                         [](const auto& left, const auto& right) { return left.first.begin < right.first.begin; });
      above = std::move(inside);
    }
    return calls;
  }

  [[nodiscard]] NameId name_of(LabelId label) const { return reader_.dictionary().label(label).name; }

 private:
  /// Whether the amount is the time of a sample that was taken while the thread's state was not observed.
  bool is_unknown_weight(const ZoneAmount& amount) {
    const Dictionary& dictionary = reader_.dictionary();
    return !has_times_ && gates_.can_be_unknown() && dictionary.text(thread_.unit) == "ns" &&
           dictionary.text(dictionary.site(amount.metric).name) == kWeightMetric &&
           range_.overlaps(amount.time, amount.time) && gates_.unknown_in(amount.time, amount.time + 1) != 0;
  }

  /// Returns false once the end of the range has been reached.
  bool descend(const std::vector<NodeRef>& refs, const std::function<bool(const NodeRef&)>& report, const Enter& enter,
               const VisitLeaf& visit) {
    for (const NodeRef& ref : refs) {
      if (ref.end < range_.from) continue;
      is_cancelled_ = is_cancelled_ || !report(ref);
      if (is_cancelled_) return false;
      const auto node = reader_.zone_node(ref);
      const bool lacks_function = function_ && !call_ && !may_have(*node, *function_) &&
                                  (task_states_ == nullptr || !is_queue_name(reader_.dictionary(), *function_));
      if (!lacks_function && (where_ == nullptr || where_->may_be_in(*node)) && !enter(ref, *node)) {
        if (ref.level != 0) descend(node->children, report, enter, visit);
        if (ref.level == 0) visit(ref);
      }
      if (ref.end >= range_.to) return false;
    }
    return true;
  }

  Reader& reader_;
  const Track& thread_;
  const Track* task_states_;  // null unless the track has a task's time in queues
  Range range_;
  std::optional<FoundZone> call_;
  std::optional<NameId> function_;
  Gates gates_;
  const WhereFilter* where_;  // null unless it chooses among this track's zones
  Range measurable_;          // outside this range, a cut capture does not know when the gates were open
  bool has_times_;
  bool is_cancelled_ = false;
};

/// Calls `walk_thread` for each of the scope's tracks. Stops and returns false when a call is cancelled.
bool for_tracks(Reader& reader, const Snapshot& snapshot, const Scope& scope, const OnProgress& on_progress,
                const std::function<bool(TrackIndex, Walk&, const OnProgress&)>& walk_thread) {
  double all = 1;
  for (const TrackIndex track_index : scope.tracks) all += static_cast<double>(snapshot.tracks[track_index]->zones);
  const Gates::Tracks tracks(snapshot, reader.dictionary(), scope);
  Cache leaves(kScanCacheBytes);
  Reader own_reader = scope.where.empty() ? reader : reader.with_leaves_in(leaves);
  double done = 0;
  return std::all_of(scope.tracks.begin(), scope.tracks.end(), [&](TrackIndex track_index) {
    Walk walk(own_reader, snapshot, *snapshot.tracks[track_index], scope, tracks);
    const double from = std::exchange(done, done + static_cast<double>(snapshot.tracks[track_index]->zones) / all);
    return walk_thread(track_index, walk, part_of(on_progress, from, done));
  });
}

}  // namespace

bool visit_paths(Reader& reader, const Snapshot& snapshot, const Scope& scope, const OnProgress& on_progress,
                 const std::function<void(TrackIndex track_index, const PathTable&)>& visit) {
  // A leaf of deep recursion takes many megabytes.
  constexpr unsigned kMostWorkers = 3;
  const std::optional<std::set<TrackIndex>> idle = idle_tracks(reader, snapshot, scope, part_of(on_progress, 0, 0));
  if (!idle) return false;
  OrderedWorkPool pool(std::min(workers_for_reading(), kMostWorkers));
  return for_tracks(
      reader, snapshot, scope, on_progress, [&](TrackIndex track_index, Walk& walk, const OnProgress& on_part) {
        const auto give = [&](PathTable table) {
          walk.test_samples(table);
          if (idle->contains(track_index)) table = as_one_frame(table, scope.idle_label);
          visit(track_index, scope.event != 0 ? weighed(reader.dictionary(), std::move(table)) : std::move(table));
        };
        const auto enter = [&](const NodeRef& ref, const ZoneNode& node) {
          std::optional<PathTable> table = walk.whole_paths_of(ref, node);
          if (table) pool.add({}, [&, whole = std::move(*table)]() mutable { give(walk.narrowed(std::move(whole))); });
          return table.has_value();
        };
        const bool is_whole = walk.run(on_part, enter, [&](const NodeRef& ref) {
          walk.share(
              pool, ref, [&walk, ref](const ZoneLeaf& leaf) { return walk.paths_of(ref, leaf); }, give);
        });
        pool.finish();
        return is_whole;
      });
}

bool visit_samples(Reader& reader, const Snapshot& snapshot, const Scope& scope, const OnProgress& on_progress,
                   const std::function<void(std::span<const SiteId> positions, int64_t weight)>& visit) {
  const Dictionary& dictionary = reader.dictionary();
  return for_tracks(reader, snapshot, scope, on_progress, [&](TrackIndex, Walk& walk, const OnProgress& on_part) {
    const auto visit_leaf = [&](const NodeRef& ref) {
      const std::shared_ptr<const ZoneLeaf> kept = walk.read(ref);
      const ZoneLeaf& leaf = *kept;
      std::vector<SiteId> stack(leaf.rows.size());
      auto position = leaf.positions.begin();
      for (size_t amount_index = 0; amount_index < leaf.amounts.size(); ++amount_index) {
        const ZoneAmount& amount = leaf.amounts[amount_index];
        for (; position != leaf.positions.end() && position->amounts_before <= amount_index; ++position)
          stack[position->depth] = position->site;
        if (dictionary.text(dictionary.site(amount.metric).name) != kWeightMetric || !walk.has_amount_at(amount.time) ||
            !walk.keeps_sample(leaf.rows[amount.depth][amount.index].label))
          continue;
        std::optional<uint32_t> outermost;
        for (uint32_t depth = amount.depth + 1, index = amount.index; depth-- != 0;
             index = leaf.rows[depth][index].parent) {
          if (walk.is_inside(ref, depth, leaf.rows[depth][index], false)) outermost = depth;
        }
        if (outermost) visit(std::span(stack).first(amount.depth + 1).subspan(*outermost), amount.value);
      }
    };
    return walk.run(
        on_part, [](const NodeRef&, const ZoneNode&) { return false; }, visit_leaf);
  });
}

Metric first_metric(const Snapshot& snapshot, const Scope& scope) {
  return {Metric::kTime, scope.tracks.empty() ? 0 : snapshot.tracks[scope.tracks[0]]->unit, scope.event};
}

bool visit_calls(Reader& reader, const Snapshot& snapshot, const Scope& scope, NameId name,
                 const OnProgress& on_progress,
                 const std::function<void(TrackIndex track_index, const FoundZone&, bool is_recursive)>& visit) {
  OrderedWorkPool pool(workers_for_reading());
  return for_tracks(
      reader, snapshot, scope, on_progress, [&](TrackIndex track_index, Walk& walk, const OnProgress& on_part) {
        const auto give = [&](const Walk::Calls& calls) {
          for (const auto& [zone, is_recursive] : calls) visit(track_index, zone, is_recursive);
        };
        // A zone is visited in the first leaf that has it. A skipped leaf has no zone of this name for the next to
        // inherit.
        bool is_first = true;
        const auto visit_leaf = [&](const NodeRef& ref) {
          const auto find = [&walk, ref, name, with_inherited = std::exchange(is_first, false)](const ZoneLeaf& leaf) {
            return walk.calls_of(ref, leaf, name, with_inherited);
          };
          walk.share(pool, ref, find, give);
        };
        const bool is_whole = walk.run(
            on_part, [&](const NodeRef&, const ZoneNode& node) { return !may_have(node, name); }, visit_leaf);
        pool.finish();
        return is_whole;
      });
}

void note_metrics(const Dictionary& dictionary, const PathTable& table, std::vector<Metric>& metrics) {
  constexpr size_t kMostMetrics = 32;
  if (metrics.size() == 1 && metrics[0].event != 0 && !table.amounts.empty())
    metrics.push_back({dictionary.find_name(kSamplesMetric).value_or(0)});
  for (const PathAmount& amount : table.amounts) {
    const Site& site = dictionary.site(amount.metric);
    const bool is_new =
        std::none_of(metrics.begin(), metrics.end(), [&](const Metric& each) { return each.name == site.name; });
    if (is_new && metrics.size() <= kMostMetrics && dictionary.text(site.unit) != kFreedUnit)
      metrics.push_back({site.name, site.unit});
  }
}

std::vector<int64_t> self_values(const Dictionary& dictionary, const PathTable& table, NameId metric) {
  if (metric == Metric::kTime) return table.self_times();
  std::vector<int64_t> values(table.rows.size());
  for (const PathAmount& amount : table.amounts) {
    if (dictionary.site(amount.metric).name == metric) add_to(values[amount.path], amount.value);
  }
  return values;
}

std::vector<int64_t> self_unknown_times(const PathTable& table) {
  std::vector<int64_t> times(table.rows.size());
  for (size_t row = 1; row < times.size(); ++row) {
    add_to(times[row], table.rows[row].unknown);
    add_to(times[table.rows[row].parent], -table.rows[row].unknown);
  }
  times[0] = 0;
  return times;
}

std::vector<int64_t> with_callees(const PathTable& table, std::vector<int64_t> values) {
  for (size_t row = table.rows.size() - 1; row != 0; --row) add_to(values[table.rows[row].parent], values[row]);
  return values;
}

}  // namespace kymo::analysis
