#include "client/analysis/gate.hpp"

#include <algorithm>

#include "client/analysis/statistics.hpp"

namespace kymo {

Gate::Piece Gate::piece_at(Nanos time) const {
  Piece piece{{INT64_MIN, INT64_MAX}};
  if (place_ == kNowhere) return piece;
  NodeRef leaf;
  for (std::vector<NodeRef> refs = snapshot_.threads[place_]->roots;; refs = reader_.zone_node(leaf)->children) {
    const auto after =
        std::partition_point(refs.begin(), refs.end(), [&](const NodeRef& ref) { return ref.begin <= time; });
    if (after != refs.end()) piece.range.to = after->begin;
    if (after == refs.begin()) return piece;
    leaf = after[-1];
    piece.range.from = leaf.begin;
    if (leaf.level == 0) break;
  }
  for (const NameRow& row : statistics(reader_, snapshot_, {{kStartOfTime, leaf.begin}, {place_}})) {
    if (row.name == name_) piece.before = row.inclusive;
  }
  const std::shared_ptr<const ZoneLeaf> zones = reader_.zones(leaf);
  for (const std::vector<Zone>& row : zones->rows) {
    for (const Zone& zone : row) {
      if (!zone.recursive && zone.end > zone.begin && reader_.dictionary().label(zone.label).name == name_)
        piece.openings.push_back({std::max(zone.begin, leaf.begin), zone.end, 0});
    }
  }
  std::sort(piece.openings.begin(), piece.openings.end(), [](const Opening& left, const Opening& right) {
    return std::pair(left.begin, left.end) < std::pair(right.begin, right.end);
  });
  Nanos before = piece.before;
  for (Opening& opening : piece.openings) opening.before = std::exchange(before, before + opening.end - opening.begin);
  return piece;
}

Nanos Gate::time_before(Nanos time) {
  constexpr size_t kMostPieces = 64;
  if (last_ == nullptr || time < last_->range.from || time >= last_->range.to) {
    auto found = pieces_.upper_bound(time);
    if (found == pieces_.end() || time < found->second.range.from) {
      if (pieces_.size() == kMostPieces) pieces_.clear();
      Piece piece = piece_at(time);
      found = pieces_.insert_or_assign(piece.range.to, std::move(piece)).first;
    }
    last_ = &found->second;
  }
  const auto after = std::partition_point(last_->openings.begin(), last_->openings.end(),
                                          [&](const Opening& opening) { return opening.begin <= time; });
  return after == last_->openings.begin() ? last_->before
                                          : after[-1].before + std::min(time, after[-1].end) - after[-1].begin;
}

}  // namespace kymo
