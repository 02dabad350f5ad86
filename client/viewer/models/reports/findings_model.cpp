#include "client/viewer/models/reports/findings_model.hpp"

#include "client/analysis/units.hpp"

namespace kymo::viewer {
namespace {

std::optional<TimelineItem> item_of_place(const Snapshot& snapshot, const FindingPlace& place) {
  if (place.series != kNoSeries) {
    const bool is_frame = snapshot.series[place.series]->kind == SeriesKind::frames;
    return TimelineItem{.track = {is_frame ? DisplayKind::frames : DisplayKind::counter, place.series},
                        .series = place.series,
                        .time = is_frame ? place.range.from : place.range.to - 1};
  }
  if (!place.zone) return std::nullopt;
  if (snapshot.tracks[place.track]->kind != TrackKind::schedule)
    return TimelineItem{{DisplayKind::zones, place.track}, place.zone};
  return TimelineItem{.track = {DisplayKind::zones, place.thread}, .stretch = place.zone, .stretch_track = place.track};
}

}  // namespace

void FindingsModel::update(QueryTracker& tracker, const Timeline& timeline) {
  constexpr Nanos kRestPerCost = 20;
  Range range;
  if (const auto& [first, second] = timeline.marks().now().markers; is_between_markers && first && second)
    range = {std::min(*first, *second), std::max(*first, *second)};
  const bool is_due = now() >= next_refresh_ && !query_.is_working();
  if (std::exchange(range_, range) != range || snapshot_ == nullptr || is_due || !timeline.viewport().is_live()) {
    snapshot_ = tracker.source.snapshot;
    next_refresh_ = now() + kLiveInterval;
  }

  const auto check = [range](Reader& reader, const Snapshot& snapshot, const OnProgress& on_progress) {
    const Nanos start = now();
    std::optional<Findings> found = findings_of(reader, snapshot, {.range = range}, true, on_progress);
    return found ? std::optional(Checked{std::move(*found), range.overlap(snapshot.begin, snapshot.end), now() - start})
                 : std::nullopt;
  };
  const QuerySource source{tracker.source.capture, snapshot_, tracker.source.wake};
  std::optional<Checked> checked =
      QueryTracker{source, tracker.queries, tracker.has_changed}.ask(query_, {{.range = range}}, check);
  if (!checked) return;
  next_refresh_ = now() + std::max(kLiveInterval, kRestPerCost * checked->cost);
  findings_ = std::move(checked->findings);
  sentences_ = closing_sentences(*findings_);
  heading_ =
      (list().empty() ? "No findings" : count_of(list().size(), "finding")) + " in " + format_time(checked->length);
}

std::optional<size_t> FindingsModel::chosen() const {
  for (size_t index = 0; chosen_ && index < list().size(); ++index) {
    if (std::tie(list()[index].kind, list()[index].name, list()[index].stack) == *chosen_) return index;
  }
  return std::nullopt;
}

void FindingsModel::go_to(size_t finding, size_t place, Timeline& timeline) {
  constexpr double kMargin = 0.1;
  const Finding& wanted = list()[finding];
  chosen_ = {wanted.kind, wanted.name, wanted.stack};
  if (place >= wanted.places.size()) return;
  const FindingPlace& where = wanted.places[place];
  const std::optional<TimelineItem> item = item_of_place(*timeline.scene().snapshot, where);
  // A counter's item is one point, which says nothing about the range to show.
  const bool has_span = item && item->track.kind != DisplayKind::counter;
  timeline.show(where.range, has_span ? kMargin : 0);
  timeline.selector().select(item, has_span ? Reveal::zoom : Reveal::pan);
}

}  // namespace kymo::viewer
