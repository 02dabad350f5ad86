#include "client/viewer/timeline/listing/track_list.hpp"

#include "client/analysis/reports/summary.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/listing/entries.hpp"

namespace kymo::viewer {
namespace {

Entries entry_tree(const ListSource& source, size_t& left_out) {
  Entries entries = collect_entries(source);
  left_out = narrow_entries(source, entries);
  group_threads(source, entries);
  return group_machines(source, std::move(entries));
}

void flatten_entries(std::span<Entry> entries, uint32_t indent, std::vector<ListedTrack>& out) {
  for (Entry& entry : entries) {
    const std::span<Entry> shown = std::span(entry.under).first(entry.shown());
    const uint32_t inner_indent =
        entry.id.traits().is_header && entry.id.kind != DisplayKind::machine ? indent : indent + 1;
    entry.indent = indent;
    out.push_back(std::move(static_cast<ListedTrack&>(entry)));
    flatten_entries(shown, inner_indent, out);
  }
}

/// Whether `track` is in `entry`. If so, `fold` becomes the outermost entry that hides it.
bool find_fold(const Entry& entry, TrackId track, const Entry*& fold) {
  if (entry.id == track) return true;
  for (size_t index = 0; index < entry.under.size(); ++index) {
    if (!find_fold(entry.under[index], track, fold)) continue;
    if (index >= entry.shown()) fold = &entry;
    return true;
  }
  return false;
}

/// Tells apart the cores and charts of one machine's recordings in a merged capture, by their programs.
std::string recording_suffix(const Snapshot& snapshot, uint32_t stream) {
  if (snapshot.streams.back().origin.recording == 0) return {};
  const Stream& own = snapshot.streams[stream];
  const bool has_machines = has_several_machines(snapshot);
  if (has_machines && std::ranges::none_of(snapshot.streams, [&](const Stream& each) {
        return each.machine == own.machine && each.origin.recording != own.origin.recording;
      }))
    return {};
  const auto program = std::ranges::find_if(snapshot.tracks, [&](const auto& thread) {
    return snapshot.streams[thread->stream].origin.recording == own.origin.recording && thread->process != kNoProcess &&
           !is_foreign(snapshot, *thread);
  });
  if (program == snapshot.tracks.end())
    return has_machines ? "" : " · " + printable(snapshot.machines[own.machine].host);
  return " · " + title_of(snapshot.processes[(*program)->process]);
}

/// Programs that were joined one by one each observe the system for themselves, and so have cores and charts of their
/// own.
std::string observer_suffix(const Snapshot& snapshot, uint32_t stream) {
  const Stream& own = snapshot.streams[stream];
  const auto is_other = [&](const Stream& each) {
    return each.machine == own.machine && each.origin.recording == own.origin.recording && each.process != kNoProcess &&
           each.process != own.process;
  };
  if (own.process == kNoProcess || own.is_imported || std::ranges::none_of(snapshot.streams, is_other))
    return recording_suffix(snapshot, stream);
  const Process& process = snapshot.processes[own.process];
  return " · " + (process.rank != kNoRank ? "rank " + std::to_string(process.rank) : title_of(process));
}

}  // namespace

TrackList list_tracks(const ListSource& source) {
  TrackList list;
  Entries entries = entry_tree(source, list.left_out);
  flatten_entries(entries, 0, list.tracks);
  return list;
}

std::optional<ListedTrack> fold_over(const ListSource& source, TrackIndex track) {
  size_t left_out = 0;
  for (const Entry& entry : entry_tree(source, left_out)) {
    if (const Entry* fold = nullptr; find_fold(entry, {DisplayKind::zones, track}, fold) && fold != nullptr)
      return static_cast<const ListedTrack&>(*fold);
  }
  return std::nullopt;
}

void toggle_fold(const ListedTrack& track, TrackChoices& choices) {
  if (track.starts_folded && !track.is_folded_by_user) return flip(choices.opened, track.key);
  flip(choices.toggled, track.key);
  if (track.starts_folded) choices.opened.insert(track.key);
}

const TrackTraits& track_traits(const Snapshot& snapshot, TrackId id) {
  return id.traits().has_track ? snapshot.tracks[id.track_index()]->traits() : kUnknownTrackTraits;
}

bool is_in_group(const Snapshot& snapshot, TrackId id) {
  const TrackTraits& traits = track_traits(snapshot, id);
  return traits.is_group || (traits.is_member && traits.kind != TrackKind::carrier);
}

std::string track_title(const Snapshot& snapshot, const Dictionary& dictionary, TrackId id) {
  switch (id.kind) {
    case DisplayKind::legend:
    case DisplayKind::machine_legend: return "X-Ray";
    case DisplayKind::machine: return printable(machine_name(snapshot, id.machine_index()));
    case DisplayKind::system: return "System";
    case DisplayKind::process:
    case DisplayKind::foreign_process:
      return title_of(label_of(snapshot, id.process_index()), snapshot.processes[id.process_index()].pid);
    case DisplayKind::core:
    case DisplayKind::zones: {
      const Track& track = *snapshot.tracks[id.track_index()];
      if (id.kind == DisplayKind::core) return printable(name_of(track)) + observer_suffix(snapshot, track.stream);
      if (track.traits().is_member && track.parent != kNoTrack)
        return printable(snapshot.tracks[track.parent]->name + (track.kind == TrackKind::state_value ? " = " : " · ") +
                         name_of(track));
      return printable(name_of(track) + (track.kind == TrackKind::samples   ? " · " + dictionary.text(track.event)
                                         : track.kind == TrackKind::carrier ? " · tasks"
                                                                            : ""));
    }
    case DisplayKind::function: return printable(dictionary.text(id.function_name()));
    default: {
      const Series& series = *snapshot.series[id.series_index()];
      if (series.kind == SeriesKind::messages && series.signal == Signal::none) return "messages";
      if (series.kind == SeriesKind::chart)
        return printable(dictionary.text(series.name)) + observer_suffix(snapshot, series.stream);
      return printable(dictionary.text(series.name)) + (series.signal == Signal::memory ? " · live" : "");
    }
  }
}

}  // namespace kymo::viewer
