#include "client/viewer/timeline/picking.hpp"

#include <cmath>

#include "client/analysis/search/function_scan.hpp"
#include "client/analysis/waits/carried_zones.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/viewer/timeline/columns/bins.hpp"
#include "client/viewer/timeline/describe/schedule_description.hpp"
#include "client/viewer/timeline/display/shared_chart.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

/// The nearest point within `reach`, or one whose length covers `time`.
std::optional<TimelineItem> pick_point(const ViewContext& view_context, TrackId track, SeriesIndex series_index,
                                       Nanos time, Nanos reach) {
  const Series& series = *view_context.snapshot.series[series_index];
  const bool has_length = has_lengths(series.kind);
  const std::optional<Point> before = point_at(view_context.reader, series, time);
  const std::optional<Point> after = point_after(view_context.reader, series, time);
  const Nanos back =
      before ? time - before->time - (has_length ? std::clamp<Nanos>(before->number, 0, kEndOfTime) : 0) : kEndOfTime;
  const Nanos forth = after ? after->time - time : kEndOfTime;
  if (std::min(back, forth) > reach) return std::nullopt;
  return TimelineItem{track, std::nullopt, series_index, back <= forth ? before->time : after->time,
                      static_cast<Nanos>(1.5 * view_context.view.scale())};
}

std::optional<TimelineItem> pick_note(const ViewContext& view_context, const PlacedTrack& placed, SeriesKind kind,
                                      Nanos time, Nanos reach) {
  for (const SeriesIndex series_index : placed.notes) {
    if (view_context.snapshot.series[series_index]->kind != kind) continue;
    if (auto item = pick_point(view_context, placed.id, series_index, time, reach)) return item;
  }
  return std::nullopt;
}

/// Picks an interrupt only when the view is zoomed in far enough for the user to aim at its line.
std::optional<TimelineItem> pick_interrupt(const ViewContext& view_context, const PlacedTrack& placed, int y,
                                           Nanos time, Nanos reach) {
  constexpr Nanos kLongestPixel = 20 * kMicrosecond;
  const bool is_drawn = view_context.shows_switches || y < placed.top + placed.padding;
  return is_drawn && view_context.view.scale() < kLongestPixel
             ? pick_note(view_context, placed, SeriesKind::interrupts, time, reach)
             : std::nullopt;
}

std::optional<TimelineItem> pick_in_core(const ViewContext& view_context, const PlacedTrack& placed, int y, Nanos time,
                                         Nanos reach) {
  if (std::optional<TimelineItem> item = pick_interrupt(view_context, placed, y, time, reach)) return item;
  const std::optional<FoundZone> run =
      zone_near(view_context.reader, *view_context.snapshot.tracks[placed.id.track_index()], 0, time, reach);
  return run ? std::optional(TimelineItem{.track = placed.id, .stretch = run, .stretch_track = placed.id.track_index()})
             : std::nullopt;
}

/// The innermost zone above `end_depth` at `time`, or else the innermost that is near.
std::optional<FoundZone> innermost_near(Reader& reader, const Track& track, uint32_t end_depth, Nanos time,
                                        Nanos reach) {
  for (const Nanos distance : {reach / 6, reach}) {
    for (uint32_t depth = end_depth; depth-- != 0;) {
      if (const std::optional<FoundZone> zone = zone_near(reader, track, depth, time, distance)) return zone;
    }
  }
  return std::nullopt;
}

/// `inside` counts pixels from the top of the track's first row.
std::optional<Call> zone_in_track(const ViewContext& view_context, const PlacedTrack& placed, int inside, Nanos time,
                                  Nanos reach) {
  Reader& reader = view_context.reader;
  const Metrics& metrics = view_context.layout.metrics;
  const uint32_t root = placed.levels.root;
  if (placed.form == Form::compact) {
    for (const TrackIndex source : placed.sources) {
      const Track& track = *view_context.snapshot.tracks[source];
      const bool is_outermost = inside < metrics.thin_strip;
      std::optional<FoundZone> zone =
          innermost_near(reader, track, is_outermost ? root + 1 : placed.compact_depth(track), time, reach);
      if (zone && zone->depth != 0 && !is_outermost && inside < 2 * metrics.thin_strip)
        zone = zone_near(reader, track, zone->depth - 1, zone->begin + (zone->end - zone->begin) / 2, 0);
      if (zone) return Call{source, *zone};
    }
    return std::nullopt;
  }
  const auto row = static_cast<uint32_t>(inside / metrics.row);
  if (placed.form == Form::heat || row >= placed.rows) return std::nullopt;
  const Track& track = *view_context.snapshot.tracks[placed.id.track_index()];
  const std::optional<FoundZone> zone = row == 0 && root != 0 ? innermost_near(reader, track, root + 1, time, reach)
                                                              : zone_near(reader, track, root + row, time, reach);
  return zone ? std::optional(Call{placed.id.track_index(), *zone}) : std::nullopt;
}

