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
  if (thread.depth > kMaxDrawnDepth) return fmt::format("{} of {} levels", kMaxDrawnDepth, format_count(thread.depth));
  return fmt::format("tid {}", thread.system_id);
}

}  // namespace

std::span<Texel> DisplayList::add_strip(const Strip& strip) {
  strips.push_back(strip);
  texels.resize(texels.size() + static_cast<size_t>(width));
  return std::span(texels).last(static_cast<size_t>(width));
}

DisplayList make_display_list(const Vantage& vantage) {
  DisplayList list;
  list.width = vantage.view.width();
  list.ticks = make_ticks(vantage.view, vantage.snapshot.begin, vantage.layout.metrics.tick_spacing);
  for (const Track& track : vantage.layout.between(vantage.scroll, vantage.scroll + vantage.height)) {
    list.headers.push_back({track.id, track.top - vantage.scroll, track.height,
                            one_line(title_of(vantage.snapshot, vantage.reader.dictionary(), track.id)),
                            subtitle_of(vantage.snapshot, track), track.can_collapse, track.collapsed});
    switch (track.id.kind) {
      case TrackKind::process: break;
      case TrackKind::frames: add_frames(vantage, track, list); break;
      case TrackKind::messages: add_messages(vantage, track, list); break;
      case TrackKind::counter: add_counter(vantage, track, list); break;
      case TrackKind::thread:
        add_zones(vantage, track, list);
        add_notes(vantage, track, list);
        break;
    }
  }
  return list;
}

std::string one_line(std::string_view text) {
  size_t size = 400;
  if (text.size() <= size) return printable(text);
  while (size != 0 && (static_cast<uint8_t>(text[size]) & 0xc0U) == 0x80U) --size;
  return printable(text.substr(0, size)) + "…";
}

}  // namespace kymo
