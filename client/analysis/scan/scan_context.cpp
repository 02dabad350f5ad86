#include "client/analysis/scan/scan_context.hpp"

#include "client/analysis/search/where_filter.hpp"
#include "client/analysis/waits/task_runs.hpp"

namespace kymo::analysis {

ScanContext::ScanContext(Capture& capture, const Snapshot& whole, Scope chosen, OnProgress on_progress)
    : snapshot(whole),
      scope(std::move(chosen)),
      source_(Reader(capture).with_leaves_in(cache_), snapshot),
      // A live call may have grown, and zones of length 0 at its end are in it.
      range_(scope.call ? Range{scope.call->begin, scope.call->unfinished ? kEndOfTime : scope.call->end + 1}
                        : scope.range),
      is_narrowed_(scope.call || scope.function || !scope.where.empty()),
      has_gates_(scope.has_gates()),
      gate_tracks_(snapshot, capture.dictionary, scope),
      threads_(snapshot),
      on_progress_(std::move(on_progress)) {}

bool ScanContext::go_on(std::optional<double> done) {
  done_ = done.value_or(done_);
  is_cancelled_ = is_cancelled_ || (on_progress_ && !on_progress_(done_));
  return !is_cancelled_;
}

void ScanContext::restart(OnProgress on_progress) {
  on_progress_ = std::move(on_progress);
  done_ = 0;
  open_scans = 0;
  is_cancelled_ = false;
}

std::shared_ptr<LeafZones> ScanContext::leaf(TrackIndex track_index, const NodeRef& ref, uint64_t first_id) {
  constexpr size_t kMostRecent = 8;
  const auto known = std::ranges::find_if(recent_, [&](const auto& each) {
    return each->track == track_index && each->ref.extent.offset == ref.extent.offset;
  });
  if (known != recent_.end()) {
    std::rotate(known, known + 1, recent_.end());
    return recent_.back();
  }
  if (recent_.size() == kMostRecent) recent_.erase(recent_.begin());
  return recent_.emplace_back(std::make_shared<LeafZones>(source_, track_index, ref, first_id));
}

const ForZones<bool>& ScanContext::find_inside(LeafZones& zones) {
  const Track& own = track(zones.track);
  const auto name_of = [&](LabelId label) { return dictionary().label(label).name; };
  const auto is_root = [&](uint32_t depth, const Zone& zone) {
    if (!scope.call) return !scope.function || name_of(zone.label) == *scope.function;
    return depth == scope.call->depth && zone.begin == scope.call->begin &&
           name_of(zone.label) == name_of(scope.call->label) &&
           (scope.call->unfinished || follow_zone(reader(), own, zones.ref, depth, zone).end == scope.call->end);
  };
  return zones.inside.emplace(where().inside(reader(), own, zones.ref, *zones.leaf, is_root));
}

bool ScanContext::has(ScannedZone zone) {
  if (!is_inside(zone)) return false;
  const FoundZone whole = zone.whole();
  return range_.overlaps(whole.begin, whole.end) &&
         (!has_gates_ || gates_of(zone.zones->track).counts(whole.begin, whole.end, range_));
}

Gates& ScanContext::gates_of(TrackIndex track_index) {
  constexpr size_t kMostTracks = 64;
  if (const auto known = gates_.find(track_index); known != gates_.end()) return known->second;
  if (gates_.size() == kMostTracks) gates_.clear();
  return gates_
      .try_emplace(track_index, reader(), snapshot, track(track_index), scope, gate_tracks_, Gates::Where::by_zone)
      .first->second;
}

std::unique_ptr<Gates> ScanContext::gates_by_time(const Track& of) {
  return std::make_unique<Gates>(reader(), snapshot, of, scope, gate_tracks_);
}

std::shared_ptr<LeafZones> ScanContext::last_leaf(TrackIndex track_index,
                                                  const std::function<bool(const NodeRef&, uint64_t)>& is_reached) {
  uint64_t first_id = first_id_of(track_index);
  std::shared_ptr<const ZoneNode> node;
  for (const std::vector<NodeRef>* refs = &track(track_index).roots;; refs = &node->children) {
    if (refs->empty() || !is_reached(refs->front(), first_id)) return nullptr;
    auto ref = refs->begin();
    for (; ref + 1 != refs->end() && is_reached(ref[1], first_id + ref->count); ++ref) first_id += ref->count;
    if (ref->level == 0) return leaf(track_index, *ref, first_id);
    node = reader().zone_node(*ref);
  }
}

HeldZone ScanContext::zone_with_id(int64_t id) {
  const auto wanted = static_cast<uint64_t>(id);
  const auto after = std::ranges::upper_bound(source_.first_ids, wanted);
  if (after == source_.first_ids.begin() || after == source_.first_ids.end()) return {};
  const TrackIndex track_index(static_cast<size_t>(after - source_.first_ids.begin() - 1));
  for (size_t index = recent_.size(); index-- != 0;) {
    const std::shared_ptr<LeafZones>& each = recent_[index];
    if (const auto at = each->track == track_index ? each->position_of(wanted) : std::nullopt)
      return {each, {each.get(), *at}};
  }
  const auto found = last_leaf(track_index, [&](const NodeRef&, uint64_t first_id) { return first_id <= wanted; });
  const auto at = found != nullptr ? found->position_of(wanted) : std::nullopt;
  return at ? HeldZone{found, {found.get(), *at}} : HeldZone();
}

HeldZone ScanContext::innermost_at(TrackIndex track_index, Nanos time) {
  if (track_index == kNoTrack) return {};
  const auto known = std::ranges::find_if(recent_, [&](const auto& each) {
    return each->track == track_index && each->ref.begin <= time && time < each->ref.end;
  });
  const auto found = known != recent_.end()
                         ? *known
                         : last_leaf(track_index, [&](const NodeRef& ref, uint64_t) { return ref.begin <= time; });
  const auto at = found != nullptr ? found->innermost_at(time) : std::nullopt;
  return at ? HeldZone{found, {found.get(), *at}} : HeldZone();
}

HeldZone ScanContext::zone_of_thread(TrackIndex track_index, Nanos time) {
  if (track(track_index).traits().is_gpu) return innermost_at(track_index, time);
  const TrackIndex subject = track(track_index).subject;
  const TrackIndex own = threads_.find(subject != kNoTrack ? subject : track_index, time).own;
  if (own == kNoTrack) return {};
  const TrackIndex carrier = carrier_of(snapshot, own);
  if (const HeldZone copy = innermost_at(carrier, time); copy.zone) {
    ScannedZone run = copy.zone;
    while (run.at.depth != 0) run = run.parent();
    return innermost_at(task_of_run(reader(), snapshot, track(carrier), copy.leaf->ref, *copy.leaf->leaf, run.part()),
                        time);
  }
  return innermost_at(own, time);
}

}  // namespace kymo::analysis
