#include "client/viewer/timeline/display/display_list.hpp"

#include <fmt/core.h>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/search/function_scan.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/display/ruler.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo {
namespace {

std::string tag_of(const Snapshot& snapshot, const Dictionary& dictionary, const Track& track) {
  if (track.id.kind != TrackKind::thread || track.is_member) return {};
  const Thread& thread = *snapshot.threads[track.id.place];
  switch (thread.role) {
    case Role::zones: return thread.parent != kNowhere ? "overlaps" : "";
    case Role::state: return track.id.place >= snapshot.first_inspector ? "inspector" : "state";
    case Role::lock: return thread.unit != 0 ? one_line(dictionary.text(thread.unit)) : "lock";
    case Role::task: return "tasks";
    case Role::spans: return "spans";
    default: return {};
  }
}

std::string subtitle_of(const Snapshot& snapshot, const Track& track, uint64_t migrations, const std::string& tag) {
  if (track.id.kind == TrackKind::frames) {
    return count_of(snapshot.series[track.id.place]->frames, "frame");
  }
  if (track.id.kind != TrackKind::thread) return {};
  const Thread& thread = *snapshot.threads[track.id.place];
  if (migrations != 0) return count_of(migrations, "migration");
  if (track.members != 0 && track.is_folded && (thread.role == Role::task || thread.role == Role::spans))
    return fmt::format("{} of {} rows", kFoldedLanes, format_count(track.members + 1));
  if (track.key.kind == TrackKind::group || !tag.empty()) return tag;
  if (thread.depth > track.rows && !track.collapsed)
    return fmt::format("{} of {} levels", track.rows, format_count(thread.depth));
  if (thread.role == Role::samples) return count_of(thread.samples, "sample");
  return thread.system_id < kFirstMadeUpId ? fmt::format("tid {}", thread.system_id) : "";
}

std::string short_title_of(const Snapshot& snapshot, const Track& track) {
  const uint32_t place = track.id.place;
  if (track.id.kind == TrackKind::chart && snapshot.series[place]->core != kNoCore)
    return fmt::format("core {}", snapshot.series[place]->core);
  if (track.id.kind == TrackKind::thread && snapshot.threads[place]->role == Role::samples &&
      sampled_events(snapshot).size() == 1)
    return printable(name_of(*snapshot.threads[place]));
  if (track.key.kind != TrackKind::group) return track.key.name;
  // Threads that were not named all have their program's name, or the start of it.
  const Thread& thread = *snapshot.threads[place];
  const bool is_unnamed = thread.role == Role::lock_user && thread.process != kNowhere &&
                          snapshot.processes[thread.process].name.starts_with(thread.name);
  return is_unnamed ? fmt::format("tid {}", thread.system_id) : printable(name_of(thread));
}

TrackHeader header_of(const Vantage& vantage, const Track& track) {
  const Snapshot& snapshot = vantage.snapshot;
  uint64_t migrations = 0;
  for (const uint32_t place : track.notes) {
    if (vantage.xray && snapshot.series[place]->kind == SeriesKind::migrations)
      migrations = snapshot.series[place]->total.count;
  }
  const bool is_line = track.id.kind == TrackKind::function && vantage.functions->at(track.id.place)->is_of_line();
  const std::string tag = is_line ? "line" : tag_of(snapshot, vantage.reader.dictionary(), track);
  return {track.id,
          track.top - vantage.scroll,
          track.height,
          one_line(title_of(snapshot, vantage.reader.dictionary(), track.id)),
          subtitle_of(snapshot, track, migrations, tag),
          track.can_collapse,
          track.members != 0 ? track.is_folded : track.collapsed,
          track.key,
          one_line(is_line ? track.key.name.substr(track.key.name.rfind('/') + 1) : short_title_of(snapshot, track)),
          migrations != 0 ? format_count(migrations) : "",
          tag,
          track.is_member};
}

void add_thread(const Vantage& vantage, const Track& track, DisplayList& list) {
  const ScheduleColumns columns(vantage, track);
  if (!track.collapsed) {
    add_states(vantage, track, columns, list);
    add_zones(vantage, track, columns, list);
  } else if (vantage.xray && columns.schedule != nullptr) {
    add_thread_cores(vantage, track, columns, list);
  } else {
    add_heat(vantage, track, list);
  }
  if (!vantage.snapshot.threads[track.id.place]->is_of_handlers && track.key.kind != TrackKind::group)
    add_switches(vantage, track, columns, list);
  add_notes(vantage, track, list);
}

DisplayList list_of(const Vantage& vantage, std::span<const Track> tracks) {
  DisplayList list{.width = vantage.view.width(),
                   .bottom = vantage.height,
                   .shows_matches = vantage.search != nullptr,
                   .shows_cores = vantage.xray};
  for (const Track& track : tracks) {
    list.headers.push_back(header_of(vantage, track));
    switch (track.id.kind) {
      case TrackKind::legend: add_legend(vantage, track, list); break;
      case TrackKind::system: add_system(vantage, track, list); break;
      case TrackKind::process:
      case TrackKind::other:
      case TrackKind::share: add_share(vantage, track, list); break;
      case TrackKind::core: add_core(vantage, track, list); break;
      case TrackKind::frames: add_frames(vantage, track, list); break;
      case TrackKind::messages: add_messages(vantage, track, list); break;
      case TrackKind::chart:
      case TrackKind::family:
      case TrackKind::counter: add_counter(vantage, track, list); break;
      case TrackKind::function: add_function(vantage, track, list); break;
      case TrackKind::group:
      case TrackKind::thread: add_thread(vantage, track, list); break;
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
