#include "client/capture/index/nodes/tree.hpp"

#include <cassert>

#include <algorithm>

namespace kymo::capture {
namespace {

void join_last(std::vector<NodeRef>& roots, size_t count, const WriteParent& write_parent) {
  const std::vector<NodeRef> children(roots.end() - static_cast<ptrdiff_t>(count), roots.end());
  roots.resize(roots.size() - count);
  NodeRef parent = parent_of(children);
  parent.ancestry = children[0].ancestry;
  parent.extent = write_parent(parent, children);
  roots.push_back(parent);
}

}  // namespace

void NodeRef::make_resident(std::shared_ptr<const void> node) {
  static std::atomic<uint64_t> next_offset = uint64_t{1} << 60U;
  extent = {next_offset++, 0};
  resident = std::move(node);
}

NodeRef parent_of(const std::vector<NodeRef>& children) {
  assert(!children.empty());
  NodeRef parent;
  parent.begin = kEndOfTime;
  parent.end = kStartOfTime;
  parent.min_depth = UINT32_MAX;
  for (const NodeRef& child : children) {
    parent.level = std::max(parent.level, child.level + 1);
    parent.begin = std::min(parent.begin, child.begin);
    parent.end = std::max(parent.end, child.end);
    parent.count += child.count;
    parent.min_depth = std::min(parent.min_depth, child.min_depth);
    parent.details |= child.details;
  }
  return parent;
}

void write_refs(Buffer& out, const std::vector<NodeRef>& refs) {
  out.put_uint(refs.size());
  Nanos previous = 0;
  for (const NodeRef& ref : refs) {
    out.put_uint(ref.extent.offset);
    out.put_uint(ref.extent.size);
    out.put_uint(ref.level);
    out.put_int(ref.begin - previous);
    out.put_int(ref.end - ref.begin);
    out.put_uint(ref.count);
    out.put_uint(ref.min_depth);
    out.put_uint(ref.details);
    previous = ref.end;
  }
}

std::vector<NodeRef> read_refs(ByteReader& in, const NodeRef& parent) {
  constexpr uint32_t kMostRoots = 64 * kFanOut;
  std::vector<NodeRef> refs(in.get_uint32(kMostRoots));
  Nanos previous = 0;
  Ancestry ancestry = parent.ancestry;
  for (NodeRef& ref : refs) {
    ref.extent = {in.get_uint(), in.get_uint32()};
    ref.level = in.get_uint32();
    ref.begin = in.get_time(previous);
    ref.end = previous = in.get_time(ref.begin);
    ref.count = in.get_uint();
    ref.min_depth = in.get_uint32();
    ref.details = in.get_uint();
    // Format version 1 first had no bits for depths and keys, so such a node may have any.
    if (ref.details < NodeRef::depth_bit(0) && (ref.details & NodeRef::kDetails) != 0) ref.details |= ~uint64_t{0xff};
    if (ref.extent.offset >= parent.extent.offset || ref.level >= parent.level || ref.end < ref.begin) in.fail();
    if (ref.extent.offset <= ancestry.after || ref.begin < parent.begin || ref.end > parent.end) in.fail();
    ref.ancestry = ancestry;
    ancestry.after = ref.extent.offset;
  }
  return refs;
}

bool follow_in_time(const std::vector<NodeRef>& refs) {
  const auto overlap = [](const NodeRef& early, const NodeRef& late) { return late.begin < early.end; };
  return std::adjacent_find(refs.begin(), refs.end(), overlap) == refs.end();
}

void add_leaf(std::vector<NodeRef>& roots, const NodeRef& leaf, const WriteParent& write_parent) {
  Ancestry ancestry;
  if (!roots.empty()) {
    ancestry = roots.back().ancestry;
    ancestry.after = roots.back().extent.offset;
  }
  roots.emplace_back(leaf).ancestry = ancestry;
  while (roots.size() >= kFanOut && roots[roots.size() - kFanOut].level == roots.back().level) {
    join_last(roots, kFanOut, write_parent);
  }
}

void close_tree(std::vector<NodeRef>& roots, const WriteParent& write_parent) {
  while (roots.size() > 1) {
    // The last root joins the whole run of equal levels before it.
    size_t count = 2;
    while (count < roots.size() && roots[roots.size() - count - 1].level == roots[roots.size() - 2].level) ++count;
    join_last(roots, count, write_parent);
  }
}

}  // namespace kymo::capture
