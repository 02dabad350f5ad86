#include "client/analysis/reports/summary.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstring>
#include <map>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/source/embedded.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

uint64_t* total_for(Summary& summary, const Series& series) {
  switch (series.kind) {
    case SeriesKind::counter:
      return series.signal != Signal::memory && series.signal != Signal::plot ? &summary.counter_points : nullptr;
    case SeriesKind::frames: return &summary.frame_boundaries;
    case SeriesKind::messages: return &summary.messages;
    default: return nullptr;
  }
}

/// `count` gives a series' number of points, or 0 to leave the series out.
void choose_main_frames(const Capture& capture, const Snapshot& snapshot, Summary& summary, const auto& count) {
  std::pair<bool, uint64_t> best;  // whether the set has the default name, and its boundaries
  std::string name;
  for (const auto& series : snapshot.series) {
    const uint64_t boundaries = series->kind == SeriesKind::frames ? count(*series) : 0;
    if (boundaries == 0) continue;
    const std::pair rank(capture.dictionary.text(series->name) == "frame", boundaries);
    if (rank <= best) continue;
    best = rank;
    name = capture.dictionary.text(series->name);
  }
  summary.main_frame_boundaries = best.second;
  summary.main_frame_name = best.second != summary.frame_boundaries ? name : "";
}

}  // namespace

std::string describe(Ending ending, int64_t code) {
  switch (ending) {
    case Ending::none: return "is live";
    case Ending::exited: return "exited";
    case Ending::server_stopped: return "called kymo_stop";
    case Ending::client_stopped: return "outlasted the recording";
    case Ending::dropped: return "broke off its stream";
    case Ending::killed: return code >= 0 ? "was killed by " + name_of_signal(code) : "crashed";
    case Ending::quit: return code >= 0 ? fmt::format("quit with status {}", code) : "quit";
    case Ending::replaced: return "called exec";
  }
  return "ended";
}

std::vector<ProgramPart> parts_of(const Snapshot& snapshot) {
  std::multimap<ProcessIndex, const Stream*> servers;
  const Stream* watcher = nullptr;
  for (const Stream& stream : snapshot.streams) {
    servers.emplace(stream.process, &stream);
    if (stream.process == kNoProcess || watcher == nullptr) watcher = &stream;
  }
  // A merged capture has a watcher for each recording.
  IndexedVector<ProcessIndex, const Stream*> watchers(snapshot.processes.size(), watcher);
  for (const auto& track : snapshot.tracks) {
    if (track->kind == TrackKind::process) watchers[track->process] = &snapshot.streams[track->stream];
  }
  std::vector<ProgramPart> parts;
  for (ProcessIndex process_index{0}; watcher != nullptr && process_index < snapshot.processes.size();
       ++process_index) {
    const Process& process = snapshot.processes[process_index];
    watcher = watchers[process_index];
    auto [each, end] = servers.equal_range(process_index);
    if (each == end && !process.is_foreign)
      parts.push_back({process.pid, process.name, snapshot.machines[watcher->machine].name,
                       process.end != kEndOfTime           ? Ending::exited
                       : watcher->ending == Ending::exited ? Ending::client_stopped
                                                           : watcher->ending,
                       -1, watcher->is_imported, process_index});
    for (; each != end; ++each)
      parts.push_back({process.pid, each->second->name, snapshot.machines[each->second->machine].name,
                       each->second->ending, each->second->end_code, each->second->is_imported, process_index});
  }
  return parts;
}

std::string describe(const ProgramPart& part) {
  // Nothing more is known about an imported process.
  if (part.is_imported && part.ending != Ending::dropped) return title_of(part.name, part.pid);
  return fmt::format("{} on {} {}", title_of(part.name, part.pid), printable(part.host),
                     describe(part.ending, part.code));
}

std::string describe(const Snapshot& snapshot, ProgramPart part) {
  part.name = with_process_detail(part.name, snapshot, part.process);
  return describe(part);
}

std::string title_of(const Snapshot& snapshot, ProcessIndex process_index) {
  const Process& process = snapshot.processes[process_index];
  return title_of(label_of(snapshot, process_index), process.pid, on_machine(snapshot, process.machine));
}

std::string title_of(const Snapshot& snapshot, const Stream& stream) {
  return title_of(stream.name, stream.pid, on_machine(snapshot, stream.machine));
}

