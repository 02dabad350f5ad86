#include "client/analysis/zones/statistics.hpp"

#include <cmath>

#include "client/analysis/waits/queue_time.hpp"

namespace kymo::analysis {
namespace {

/// Adds one track's zones in a range to a table.
///
/// A zone is counted in the leaf where it ends. The exception is the leaf that reaches the end of the range: it is the
/// last to be read, and so also counts the zones that go on beyond it.
class TrackTotals {
 public:
  /// With a task's `states`, its time in queues gets rows of its own.
  TrackTotals(Reader& reader, const Track& track, Range range, NameTable& table, const Track* states = nullptr)
      : reader_(reader), thread_(track), states_(states), range_(range), table_(table) {}

  /// Returns false once the end of the range has been reached.
  bool add(const std::vector<NodeRef>& refs) {
    for (const NodeRef& ref : refs) {
      if (ref.end < range_.from) continue;
      const auto node = reader_.zone_node(ref);
      if (node == nullptr) return false;
      if (range_.from < ref.begin && ref.end < range_.to && add_whole(ref, *node)) continue;
      if (ref.level == 0) add_leaf(ref);
      if (ref.level != 0) add(node->children);
      if (ref.end >= range_.to) return false;
    }
    return true;
  }

 private:
  /// Returns false if the node lacks the table for that.
  bool add_whole(const NodeRef& ref, const ZoneNode& node) {
    if (states_ == nullptr || queue_time_in(reader_, *states_, {ref.begin, ref.end}) == 0) {
      if (node.has_table) table_.merge(node.table);
      return node.has_table;
    }
    const std::optional<PathTable> paths = paths_with_queue_time(reader_, *states_, ref, node);
    if (paths) table_.merge(paths->by_name(reader_.dictionary()));
    return paths.has_value();
  }

  void add_leaf(const NodeRef& ref) {
    const auto leaf = reader_.zones(ref);
    if (leaf == nullptr) return;
    const bool is_last = ref.end >= range_.to;
    for (uint32_t depth = 0; depth < leaf->rows.size(); ++depth) {
      for (const Zone& zone : zones_touching(leaf->rows[depth], range_)) {
        if (zone.begin >= range_.to) break;
        if (const Nanos time = range_.overlap(std::max(zone.begin, ref.begin), zone.end); time != 0) {
          NameRow& row = row_of(zone);
          add_to(row.self, time);
          if (!zone.recursive) add_to(row.inclusive, time);
          if (depth != 0) add_to(row_of(leaf->rows[depth - 1][zone.parent]).self, -time);
        }
        if (zone.continues && !is_last) continue;
        const FoundZone whole = follow_zone(reader_, thread_, ref, depth, zone);
        if (!range_.overlaps(whole.begin, whole.end)) continue;
        if (whole.unfinished) {
          ++row_of(zone).unfinished;
        } else {
          row_of(zone).add_finished(whole.end - whole.begin);
        }
      }
    }
    if (states_ == nullptr) return;
    visit_queue_stays(reader_, *states_, ref, *leaf, range_, [&](const QueueStay& stay) {
      const Nanos time = stay.range.to - stay.range.from;
      add_to(row_of(leaf->rows[stay.depth][stay.index]).self, -time);
      table_[reader_.dictionary().label(stay.state).name].merge({.inclusive = time, .self = time});
    });
  }

  NameRow& row_of(const Zone& zone) { return table_[reader_.dictionary().label(zone.label).name]; }

  Reader& reader_;
  const Track& thread_;
  const Track* states_;
  Range range_;
  NameTable& table_;
};

/// The time in the range during which the innermost open zone is at `depth`.
Nanos time_at_depth(Reader& reader, const std::vector<NodeRef>& refs, uint32_t depth, Range range) {
  Nanos time = 0;
  for (const NodeRef& ref : refs) {
    if (ref.end <= range.from || ref.begin >= range.to || ref.min_depth > depth + 1) continue;
    if (ref.level != 0) {
      if (const auto node = reader.zone_node(ref)) time += time_at_depth(reader, node->children, depth, range);
      continue;
    }
    const auto leaf = reader.zones(ref);
    for (uint32_t row = depth; leaf != nullptr && row <= depth + 1 && row < leaf->rows.size(); ++row) {
      for (const Zone& zone : leaf->rows[row])
        time += (row == depth ? 1 : -1) * range.overlap(std::max(zone.begin, ref.begin), zone.end);
    }
  }
  return time;
}

}  // namespace

std::vector<NameRow> zone_totals(Reader& reader, const Track& track, Range range) {
  NameTable table;
  TrackTotals(reader, track, range, table).add(track.roots);
  std::erase_if(table.rows, [](const NameRow& row) { return row.count() == 0; });
  return std::move(table.rows);
}

NameRow statistics_of(Reader& reader, const Track& track, NameId name, Range range) {
  NameTable table;
  TrackTotals(reader, track, range, table).add(track.roots);
  return table[name];
}

Nanos time_in_zones(Reader& reader, const Track& track, Range range) {
  NameTable table;
  TrackTotals(reader, track, range, table).add(track.roots);
  Nanos time = 0;
  for (const NameRow& row : table.rows) add_to(time, row.self);
  return time;
}

Nanos self_time(Reader& reader, const Track& track, const FoundZone& zone) {
  const Range span{zone.begin, zone.end};
  // The tables by name have the self time, unless the name is on the stack more than once.
  const NameRow row = statistics_of(reader, track, reader.dictionary().label(zone.label).name, span);
  return row.count() <= 1 ? row.self : time_at_depth(reader, track.roots, zone.depth, span);
}

std::vector<NameRow> statistics(Reader& reader, const Snapshot& snapshot, const Scope& scope) {
  NameTable table;
  for (const TrackIndex track_index : scope.tracks) {
    const Track& track = *snapshot.tracks[track_index];
    TrackTotals(reader, track, scope.range, table, task_states_of(snapshot, track)).add(track.roots);
  }
  std::vector<NameRow> rows = std::move(table.rows);
  std::erase_if(rows, [&](const NameRow& row) {
    return row.count() == 0 && (row.inclusive == 0 || !is_queue_name(reader.dictionary(), row.name));
  });
  std::sort(rows.begin(), rows.end(), [&](const NameRow& left, const NameRow& right) {
    if (left.inclusive != right.inclusive) return left.inclusive > right.inclusive;
    return reader.dictionary().text(left.name) < reader.dictionary().text(right.name);
  });
  return rows;
}

Nanos mean_of(const NameRow& row) {
  if (row.finished == 0) return 0;
  return static_cast<Nanos>(std::min<__uint128_t>((row.sum + row.finished / 2) / row.finished, kGreatestTotal));
}

Nanos deviation_of(const NameRow& row) {
  if (row.finished == 0) return 0;
  const auto count = static_cast<long double>(row.finished);
  const long double mean = static_cast<long double>(row.sum) / count;
  return std::llround(std::sqrt(std::max(static_cast<long double>(row.squares) / count - mean * mean, 0.0L)));
}

}  // namespace kymo::analysis
