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

TrackHeader header_of(const ViewContext& view_context, const Track& track) {
  const Snapshot& snapshot = view_context.snapshot;
  uint64_t migrations = 0;
  for (const uint32_t place : track.notes) {
    if (view_context.xray && snapshot.series[place]->kind == SeriesKind::migrations)
      migrations = snapshot.series[place]->total.count;
  }
  const bool is_line = track.id.kind == TrackKind::function && view_context.functions->at(track.id.place)->is_of_line();
  const std::string tag = is_line ? "line" : tag_of(snapshot, view_context.reader.dictionary(), track);
  return {track.id,
          track.top - view_context.scroll,
          track.height,
          one_line(title_of(snapshot, view_context.reader.dictionary(), track.id)),
          subtitle_of(snapshot, track, migrations, tag),
          track.can_collapse,
          track.members != 0 ? track.is_folded : track.collapsed,
          track.key,
          one_line(is_line ? track.key.name.substr(track.key.name.rfind('/') + 1) : short_title_of(snapshot, track)),
          migrations != 0 ? format_count(migrations) : "",
          tag,
          track.is_member};
}

void add_thread(const ViewContext& view_context, const Track& track, DisplayList& list) {
  const ScheduleColumns columns(view_context, track);
  if (!track.collapsed) {
    add_states(view_context, track, columns, list);
    add_zones(view_context, track, columns, list);
  } else if (view_context.xray && columns.schedule != nullptr) {
    add_thread_cores(view_context, track, columns, list);
  } else {
    add_heat(view_context, track, list);
  }
  if (!view_context.snapshot.threads[track.id.place]->is_of_handlers && track.key.kind != TrackKind::group)
    add_switches(view_context, track, columns, list);
  add_notes(view_context, track, list);
}

DisplayList list_of(const ViewContext& view_context, std::span<const Track> tracks) {
  DisplayList list{.width = view_context.view.width(),
                   .bottom = view_context.height,
                   .shows_matches = view_context.search != nullptr,
                   .shows_cores = view_context.xray};
  for (const Track& track : tracks) {
    list.headers.push_back(header_of(view_context, track));
    switch (track.id.kind) {
      case TrackKind::legend: add_legend(view_context, track, list); break;
      case TrackKind::system: add_system(view_context, track, list); break;
      case TrackKind::process:
      case TrackKind::other:
      case TrackKind::share: add_share(view_context, track, list); break;
      case TrackKind::core: add_core(view_context, track, list); break;
      case TrackKind::frames: add_frames(view_context, track, list); break;
      case TrackKind::messages: add_messages(view_context, track, list); break;
      case TrackKind::chart:
      case TrackKind::family:
      case TrackKind::counter: add_counter(view_context, track, list); break;
      case TrackKind::function: add_function(view_context, track, list); break;
      case TrackKind::group:
      case TrackKind::thread: add_thread(view_context, track, list); break;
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

const Track* ViewContext::track_at(int y) const {
  if (y >= layout.kept_height) y += scroll;
  const std::span<const Track> tracks = layout.between(y, y + 1);
  return tracks.empty() ? nullptr : tracks.data();
}

DisplayList make_display_list(const ViewContext& view_context) {
  DisplayList list = list_of(view_context, view_context.scrolled_tracks());
  list.top = view_context.layout.kept_height;
  list.ticks = make_ticks(view_context.view, view_context.snapshot.begin, view_context.layout.metrics.tick_spacing);
  return list;
}

DisplayList make_kept_list(ViewContext view_context) {
  view_context.scroll = 0;
  view_context.height = view_context.layout.kept_height;
  return list_of(view_context, view_context.kept_tracks());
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