std::optional<TimelineItem> pick_lock_wait(const ViewContext& view_context, const PlacedTrack& placed, Nanos time,
                                           Nanos reach) {
  std::optional<TimelineItem> best;
  std::pair best_rank(false, -1);
  for (const TrackIndex source : placed.sources) {
    const std::optional<FoundZone> zone =
        zone_near(view_context.reader, *view_context.snapshot.tracks[source], 0, time, reach);
    if (!zone) continue;
    const std::pair rank(zone->begin <= time && time < zone->end,
                         urgency_of_lock_zone(view_context.reader.dictionary(), zone->label));
    if (rank <= best_rank) continue;
    best_rank = rank;
    best = {.track = {DisplayKind::zones, source}, .zone = zone, .picked_in = placed.id};
  }
  return best;
}

std::optional<TimelineItem> pick_in_thread(const ViewContext& view_context, const PlacedTrack& placed, int y,
                                           Nanos time, Nanos reach) {
  const int inside = y - view_context.layout.row_top(placed, 0);
  const TrackIndex schedule =
      schedule_of(view_context.snapshot, *view_context.snapshot.tracks[placed.id.track_index()]);
  std::optional<TimelineItem> item = pick_interrupt(view_context, placed, y, time, reach);
  if (!item && inside < 0 && view_context.xray)
    item = pick_note(view_context, placed, SeriesKind::migrations, time, 2 * reach);
  if (item) return item;
  if (const std::optional<Call> call =
          inside >= 0 ? zone_in_track(view_context, placed, inside, time, reach) : std::nullopt)
    return TimelineItem{
        .track = {DisplayKind::zones, call->track}, .zone = call->zone, .time = time, .blur = reach / 3};
  for (const SeriesKind kind : {SeriesKind::problems, SeriesKind::gaps, SeriesKind::overhead}) {
    if (!item && (kind != SeriesKind::overhead || inside < 0))
      item = pick_note(view_context, placed, kind, time, 2 * reach);
  }
  const bool shows_states =
      placed.form == Form::heat ? view_context.xray : inside < 0 && placed.role != ThreadRole::part;
  if (item || schedule == kNoTrack || !shows_states) return item;
  const std::optional<StateAt> state =
      state_at(view_context.reader, *view_context.snapshot.tracks[schedule], time, reach / 3);
  return state ? std::optional(TimelineItem{.track = placed.id, .stretch = state->stretch, .stretch_track = schedule})
               : std::nullopt;
}

std::optional<TimelineItem> pick_unknown_time(const ViewContext& view_context, const PlacedTrack& placed, Nanos time) {
  const TrackIndex track_index = placed.id.track_index();
  if (!expects_states(view_context.snapshot, *view_context.snapshot.tracks[track_index])) return std::nullopt;
  const uint64_t misses = view_context.reader.misses();
  const std::optional<Range> interval =
      unknown_interval_at(view_context.reader, view_context.snapshot, track_index, time);
  if (!interval || view_context.reader.misses() != misses) return std::nullopt;
  return TimelineItem{.track = placed.id, .time = time, .bin = interval, .is_unobserved = true};
}

TimelineItem bin_at(const ViewContext& view_context, const PlacedTrack& placed, double x) {
  const Nanos time = view_context.view.time_at(std::floor(x));
  const Range bin = view_context.bin != 0
                        ? Bins(view_context.view, view_context.snapshot.begin, view_context.bin)
                              .range_at(view_context.view.time_at(x))
                        : Range{time, std::max(view_context.view.time_at(std::floor(x) + 1), time + 1)};
  return {
      .track = placed.id, .series = placed.notes.empty() ? SeriesIndex(0) : placed.notes[0], .time = time, .bin = bin};
}

std::optional<TimelineItem> pick_bin(const ViewContext& view_context, const PlacedTrack& placed, double x) {
  const Track& track = measure_of(view_context.snapshot, *view_context.snapshot.tracks[placed.id.track_index()]);
  const TimelineItem item = bin_at(view_context, placed, x);
  const bool exists = !track.roots.empty() && item.bin->overlaps(track.roots.front().begin, track.roots.back().end);
  return exists ? std::optional(item) : std::nullopt;
}

