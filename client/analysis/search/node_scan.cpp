#include "client/analysis/search/node_scan.hpp"

namespace kymo::analysis {
namespace {

constexpr size_t kMapBytes = size_t{48} << 20U;
/// A job scans a node of up to this level whole, which takes a few milliseconds.
constexpr uint32_t kJobLevel = 1;

NodeMap empty_map(const NodeRef& ref) {
  return {.grid = Grid::covering(ref.begin, ref.end, NodeMap::kBuckets)};
}

}  // namespace

void NodeMap::cover(uint32_t row, Nanos begin, Nanos end, uint8_t flags) {
  const size_t start = size_t{row} * grid.count;
  if (start >= cells.size()) cells.resize(start + grid.count);
  const int64_t last = std::min<int64_t>(grid.index_of(std::max(begin, end - 1)), int64_t{grid.count} - 1);
  for (int64_t index = std::max<int64_t>(grid.index_of(begin), 0); index <= last; ++index) {
    join(cells[start + static_cast<size_t>(index)], flags);
    flags &= static_cast<uint8_t>(~kOneStart);
  }
}

NodeScan::NodeScan() : maps_(kMapBytes) {
  static std::atomic<uint64_t> next_serial = 0;
  serial_ = next_serial++;
}

bool NodeScan::may_hold(const ZoneNode& node) const {
  return !node.has_table ||
         std::any_of(node.table.begin(), node.table.end(), [&](const NameRow& row) { return may_be_in(row); });
}

void NodeScan::merge(const NodeRef& ref, const NodeMap& child, NodeMap& map) const {
  map.count += child.count;
  for (size_t index = 0; index < child.cells.size(); ++index) {
    if (child.cells[index] == 0) continue;
    const Nanos time = child.grid.start_of(static_cast<int64_t>(index % child.grid.count));
    map.cover(static_cast<uint32_t>(index / child.grid.count), time, time, child.cells[index]);
  }
  for (const FoundZone& zone : child.entering) add_entering(ref, zone, map);
}

NodeMap NodeScan::scan(Reader& reader, const Track& track, const NodeRef& ref) const {
  NodeMap map = empty_map(ref);
  const auto node = reader.zone_node(ref);
  if (!may_hold(*node)) return map;
  if (ref.level == 0) scan_leaf(reader, track, ref, reader.zones_once(ref), map);
  for (const NodeRef& child : node->children) merge(ref, scan(reader, track, child), map);
  return map;
}

std::shared_ptr<const NodeMap> NodeScan::keep(const NodeRef& ref, NodeMap map) const {
  const size_t bytes = sizeof map + map.cells.capacity() + map.entering.capacity() * sizeof(FoundZone);
  auto kept = std::make_shared<const NodeMap>(std::move(map));
  maps_.insert(ref.extent.offset, kept, bytes, ref.resident);
  return kept;
}

std::shared_ptr<const NodeMap> NodeScan::map_of(Reader& reader, const TrackPointer& thread, const NodeRef& ref) const {
  if (Cache::Value found = maps_.find(ref.extent.offset)) return std::static_pointer_cast<const NodeMap>(found);
  const auto node = reader.misses() < kMostMisses ? reader.zone_node(ref) : nullptr;
  if (node == nullptr) return nullptr;
  if (!may_hold(*node)) return keep(ref, {});

  if (ref.level <= kJobLevel) {
    if (reader.waits()) return keep(ref, scan(reader, *thread, ref));
    constexpr unsigned kSerialShift = 44;
    reader.defer(ref.extent.offset ^ serial_ << kSerialShift, [weak = weak_from_this(), thread, ref](Reader& waiting) {
      if (const auto self = weak.lock()) self->map_of(waiting, thread, ref);
    });
    return nullptr;
  }
  std::vector<std::shared_ptr<const NodeMap>> parts;
  parts.reserve(node->children.size());
  for (const NodeRef& child : node->children) parts.push_back(map_of(reader, thread, child));
  if (std::find(parts.begin(), parts.end(), nullptr) != parts.end()) return nullptr;
  NodeMap map = empty_map(ref);
  for (const auto& part : parts) merge(ref, *part, map);
  return keep(ref, std::move(map));
}

}  // namespace kymo::analysis
