#include "client/timeline/display_list.hpp"

#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/capture/text.hpp"
#include "client/timeline/ruler.hpp"
#include "client/timeline/strips.hpp"

namespace kymo {
namespace {

std::string subtitle_of(const Snapshot& snapshot, const Track& track) {
  if (track.id.kind == TrackKind::frames) {
    return count_of(snapshot.series[track.id.place]->frames, "frame");
  }
  if (track.id.kind != TrackKind::thread) return {};
  const Thread& thread = *snapshot.threads[track.id.place];
  if (thread.depth > track.rows && !track.collapsed)
    return fmt::format("{} of {} levels", track.rows, format_count(thread.depth));
  return fmt::format("tid {}", thread.system_id);
}

DisplayList list_of(const Vantage& vantage, std::span<const Track> tracks) {
  DisplayList list{.width = vantage.view.width(), .bottom = vantage.height, .shows_matches = vantage.search != nullptr};
  for (const Track& track : tracks) {
    list.headers.push_back({track.id, track.top - vantage.scroll, track.height,
                            one_line(title_of(vantage.snapshot, vantage.reader.dictionary(), track.id)),
                            subtitle_of(vantage.snapshot, track), track.can_collapse, track.collapsed, track.key});
    switch (track.id.kind) {
      case TrackKind::process: break;
      case TrackKind::frames: add_frames(vantage, track, list); break;
      case TrackKind::messages: add_messages(vantage, track, list); break;
      case TrackKind::counter: add_counter(vantage, track, list); break;
      case TrackKind::function: add_function(vantage, track, list); break;
      case TrackKind::thread:
        (track.collapsed ? add_heat : add_zones)(vantage, track, list);
        add_notes(vantage, track, list);
        break;
    }
  }
  return list;
}

}  // namespace

std::span<Texel> DisplayList::add_strip(const Strip& strip) {
  strips.push_back(strip);
  texels.resize(texels.size() + static_cast<size_t>(width));
  return std::span(texels).last(static_cast<size_t>(width));
}

const Track* Vantage::track_at(int y) const {
  if (y >= layout.kept_height) y += scroll;
  const std::span<const Track> tracks = layout.between(y, y + 1);
  return tracks.empty() ? nullptr : tracks.data();
}

DisplayList make_display_list(const Vantage& vantage) {
  DisplayList list = list_of(vantage, vantage.scrolled_tracks());
  list.top = vantage.layout.kept_height;
  list.ticks = make_ticks(vantage.view, vantage.snapshot.begin, vantage.layout.metrics.tick_spacing);
  return list;
}

DisplayList make_kept_list(Vantage vantage) {
  vantage.scroll = 0;
  vantage.height = vantage.layout.kept_height;
  return list_of(vantage, vantage.kept_tracks());
}

std::string shortened(std::string_view text) {
  size_t size = 400;
  if (text.size() <= size) return std::string(text);
  while (size != 0 && (static_cast<uint8_t>(text[size]) & 0xc0U) == 0x80U) --size;
  return std::string(text.substr(0, size)) + "…";
}

std::string one_line(std::string_view text) {
  return printable(shortened(text));
}

}  // namespace kymo
