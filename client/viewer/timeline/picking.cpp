#include "client/viewer/timeline/picking.hpp"

#include <cmath>

#include "client/analysis/search/function_scan.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/viewer/timeline/display/bins.hpp"
#include "client/viewer/timeline/display/strips.hpp"
#include "client/viewer/timeline/schedule_description.hpp"

namespace kymo {
namespace {

/// The nearest point within `reach`, or one whose length covers `time`.
std::optional<Item> pick_point(const Vantage& vantage, TrackId track, uint32_t place, Nanos time, Nanos reach) {
  const Series& series = *vantage.snapshot.series[place];
  const bool has_length = belongs_to_thread(series.kind) && series.kind < SeriesKind::problems;
  const std::optional<Point> before = point_at(vantage.reader, series, time);
  const std::optional<Point> after = point_after(vantage.reader, series, time);
  const Nanos back =
      before ? time - before->time - (has_length ? std::clamp<Nanos>(before->number, 0, kEndOfTime) : 0) : kEndOfTime;
  const Nanos forth = after ? after->time - time : kEndOfTime;
  if (std::min(back, forth) > reach) return std::nullopt;
  return Item{track, std::nullopt, place, back <= forth ? before->time : after->time,
              static_cast<Nanos>(1.5 * vantage.view.scale())};
}

std::optional<Item> pick_note(const Vantage& vantage, const Track& track, SeriesKind kind, Nanos time, Nanos reach) {
  for (const uint32_t place : track.notes) {
    if (vantage.snapshot.series[place]->kind != kind) continue;
    if (auto item = pick_point(vantage, track.id, place, time, reach)) return item;
  }
  return std::nullopt;
}

/// An interrupt's line wins only once it is wide enough to be meant.
std::optional<Item> pick_interrupt(const Vantage& vantage, const Track& track, Nanos time, Nanos reach) {
  constexpr Nanos kLongestPixel = 20 * kMicrosecond;
  return vantage.shows_switches && vantage.view.scale() < kLongestPixel
             ? pick_note(vantage, track, SeriesKind::interrupts, time, reach)
             : std::nullopt;
}

std::optional<Item> pick_in_core(const Vantage& vantage, const Track& track, Nanos time, Nanos reach) {
  if (std::optional<Item> item = pick_interrupt(vantage, track, time, reach)) return item;
  const std::optional<FoundZone> run =
      zone_near(vantage.reader, *vantage.snapshot.threads[track.id.place], 0, time, reach);
  return run ? std::optional(Item{.track = track.id, .series = track.id.place, .stretch = run}) : std::nullopt;
}

std::optional<Item> pick_in_thread(const Vantage& vantage, const Track& track, int y, Nanos time, Nanos reach) {
  const int inside = y - vantage.layout.row_top(track, 0);
  const auto depth = static_cast<uint32_t>(std::max(inside, 0) / vantage.layout.metrics.row);
  const Thread& thread = *vantage.snapshot.threads[track.id.place];
  std::optional<Item> item = pick_interrupt(vantage, track, time, reach);
  if (!item && inside < 0 && vantage.xray) item = pick_note(vantage, track, SeriesKind::migrations, time, 2 * reach);
  if (item) return item;
  if (inside >= 0 && depth < track.rows && !track.collapsed) {
    if (const auto zone = zone_near(vantage.reader, thread, depth, time, reach))
      return Item{track.id, zone, 0, time, reach / 3};
  }
  for (const SeriesKind kind : {SeriesKind::problems, SeriesKind::gaps, SeriesKind::overhead}) {
    if (!item && (kind != SeriesKind::overhead || inside < 0)) item = pick_note(vantage, track, kind, time, 2 * reach);
  }
  if (item || thread.schedule == kNowhere || (track.collapsed ? !vantage.xray : inside >= 0)) return item;
  const std::optional<StateAt> state =
      state_at(vantage.reader, *vantage.snapshot.threads[thread.schedule], time, reach / 3);
  return state ? std::optional(Item{.track = track.id, .series = thread.schedule, .stretch = state->stretch})
               : std::nullopt;
}

Item bin_at(const Vantage& vantage, const Track& track, double x) {
  const Nanos time = vantage.view.time_at(std::floor(x));
  const Range bin = vantage.bin != 0
                        ? Bins(vantage.view, vantage.snapshot.begin, vantage.bin).range_at(vantage.view.time_at(x))
                        : Range{time, std::max(vantage.view.time_at(std::floor(x) + 1), time + 1)};
  return {.track = track.id, .series = track.notes.empty() ? 0 : track.notes[0], .time = time, .bin = bin};
}

std::optional<Item> pick_bin(const Vantage& vantage, const Track& track, double x) {
  const Thread& thread = measure_of(vantage.snapshot, *vantage.snapshot.threads[track.id.place]);
  const Item item = bin_at(vantage, track, x);
  const bool exists = !thread.roots.empty() && item.bin->overlaps(thread.roots.front().begin, thread.roots.back().end);
  return exists ? std::optional(item) : std::nullopt;
}

/// A call in a function's row is the zone in its thread.
std::optional<Item> pick_call(const Vantage& vantage, const Track& track, Nanos time, Nanos reach) {
  const FunctionScan& scan = *vantage.functions->at(track.id.place);
  for (const Range range : {Range{time, time + 1}, Range{time - reach, time + reach + 1}}) {
    for (const uint32_t place : scan.threads_in(vantage.reader, vantage.snapshot, range)) {
      if (const auto zone = scan.call_in(vantage.reader, *vantage.snapshot.threads[place], range))
        return Item{{TrackKind::thread, place}, zone};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Item> pick(const Vantage& vantage, double x, int y) {
  const Track* found = vantage.track_at(y);
  if (found == nullptr) return std::nullopt;
  const Track& track = *found;
  const Nanos time = vantage.view.time_at(x);
  const Nanos reach = vantage.view.time_at(x + vantage.layout.metrics.padding / 2.0) - time;
  switch (track.id.kind) {
    case TrackKind::legend: {
      const auto core = static_cast<uint32_t>(std::max(x, 0.0) / legend_step(vantage));
      return core < count_cores(vantage.snapshot) ? std::optional(Item{.track = track.id, .series = core})
                                                  : std::nullopt;
    }
    case TrackKind::system:
    case TrackKind::process:
    case TrackKind::other: return track.notes.empty() ? std::nullopt : std::optional(bin_at(vantage, track, x));
    case TrackKind::core: return pick_in_core(vantage, track, time, reach);
    case TrackKind::function: return pick_call(vantage, track, time, reach);
    case TrackKind::thread: {
      const std::optional<Item> item = pick_in_thread(vantage, track, y + vantage.scroll_of(track), time, reach);
      return item || !track.collapsed ? item : pick_bin(vantage, track, x);
    }
    case TrackKind::messages: return pick_point(vantage, track.id, track.id.place, time, 3 * reach);
    default:
      if (time > vantage.snapshot.end || !point_at(vantage.reader, *vantage.snapshot.series[track.id.place], time)) {
        return std::nullopt;
      }
      return Item{track.id, std::nullopt, track.id.place, time};
  }
}

Nanos snapped_time(const Vantage& vantage, double x, int y) {
  const Nanos time = vantage.view.time_at(x + 0.5);
  Nanos best = time;
  Nanos reach = vantage.view.time_at(x + 0.5 + vantage.layout.metrics.padding) - time + 1;
  const auto consider = [&](Nanos edge) {
    if (std::abs(edge - time) >= reach) return;
    reach = std::abs(edge - time);
    best = edge;
  };
  const Track* track = y >= 0 ? vantage.track_at(y) : nullptr;
  if (track == nullptr) return best;
  std::optional<FoundZone> zone;
  if (track->id.kind == TrackKind::thread || track->id.kind == TrackKind::core) {
    const int row =
        std::max(y + vantage.scroll_of(*track) - vantage.layout.row_top(*track, 0), 0) / vantage.layout.metrics.row;
    const uint32_t depth = std::min(static_cast<uint32_t>(row), track->rows - 1);
    zone = zone_near(vantage.reader, *vantage.snapshot.threads[track->id.place], depth, time, reach);
  } else if (track->id.kind == TrackKind::function) {
    zone = pick_call(vantage, *track, time, reach).value_or(Item{}).zone;
  } else if (track->id.kind == TrackKind::frames || track->id.kind == TrackKind::messages) {
    if (const auto item = pick_point(vantage, track->id, track->id.place, time, reach)) consider(item->time);
  }
  if (zone) {
    consider(zone->begin);
    consider(zone->end);
  }
  return best;
}

std::optional<Box> box_of(const Vantage& vantage, const Item& item, Range span) {
  const Layout& layout = vantage.layout;
  const Track* track = layout.find(item.track);
  const bool has_row = item.zone && track != nullptr && !track->collapsed;
  if (track == nullptr || item.track.kind == TrackKind::legend || (has_row && item.zone->depth >= track->rows))
    return std::nullopt;
  const double left = vantage.view.x_of(span.from);
  const double right = vantage.view.x_of(span.to);
  if (right < 0 || left > vantage.view.width()) return std::nullopt;

  constexpr double kOutside = 4;
  Box box{static_cast<int>(std::floor(std::max(left, -kOutside))),
          static_cast<int>(std::ceil(std::min(right, vantage.view.width() + kOutside)))};
  box.right = std::max(box.right, box.left + 1);
  box.top = layout.row_top(*track, has_row ? item.zone->depth : 0) - vantage.scroll_of(*track);
  box.bottom = box.top + (has_row ? layout.metrics.row - 1 : track->height - 2 * layout.metrics.padding);
  if (!track->is_kept && layout.kept_height != 0) box.top = std::max(box.top, layout.kept_height);
  return box.top < box.bottom ? std::optional(box) : std::nullopt;
}

}  // namespace kymo
