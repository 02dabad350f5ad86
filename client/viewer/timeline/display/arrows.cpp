#include "client/viewer/timeline/display/arrows.hpp"

#include <cmath>

#include "client/analysis/units.hpp"
#include "client/analysis/waits/carried_zones.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/viewer/timeline/describe/machine_description.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

constexpr size_t kMaxPerZone = 40;

auto identity_of(const CausalLink& link) {
  return std::tie(link.to_time, link.from_time, link.from, link.to, link.kind);
}

/// The program's own links, or the kernel's wake-ups, that have an end in the view's range, on a thread with a track in
/// view. None if there are far too many.
std::vector<CausalLink> links_in_view(const ViewContext& view_context, bool of_kernel) {
  constexpr uint64_t kMostRead = 1500;
  const Snapshot& snapshot = view_context.snapshot;
  std::set<SeriesIndex> series_indices;
  bool has_workers = false;
  for (const std::span<const PlacedTrack> tracks : {view_context.kept_tracks(), view_context.scrolled_tracks()}) {
    for (const PlacedTrack& placed : tracks) {
      has_workers |= track_traits(snapshot, placed.id).kind == TrackKind::carrier ||
                     (placed.form == Form::compact && placed.sources.size() > 1);
      for (const SeriesIndex series_index : placed.notes) {
        const Series& series = *view_context.snapshot.series[series_index];
        if (is_link(series.kind) &&
            (view_context.snapshot.tracks[series.track]->kind == TrackKind::schedule) == of_kernel)
          series_indices.insert(series_index);
      }
    }
  }
  for (SeriesIndex index{0}; has_workers && !of_kernel && index < snapshot.series.size(); ++index) {
    const Series& series = *snapshot.series[index];
    if (is_link(series.kind) && snapshot.tracks[series.track]->kind == TrackKind::task) series_indices.insert(index);
  }
  uint64_t count = 0;
  for (const SeriesIndex series_index : series_indices)
    count += count_points(view_context.reader, *view_context.snapshot.series[series_index], view_context.view.range());
  if (count > kMostRead) return {};
  std::vector<CausalLink> links;
  for (const SeriesIndex series_index : series_indices) {
    const Series& series = *view_context.snapshot.series[series_index];
    const LinkEnd end = series.kind == SeriesKind::arrivals ? LinkEnd::arrival : LinkEnd::departure;
    for (CausalLink& link :
         links_in(view_context.reader, view_context.snapshot, series.track, end, view_context.view.range(), kMostRead))
      links.push_back(std::move(link));
  }
  std::sort(links.begin(), links.end(),
            [](const CausalLink& left, const CausalLink& right) { return identity_of(left) < identity_of(right); });
  links.erase(std::unique(links.begin(), links.end(),
                          [](const CausalLink& left, const CausalLink& right) {
                            return identity_of(left) == identity_of(right);
                          }),
              links.end());
  remove_repeated_wake_ups(view_context.reader, view_context.snapshot, links);
  std::array<size_t, 3> counts{};
  for (const CausalLink& link : links) ++counts[static_cast<size_t>(link.kind)];
  std::erase_if(links,
                [&](const CausalLink& link) { return counts[static_cast<size_t>(link.kind)] > Arrows::kMaxPerKind; });
  return links;
}

// Turns causal links and the steps of a critical path into arrows and boxes in the plot.
class ArrowBuilder {
 public:
  /// A thread without zones has its arrows on its samples or its schedule.
  explicit ArrowBuilder(const ViewContext& view_context) : view_context_(view_context) {
    for (const PlacedTrack& placed : view_context.layout.tracks) {
      if (placed.id.kind == DisplayKind::machine && placed.is_folded) folded_machines_[placed.machine] = &placed;
      if (placed.id.kind != DisplayKind::zones) continue;
      tracks_[placed.id.track_index()] = &placed;
      for (const TrackIndex source : placed.sources) tracks_[source] = &placed;
      if (view_context.snapshot.tracks[placed.id.track_index()]->kind == TrackKind::lock_user) continue;
      const Track& track = *view_context.snapshot.tracks[placed.id.track_index()];
      for (const TrackIndex other : {schedule_of(view_context.snapshot, track), track.subject}) {
        if (other != kNoTrack) tracks_.try_emplace(other, &placed);
      }
      for (const SeriesIndex series_index : placed.notes) {
        const Series& series = *view_context.snapshot.series[series_index];
        if (is_link(series.kind)) tracks_.try_emplace(series.track, &placed);
      }
    }
  }