/// A call in a function's row is the zone in its thread.
std::optional<TimelineItem> pick_call(const ViewContext& view_context, const PlacedTrack& placed, Nanos time,
                                      Nanos reach) {
  const FunctionScan& scan = *view_context.functions->at(placed.id.function_name());
  for (const Range range : {Range{time, time + 1}, Range{time - reach, time + reach + 1}}) {
    for (const TrackIndex track_index : scan.threads_in(view_context.reader, view_context.snapshot, range)) {
      if (const auto zone = scan.call_in(view_context.reader, *view_context.snapshot.tracks[track_index], range))
        return TimelineItem{{DisplayKind::zones, track_index}, zone};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<TimelineItem> pick(const ViewContext& view_context, double x, int y) {
  const PlacedTrack* found = view_context.track_at(y);
  if (found == nullptr) return std::nullopt;
  const PlacedTrack& placed = *found;
  const Nanos time = view_context.view.time_at(x);
  const Nanos reach = view_context.view.time_at(x + view_context.layout.metrics.padding / 2.0) - time;
  switch (placed.id.kind) {
    case DisplayKind::machine: return TimelineItem{.track = placed.id};
    case DisplayKind::legend:
    case DisplayKind::machine_legend: {
      const uint32_t cores = count_cores(view_context.snapshot, placed.machine);
      const auto core = static_cast<uint32_t>(std::max(x, 0.0) / legend_step(view_context, cores));
      return core < cores ? std::optional(TimelineItem{.track = placed.id, .core = core}) : std::nullopt;
    }
    case DisplayKind::system:
    case DisplayKind::process:
    case DisplayKind::foreign_process:
      return placed.notes.empty() ? std::nullopt : std::optional(bin_at(view_context, placed, x));
    case DisplayKind::core: return pick_in_core(view_context, placed, y + view_context.scroll_of(placed), time, reach);
    case DisplayKind::pool: return std::nullopt;
    case DisplayKind::lock_waits: return pick_lock_wait(view_context, placed, time, reach);
    case DisplayKind::counter_group:
      return is_shared_chart(placed) && time <= view_context.snapshot.end
                 ? std::optional(TimelineItem{.track = placed.id, .time = time})
                 : std::nullopt;
    case DisplayKind::function: return pick_call(view_context, placed, time, reach);
    case DisplayKind::zones: {
      std::optional<TimelineItem> item =
          pick_in_thread(view_context, placed, y + view_context.scroll_of(placed), time, reach);
      if (!item) item = pick_unknown_time(view_context, placed, time);
      return item || placed.form != Form::heat ? item : pick_bin(view_context, placed, x);
    }
    case DisplayKind::messages: return pick_point(view_context, placed.id, placed.id.series_index(), time, 3 * reach);
    default:
      if (time > view_context.snapshot.end ||
          !point_at(view_context.reader, *view_context.snapshot.series[placed.id.series_index()], time)) {
        return std::nullopt;
      }
      return TimelineItem{placed.id, std::nullopt, placed.id.series_index(), time};
  }
}

Nanos snapped_time(const ViewContext& view_context, double x, int y) {
  const Nanos time = view_context.view.time_at(x + 0.5);
  Nanos best = time;
  Nanos reach = view_context.view.time_at(x + 0.5 + view_context.layout.metrics.padding) - time + 1;
  const auto consider = [&](Nanos edge) {
    if (std::abs(edge - time) >= reach) return;
    reach = std::abs(edge - time);
    best = edge;
  };
  const PlacedTrack* placed = y >= 0 ? view_context.track_at(y) : nullptr;
  if (placed == nullptr) return best;
  std::optional<FoundZone> zone;
  if (placed->id.traits().has_track && placed->form == Form::heat) {
    zone = zone_near(view_context.reader, *view_context.snapshot.tracks[placed->id.track_index()], 0, time, reach);
  } else if (placed->id.traits().has_track) {
    const int inside = std::clamp(y + view_context.scroll_of(*placed) - view_context.layout.row_top(*placed, 0), 0,
                                  static_cast<int>(placed->rows) * view_context.layout.metrics.row - 1);
    if (const std::optional<Call> call = zone_in_track(view_context, *placed, inside, time, reach)) zone = call->zone;
  } else if (placed->id.kind == DisplayKind::lock_waits) {
    zone = pick_lock_wait(view_context, *placed, time, reach).value_or(TimelineItem{}).zone;
  } else if (placed->id.kind == DisplayKind::function) {
    zone = pick_call(view_context, *placed, time, reach).value_or(TimelineItem{}).zone;
  } else if (placed->id.kind == DisplayKind::frames || placed->id.kind == DisplayKind::messages) {
    if (const auto item = pick_point(view_context, placed->id, placed->id.series_index(), time, reach))
      consider(item->time);
  }
  if (zone) {
    consider(zone->begin);
    consider(zone->end);
  }
  return best;
}

Call drawn_call_of(const ViewContext& view_context, const TimelineItem& item) {
  const Call own{item.track.track_index(), *item.zone};
  const bool is_of_task = view_context.snapshot.tracks[own.track]->kind == TrackKind::task;
  if (!is_of_task || (!item.picked_in && view_context.layout.find(item.track) != nullptr)) return own;
  const Nanos time = std::clamp(item.time, own.zone.begin, std::max(own.zone.end, own.zone.begin));
  const std::optional<Call> copy = carried_call_of(view_context.reader, view_context.snapshot, own, time);
  return copy && copy->zone.depth == own.zone.depth ? *copy : own;
}

const PlacedTrack* track_drawing(const ViewContext& view_context, const TimelineItem& item) {
  const Layout& layout = view_context.layout;
  if (const PlacedTrack* placed =
          item.picked_in && item.picked_in->kind == DisplayKind::lock_waits ? layout.find(*item.picked_in) : nullptr)
    return placed;
  if (item.zone) return layout.find_drawn({DisplayKind::zones, drawn_call_of(view_context, item).track});
  if (const PlacedTrack* placed = layout.find_drawn(item.track)) return placed;
  // The counter may be in a shared chart, and the thread may show its tasks in place of its zones.
  const auto found = std::ranges::find_if(layout.tracks, [&](const PlacedTrack& placed) {
    if (item.track.kind == DisplayKind::counter)
      return is_shared_chart(placed) && std::ranges::count(placed.counters, item.track.series_index()) != 0;
    return item.track.kind == DisplayKind::zones && placed.role == ThreadRole::thread &&
           thread_identity(view_context.snapshot, placed.id.track_index()) ==
               thread_identity(view_context.snapshot, item.track.track_index()) &&
           view_context.snapshot.tracks[item.track.track_index()]->traits().is_thread;
  });
  return found != layout.tracks.end() ? &*found : nullptr;
}

std::optional<Box> box_of(const ViewContext& view_context, const TimelineItem& item, Range span) {
  const Layout& layout = view_context.layout;
  const PlacedTrack* placed = track_drawing(view_context, item);
  const DisplayKind kind = item.track.kind;
  if (placed == nullptr || kind == DisplayKind::legend || kind == DisplayKind::machine_legend ||
      kind == DisplayKind::machine)
    return std::nullopt;
  const bool has_row = item.zone && placed->id.kind == DisplayKind::zones && placed->form == Form::rows;
  if (has_row && placed->row_of(item.zone->depth) >= placed->rows) return std::nullopt;
  if (item.zone) {
    // A worker has only the part of a task's zone that it ran.
    const Call drawn = drawn_call_of(view_context, item);
    if (view_context.snapshot.tracks[drawn.track]->kind == TrackKind::carrier)
      span = {drawn.zone.begin, drawn.zone.end};
  }
  const double left = view_context.view.x_of(span.from);
  const double right = view_context.view.x_of(span.to);
  if (right < 0 || left > view_context.view.width()) return std::nullopt;

  constexpr double kOutside = 4;
  Box box{static_cast<int>(std::floor(std::max(left, -kOutside))),
          static_cast<int>(std::ceil(std::min(right, view_context.view.width() + kOutside)))};
  box.right = std::max(box.right, box.left + 1);
  box.top = layout.row_top(*placed, has_row ? placed->row_of(item.zone->depth) : 0) - view_context.scroll_of(*placed);
  box.bottom = box.top + (has_row || placed->form == Form::compact ? layout.row_height(*placed)
                                                                   : placed->height - 2 * placed->padding);
  if (!placed->is_kept && layout.kept_height != 0) box.top = std::max(box.top, layout.kept_height);
  return box.top < box.bottom ? std::optional(box) : std::nullopt;
}

}  // namespace kymo::viewer
