#include "client/viewer/timeline/navigation.hpp"

#include "client/analysis/zones/point_lookup.hpp"
#include "client/viewer/timeline/match_rank.hpp"

namespace kymo::viewer {
namespace {

Nanos middle_of(const TimeView& view) {
  return view.time_at(view.width() / 2.0);
}

using FindFrame = std::function<std::optional<Nanos>(const ViewContext&, const Series&, Nanos from)>;

/// `find` gives a time within the frame to go to.
void go_to_frame(Timeline& timeline, Reveal reveal, FindFrame find) {
  timeline.selector().seek(
      reveal, [&timeline, find = std::move(find)](const ViewContext& view_context) -> std::optional<TimelineItem> {
        const std::optional<TimelineItem>& selection = timeline.selection();
        const bool is_on_frame = selection && selection->track.kind == DisplayKind::frames;
        // The track may be hidden, so it is looked for in the snapshot.
        const auto& all = view_context.snapshot.series;
        const auto first =
            std::find_if(all.begin(), all.end(), [](const auto& series) { return series->kind == SeriesKind::frames; });
        if (first == all.end()) return std::nullopt;
        const SeriesIndex series_index =
            is_on_frame ? selection->track.series_index() : SeriesIndex(first - all.begin());
        const Nanos from = is_on_frame ? selection->time : timeline.caret().value_or(middle_of(view_context.view));
        const std::optional<Nanos> time = find(view_context, *all[series_index], from);
        return time
                   ? std::optional(TimelineItem{{DisplayKind::frames, series_index}, std::nullopt, series_index, *time})
                   : std::nullopt;
      });
}

/// A time inside the frame that ends at the point `end`.
std::optional<Nanos> inside(const std::optional<Point>& end) {
  return end && end->number > 0 ? std::optional(end->time - 1) : std::nullopt;
}

/// Finds the next or previous match, and keeps its progress from one update to the next.
class MatchStep {
 public:
  MatchStep(Timeline& timeline, bool backwards)
      : timeline_(timeline), search_(timeline.search()), backwards_(backwards) {}

  std::optional<TimelineItem> operator()(const ViewContext& view_context) {
    if (!from_) from_ = start(view_context.view);
    scan_tracks(view_context);
    if (view_context.reader.misses() == 0 && !best_ && !std::exchange(has_wrapped_, true)) {
      from_ = at(backwards_ ? kEndOfTime : kStartOfTime);
      cursor_ = {};
      scan_tracks(view_context);
    }
    if (view_context.reader.misses() != 0 || !best_) return std::nullopt;
    timeline_.set_caret(best_->zone.begin);
    return TimelineItem{{DisplayKind::zones, best_->track}, best_->zone};
  }

 private:
  static Match at(Nanos time) { return {TrackIndex(0), {.begin = time, .end = kStartOfTime}}; }

  [[nodiscard]] Match start(const TimeView& view) const {
    const std::optional<TimelineItem>& selection = timeline_.selection();
    const std::optional<Nanos> caret = timeline_.caret();
    if (selection && selection->zone) return {selection->track.track_index(), *selection->zone};
    return at(caret.value_or(backwards_ ? view.range().to : view.range().from));
  }

  void scan_tracks(const ViewContext& view_context) {
    cursor_.go_on(
        view_context.reader, view_context.snapshot,
        [&](TrackIndex track_index) {
          return search_->neighbour(view_context.reader, view_context.snapshot, track_index, *from_, backwards_);
        },
        [&](const std::optional<Match>& match) {
          if (match && (!best_ || (match->order() > best_->order()) == backwards_)) best_ = match;
        });
  }