  /// Adds a link's arrow. With `prefers_rows`, it joins a lock's rows if either is in view. Otherwise it joins the
  /// threads.
  void add(const CausalLink& link, bool is_strong, bool prefers_rows) {
    const PlacedTrack* from = track_of(link.from_row);
    const PlacedTrack* to = track_of(link.to_row);
    if (!prefers_rows || from == nullptr || to == nullptr || (!is_in_view(*from) && !is_in_view(*to))) {
      from = track_at(link.from, link.from_time);
      to = track_at(link.to, link.to_time);
    }
    const bool crosses = crosses_machines(view_context_.snapshot, link);
    if (crosses && from == nullptr) from = folded_machine_of(link.from);
    if (crosses && to == nullptr) to = folded_machine_of(link.to);
    if (from == nullptr || to == nullptr) return;
    const double left = view_context_.view.x_of(link.from_time);
    const double right = view_context_.view.x_of(link.to_time);
    constexpr double kOutside = 20;
    const double edge = view_context_.view.width() + kOutside;
    if (right < 0 || left > view_context_.view.width()) return;
    const double first = y_of(*from, link.from_time);
    const double last = y_of(*to, link.to_time);
    const auto y_at = [&](double x) { return first + (last - first) * (x - left) / (right - left); };
    arrows.all.push_back(
        {static_cast<float>(std::max(left, -kOutside)), static_cast<float>(left < -kOutside ? y_at(-kOutside) : first),
         static_cast<float>(std::min(right, edge)), static_cast<float>(right > edge ? y_at(edge) : last), link.kind,
         is_strong, crosses ? std::optional(link) : std::nullopt});
  }

  void add(const PathStep& step) {
    if (step.next) add(*step.next, true, false);
    const PlacedTrack* placed = track_at(step.track, step.range.from + (step.range.to - step.range.from) / 2);
    if (placed == nullptr) return;
    if (const std::optional<Box> box = box_of(view_context_, {placed->id}, step.range)) arrows.path.push_back(*box);
  }

  Arrows arrows;

 private:
  [[nodiscard]] const PlacedTrack* track_of(TrackIndex track_index) const {
    const auto found = tracks_.find(track_index);
    return found != tracks_.end() ? found->second : nullptr;
  }

  /// An arrow from another machine ends on the header of a folded one.
  [[nodiscard]] const PlacedTrack* folded_machine_of(TrackIndex track_index) const {
    const Snapshot& snapshot = view_context_.snapshot;
    const auto found = folded_machines_.find(machine_of(snapshot, *snapshot.tracks[track_index]));
    return found != folded_machines_.end() ? found->second : nullptr;
  }

  /// A task's arrows go to the worker that ran it, unless the task's own row is listed.
  [[nodiscard]] const PlacedTrack* track_at(TrackIndex track_index, Nanos time) const {
    const PlacedTrack* own = track_of(track_index);
    if (own != nullptr || view_context_.snapshot.tracks[track_index]->kind != TrackKind::task) return own;
    return track_of(carrier_at(view_context_.reader, view_context_.snapshot, track_index, time));
  }

  [[nodiscard]] bool is_in_view(const PlacedTrack& placed) const {
    return placed.is_kept || (placed.top + placed.height > view_context_.scroll + view_context_.layout.kept_height &&
                              placed.top < view_context_.scroll + view_context_.height);
  }

  /// The y of the middle of the track's innermost zone at `time`.
  [[nodiscard]] double y_of(const PlacedTrack& placed, Nanos time) const {
    if (placed.id.kind == DisplayKind::machine) return placed.top - view_context_.scroll + placed.height / 2.0;
    const Track& track = *view_context_.snapshot.tracks[placed.id.track_index()];
    const bool has_rows =
        placed.rows > 1 && (track.traits().has_own_zones || track.kind == TrackKind::carrier) && is_in_view(placed);
    const uint32_t depth = has_rows ? stack_at(view_context_.reader, track, time, 0).depth : 0;
    return view_context_.layout.row_top(placed, std::clamp(depth, 1U, placed.rows) - 1) -
           view_context_.scroll_of(placed) + view_context_.layout.metrics.row / 2.0;
  }

  const ViewContext& view_context_;
  std::unordered_map<TrackIndex, const PlacedTrack*> tracks_;
  std::unordered_map<MachineIndex, const PlacedTrack*> folded_machines_;
};

}  // namespace

