#include "client/viewer/timeline/display/overlay.hpp"

#include <cmath>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/scope.hpp"
#include "client/analysis/units.hpp"
#include "client/viewer/timeline/display/palette.hpp"
#include "client/viewer/timeline/display/shared_chart.hpp"

namespace kymo::viewer {
namespace {

void share_room(std::vector<Flag>& flags) {
  std::stable_sort(flags.begin(), flags.end(), [](const Flag& left, const Flag& right) {
    return std::pair(left.top, left.x) < std::pair(right.top, right.x);
  });
  for (size_t index = 1; index < flags.size(); ++index) {
    if (flags[index].top == flags[index - 1].top) flags[index - 1].room = flags[index].x - flags[index - 1].x;
  }
}

/// A pin on any counter of a shared chart reads them all.
void add_shared_pins(const ViewContext& view_context, const PlacedTrack& placed, const std::vector<Pin>& pins, int top,
                     int bottom, Overlay& overlay) {
  for (size_t index = 0; index < pins.size(); ++index) {
    const Pin& pin = pins[index];
    const std::optional<int> x = view_context.view.column_of(pin.time);
    if (!x || std::ranges::none_of(placed.counters, [&](SeriesIndex each) {
          const Series& series = *view_context.snapshot.series[each];
          return pin.process == series.stream && pin.counter == view_context.reader.dictionary().text(series.name);
        }))
      continue;
    Flag flag{index, *x, top, bottom - top};
    flag.more = pinned_values(view_context, placed, pin.time);
    std::tie(flag.color, flag.text) = flag.more[0];
    flag.more.erase(flag.more.begin());
    overlay.pins.push_back(std::move(flag));
  }
}

void add_pins(const ViewContext& view_context, std::span<const PlacedTrack> tracks, const std::vector<Pin>& pins,
              Overlay& overlay) {
  const Dictionary& dictionary = view_context.reader.dictionary();
  const int padding = view_context.layout.metrics.padding;
  for (const PlacedTrack& placed : tracks) {
    const int bottom = placed.top + placed.height - padding - view_context.scroll_of(placed);
    const int top =
        std::max(bottom - placed.height + 2 * padding, placed.is_kept ? 0 : view_context.layout.kept_height);
    if (const int chart_top = std::max(top, bottom - placed.height + 2 * padding + view_context.layout.metrics.line);
        is_shared_chart(placed) && chart_top < bottom)
      add_shared_pins(view_context, placed, pins, chart_top, bottom, overlay);
    if (!placed.id.traits().is_chart || top >= bottom) continue;
    const Series& series = *view_context.snapshot.series[placed.id.series_index()];
    for (size_t index = 0; index < pins.size(); ++index) {
      const Pin& pin = pins[index];
      const std::optional<int> x = view_context.view.column_of(pin.time);
      // A pin on a chart of all cores is on each core's too.
      const bool is_here = pin.counter == dictionary.text(series.name) ||
                           (series.family != 0 && pin.counter == dictionary.text(series.family));
      if (!x || pin.process != series.stream || !is_here) continue;
      overlay.pins.push_back({index, *x, top, bottom - top, color_of(dictionary, series),
                              value_text(view_context, placed.id.series_index(), pin.time)});
    }
  }
}

void add_endings(const ViewContext& view_context, std::span<const PlacedTrack> tracks, Overlay& overlay) {
  constexpr uint32_t kFatalColor = 0xe5484d;
  constexpr uint32_t kOtherColor = 0x8b949e;
  for (const PlacedTrack& placed : tracks) {
    if (placed.id.kind != DisplayKind::zones) continue;
    const Track& own = *view_context.snapshot.tracks[placed.id.track_index()];
    const Track& track = own.kind == TrackKind::carrier ? subject_of(view_context.snapshot, own) : own;
    if (!track.traits().is_thread || !track.traits().has_call_stacks) continue;
    // A process that has only samples has its death in a last stream of its own.
    const std::vector<Stream>& streams = view_context.snapshot.streams;
    const size_t index =
        track.kind == TrackKind::samples && streams.back().process == track.process ? streams.size() - 1 : track.stream;
    const Stream& stream = streams[index];
    // The end itself is just beyond a view of the whole capture.
    const std::optional<int> x = view_context.view.column_of(stream.end - 1);
    if (!x || !is_abrupt(stream.ending)) continue;
    const int bottom = placed.top + placed.height - view_context.scroll_of(placed);
    const int top = std::max(bottom - placed.height, placed.is_kept ? 0 : view_context.layout.kept_height);
    Flag flag{index, *x, top, bottom - top, is_broken_off(stream.ending) ? kFatalColor : kOtherColor};
    overlay.ending_lines.push_back(flag);
    if (std::any_of(overlay.endings.begin(), overlay.endings.end(),
                    [&](const Flag& each) { return each.index == flag.index; }))
      continue;
    flag.top = 0;
    flag.text = describe(stream.ending, stream.end_code);
    if (flag.text.starts_with("was ")) flag.text.erase(0, 4);
    overlay.endings.push_back(std::move(flag));
  }
}

}  // namespace

Overlay make_overlay(const ViewContext& view_context, const Annotations& annotations) {
  const TimeView& view = view_context.view;
  Overlay overlay;
  for (size_t index = 0; index < annotations.markers.size(); ++index) {
    const std::optional<int> x =
        annotations.markers[index] ? view.column_of(*annotations.markers[index]) : std::nullopt;
    if (x) overlay.markers.push_back({.index = index, .x = *x, .text = std::to_string(index + 1)});
  }
  if (const auto& [first, second] = annotations.markers; first && second) {
    const auto clipped = [&](Nanos time) {
      return static_cast<int>(std::clamp<double>(view.x_of(time), 0, view.width()));
    };
    overlay.range_left = clipped(std::min(*first, *second));
    overlay.range_right = clipped(std::max(*first, *second));
    overlay.distance = format_time(std::abs(*second - *first));
  }
  for (size_t index = 0; index < annotations.bookmarks.size(); ++index) {
    const Bookmark& bookmark = annotations.bookmarks[index];
    if (const std::optional<int> x = view.column_of(bookmark.time)) {
      overlay.bookmarks.push_back({.index = index, .x = *x, .color = bookmark.color, .text = one_line(bookmark.title)});
    }
  }
  if (view_context.height != 0) {
    add_pins(view_context, view_context.kept_tracks(), annotations.pins, overlay);
    add_pins(view_context, view_context.scrolled_tracks(), annotations.pins, overlay);
    add_endings(view_context, view_context.kept_tracks(), overlay);
    add_endings(view_context, view_context.scrolled_tracks(), overlay);
  }
  share_room(overlay.endings);
  share_room(overlay.bookmarks);
  share_room(overlay.pins);
  return overlay;
}

const Flag* flag_near(const std::vector<Flag>& flags, double x, double reach) {
  const Flag* nearest = nullptr;
  for (const Flag& flag : flags) {
    if (std::abs(flag.x - x) > reach) continue;
    reach = std::abs(flag.x - x);
    nearest = &flag;
  }
  return nearest;
}

}  // namespace kymo::viewer
