#include "client/capture/index/nodes/zone_node.hpp"

namespace kymo::capture {
namespace {

constexpr size_t kMaxParentTableRows = 32768;
constexpr size_t kMaxPaths = 32768;

void write_table(Buffer& out, const std::vector<NameRow>& table) {
  out.put_uint(table.size());
  for (const NameRow& row : table) {
    out.put_uint(row.name);
    out.put_int(row.self);
    row.write_numbers(out);
  }
}

std::vector<NameRow> read_table(ByteReader& in) {
  std::vector<NameRow> table;
  for (size_t count = in.get_uint32(kMaxTableRows); in.ok() && table.size() < count;) {
    table.emplace_back(NameRow{.name = in.get_uint32(), .self = get_total(in)}).read_numbers(in);
  }
  return table;
}

/// Field by field, so that the compressor sees runs.
void write_rows(Buffer& out, const ZoneRows& rows) {
  out.put_uint(rows.depth());
  for (const ZoneBucket& bucket : rows.buckets) out.put_uint(bucket.label);
  std::vector<uint8_t> planes(3 * rows.buckets.size());
  for (size_t index = 0, count = rows.buckets.size(); index < count; ++index) {
    const ZoneBucket& bucket = rows.buckets[index];
    planes[index] = static_cast<uint8_t>(bucket.begins | bucket.ends << 2U);
    planes[count + index] = static_cast<uint8_t>(bucket.busy >> 8U);
    planes[2 * count + index] = static_cast<uint8_t>(bucket.busy);
  }
  out.put_bytes(planes);
}

ZoneRows read_rows(ByteReader& in, const NodeRef& ref) {
  ZoneRows rows{Grid::covering(ref.begin, ref.end, kNodeBuckets), {}};
  const size_t count = size_t{in.get_uint32(kMaxDrawnDepth)} * rows.grid.count;
  rows.buckets.resize(count);
  for (ZoneBucket& bucket : rows.buckets) bucket.label = in.get_uint32();
  const Bytes planes = in.get_bytes(3 * count);
  for (size_t index = 0; in.ok() && index < count; ++index) {
    ZoneBucket& bucket = rows.buckets[index];
    bucket.begins = planes[index] & 3U;
    bucket.ends = planes[index] >> 2U;
    bucket.busy = static_cast<uint16_t>(planes[count + index] << 8U | planes[2 * count + index]);
  }
  return rows;
}

}  // namespace

void write_stack(Buffer& out, const std::vector<OpenZone>& stack) {
  out.put_uint(stack.size());
  Nanos previous = 0;
  for (const OpenZone& zone : stack) {
    out.put_uint(zone.label);
    out.put_int(zone.begin - std::exchange(previous, zone.begin));
  }
}

std::vector<OpenZone> read_stack(ByteReader& in) {
  std::vector<OpenZone> stack;
  Nanos previous = 0;
  for (const uint32_t depth = in.get_uint32(kMaxDepth); in.ok() && stack.size() < depth;
       previous = stack.back().begin) {
    stack.push_back({in.get_uint32(), in.get_time(previous)});
    if (stack.size() > 1 && stack.back().begin < previous) in.fail();
  }
  return stack;
}

size_t ZoneNode::bytes() const {
  return sizeof *this + children.size() * sizeof(NodeRef) + blocks.size() * sizeof(Extent) +
         stack.size() * sizeof(OpenZone) + rows.bytes() + table.capacity() * sizeof(NameRow) + paths.size();
}

void ZoneNode::keep_paths(const PathTable& all, uint64_t zones) {
  constexpr size_t kFewPaths = 64;
  constexpr size_t kZonesPerPath = 12;
  if (all.rows.size() <= std::clamp<size_t>(zones / kZonesPerPath, kFewPaths, kMaxPaths)) paths = all.encode();
}

bool ZoneNode::has_outdated_table(const Dictionary& dictionary) const {
  const uint32_t renamings = dictionary.renamings();
  if (__atomic_load_n(&checked_renamings, __ATOMIC_RELAXED) == renamings) return false;
  if (std::any_of(table.begin(), table.end(), [&](const NameRow& row) { return dictionary.is_outdated(row.name); }))
    return true;
  __atomic_store_n(&checked_renamings, renamings, __ATOMIC_RELAXED);
  return false;
}

void ZoneNode::update_table(const Dictionary& dictionary) {
  checked_renamings = dictionary.renamings();
  const std::optional<PathTable> all = PathTable::decode(paths, dictionary);
  has_table = all.has_value();
  table = all ? all->by_name(dictionary) : std::vector<NameRow>();
}

bool may_have(const ZoneNode& node, NameId name) {
  return !node.has_table ||
         std::any_of(node.table.begin(), node.table.end(), [&](const NameRow& row) { return row.name == name; });
}

Extent ZoneNode::write(Store& store) const {
  Buffer out;
  write_refs(out, children);
  out.put_uint(stream);
  out.put_uint(blocks.size());
  uint64_t previous = 0;
  for (const Extent& block : blocks) {
    out.put_uint(block.offset - std::exchange(previous, block.offset));
    out.put_uint(block.size);
  }
  write_stack(out, stack);
  out.put_uint(inherited_depth);
  out.put_uint(kept_depth);
  write_rows(out, rows);
  out.put_uint(has_table ? 1 : 0);
  write_table(out, table);
  out.put_text(paths);
  return store.append_packed(ChunkKind::zone_node, out.written());
}

bool ZoneNode::read(const Store& store, const NodeRef& ref) {
  std::vector<uint8_t> contents;
  if (!store.read_packed(ref.extent, ChunkKind::zone_node, contents)) return false;
  ByteReader in(contents);
  children = read_refs(in, ref);
  stream = in.get_uint32();
  blocks.resize(std::min<size_t>(in.get_count(), kMaxLeafEvents));
  uint64_t offset = 0;
  for (Extent& block : blocks) {
    block = {offset + in.get_uint(), in.get_uint32()};
    if (block.offset <= std::exchange(offset, block.offset)) return false;
  }
  stack = read_stack(in);
  inherited_depth = in.get_uint32();
  kept_depth = in.get_uint32();
  rows = read_rows(in, ref);
  has_table = in.get_uint() != 0;
  table = read_table(in);
  paths = in.get_text();
  return in.ok() && follow_in_time(children) &&
         std::all_of(stack.begin(), stack.end(), [&](const OpenZone& zone) { return zone.begin <= ref.begin; });
}

bool ZoneNode::fits(const Dictionary& dictionary) const {
  const auto has_label = [&](const auto& each) { return dictionary.has_label(each.label); };
  return std::ranges::all_of(stack, has_label) && std::ranges::all_of(rows.buckets, has_label) &&
         std::ranges::all_of(table, [&](const NameRow& row) { return dictionary.has_name(row.name); });
}

Extent write_zone_parent(Store& store, const Dictionary& dictionary, const NodeRef& parent,
                         const std::vector<NodeRef>& children) {
  ZoneNode node;
  node.children = children;
  ZoneRowsBuilder rows;
  NameTable table;
  std::optional<PathTable> paths(std::in_place);
  for (const NodeRef& ref : children) {
    ZoneNode child;
    const bool readable = child.read(store, ref);
    if (readable) {
      rows.cover(parent.begin, parent.end, child.rows.depth());
      rows.add(child.rows);
    }
    node.has_table = node.has_table && readable && child.has_table && table.rows.size() <= kMaxParentTableRows;
    if (node.has_table) table.merge(child.table);
    const std::optional<PathTable> more =
        paths && paths->rows.size() <= kMaxPaths ? PathTable::decode(child.paths, dictionary) : std::nullopt;
    if (more) paths->merge(*more);
    if (!more) paths.reset();
  }
  node.rows = rows.build();
  if (node.has_table) node.table = std::move(table.rows);
  if (paths) node.keep_paths(*paths, parent.count);
  return node.write(store);
}

}  // namespace kymo::capture
