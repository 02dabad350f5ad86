#include "client/timeline/layout.hpp"

#include <cmath>
#include <cstring>
#include <map>

#include "client/analysis/summary.hpp"
#include "client/capture/text.hpp"

namespace kymo {
namespace {

struct Entry {
  uint32_t process;
  TrackId id;
  bool is_main = false;
  const char* name = "";
};

/// By process and kind; then the main thread, and names as people sort them: "worker 2" before "worker 10".
bool comes_before(const Entry& left, const Entry& right) {
  const auto key = [](const Entry& entry) { return std::tuple(entry.process, entry.id.kind, !entry.is_main); };
  return key(left) != key(right) ? key(left) < key(right) : strverscmp(left.name, right.name) < 0;
}

TrackKind track_kind(SeriesKind kind) {
  if (kind == SeriesKind::frames) return TrackKind::frames;
  return kind == SeriesKind::messages ? TrackKind::messages : TrackKind::counter;
}

void apply(const TrackChoices::Move& move, std::vector<Entry>& entries) {
  const auto place_of = [&](TrackId id) {
    return std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) { return entry.id == id; });
  };
  const auto from = place_of(move.track);
  const auto beside = place_of(move.beside);
  if (from == entries.end() || beside == entries.end()) return;
  const auto to = beside + (move.goes_after ? 1 : 0);
  if (to <= from) std::rotate(to, from, from + 1);
  if (to > from) std::rotate(from, from + 1, to);
}

/// Returns how many tracks it took out. A process's title stays while any of its tracks does.
size_t narrow(const Snapshot& snapshot, const Dictionary& dictionary, const TrackChoices& choices,
              const std::function<bool(TrackId)>& is_active, std::vector<Entry>& entries) {
  const auto passes = [&](TrackId id) {
    return choices.filter.is_empty() || choices.filter.matches(title_of(snapshot, dictionary, id));
  };
  std::vector<bool> has_tracks(snapshot.processes.size());
  const size_t count = std::erase_if(entries, [&](const Entry& entry) {
    if (entry.id.kind == TrackKind::process) return false;
    const TrackId process{TrackKind::process, entry.process};
    const bool stays = choices.shows(entry.id.kind) && !choices.hidden.contains(entry.id) &&
                       !choices.hidden.contains(process) && (passes(entry.id) || passes(process)) &&
                       (!is_active || is_active(entry.id));
    if (stays) has_tracks[entry.process] = true;
    return !stays;
  });
  std::erase_if(entries, [&](const Entry& entry) { return !has_tracks[entry.process]; });
  return count;
}

int scaled(int pixels, float scale) {
  return static_cast<int>(std::lround(static_cast<float>(pixels) * scale));
}

}  // namespace

Metrics::Metrics(float scale, int zone_row)
    : line(scaled(kRow, scale)),
      row(scaled(zone_row, scale)),
      padding(scaled(6, scale)),
      frames(scaled(44, scale)),
      chart(scaled(44, scale)),
      least_label(scaled(26, scale)),
      tick_spacing(scaled(120, scale)) {}

Layout::Layout(const Snapshot& snapshot, const Dictionary& dictionary, const Metrics& sizes,
               const TrackChoices& choices, const std::function<bool(TrackId)>& is_active)
    : metrics(sizes) {
  std::vector<Entry> entries;
  std::map<uint32_t, std::vector<uint32_t>> notes;
  for (uint32_t place = 0; snapshot.processes.size() > 1 && place < snapshot.processes.size(); ++place) {
    entries.push_back({place, {TrackKind::process, place}});
  }
  for (uint32_t place = 0; place < snapshot.series.size(); ++place) {
    const Series& series = *snapshot.series[place];
    if (belongs_to_thread(series.kind)) {
      notes[series.thread].push_back(place);
    } else {
      entries.push_back(
          {series.process, {track_kind(series.kind), place}, false, dictionary.text(series.name).c_str()});
    }
  }
  for (uint32_t place = 0; place < snapshot.threads.size(); ++place) {
    const Thread& thread = *snapshot.threads[place];
    if (thread.depth == 0 && !notes.contains(place)) continue;
    const bool is_main = thread.system_id == snapshot.processes[thread.process].pid;
    entries.push_back({thread.process, {TrackKind::thread, place}, is_main, thread.name.c_str()});
  }
  std::stable_sort(entries.begin(), entries.end(), comes_before);
  for (const TrackChoices::Move& move : choices.moves) apply(move, entries);
  left_out = narrow(snapshot, dictionary, choices, is_active, entries);

  for (const Entry& entry : entries) {
    const TrackKind kind = entry.id.kind;
    if (kind != TrackKind::process && choices.is_collapsed({TrackKind::process, entry.process})) continue;
    Track track{entry.id, height, metrics.line, 1, kind != TrackKind::messages, choices.is_collapsed(entry.id), {}};
    if (kind == TrackKind::thread) {
      const uint32_t depth = std::clamp(snapshot.threads[entry.id.place]->depth, 1U, kMaxDrawnDepth);
      track.can_collapse = depth > 1;
      track.rows = track.collapsed ? 1 : depth;
      track.height = std::max(static_cast<int>(track.rows) * metrics.row, metrics.line);
      if (const auto found = notes.find(entry.id.place); found != notes.end()) track.notes = found->second;
    } else if (!track.collapsed && (kind == TrackKind::frames || kind == TrackKind::counter)) {
      track.height =
          (kind == TrackKind::frames ? metrics.frames : metrics.chart) * (choices.enlarged.contains(entry.id) ? 4 : 1);
    }
    track.height += 2 * metrics.padding;
    height += track.height;
    tracks.push_back(std::move(track));
  }
}

std::span<const Track> Layout::between(int top, int bottom) const {
  const auto first = std::partition_point(tracks.begin(), tracks.end(),
                                          [&](const Track& track) { return track.top + track.height <= top; });
  return {first, std::partition_point(first, tracks.end(), [&](const Track& track) { return track.top < bottom; })};
}

const Track* Layout::find(TrackId id) const {
  const auto found = std::find_if(tracks.begin(), tracks.end(), [&](const Track& track) { return track.id == id; });
  return found != tracks.end() ? &*found : nullptr;
}

const Track* Layout::first_of(TrackKind kind) const {
  const auto found =
      std::find_if(tracks.begin(), tracks.end(), [&](const Track& track) { return track.id.kind == kind; });
  return found != tracks.end() ? &*found : nullptr;
}

uint32_t process_of(const Snapshot& snapshot, TrackId id) {
  if (id.kind == TrackKind::process) return id.place;
  return id.kind == TrackKind::thread ? snapshot.threads[id.place]->process : snapshot.series[id.place]->process;
}

std::string title_of(const Snapshot& snapshot, const Dictionary& dictionary, TrackId id) {
  switch (id.kind) {
    case TrackKind::process: return title_of(snapshot.processes[id.place]);
    case TrackKind::thread: return printable(name_of(*snapshot.threads[id.place]));
    case TrackKind::messages: return "messages";
    default: return printable(dictionary.text(snapshot.series[id.place]->name));
  }
}

}  // namespace kymo