bool is_foreign(const Snapshot& snapshot, const Track& track) {
  return track.process != kNoProcess && snapshot.processes[track.process].is_foreign;
}

uint32_t pid_of(const Snapshot& snapshot, const Track& track) {
  return track.process != kNoProcess ? snapshot.processes[track.process].pid : 0;
}

const char* name_of(Ending ending) {
  constexpr const char* kNames[] = {"live",    "exited", "server_stopped", "client_stopped",
                                    "dropped", "killed", "quit",           "replaced"};
  return static_cast<size_t>(ending) < std::size(kNames) ? kNames[static_cast<size_t>(ending)] : "other";
}

std::string contents_of(const Summary& summary) {
  if (summary.zones + summary.samples == 0 && summary.events != 0) return count_of(summary.events, "event");
  if (summary.samples == 0) return count_of(summary.zones, "zone");
  return (summary.zones != 0 ? count_of(summary.zones, "zone") + " and " : "") + count_of(summary.samples, "sample");
}

std::vector<Fact> facts_of(const Summary& summary) {
  const std::string unfinished = fmt::format(" ({} unfinished)", format_count(summary.unfinished_zones));
  const auto rate = [&](uint64_t count) {
    return format_compact(static_cast<double>(count) * kSecond /
                          static_cast<double>(std::max<Nanos>(summary.duration, 1)));
  };
  std::vector<Fact> facts{{"duration", format_time(summary.duration)}, {"complete", summary.complete ? "yes" : "no"}};
  // A kind of data that the capture lacks gets no line.
  const auto add = [&](const char* name, uint64_t count, const std::string& text = {}) {
    if (count != 0) facts.push_back({name, text.empty() ? format_count(count) : text});
  };
  add("zones", summary.zones, format_count(summary.zones) + (summary.unfinished_zones != 0 ? unfinished : ""));
  add("of those, on the GPU", summary.gpu_zones);
  add("zones a second", summary.zones, rate(summary.zones));
  add("frames a second", summary.main_frame_boundaries,
      rate(summary.main_frame_boundaries) +
          (summary.main_frame_name.empty() ? "" : fmt::format(" (of '{}')", printable(summary.main_frame_name))));
  add("spans", summary.spans);
  add("frame boundaries", summary.frame_boundaries);
  add("counter points", summary.counter_points);
  add("messages", summary.messages);
  add("samples", summary.samples);
  facts.push_back({"lost events", format_count(summary.lost_events)});
  add("lost kernel records", summary.lost_records);
  if (!summary.embedded.empty()) facts.push_back({"embedded", summary.embedded});
  return facts;
}

std::string title_of(const std::string& name, uint32_t pid, const std::string& place) {
  return printable(pid < kFirstMadeUpId ? fmt::format("{} (pid {}{})", name, pid, place) : name + place);
}

std::string name_of(const Track& track) {
  return track.name.empty() ? fmt::format("thread {}", track.system_id) : track.name;
}

bool is_complete(const Capture& capture, const Snapshot& snapshot) {
  const auto is_broken = [](const Stream& stream) {
    return stream.ending == Ending::none || is_broken_off(stream.ending);
  };
  return snapshot.problems[static_cast<size_t>(Problem::cut_file)] == 0 &&
         snapshot.problems[static_cast<size_t>(Problem::damaged_chunk)] == 0 && !capture.has_unreadable_blocks &&
         std::ranges::none_of(snapshot.streams, is_broken);
}

Summary summarize(const Capture& capture, const Snapshot& snapshot) {
  Summary summary;
  summary.duration = snapshot.end - snapshot.begin;
  summary.complete = is_complete(capture, snapshot);
  for (const Stream& stream : snapshot.streams) {
    summary.events += stream.events;
    summary.lost_events += stream.lost_events;
    summary.lost_records += stream.lost_records;
  }
  for (const auto& track : snapshot.tracks) {
    summary.samples += track->samples;
    if (track->kind == TrackKind::spans) summary.spans += track->zones;
    if (!track->traits().has_own_zones) continue;
    summary.zones += track->zones;
    if (track->traits().is_gpu) summary.gpu_zones += track->zones;
    summary.unfinished_zones += track->unfinished_zones;
  }
  summary.notes = notes_of(snapshot);
  summary.embedded = describe_attachments(snapshot.attachments);
  for (const auto& series : snapshot.series) {
    if (uint64_t* total = total_for(summary, *series)) *total += series->total.count;
  }
  choose_main_frames(capture, snapshot, summary, [](const Series& series) { return series.total.count; });
  summary.warnings = warnings_of(capture, snapshot);
  return summary;
}

