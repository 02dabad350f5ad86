#include "client/analysis/search/detail_check.hpp"

namespace kymo::analysis {
namespace {

constexpr DetailCheck::Needs kValue = 1;
constexpr DetailCheck::Needs kText = 2;
constexpr size_t kFewLeaves = 3;
constexpr size_t kLeavesPerJob = 64;

/// Lists the next leaves after the offset `after` in which the zone could get a detail. Returns false after a cache
/// miss.
bool list_leaves(Reader& reader, const std::vector<NodeRef>& refs, const FoundZone& zone, uint64_t after,
                 std::vector<NodeRef>& leaves) {
  for (const NodeRef& ref : refs) {
    if (ref.begin > zone.end || leaves.size() == kLeavesPerJob) break;
    if (ref.end < zone.begin || ref.extent.offset <= after || (ref.details & NodeRef::kDetails) == 0 ||
        ref.min_depth > zone.depth + 1)
      continue;
    if (ref.level == 0) {
      leaves.push_back(ref);
      continue;
    }
    const auto node = reader.zone_node(ref);
    if (node == nullptr || !list_leaves(reader, node->children, zone, after, leaves)) return false;
  }
  return true;
}

}  // namespace

DetailCheck::Needs DetailCheck::all() const {
  return (value_ ? kValue : 0) | (text_.is_empty() ? 0 : kText);
}

DetailCheck::Needs DetailCheck::met_by(const ZoneDetail& detail) const {
  if (detail.is_text) return !text_.is_empty() && text_.matches(detail.text) ? kText : 0;
  return value_ && value_->contains(detail.number) ? kValue : 0;
}

DetailCheck::Needs DetailCheck::met_in(const ZoneLeaf& leaf, const FoundZone& zone) const {
  Needs met = 0;
  for (const ZoneDetail& detail : leaf.details) {
    const Zone& owner = leaf.rows[detail.depth][detail.index];
    if (detail.depth == zone.depth && owner.begin == zone.begin && (owner.inherited || owner.continues))
      met |= met_by(detail);
  }
  return met;
}

DetailCheck::Progress DetailCheck::progress_of(const Key& key) {
  const std::lock_guard lock(mutex_);
  const auto found = long_zones_.find(key);
  return found != long_zones_.end() ? found->second : Progress();
}

void DetailCheck::go_through(Reader& reader, const Key& key, const FoundZone& zone,
                             const std::vector<NodeRef>& leaves) {
  Needs met = 0;
  for (const NodeRef& leaf : leaves) met |= met_in(reader.zones_once(leaf), zone);
  const std::lock_guard lock(mutex_);
  Progress& progress = long_zones_[key];
  progress = {static_cast<Needs>(progress.met | met), std::max(progress.last_leaf, leaves.back().extent.offset)};
}

DetailCheck::Needs DetailCheck::met_by(Reader& reader, const Track& track, const FoundZone& zone) {
  const Key key{track.stream, track.id, zone.depth, zone.begin};
  for (;;) {
    Progress progress = progress_of(key);
    std::vector<NodeRef> leaves;
    if (progress.met == all() || !list_leaves(reader, track.roots, zone, progress.last_leaf, leaves))
      return progress.met;
    if (leaves.size() <= kFewLeaves) {
      for (const NodeRef& ref : leaves) {
        if (const auto leaf = reader.zones(ref)) progress.met |= met_in(*leaf, zone);
      }
      return progress.met;
    }
    leaves.pop_back();  // the last leaf may still be growing
    if (!reader.waits()) {
      const uint64_t job = leaves[0].extent.offset ^ (uint64_t{zone.depth} + 1) << 50U;
      reader.defer(job, [self = shared_from_this(), key, zone, leaves](Reader& waiting) {
        self->go_through(waiting, key, zone, leaves);
      });
      return progress.met;
    }
    go_through(reader, key, zone, leaves);
  }
}

}  // namespace kymo::analysis
