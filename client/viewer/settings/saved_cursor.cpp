#include "client/viewer/settings/saved_cursor.hpp"

namespace kymo::viewer {
namespace {

/// Whether the item is the frame, message or value of a track that shows just that series.
bool is_series_point(TrackId track, uint32_t series) {
  return track.index == series &&
         (track.kind == DisplayKind::frames || track.kind == DisplayKind::messages || track.traits().is_chart);
}

SavedSelection selection_to_save(const TimelineItem& item) {
  using Kind = SavedSelection::Kind;
  if (const std::optional<FoundZone>& zone = item.zone ? item.zone : item.stretch) {
    return {item.zone ? Kind::zone : Kind::interval, item.track,
            item.zone ? item.track.index : static_cast<uint32_t>(item.stretch_track), zone->depth,
            Range{zone->begin, zone->end}};
  }
  if (item.bin || !is_series_point(item.track, item.series)) return {};
  return {Kind::point, item.track, item.series, 0, Range{item.time, item.time + item.blur}};
}

std::optional<TimelineItem> find_saved(const SavedSelection& saved, Reader& reader, const Snapshot& snapshot) {
  if (saved.kind == SavedSelection::Kind::point) {
    if (saved.source >= snapshot.series.size() || !is_series_point(saved.shown_in, saved.source)) return std::nullopt;
    const SeriesKind kind = snapshot.series[SeriesIndex(saved.source)]->kind;
    if ((kind == SeriesKind::frames) != (saved.shown_in.kind == DisplayKind::frames) ||
        (kind == SeriesKind::messages) != (saved.shown_in.kind == DisplayKind::messages))
      return std::nullopt;
    return TimelineItem{saved.shown_in, std::nullopt, SeriesIndex(saved.source), saved.span.from,
                        std::min(saved.span.to, std::max(snapshot.end, saved.span.from)) - saved.span.from};
  }
  if (!saved.shown_in.traits().has_track || std::max(saved.shown_in.index, saved.source) >= snapshot.tracks.size())
    return std::nullopt;
  const Track& track = *snapshot.tracks[TrackIndex(saved.source)];
  // Only the begin must be the same, since a zone that was saved while it ran has grown.
  const std::optional<FoundZone> zone = zone_after(reader, track, saved.depth, saved.span.from, saved.span.to - 1);
  if (!zone || zone->begin != saved.span.from) return std::nullopt;
  if (saved.kind == SavedSelection::Kind::zone)
    return saved.source == saved.shown_in.index ? std::optional(TimelineItem{saved.shown_in, zone}) : std::nullopt;
  if (track.kind != TrackKind::schedule && track.kind != TrackKind::task_states && track.kind != TrackKind::core)
    return std::nullopt;
  return TimelineItem{.track = saved.shown_in, .stretch = zone, .stretch_track = TrackIndex(saved.source)};
}

}  // namespace

SavedCursor cursor_of(const Timeline& timeline) {
  SavedCursor saved{timeline.caret()};
  if (timeline.selection()) saved.selection = selection_to_save(*timeline.selection());
  saved.selection.was_in_view = timeline.scene().selected && timeline.scene().selected->box;
  return saved;
}

void restore_cursor(const SavedCursor& saved, Timeline& timeline) {
  timeline.set_caret(saved.caret);
  if (saved.selection.kind == SavedSelection::Kind::none) return;
  timeline.selector().seek(saved.selection.was_in_view ? Reveal::pan : Reveal::none,
                           [selection = saved.selection](const ViewContext& view_context) {
                             return find_saved(selection, view_context.reader, view_context.snapshot);
                           });
}

}  // namespace kymo::viewer
