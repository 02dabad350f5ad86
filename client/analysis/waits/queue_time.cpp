#include "client/analysis/waits/queue_time.hpp"

#include "client/analysis/zones/statistics.hpp"

namespace kymo::analysis {
namespace {

/// Divides a time in a queue among the zones that were innermost. That is one zone, unless clocks disagree or the task
/// lost events.
void divide_stay(const ZoneLeaf& leaf, LabelId state, Range range, const std::function<void(const QueueStay&)>& visit) {
  while (range.from < range.to) {
    std::optional<QueueStay> stay;
    Nanos until = range.to;
    for (uint32_t depth = 0; depth < leaf.rows.size(); ++depth) {
      const std::vector<Zone>& row = leaf.rows[depth];
      const auto zone =
          std::partition_point(row.begin(), row.end(), [&](const Zone& each) { return each.end <= range.from; });
      if (zone == row.end()) break;
      const bool is_open = zone->begin <= range.from;
      until = std::min(until, is_open ? zone->end : zone->begin);
      if (!is_open) break;
      stay = {depth, static_cast<size_t>(zone - row.begin()), state};
    }
    if (stay) visit({stay->depth, stay->index, state, {range.from, until}});
    range.from = until;
  }
}

}  // namespace

void visit_queue_stays(Reader& reader, const Track& states, const NodeRef& ref, const ZoneLeaf& leaf, Range range,
                       const std::function<void(const QueueStay&)>& visit) {
  range = {std::max(range.from, ref.begin), std::min(range.to, ref.end)};
  if (range.from >= range.to) return;
  visit_row(reader, states, 0, range, WalkOrder::forwards,
            [&](const NodeRef& states_ref, const ZoneLeaf&, const Zone& state) {
              if (is_queued(reader.dictionary().state_of(state.label)))
                divide_stay(leaf, state.label, part_in_leaf(states_ref, state, range), visit);
              return true;
            });
}

Nanos queue_time_in(Reader& reader, const Track& states, Range range) {
  Nanos time = 0;
  for (const NameRow& row : zone_totals(reader, states, range)) {
    if (is_queue_name(reader.dictionary(), row.name)) add_to(time, row.inclusive);
  }
  return time;
}

Nanos own_queue_time(Reader& reader, const Track& task, const Track& states, const FoundZone& zone) {
  const Range range{zone.begin, zone.end};
  Nanos time = 0;
  visit_leaves_in(reader, task, range, WalkOrder::forwards, [&](const NodeRef& ref, const ZoneLeaf& leaf) {
    visit_queue_stays(reader, states, ref, leaf, range, [&](const QueueStay& stay) {
      if (stay.depth == zone.depth) add_to(time, stay.range.to - stay.range.from);
    });
    return true;
  });
  return time;
}

std::optional<PathTable> paths_with_queue_time(Reader& reader, const Track& states, const NodeRef& ref,
                                               const ZoneNode& node) {
  const Dictionary& dictionary = reader.dictionary();
  const std::optional<PathTable> stored = PathTable::decode(node.paths, dictionary);
  if (!stored) return std::nullopt;
  PathTable table;
  for (const PathRow& row : std::span(stored->rows).subspan(1))
    table.rows[table.child(row.parent, row.label)].merge(row);
  Nanos booked = 0;
  for (const PathAmount& amount : stored->amounts) {
    if (!is_queue_metric(dictionary, amount.metric)) {
      table.add_amount(amount.path, amount.metric, amount.value);
      continue;
    }
    add_to(table.rows[table.child(amount.path, dictionary.find_label(amount.metric))].inclusive, amount.value);
    add_to(booked, amount.value);
  }
  return booked == queue_time_in(reader, states, {ref.begin, ref.end}) ? std::optional(std::move(table)) : std::nullopt;
}

}  // namespace kymo::analysis
