#include "client/analysis/search/where_filter.hpp"

namespace kymo::analysis {
namespace {

/// Also marks the zones that lie in marked ones.
void mark_callees(const ZoneLeaf& leaf, ForZones<bool>& marks) {
  for (size_t depth = 1; depth < leaf.rows.size(); ++depth) {
    for (size_t index = 0; index < leaf.rows[depth].size(); ++index) {
      if (marks[depth - 1][leaf.rows[depth][index].parent]) marks[depth][index] = true;
    }
  }
}

}  // namespace

WhereFilter::WhereFilter(const Capture& capture, const Scope& scope) {
  for (const ZoneQuery& query : scope.where) searches_.push_back(std::make_shared<ZoneSearch>(capture, query));
}

bool WhereFilter::may_be_on(const Track& track) const {
  return !applies_to(track) ||
         std::ranges::all_of(searches_, [&](const auto& search) { return search->wants_track(track); });
}

bool WhereFilter::may_be_in(const ZoneNode& node) const {
  return std::ranges::all_of(searches_, [&](const auto& search) { return search->has_wanted_name(node); });
}

ForZones<bool> WhereFilter::inside(Reader& reader, const Track& track, const NodeRef& ref, const ZoneLeaf& leaf,
                                   const std::function<bool(uint32_t depth, const Zone&)>& is_root) const {
  ForZones<bool> all(leaf.rows.size());
  for (uint32_t depth = 0; depth < leaf.rows.size(); ++depth) {
    all[depth].reserve(leaf.rows[depth].size());
    for (const Zone& zone : leaf.rows[depth])
      all[depth].push_back((depth != 0 && all[depth - 1][zone.parent]) || is_root(depth, zone));
  }
  if (!applies_to(track)) return all;
  for (const auto& search : searches_) {
    ForZones<bool> matches = search->matches_in(reader, track, ref, leaf);
    mark_callees(leaf, matches);
    for (size_t depth = 0; depth < all.size(); ++depth) {
      for (size_t index = 0; index < all[depth].size(); ++index) {
        if (!matches[depth][index]) all[depth][index] = false;
      }
    }
  }
  return all;
}

}  // namespace kymo::analysis
