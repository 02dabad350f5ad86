// The parts of ZoneSearch (zone_search.hpp) that step from one match to the next, and rank a match among all.
#include "client/analysis/search/zone_search.hpp"

namespace kymo::analysis {

/// A match that begins between two times either ends in a node that overlaps them, or is open at the later time.
class ZoneSearch::Stepper {
 public:
  Stepper(const ZoneSearch& search, Reader& reader, const TrackPointer& thread, TrackIndex track_index,
          const Match& from, bool backwards)
      : search_(search),
        reader_(reader),
        thread_(thread),
        track_index_(track_index),
        from_(from),
        backwards_(backwards) {}

  /// Returns false after a miss.
  bool walk(const std::vector<NodeRef>& refs, bool holds_edge) {
    for (size_t step = 0; step < refs.size(); ++step) {
      const size_t index = backwards_ ? refs.size() - 1 - step : step;
      const NodeRef& ref = refs[index];
      const Range range = open_range();
      if (ref.begin > range.to || ref.end < range.from) continue;
      const bool is_edge = holds_edge && (index + 1 == refs.size() || refs[index + 1].begin > range.to);
      const uint64_t misses = reader_.misses();
      const auto node = reader_.zone_node(ref);
      if (node == nullptr) return false;
      if (is_edge ? !search_.has_wanted_name(*node) : !search_.may_hold(*node)) continue;
      // Only small nodes are scanned first, so that a near match does not wait for a whole count.
      if (!is_edge && ref.level <= 2) {
        const std::optional<uint64_t> count = search_.count_in(reader_, thread_, ref);
        if (!count) return false;
        if (*count == 0) continue;
      }
      if (ref.level == 0) search_leaf(ref);
      if (reader_.misses() != misses || !walk(node->children, is_edge)) return false;
    }
    return true;
  }

  std::optional<Match> best;

 private:
  /// The range in which a better match could begin, including both ends.
  [[nodiscard]] Range open_range() const {
    if (backwards_) return {best ? best->zone.begin : kStartOfTime, from_.zone.begin};
    return {from_.zone.begin, best ? best->zone.begin : kEndOfTime};
  }

  void search_leaf(const NodeRef& ref) {
    const auto leaf = reader_.zones(ref);
    if (leaf == nullptr) return;
    const auto is_beyond = [&](const Match& one, const Match& other) {
      return backwards_ ? one.order() < other.order() : one.order() > other.order();
    };
    search_.visit_matches(reader_, *thread_, ref, *leaf, open_range(), true, [&](const FoundZone& zone) {
      Match match{track_index_, zone};
      // A live zone may have grown since it was found.
      if (from_.zone.unfinished && zone.end > from_.zone.end) match.zone.end = from_.zone.end;
      if (!is_beyond(match, from_)) return;
      match.zone = zone;
      if (!best || is_beyond(*best, match)) best = match;
    });
  }

  const ZoneSearch& search_;
  Reader& reader_;
  const TrackPointer& thread_;
  TrackIndex track_index_;
  Match from_;
  bool backwards_;
};

std::optional<Match> ZoneSearch::neighbour(Reader& reader, const Snapshot& snapshot, TrackIndex track_index,
                                           const Match& from, bool backwards) const {
  const TrackPointer& thread = snapshot.tracks[track_index];
  if (!wants_track(*thread)) return std::nullopt;
  Stepper stepper(*this, reader, thread, track_index, from, backwards);
  stepper.walk(thread->roots, true);
  return stepper.best;
}

/// A match is counted in the leaf where it ends. The last leaf that begins by `zone`'s begin also counts the matches
/// that continue beyond it.
void ZoneSearch::add_rank(Reader& reader, const TrackPointer& thread, const std::vector<NodeRef>& refs, bool holds_edge,
                          TrackIndex track_index, const Match& zone, Rank& rank) const {
  const Nanos time = zone.zone.begin;
  for (size_t index = 0; index < refs.size() && refs[index].begin <= time; ++index) {
    const NodeRef& ref = refs[index];
    const bool is_edge = holds_edge && (index + 1 == refs.size() || refs[index + 1].begin > time);
    if (!is_edge && ref.end < time) {
      rank.earlier += count_in(reader, thread, ref).value_or(0);
      continue;
    }
    const auto node = reader.zone_node(ref);
    if (node == nullptr || !has_wanted_name(*node)) continue;
    add_rank(reader, thread, node->children, is_edge, track_index, zone, rank);
    const auto leaf = ref.level == 0 ? reader.zones(ref) : nullptr;
    if (leaf == nullptr) continue;
    visit_matches(reader, *thread, ref, *leaf, {kStartOfTime, time}, is_edge, [&](FoundZone found) {
      if (zone.zone.unfinished) found.end = std::min(found.end, zone.zone.end);
      rank.earlier += Match{track_index, found}.order() < zone.order() ? 1 : 0;
      rank.is_match |= Match{track_index, found}.order() == zone.order();
    });
  }
}

ZoneSearch::Rank ZoneSearch::rank(Reader& reader, const Snapshot& snapshot, TrackIndex track_index,
                                  const Match& zone) const {
  const TrackPointer& thread = snapshot.tracks[track_index];
  Rank rank;
  if (wants_track(*thread)) add_rank(reader, thread, thread->roots, true, track_index, zone, rank);
  return rank;
}

}  // namespace kymo::analysis