  Timeline& timeline_;
  std::shared_ptr<const ZoneSearch> search_;
  bool backwards_;
  bool has_wrapped_ = false;
  std::optional<Match> from_;
  std::optional<Match> best_;
  TrackCursor cursor_;
};

}  // namespace

void go_to_match(Timeline& timeline, int direction, Reveal reveal) {
  if (timeline.search() != nullptr) timeline.selector().seek(reveal, MatchStep(timeline, direction < 0));
}

void go_to_time(Timeline& timeline, Nanos time) {
  timeline.set_caret(time);
  timeline.viewport().bring_into_view({time, time});
}

void go_to_bookmark(Timeline& timeline, int direction) {
  const Nanos from = timeline.caret().value_or(middle_of(timeline.view()));
  std::optional<Nanos> best;
  for (const Bookmark& bookmark : timeline.marks().now().bookmarks) {
    if (direction > 0 ? bookmark.time > from && !best : bookmark.time < from) best = bookmark.time;
  }
  if (best) go_to_time(timeline, *best);
}

void zoom_at_cursor(Timeline& timeline, double factor) {
  timeline.zoom(timeline.cursor().zoom_anchor(), factor);
}

void zoom_to_markers(Timeline& timeline) {
  constexpr double kMargin = 0.05;
  if (const auto& [first, second] = timeline.marks().now().markers; first && second) {
    timeline.show({std::min(*first, *second), std::max(*first, *second)}, kMargin);
  }
}

void set_span(Timeline& timeline, Nanos span) {
  const TimeView& view = timeline.view();
  timeline.zoom(timeline.scene().caret_x.value_or(view.width() / 2),
                view.scale() * view.width() / static_cast<double>(span));
}

void go_to_zone(Timeline& timeline, NameId name, Nanos length) {
  timeline.selector().seek(
      Reveal::zoom, [name, length](const ViewContext& view_context) -> std::optional<TimelineItem> {
        for (const TrackIndex track_index : view_context.snapshot.tracks.indices()) {
          if (const TrackKind kind = view_context.snapshot.tracks[track_index]->kind; !traits_of(kind).has_listed_zones)
            continue;
          const auto zone = find_by_length(view_context.reader, *view_context.snapshot.tracks[track_index], name,
                                           length, kStartOfTime);
          if (zone) return TimelineItem{{DisplayKind::zones, track_index}, zone};
        }
        return std::nullopt;
      });
}

void walk_to(Timeline& timeline, Relative relative) {
  timeline.selector().seek(
      Reveal::pan, [&timeline, relative](const ViewContext& view_context) -> std::optional<TimelineItem> {
        const std::optional<TimelineItem>& from = timeline.selection();
        if (!from || !from->zone) return std::nullopt;
        const Track& track = *view_context.snapshot.tracks[from->track.track_index()];
        const std::optional<ZoneFacts> facts = zone_facts(view_context.reader, track, *from->zone);
        if (!facts) return std::nullopt;
        const FoundZone& zone = facts->zone;
        std::optional<FoundZone> found;
        switch (relative) {
          case Relative::next: found = zone_after(view_context.reader, track, zone.depth, zone.begin, zone.end); break;
          case Relative::previous:
            found = zone_before(view_context.reader, track, zone.depth, zone.begin, zone.end);
            break;
          case Relative::parent:
            if (zone.depth != 0)
              found = zone_before(view_context.reader, track, zone.depth - 1, zone.begin + 1, kStartOfTime);
            break;
          case Relative::first_child:
            found = zone_after(view_context.reader, track, zone.depth + 1, zone.begin, kStartOfTime);
            if (found && found->end > zone.end) found.reset();
            break;
        }
        return found ? std::optional(TimelineItem{from->track, found}) : std::nullopt;
      });
}

void follow_arrow(Timeline& timeline, LinkEnd end) {
  timeline.selector().seek(
      Reveal::pan, [&timeline, end](const ViewContext& view_context) -> std::optional<TimelineItem> {
        const std::optional<Call> call =
            call_of(view_context.snapshot, view_context.reader.dictionary(), timeline.selection());
        const std::optional<CausalLink> found =
            call ? link_near(view_context.reader, view_context.snapshot, *call, end, timeline.caret()) : std::nullopt;
        if (!found) return std::nullopt;
        const CausalLink& link = *found;
        const bool goes_back = end == LinkEnd::arrival;
        std::optional<TimelineItem> item = item_at(view_context.reader, view_context.snapshot, link,
                                                   goes_back ? LinkEnd::departure : LinkEnd::arrival);
        if (view_context.reader.misses() == 0) go_to_time(timeline, goes_back ? link.from_time : link.to_time);
        return item;
      });
}

void go_to_slowest_frame(Timeline& timeline) {
  go_to_frame(timeline, Reveal::zoom, [](const ViewContext& view_context, const Series& series, Nanos) {
    const bool hangs =
        static_cast<double>(open_frame_length(view_context.snapshot, series)) > std::max(series.total.max, 0.0);
    return hangs ? series.total.last_time : inside(greatest_point(view_context.reader, series));
  });
}

void step_frame(Timeline& timeline, int direction) {
  go_to_frame(timeline, Reveal::zoom, [direction](const ViewContext& view_context, const Series& series, Nanos from) {
    std::optional<Point> begin =
        direction > 0 ? point_after(view_context.reader, series, from) : point_at(view_context.reader, series, from);
    if (begin && direction < 0) begin = point_at(view_context.reader, series, begin->time - 1);
    return begin ? std::optional(begin->time) : std::nullopt;
  });
}

void go_to_next_slow_frame(Timeline& timeline) {
  go_to_frame(timeline, Reveal::zoom,
              [](const ViewContext& view_context, const Series& series, Nanos from) -> std::optional<Nanos> {
                const std::optional<Point> end = point_after(view_context.reader, series, from);
                if (!end) return std::nullopt;
                return inside(greatest_point(view_context.reader, series, {end->time + 1, kEndOfTime},
                                             slow_frame_length(series, view_context.budget)));
              });
}

void go_to_overview_frame(Timeline& timeline, double x) {
  constexpr double kReach = 2;
  const Overview& overview = timeline.scene().overview;
  if (!overview.frames) return;
  const Range near{overview.view.time_at(x - kReach), overview.view.time_at(x + kReach) + 1};
  timeline.selector().seek(
      Reveal::zoom,
      [near, series_index = *overview.frames](const ViewContext& view_context) -> std::optional<TimelineItem> {
        const Series& series = *view_context.snapshot.series[series_index];
        const std::optional<Point> last = point_after(view_context.reader, series, near.to - 1);
        const std::optional<Nanos> time =
            inside(greatest_point(view_context.reader, series, {near.from, last ? last->time + 1 : near.to}));
        return time
                   ? std::optional(TimelineItem{{DisplayKind::frames, series_index}, std::nullopt, series_index, *time})
                   : std::nullopt;
      });
}

}  // namespace kymo::viewer
