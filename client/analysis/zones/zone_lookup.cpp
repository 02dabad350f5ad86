#include "client/analysis/zones/zone_lookup.hpp"

namespace kymo::analysis {
namespace {

/// Calls `visit(ref, leaf)` in order, for the leaves that it reaches through nodes which `enter(ref)` accepts, until
/// `visit` returns false or something is not loaded.
template <typename Enter, typename Visit>
bool visit_leaves(Reader& reader, const std::vector<NodeRef>& refs, const Enter& enter, const Visit& visit,
                  bool backwards = false) {
  for (size_t step = 0; step < refs.size(); ++step) {
    const NodeRef& ref = refs[backwards ? refs.size() - 1 - step : step];
    if (!enter(ref)) continue;
    if (ref.level == 0) {
      const auto leaf = reader.zones(ref);
      if (leaf == nullptr || !visit(ref, *leaf)) return false;
    } else {
      const auto node = reader.zone_node(ref);
      if (node == nullptr || !visit_leaves(reader, node->children, enter, visit, backwards)) return false;
    }
  }
  return true;
}

auto touching(Nanos from, Nanos to) {
  return [=](const NodeRef& ref) { return ref.begin <= to && ref.end >= from; };
}

std::span<const Zone> row_of(const ZoneLeaf& leaf, uint32_t depth) {
  return depth < leaf.rows.size() ? leaf.rows[depth] : std::span<const Zone>();
}

/// The index of the first zone that begins after `time`.
size_t first_after(std::span<const Zone> row, Nanos time) {
  return static_cast<size_t>(
      std::partition_point(row.begin(), row.end(), [&](const Zone& zone) { return zone.begin <= time; }) - row.begin());
}

std::optional<FoundZone> neighbour(Reader& reader, const Track& track, uint32_t depth, std::pair<Nanos, Nanos> edges,
                                   bool backwards) {
  const auto may_hold_it = [&](const NodeRef& ref) {
    if (reader.misses() != 0 ||
        (backwards ? ref.begin > std::max(edges.first, track.roots[0].begin) : ref.end < edges.first))
      return false;
    const auto node = reader.zone_node(ref);
    return node != nullptr && node->rows.depth() > std::min(depth, kMaxDrawnDepth - 1);
  };
  std::optional<FoundZone> found;
  const auto search_leaf = [&](const NodeRef& ref, const ZoneLeaf& leaf) {
    const std::span<const Zone> row = row_of(leaf, depth);
    const auto after = static_cast<ptrdiff_t>(first_after(row, backwards ? edges.first : edges.first - 1));
    for (ptrdiff_t index = after - (backwards ? 1 : 0); index >= 0 && index < std::ssize(row);
         index += backwards ? -1 : 1) {
      const FoundZone zone = follow_zone(reader, track, ref, depth, row[index]);
      if (backwards ? std::pair(zone.begin, zone.end) < edges : std::pair(zone.begin, zone.end) > edges) {
        found = zone;
        return false;
      }
    }
    return true;
  };
  visit_leaves(reader, track.roots, may_hold_it, search_leaf, backwards);
  return found;
}

}  // namespace

std::optional<FoundZone> zone_after(Reader& reader, const Track& track, uint32_t depth, Nanos begin, Nanos end) {
  return neighbour(reader, track, depth, {begin, end}, false);
}

std::optional<FoundZone> zone_before(Reader& reader, const Track& track, uint32_t depth, Nanos begin, Nanos end) {
  return neighbour(reader, track, depth, {begin, end}, true);
}

FoundZone follow_zone(Reader& reader, const Track& track, const NodeRef& leaf, uint32_t depth, const Zone& zone) {
  FoundZone found{depth, zone.label, zone.begin, zone.end, zone.unfinished || zone.continues};
  if (!zone.continues) return found;
  visit_leaves(
      reader, track.roots,
      [&](const NodeRef& ref) { return ref.extent.offset > leaf.extent.offset && ref.min_depth <= depth; },
      [&](const NodeRef&, const ZoneLeaf& later) {
        if (const std::span<const Zone> row = row_of(later, depth); !row.empty()) {
          found = {depth, row[0].label, zone.begin, row[0].end, row[0].unfinished};
        }
        return false;
      });
  return found;
}

std::optional<FoundZone> zone_near(Reader& reader, const Track& track, uint32_t depth, Nanos time, Nanos reach) {
  struct Candidate {
    NodeRef leaf;
    Zone zone;
  };
  std::optional<Candidate> best;
  Nanos best_distance = reach + 1;
  const auto consider = [&](const NodeRef& ref, const ZoneLeaf& leaf) {
    const std::span<const Zone> row = row_of(leaf, depth);
    const size_t after = first_after(row, time);
    for (size_t index = after != 0 ? after - 1 : 0; index <= after && index < row.size(); ++index) {
      const Zone& zone = row[index];
      const Nanos distance = std::max({std::max(zone.begin, ref.begin) - time, time + 1 - zone.end, Nanos{0}});
      if (distance < best_distance) {
        best_distance = distance;
        best = {ref, zone};
      }
    }
    return best_distance != 0;
  };
  visit_leaves(reader, track.roots, touching(time, time), consider);
  // Zoomed out, very many leaves are within reach, and a few of them will do.
  int leaves_left = 8;
  if (!best) {
    visit_leaves(reader, track.roots, touching(time - reach, time + reach),
                 [&](const NodeRef& ref, const ZoneLeaf& leaf) { return consider(ref, leaf) && --leaves_left > 0; });
  }
  if (!best) return std::nullopt;
  return follow_zone(reader, track, best->leaf, depth, best->zone);
}

std::optional<Nanos> begin_before(Reader& reader, const Track& track, const NodeRef& leaf, NameId name, Nanos time) {
  const auto may_hold_it = [&](const NodeRef& ref) {
    if (ref.begin > time || (ref.level == 0 && ref.extent.offset >= leaf.extent.offset)) return false;
    const auto node = reader.zone_node(ref);
    return node == nullptr || may_have(*node, name);
  };
  std::optional<Nanos> last;
  const auto search_leaf = [&](const NodeRef&, const ZoneLeaf& earlier) {
    for (const std::vector<Zone>& row : earlier.rows) {
      for (const Zone& zone : row) {
        if (!zone.recursive && !zone.continues && reader.dictionary().label(zone.label).name == name)
          last = std::max(last.value_or(zone.begin), zone.begin);
      }
    }
    return !last;
  };
  visit_leaves(reader, track.roots, may_hold_it, search_leaf, true);
  return last;
}

bool has_zones_in(Reader& reader, const Track& track, Range range) {
  bool found = false;
  const auto needs_reading = [&](const NodeRef& ref) {
    if (ref.begin >= range.to || ref.end < range.from) return false;
    found |= ref.min_depth != 0 || (ref.begin >= range.from && ref.end < range.to && ref.count != 0);
    return !found;
  };
  visit_leaves(reader, track.roots, needs_reading, [&](const NodeRef&, const ZoneLeaf& leaf) {
    const std::span<const Zone> row = row_of(leaf, 0);
    const size_t after = first_after(row, range.to - 1);
    found = after != 0 && row[after - 1].end >= range.from;
    return !found;
  });
  return found;
}

Stack stack_at(Reader& reader, const Track& track, Nanos time, uint32_t most_zones) {
  Stack stack;
  visit_leaves(
      reader, track.roots, [&](const NodeRef& ref) { return ref.begin <= time && time < ref.end; },
      [&](const NodeRef& ref, const ZoneLeaf& leaf) {
        std::vector<const Zone*> open;
        for (const std::vector<Zone>& row : leaf.rows) {
          const size_t after = first_after(row, time);
          if (after == 0 || row[after - 1].end <= time) break;
          open.push_back(&row[after - 1]);
        }
        stack.depth = static_cast<uint32_t>(open.size());
        for (uint32_t depth = stack.depth - std::min(stack.depth, most_zones); depth < stack.depth; ++depth) {
          stack.zones.push_back(follow_zone(reader, track, ref, depth, *open[depth]));
        }
        return false;
      });
  return stack;
}

std::optional<ZoneFacts> zone_facts(Reader& reader, const Track& track, const FoundZone& zone, FactLimits limits) {
  std::optional<ZoneFacts> facts;
  const auto add_details = [&](const ZoneLeaf& leaf, size_t index) {
    for (const ZoneDetail& detail : leaf.details) {
      if (detail.depth != zone.depth || detail.index != index) continue;
      facts->has_more_details = facts->details.size() == limits.details;
      if (!facts->has_more_details) facts->details.push_back(detail);
    }
  };

  // Several zones can begin at one time, but all except the last have length 0.
  const NameId name = reader.dictionary().label(zone.label).name;
  uint64_t first_leaf = 0;
  bool continues = false;
  visit_leaves(reader, track.roots, touching(zone.begin, zone.end), [&](const NodeRef& ref, const ZoneLeaf& leaf) {
    const std::span<const Zone> row = row_of(leaf, zone.depth);
    for (size_t index = first_after(row, zone.begin - 1); index < row.size() && row[index].begin == zone.begin;
         ++index) {
      if (reader.dictionary().label(row[index].label).name != name) continue;
      const FoundZone whole = follow_zone(reader, track, ref, zone.depth, row[index]);
      if (whole.end < zone.end) continue;
      facts = ZoneFacts{whole, {}, false};
      add_details(leaf, index);
      first_leaf = ref.extent.offset;
      continues = row[index].continues;
      return false;
    }
    return ref.begin <= zone.begin;
  });
  if (!continues) return facts;

  size_t leaves = 0;
  visit_leaves(
      reader, track.roots,
      [&](const NodeRef& ref) {
        return ref.extent.offset > first_leaf && ref.begin <= facts->zone.end && ref.may_describe(zone.depth);
      },
      [&](const NodeRef&, const ZoneLeaf& leaf) {
        const std::span<const Zone> row = row_of(leaf, zone.depth);
        if (row.empty() || !row[0].inherited || row[0].begin != zone.begin) return false;
        add_details(leaf, 0);
        facts->has_more_details |= ++leaves == limits.leaves;
        return row[0].continues && !facts->has_more_details;
      });
  return facts;
}

std::optional<FoundZone> find_by_length(Reader& reader, const Track& track, NameId name, Nanos length, Nanos from) {
  const auto may_hold_it = [&](const NodeRef& ref) {
    if (ref.end < from) return false;
    const auto node = reader.zone_node(ref);
    return node != nullptr &&
           (!node->has_table || std::any_of(node->table.begin(), node->table.end(), [&](const NameRow& row) {
             return row.name == name && row.min <= length && length <= row.max;
           }));
  };
  std::optional<FoundZone> found;
  visit_leaves(reader, track.roots, may_hold_it, [&](const NodeRef&, const ZoneLeaf& leaf) {
    for (uint32_t depth = 0; depth < leaf.rows.size(); ++depth) {
      for (const Zone& zone : leaf.rows[depth]) {
        if (zone.end - zone.begin != length || zone.end < from || zone.continues || zone.unfinished) continue;
        if (reader.dictionary().label(zone.label).name != name) continue;
        found = FoundZone{depth, zone.label, zone.begin, zone.end, false};
        return false;
      }
    }
    return true;
  });
  return found;
}

}  // namespace kymo::analysis
