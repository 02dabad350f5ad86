#include "client/analysis/zones/statistics.hpp"

#include <cmath>

#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {
namespace {

/// Adds one track's zones in a range to a table.
///
/// A zone is counted in the leaf where it ends. The exception is the leaf that reaches the end of the range: it is the
/// last to be read, and so also counts the zones that go on beyond it.
class TrackTotals {
 public:
  TrackTotals(Reader& reader, const Track& track, Range range, NameTable& table)
      : reader_(reader), thread_(track), range_(range), table_(table) {}

  /// Returns false once the end of the range has been reached.
  bool add(const std::vector<NodeRef>& refs) {
    for (const NodeRef& ref : refs) {
      if (ref.end < range_.from) continue;
      const auto node = reader_.zone_node(ref);
      if (node == nullptr) return false;
      if (range_.from < ref.begin && ref.end < range_.to && node->has_table) {
        table_.merge(node->table);
      } else if (ref.level == 0) {
        add_leaf(ref);
      } else {
        add(node->children);
      }
      if (ref.end >= range_.to) return false;
    }
    return true;
  }

 private:
  void add_leaf(const NodeRef& ref) {
    const auto leaf = reader_.zones(ref);
    if (leaf == nullptr) return;
    const bool is_last = ref.end >= range_.to;
    for (uint32_t depth = 0; depth < leaf->rows.size(); ++depth) {
      for (const Zone& zone : leaf->rows[depth]) {
        if (zone.begin >= range_.to) break;
        if (zone.end < range_.from) continue;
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
  }

  NameRow& row_of(const Zone& zone) { return table_[reader_.dictionary().label(zone.label).name]; }

  Reader& reader_;
  const Track& thread_;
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
    TrackTotals(reader, track, scope.range, table).add(track.roots);
  }
  std::vector<NameRow> rows = std::move(table.rows);
  std::erase_if(rows, [](const NameRow& row) { return row.count() == 0; });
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
