#include "client/viewer/timeline/columns/scan_columns.hpp"

#include <cmath>

namespace kymo::viewer {
namespace {

void cover(const TimeView& view, Nanos begin, Nanos end, uint8_t flags, std::span<uint8_t> columns) {
  constexpr double kSliver = 1e-6;
  const double left = view.x_of(begin);
  const double right = view.x_of(end);
  if (right < 0 || left >= view.width()) return;
  const auto rest = static_cast<uint8_t>(flags & ~NodeMap::kOneStart);
  const auto first = static_cast<int>(std::max(left, 0.0));
  const auto last = static_cast<int>(std::min<double>(right, view.width()) - kSliver);
  NodeMap::join(columns[first], left >= 0 ? flags : rest);
  for (int column = first + 1; column <= last; ++column) columns[column] |= rest;
}

/// A bucket goes to the column that has its middle, or if it is wider to all that it touches.
void add_row(const TimeView& view, const NodeRef& ref, const NodeMap& map, uint32_t row, std::span<uint8_t> columns) {
  const Grid& grid = map.grid;
  for (uint32_t index = 0; index < grid.count; ++index) {
    const uint8_t flags = map.cells[size_t{row} * grid.count + index];
    if (flags == 0) continue;
    if (static_cast<double>(grid.width()) > view.scale()) {
      const Nanos begin = std::max(grid.start_of(index), ref.begin);
      const Nanos end = std::min(grid.start_of(index + 1), ref.end);
      cover(view, begin, end, static_cast<uint8_t>(flags & ~NodeMap::kOneStart), columns);
      continue;
    }
    const Nanos middle = std::clamp(grid.start_of(index) + grid.width() / 2, ref.begin, ref.end);
    if (const std::optional<int> column = view.column_of(middle)) NodeMap::join(columns[*column], flags);
  }
}

/// Walks a track's tree. It passes to `on_map` each node in view whose buckets are no wider than a pixel, and to
/// `on_leaf` the zones of the other leaves.
struct Descent {
  Reader& reader;
  const NodeScan& scan;
  const NodeScan::TrackPointer& thread;
  const TimeView& view;
  std::function<void(const NodeRef&, const NodeMap&)> on_map;
  std::function<void(const NodeRef&, const ZoneLeaf&)> on_leaf;
  size_t* leaves_left = nullptr;  // if there is a limit, beyond which a leaf gives its map too

  void add(const std::vector<NodeRef>& refs) const {
    const Range range = view.range();
    bool has_waited = false;
    for (const NodeRef& ref : refs) {
      if (ref.begin >= range.to || ref.end < range.from) continue;
      if (static_cast<double>(Grid::covering(ref.begin, ref.end, NodeMap::kBuckets).width()) <= view.scale()) {
        const auto map = scan.map_of(reader, thread, ref);
        if (map != nullptr) on_map(ref, *map);
        // A scan goes from left to right, so only the first node that is not ready can have parts that are.
        if (map != nullptr || std::exchange(has_waited, true) || ref.level <= 1) continue;
      }
      const auto node = reader.zone_node(ref);
      if (node == nullptr || !scan.may_hold(*node)) continue;
      add(node->children);
      if (ref.level == 0) add_leaf(ref);
    }
  }

  void add_leaf(const NodeRef& ref) const {
    if (leaves_left != nullptr && *leaves_left == 0) {
      if (const auto map = scan.map_of(reader, thread, ref)) on_map(ref, *map);
      return;
    }
    if (leaves_left != nullptr) --*leaves_left;
    if (const auto leaf = reader.zones(ref)) on_leaf(ref, *leaf);
  }
};

}  // namespace

std::vector<uint8_t> match_columns(Reader& reader, const ZoneSearch& find, const NodeScan::TrackPointer& thread,
                                   const TimeView& view, uint32_t first_depth, uint32_t end_depth, bool are_joined) {
  const auto width = static_cast<size_t>(view.width());
  std::vector<uint8_t> cells(width * (are_joined ? 1 : end_depth - first_depth));
  const ZoneSearch& search = find.for_drawing(*thread);
  if (!search.wants_track(*thread)) return cells;
  const auto row_of = [&](uint32_t depth) {
    return std::span(cells).subspan(are_joined ? 0 : width * (depth - first_depth), width);
  };
  const std::function<void(const FoundZone&)> add_zone = [&](const FoundZone& zone) {
    if (zone.depth >= first_depth && zone.depth < end_depth)
      cover(view, zone.begin, zone.end, ZoneSearch::kMatched, row_of(zone.depth));
  };
  const auto add_map = [&](const NodeRef& ref, const NodeMap& map) {
    for (uint32_t depth = first_depth; depth < std::min(end_depth, map.rows()); ++depth)
      add_row(view, ref, map, depth, row_of(depth));
    for (const FoundZone& zone : map.entering) add_zone(zone);
  };
  const auto add_leaf = [&](const NodeRef& ref, const ZoneLeaf& leaf) {
    search.visit_matches(reader, *thread, ref, leaf, view.range(), false, add_zone);
  };
  Descent{reader, search, thread, view, add_map, add_leaf}.add(thread->roots);
  search.visit_open_matches(reader, *thread, view.range().to - 1, add_zone);
  return cells;
}

void add_function_columns(Reader& reader, const FunctionScan& scan, const NodeScan::TrackPointer& thread,
                          const TimeView& view, std::span<uint8_t> columns, size_t& leaves_left) {
  const auto add_map = [&](const NodeRef& ref, const NodeMap& map) {
    if (map.rows() != 0) add_row(view, ref, map, 0, columns);
  };
  const auto add_leaf = [&](const NodeRef& ref, const ZoneLeaf& leaf) {
    scan.visit_stretches(reader.dictionary(), ref, leaf, view.range(),
                         [&](Nanos begin, Nanos end, uint8_t flags) { cover(view, begin, end, flags, columns); });
  };
  Descent{reader, scan, thread, view, add_map, add_leaf, &leaves_left}.add(thread->roots);
}

}  // namespace kymo::viewer
