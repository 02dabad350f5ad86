#include "client/viewer/timeline/display/display_list.hpp"

#include <fmt/core.h>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/search/function_scan.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/display/ruler.hpp"
#include "client/viewer/timeline/display/shared_chart.hpp"
#include "client/viewer/timeline/display/strips.hpp"

namespace kymo::viewer {
namespace {

std::string tag_of(const Snapshot& snapshot, const Dictionary& dictionary, const PlacedTrack& placed) {
  if (placed.id.kind != DisplayKind::zones || placed.is_member || placed.role == ThreadRole::part ||
      !placed.tag.empty())
    return placed.tag;
  const Track& track = *snapshot.tracks[placed.id.track_index()];
  switch (track.kind) {
    case TrackKind::zones: return track.parent != kNoTrack ? "overlaps" : "";
    case TrackKind::state:
      return placed.id.track_index() >= snapshot.first_inspector ? dictionary.text(track.unit) : track.traits().tag;
    case TrackKind::gpu:
    case TrackKind::lock: return track.unit != 0 ? one_line(dictionary.text(track.unit)) : track.traits().tag;
    default: return track.traits().tag;
  }
}

std::string subtitle_of(const Snapshot& snapshot, const PlacedTrack& placed, uint64_t migrations,
                        const std::string& tag) {
  if (placed.id.kind == DisplayKind::frames) {
    return count_of(snapshot.series[placed.id.series_index()]->frames, "frame");
  }
  if (placed.id.kind != DisplayKind::zones) return tag;
  const Track& track = *snapshot.tracks[placed.id.track_index()];
  if (migrations != 0) return count_of(migrations, "migration");
  if (placed.members != 0 && placed.is_folded && (track.traits().has_overlap_rows))
    return fmt::format("{} of {} rows", kFoldedRows, format_count(placed.members + 1));
  if (is_in_group(snapshot, placed.id) || (!tag.empty() && placed.tag.empty())) return tag;
  if (const uint32_t levels = placed.levels.depth == kMaxDrawnDepth ? track.depth : placed.levels.depth;
      placed.form == Form::rows && levels > placed.levels.root + placed.rows)
    return fmt::format("{} of {} levels", placed.rows, format_count(levels - placed.levels.root));
  if (track.kind == TrackKind::samples) return count_of(track.samples, "sample");
  return track.system_id < kFirstMadeUpId ? fmt::format("tid {}", track.system_id) : "";
}

std::string short_title_of(const Snapshot& snapshot, const PlacedTrack& placed) {
  if (placed.id.kind == DisplayKind::chart && snapshot.series[placed.id.series_index()]->core != kNoCore)
    return fmt::format("core {}", snapshot.series[placed.id.series_index()]->core);
  if (!placed.label.empty()) return placed.label;
  if (placed.id.traits().has_process) {
    // Where there is little room, the part that tells the process apart matters more than the name that it shares.
    const std::string& detail = process_labels_of(snapshot).by_process[placed.id.process_index()].detail;
    if (!detail.empty()) return printable(detail);
  }
  if (!is_in_group(snapshot, placed.id)) return placed.key.name;
  // Threads that were not named all have their program's name, or the start of it.
  const Track& track = *snapshot.tracks[placed.id.track_index()];
  const bool is_unnamed = track.kind == TrackKind::lock_user && track.process != kNoProcess &&
                          snapshot.processes[track.process].name.starts_with(track.name);
  return is_unnamed ? fmt::format("tid {}", track.system_id) : printable(name_of(track));
}

TrackHeader header_of(const ViewContext& view_context, const PlacedTrack& placed) {
  const Snapshot& snapshot = view_context.snapshot;
  uint64_t migrations = 0;
  for (const SeriesIndex series_index : placed.notes) {
    if (view_context.xray && snapshot.series[series_index]->kind == SeriesKind::migrations)
      migrations = snapshot.series[series_index]->total.count;
  }
  const bool is_line =
      placed.id.kind == DisplayKind::function && view_context.functions->at(placed.id.function_name())->is_of_line();
  const std::string tag = is_line ? "line" : tag_of(snapshot, view_context.reader.dictionary(), placed);
  const bool is_last = &placed == &view_context.layout.tracks.back();
  return {
      placed.id,
      placed.top - view_context.scroll,
      placed.height,
      one_line(placed.title.empty() ? placed.key.name : placed.title),
      subtitle_of(snapshot, placed, migrations, tag),
      placed.can_collapse,
      placed.is_folded || placed.form == Form::heat,
      placed.key,
      one_line(is_line ? placed.key.name.substr(placed.key.name.rfind('/') + 1) : short_title_of(snapshot, placed)),
      migrations != 0 && placed.role != ThreadRole::part ? format_count(migrations) : "",
      tag,
      placed.is_member || (!placed.label.empty() && placed.role != ThreadRole::thread && placed.process != kNoProcess),
      placed.indent,
      placed.padding,
      placed.id.traits().is_header || placed.id.kind == DisplayKind::pool ||
          (placed.id.kind == DisplayKind::counter_group && !placed.is_folded),
      !is_last && std::next(&placed)->role == ThreadRole::part,
      !placed.title.empty(),
      !placed.label.empty() && placed.title.empty()};
}

void add_thread(const ViewContext& view_context, const PlacedTrack& placed, DisplayList& list) {
  const ScheduleColumns columns(view_context, placed);
  const bool has_schedule = placed.role != ThreadRole::part;
  add_unknown_time(view_context, placed, columns, list);
  if (placed.form == Form::heat) {
    view_context.xray&& columns.schedule != nullptr ? add_thread_cores(view_context, placed, columns, list)
                                                    : add_heat(view_context, placed, list);
  } else {
    if (has_schedule) add_states(view_context, placed, columns, list);
    (placed.form == Form::compact ? add_compact_zones : add_zones)(view_context, placed, columns, list);
  }
  if (!view_context.snapshot.tracks[placed.id.track_index()]->is_of_handlers && placed.role != ThreadRole::none)
    add_switches(view_context, placed, columns, list);
  if (track_traits(view_context.snapshot, placed.id).is_gpu) add_unknown_gpu_time(view_context, placed, list);
  add_notes(view_context, placed, list);
}

DisplayList list_of(const ViewContext& view_context, std::span<const PlacedTrack> tracks) {
  DisplayList list{.width = view_context.view.width(),
                   .bottom = view_context.height,
                   .shows_matches = view_context.search != nullptr,
                   .shows_cores = view_context.xray};
  for (const PlacedTrack& placed : tracks) {
    list.headers.push_back(header_of(view_context, placed));
    switch (placed.id.kind) {
      case DisplayKind::legend:
      case DisplayKind::machine_legend: add_legend(view_context, placed, list); break;
      case DisplayKind::machine: add_machine(view_context, placed, list); break;
      case DisplayKind::system: add_system(view_context, placed, list); break;
      case DisplayKind::process:
      case DisplayKind::foreign_process:
      case DisplayKind::cpu_share: add_share(view_context, placed, list); break;
      case DisplayKind::core: add_core(view_context, placed, list); break;
      case DisplayKind::frames: add_frames(view_context, placed, list); break;
      case DisplayKind::messages: add_messages(view_context, placed, list); break;
      case DisplayKind::chart:
      case DisplayKind::chart_family:
      case DisplayKind::counter: add_counter(view_context, placed, list); break;
      case DisplayKind::function: add_function(view_context, placed, list); break;
      case DisplayKind::pool: add_pool(view_context, placed, list); break;
      case DisplayKind::counter_group: add_shared_chart(view_context, placed, list); break;
      case DisplayKind::lock_waits: add_lock_waits(view_context, placed, list); break;
      case DisplayKind::group:
      case DisplayKind::zones: add_thread(view_context, placed, list); break;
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

const PlacedTrack* ViewContext::track_at(int y) const {
  if (y >= layout.kept_height) y += scroll;
  const std::span<const PlacedTrack> tracks = layout.between(y, y + 1);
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

}  // namespace kymo::viewer