Arrows make_arrows(const ViewContext& view_context, const std::optional<TimelineItem>& selection,
                   std::span<const PathStep> path) {
  std::vector<CausalLink> links;
  // Each source has its own limits, so that the kernel's many wake-ups do not crowd out the program's links.
  for (const bool of_kernel : {true, false}) {
    if (!view_context.layout.shows_arrows || !path.empty()) break;
    for (CausalLink& link : links_in_view(view_context, of_kernel)) links.push_back(std::move(link));
  }
  const size_t faint = links.size();
  const std::optional<Call> call = call_of(view_context.snapshot, view_context.reader.dictionary(), selection);
  for (const LinkEnd end : {LinkEnd::arrival, LinkEnd::departure}) {
    if (!call || !path.empty()) break;
    const Call whole = submitted_work_of(view_context.reader, view_context.snapshot, *call);
    for (CausalLink& link : links_of(view_context.reader, view_context.snapshot, whole, end, kMaxPerZone))
      links.push_back(std::move(link));
  }
  if (links.empty() && path.empty()) return {};
  ArrowBuilder builder(view_context);
  const bool is_on_row = call && view_context.snapshot.tracks[call->track]->kind == TrackKind::lock_user;
  for (size_t index = 0; index < links.size(); ++index)
    builder.add(links[index], index >= faint, index < faint || is_on_row);
  for (const PathStep& step : path) builder.add(step);
  return std::move(builder.arrows);
}

const CausalLink* crossing_at(const Arrows& arrows, double x, double y, double reach) {
  const CausalLink* nearest = nullptr;
  for (const Arrow& arrow : arrows.all) {
    if (!arrow.crossing) continue;
    const double run = arrow.to_x - arrow.from_x;
    const double rise = arrow.to_y - arrow.from_y;
    const double along = std::clamp(
        ((x - arrow.from_x) * run + (y - arrow.from_y) * rise) / std::max(run * run + rise * rise, 1.0), 0.0, 1.0);
    const double distance = std::hypot(arrow.from_x + along * run - x, arrow.from_y + along * rise - y);
    if (distance > reach) continue;
    reach = distance;
    nearest = &*arrow.crossing;
  }
  return nearest;
}

std::vector<SwitchLine> switches_in(const ViewContext& view_context, const TimelineItem& item, const Box& box) {
  const PlacedTrack* placed = item.zone && !view_context.shows_switches ? track_drawing(view_context, item) : nullptr;
  if (placed == nullptr || placed->id.kind != DisplayKind::zones || placed->role == ThreadRole::none) return {};
  return switch_lines(ScheduleColumns(view_context, *placed), box.left + 1, box.right - 1, box.top, box.bottom);
}

std::optional<Call> call_of(const Snapshot& snapshot, const Dictionary& dictionary,
                            const std::optional<TimelineItem>& item) {
  if (item && item->zone) return Call{item->track.track_index(), *item->zone};
  if (!item || !item->stretch) return std::nullopt;
  if (snapshot.tracks[item->stretch_track]->kind != TrackKind::core) return Call{item->stretch_track, *item->stretch};
  const std::optional<TrackIndex> schedule = occupant_of(snapshot, dictionary, item->stretch->label);
  return schedule ? std::optional(Call{*schedule, *item->stretch}) : std::nullopt;
}

std::optional<TimelineItem> item_at(Reader& reader, const Snapshot& snapshot, const CausalLink& link, LinkEnd end) {
  const std::optional<Call> call = zone_at(reader, snapshot, link, end);
  if (!call) return std::nullopt;
  const TrackKind kind = snapshot.tracks[call->track]->kind;
  if (kind != TrackKind::schedule && kind != TrackKind::task_states)
    return TimelineItem{{DisplayKind::zones, call->track}, call->zone};
  const TrackIndex shown = ThreadFinder(snapshot).find(call->track, call->zone.begin).shown;
  return TimelineItem{.track = {DisplayKind::zones, shown}, .stretch = call->zone, .stretch_track = call->track};
}

void add_arrow_targets(Reader& reader, const Snapshot& snapshot, const Call& call, Description& result) {
  constexpr size_t kMostEachWay = 6;
  for (const bool arrives : {true, false}) {
    const LinkEnd here = arrives ? LinkEnd::arrival : LinkEnd::departure;
    for (const CausalLink& link : links_of(reader, snapshot, call, here, kMostEachWay)) {
      const Track& other_track = *snapshot.tracks[arrives ? link.from : link.to];
      const std::string other =
          name_of(other_track) +
          (crosses_machines(snapshot, link) ? on_machine(snapshot, machine_of(snapshot, other_track)) : "");
      const bool is_flow = link.kind == CausalLink::Kind::flow;
      result.arrow_targets.push_back(
          {one_line(link.name + (arrives ? " from " : " to ") + other),
           format_time(is_flow ? link.to_time - link.from_time : link.wait) + length_bound_text(snapshot, link),
           arrives, arrives ? link.from_time : link.to_time,
           item_at(reader, snapshot, link, arrives ? LinkEnd::departure : LinkEnd::arrival)});
      if (snapshot.tracks[call.track]->kind != TrackKind::lock_user) continue;
      const uint32_t id = other_track.system_id;
      result.facts.push_back(
          {arrives ? "Ended by" : "Passed to", one_line(other) + (id != 0 ? " (tid " + std::to_string(id) + ")" : "")});
    }
  }
}

}  // namespace kymo::viewer
