#include "client/analysis/search/zone_search.hpp"

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/analysis/waits/carried_zones.hpp"
#include "client/analysis/zones/row_walk.hpp"
#include "client/capture/model/process_labels.hpp"

namespace kymo::analysis {

ZoneSearch::ZoneSearch(const Capture& capture, ZoneQuery query)
    : capture_(capture),
      dictionary_(capture.dictionary),
      query_(std::move(query)),
      details_(std::make_shared<DetailCheck>(query_, capture.snapshot()->begin)),
      verdicts_(size_t{2} * Dictionary::kMaxRunTimeNames) {}

bool ZoneSearch::wants_name(NameId name) const {
  constexpr uint8_t kWanted = 1;
  constexpr uint8_t kUnwanted = 2;
  uint8_t verdict = name < verdicts_.size() ? verdicts_[name].load(std::memory_order_relaxed) : 0;
  if (verdict == 0) {
    const std::string& text = dictionary_.text(name);
    const auto accepts = [&](const Condition& each) {
      return each.key().kind != Key::Kind::name || each.accepts_names({text});
    };
    verdict = query_.name.matches(text) && std::ranges::all_of(query_.conditions, accepts) ? kWanted : kUnwanted;
    if (name < verdicts_.size()) verdicts_[name].store(verdict, std::memory_order_relaxed);
  }
  return verdict == kWanted;
}

const ZoneSearch& ZoneSearch::for_drawing(const Track& track) const {
  if (track.kind != TrackKind::carrier || finds_copies_) return *this;
  std::call_once(has_search_for_copies_, [&] {
    search_for_copies_ = std::make_shared<ZoneSearch>(capture_, query_);
    search_for_copies_->finds_copies_ = true;
  });
  return *search_for_copies_;
}

bool ZoneSearch::is_copy_of_match(Reader& reader, const Snapshot& snapshot, const Track& carrier,
                                  const FoundZone& copy) const {
  if (query_.goes_by_name() && query_.thread.is_empty() && !query_.task) return true;
  const TrackIndex carrier_index = carrier_of(snapshot, carrier.subject);
  const std::optional<Call> call =
      carrier_index != kNoTrack ? task_call_of(reader, snapshot, {carrier_index, copy}) : std::nullopt;
  if (!call || !may_have_matches(*snapshot.tracks[call->track])) return false;
  const Track& task = *snapshot.tracks[call->track];
  const Range begin{std::max(call->zone.begin, copy.begin), std::max(call->zone.begin, copy.begin)};
  bool is_match = false;
  visit_leaves_in(reader, task, begin, WalkOrder::forwards, [&](const NodeRef& ref, const ZoneLeaf& leaf) {
    visit_matches(reader, task, ref, leaf, begin, true, [&](const FoundZone& zone) { is_match |= zone == call->zone; });
    return !is_match;
  });
  return is_match;
}

bool ZoneSearch::wants_track(const Track& track) const {
  return finds_copies_ ? track.kind == TrackKind::carrier : may_have_matches(track);
}

bool ZoneSearch::may_have_matches(const Track& track) const {
  if (!track.traits().has_listed_zones && track.kind != TrackKind::samples) return false;
  if (!query_.thread.is_empty() && !query_.thread.matches(name_of(track))) return false;
  if (query_.task && (track.kind != TrackKind::task || track.name != *query_.task)) return false;
  if (query_.needs_schedule() && track.schedule == kNoTrack) return false;
  if (query_.until != kEndOfTime && track.kind == TrackKind::task) return false;
  uint64_t details = 0;
  for (const NodeRef& ref : track.roots) details |= ref.details;
  return (details_->node_bits() & ~details) == 0 && meets_conditions(track);
}

bool ZoneSearch::meets_conditions(const Track& track) const {
  return std::ranges::all_of(query_.conditions, [&](const Condition& condition) {
    if (condition.key().kind == Key::Kind::thread)
      return condition.accepts_names(
          {name_of(track), thread_title(*capture_.snapshot(), track), std::to_string(track.system_id)});
    if (condition.key().kind != Key::Kind::process && condition.key().kind != Key::Kind::machine) return true;
    const std::shared_ptr<const Snapshot> snapshot = capture_.snapshot();
    if (condition.key().kind == Key::Kind::machine)
      return condition.accepts_names({machine_name(*snapshot, machine_of(*snapshot, track))});
    if (track.process >= snapshot->processes.size()) return false;
    const Process& process = snapshot->processes[track.process];
    return condition.accepts_names({process.name, title_of(*snapshot, track.process), std::to_string(process.pid)});
  });
}

bool ZoneSearch::may_be_in(const NameRow& row) const {
  // Self and CPU time are at most the length, and a period can be anything. A copy may be shorter than its zone.
  const bool may_fit =
      finds_copies_ || query_.timing == Timing::period ||
      (row.max >= query_.duration.least && (query_.timing != Timing::length || row.min <= query_.duration.most));
  return ((may_fit && row.finished != 0) || row.unfinished != 0) && wants_name(row.name);
}

bool ZoneSearch::has_wanted_name(const ZoneNode& node) const {
  return !node.has_table ||
         std::any_of(node.table.begin(), node.table.end(), [&](const NameRow& row) { return wants_name(row.name); });
}

void ZoneSearch::visit_matches(Reader& reader, const Track& track, const NodeRef& ref, const ZoneLeaf& leaf,
                               Range range, bool follows, const std::function<void(const FoundZone&)>& visit) const {
  visit_indices(reader, track, ref, leaf, range, follows, [&](const FoundZone& zone, size_t) { visit(zone); });
}

ForZones<bool> ZoneSearch::matches_in(Reader& reader, const Track& track, const NodeRef& ref,
                                      const ZoneLeaf& leaf) const {
  ForZones<bool> matches;
  for (const std::vector<Zone>& row : leaf.rows) matches.emplace_back(row.size());
  if (wants_track(track))
    visit_indices(reader, track, ref, leaf, {}, true,
                  [&](const FoundZone& zone, size_t index) { matches[zone.depth][index] = true; });
  return matches;
}

void ZoneSearch::visit_indices(Reader& reader, const Track& track, const NodeRef& ref, const ZoneLeaf& leaf,
                               Range range, bool follows,
                               const std::function<void(const FoundZone&, size_t)>& visit) const {
  const auto is_candidate = [&](const Zone& zone) {
    return zone.begin <= range.to && zone.end >= range.from && (follows || !zone.continues) &&
           wants_name(dictionary_.label(zone.label).name);
  };
  ForZones<DetailCheck::Needs> needs_met(leaf.rows.size());
  for (size_t index = 0; details_->of_details() != 0 && index < leaf.details.size(); ++index) {
    const ZoneDetail& detail = leaf.details[index];
    if (!is_candidate(leaf.rows[detail.depth][detail.index])) continue;
    needs_met[detail.depth].resize(leaf.rows[detail.depth].size());
    needs_met[detail.depth][detail.index] |= details_->met_by(detail);
  }

  const bool has_copies = track.kind == TrackKind::carrier;
  const std::shared_ptr<const Snapshot> newest = query_.needs_timer() || has_copies ? capture_.snapshot() : nullptr;
  std::optional<ZoneTimer> timer;
  if (query_.needs_timer() && !has_copies) timer.emplace(query_, *long_times_, reader, track, *newest, ref, leaf);
  for (uint32_t depth = 0; depth < leaf.rows.size(); ++depth) {
    const std::vector<Zone>& row = leaf.rows[depth];
    auto zone = std::partition_point(row.begin(), row.end(), [&](const Zone& each) { return each.end < range.from; });
    for (; zone != row.end() && zone->begin <= range.to; ++zone) {
      if (!is_candidate(*zone)) continue;
      const auto index = static_cast<size_t>(zone - row.begin());
      const FoundZone whole = follow_zone(reader, track, ref, depth, *zone);
      if (has_copies) {
        if (is_copy_of_match(reader, *newest, track, whole)) visit(whole, index);
        continue;
      }
      if (timer ? !timer->accepts(*zone, whole) : !query_.duration.contains(whole.end - whole.begin)) continue;
      DetailCheck::Needs met =
          (needs_met[depth].empty() ? 0 : needs_met[depth][index]) | details_->met_by(dictionary_, whole);
      if (met != details_->all() && (met | details_->of_details()) == details_->all() &&
          (zone->inherited || zone->continues))
        met |= details_->met_by(reader, track, whole);
      if (met == details_->all()) visit(whole, index);
    }
  }
}

void ZoneSearch::visit_open_matches(Reader& reader, const Track& track, Nanos time,
                                    const std::function<void(const FoundZone&)>& visit) const {
  std::shared_ptr<const ZoneNode> parent;
  std::shared_ptr<const ZoneNode> node;
  for (const std::vector<NodeRef>* refs = &track.roots;; refs = &node->children) {
    const auto after =
        std::partition_point(refs->begin(), refs->end(), [&](const NodeRef& each) { return each.begin <= time; });
    if (after == refs->begin()) return;
    const NodeRef& ref = after[-1];
    parent = std::exchange(node, reader.zone_node(ref));
    if (node == nullptr || !has_wanted_name(*node)) return;
    if (ref.level != 0) continue;
    const auto leaf = node->kept_depth != 0 ? reader.zones(ref) : nullptr;
    if (leaf != nullptr) visit_matches(reader, track, ref, *leaf, {ref.end, ref.end}, true, visit);
    return;
  }
}

void ZoneSearch::scan_leaf(Reader& reader, const Track& track, const NodeRef& ref, const ZoneLeaf& leaf,
                           NodeMap& map) const {
  visit_matches(reader, track, ref, leaf, {}, false, [&](const FoundZone& zone) {
    ++map.count;
    if (zone.depth < kMaxDrawnDepth) add_entering(ref, zone, map);
  });
}

void ZoneSearch::add_entering(const NodeRef& ref, const FoundZone& zone, NodeMap& map) const {
  map.cover(zone.depth, std::max(zone.begin, ref.begin), zone.end, kMatched);
  if (zone.begin < ref.begin) map.entering.push_back(zone);
}

std::optional<uint64_t> ZoneSearch::count_by_table(const ZoneNode& node) const {
  if (!node.has_table) return std::nullopt;
  uint64_t count = 0;
  for (const NameRow& row : node.table) {
    if (!may_be_in(row)) continue;
    const bool all_fit = row.unfinished == 0 && query_.duration.contains(row.min) && query_.duration.contains(row.max);
    if (!query_.goes_by_name() && (!all_fit || query_.needs_details() || query_.needs_timer())) return std::nullopt;
    count += row.count();
  }
  return count;
}

std::optional<uint64_t> ZoneSearch::count_in(Reader& reader, const TrackPointer& thread, const NodeRef& ref) const {
  const auto node = reader.zone_node(ref);
  if (node == nullptr) return std::nullopt;
  if (const std::optional<uint64_t> count = count_by_table(*node)) return count;
  const auto map = map_of(reader, thread, ref);
  return map != nullptr ? std::optional(map->count) : std::nullopt;
}

/// Adds the matches under `refs` to `count`. Here `count.done` is a number of zones, which `count()` turns into a
/// share.
void ZoneSearch::tally(Reader& reader, const TrackPointer& thread, const std::vector<NodeRef>& refs,
                       Count& count) const {
  for (const NodeRef& ref : refs) {
    if (const std::optional<uint64_t> matches = count_in(reader, thread, ref)) {
      count.matches += *matches;
      count.done += static_cast<double>(ref.count);
    } else {
      if (const auto node = ref.level > 1 ? reader.zone_node(ref) : nullptr)
        tally(reader, thread, node->children, count);
      return;
    }
  }
}

ZoneSearch::Count ZoneSearch::count(Reader& reader, const Snapshot& snapshot) const {
  Count count{0, 0};
  double zones = 0;
  for (const TrackPointer& thread : snapshot.tracks) {
    if (!wants_track(*thread)) continue;
    tally(reader, thread, thread->roots, count);
    for (const NodeRef& ref : thread->roots) zones += static_cast<double>(ref.count);
  }
  count.done = zones != 0 ? count.done / zones : 1;
  return count;
}

}  // namespace kymo::analysis