Summary summarize(Capture& capture, const Snapshot& snapshot, const Scope& scope) {
  Summary summary = summarize(capture, snapshot);

  for (const Stream& stream : snapshot.streams) {
    if (scope.has_machine(stream.machine)) continue;
    summary.events -= stream.events;
    summary.lost_events -= stream.lost_events;
    summary.lost_records -= stream.lost_records;
  }
  Reader reader(capture);
  summary.duration = scope.range.overlap(snapshot.begin, snapshot.end);
  summary.zones = summary.unfinished_zones = summary.counter_points = summary.frame_boundaries = summary.messages = 0;
  summary.samples = summary.spans = summary.gpu_zones = 0;
  const auto count = [&](TrackIndex track_index, uint64_t& total) {
    const Track& track = *snapshot.tracks[track_index];
    NameRow all;
    if (!scope.where.empty()) {
      const Scope matches{.range = scope.range, .tracks = {track_index}, .where = scope.where};
      const FlatTable flat = *flat_table(reader, snapshot, matches, Grouping::name);
      for (const FlatRow& row : flat.rows) all.merge(row);
    } else if (scope.range == Range{}) {
      all = {0, track.zones - track.unfinished_zones, track.unfinished_zones};
    } else {
      for (const NameRow& row : zone_totals(reader, track, scope.range)) all.merge(row);
    }
    total += all.count();
    if (track.traits().has_own_zones) summary.unfinished_zones += all.unfinished;
    return all.count();
  };
  std::multimap<TrackIndex, TrackIndex> overlaps;  // tracks of overlapping zones, by parent track
  for (const TrackIndex track_index : snapshot.tracks.indices()) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.kind == TrackKind::zones && track.parent != kNoTrack) overlaps.emplace(track.parent, track_index);
  }
  for (const TrackIndex track_index : scope.tracks) {
    const Track& track = *snapshot.tracks[track_index];
    uint64_t zones = track.kind == TrackKind::zones && track.parent == kNoTrack ? count(track_index, summary.zones) : 0;
    for (auto [each, end] = overlaps.equal_range(track_index); each != end; ++each)
      zones += count(each->second, summary.zones);
    summary.thread_zones.push_back(zones);
  }
  Scope whole{.tracks = distinct_threads(snapshot)};
  if (scope.processes) narrow_to_processes(snapshot, *scope.processes, whole);
  const bool has_all = scope.tracks == whole.tracks;
  for (TrackIndex track_index{0}; has_all && track_index < snapshot.tracks.size(); ++track_index) {
    if (!scope.has_process(snapshot.tracks[track_index]->process)) continue;
    if (snapshot.tracks[track_index]->kind == TrackKind::task) count(track_index, summary.zones);
    if (snapshot.tracks[track_index]->kind == TrackKind::spans) count(track_index, summary.spans);
    if (snapshot.tracks[track_index]->traits().is_gpu) summary.gpu_zones += count(track_index, summary.zones);
  }
  for (const NameId event : sampled_events(snapshot)) {
    const Scope sampled{
        .range = scope.range, .tracks = tracks_of(snapshot, scope.tracks, event), .event = event, .where = scope.where};
    const FlatTable flat = *flat_table(reader, snapshot, sampled, Grouping::name);
    summary.samples += flat.totals.size() > 1 ? static_cast<uint64_t>(flat.totals[1]) : 0;
  }
  for (const auto& series : snapshot.series) {
    if (!scope.has_process(series->process)) continue;
    if (uint64_t* total = total_for(summary, *series)) *total += count_points(reader, *series, scope.range);
  }
  choose_main_frames(capture, snapshot, summary, [&](const Series& series) {
    return scope.has_process(series.process) ? count_points(reader, series, scope.range) : 0;
  });
  if (std::string note = overhead_note(reader, snapshot); !note.empty()) summary.notes.push_back(std::move(note));
  // Counting may have met damage.
  summary.complete &= !capture.has_unreadable_blocks;
  summary.warnings = warnings_of(capture, snapshot);
  return summary;
}

}  // namespace kymo::analysis
