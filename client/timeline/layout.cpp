#include "client/timeline/layout.hpp"

#include <cmath>
#include <cstring>
#include <map>

#include "client/analysis/summary.hpp"
#include "client/capture/text.hpp"

namespace kymo {
namespace {

struct Entry {
  std::optional<uint32_t> process;
  TrackId id;
  TrackKey key;
  bool is_main = false;
  std::vector<uint32_t> notes;
};

/// By process and kind; then the main thread, and names as people sort them: "worker 2" before "worker 10".
bool comes_before(const Entry& left, const Entry& right) {
  const auto rank = [](const Entry& entry) { return std::tuple(entry.process, entry.id.kind, !entry.is_main); };
  return rank(left) != rank(right) ? rank(left) < rank(right)
                                   : strverscmp(left.key.name.c_str(), right.key.name.c_str()) < 0;
}

TrackKind track_kind(SeriesKind kind) {
  if (kind == SeriesKind::frames) return TrackKind::frames;
  return kind == SeriesKind::messages ? TrackKind::messages : TrackKind::counter;
}

/// The processes come first, each at its own place.
std::vector<Entry> list_entries(const Snapshot& snapshot, Dictionary& dictionary, const TrackChoices& choices) {
  std::vector<Entry> entries;
  std::unordered_map<std::string, uint32_t> counts;
  const auto add = [&](TrackId id) -> Entry& {
    std::string name = id.kind == TrackKind::process ? printable(snapshot.processes[id.place].name)
                                                     : title_of(snapshot, dictionary, id);
    const uint32_t nth = counts[static_cast<char>(id.kind) + name]++;
    return entries.emplace_back(Entry{process_of(snapshot, id), id, {id.kind, std::move(name), nth}});
  };
  for (uint32_t place = 0; snapshot.processes.size() > 1 && place < snapshot.processes.size(); ++place) {
    add({TrackKind::process, place});
  }
  for (const std::string& function : choices.functions) {
    if (const std::optional<NameId> name = dictionary.find_name(function)) add({TrackKind::function, *name});
  }
  std::map<uint32_t, std::vector<uint32_t>> notes;
  for (uint32_t place = 0; place < snapshot.series.size(); ++place) {
    const Series& series = *snapshot.series[place];
    if (belongs_to_thread(series.kind)) notes[series.thread].push_back(place);
    if (!belongs_to_thread(series.kind)) add({track_kind(series.kind), place});
  }
  for (uint32_t place = 0; place < snapshot.threads.size(); ++place) {
    const Thread& thread = *snapshot.threads[place];
    Entry& entry = add({TrackKind::thread, place});
    entry.is_main = thread.system_id == snapshot.processes[thread.process].pid;
    if (const auto found = notes.find(place); found != notes.end()) entry.notes = std::move(found->second);
    if (thread.depth == 0 && entry.notes.empty()) entries.pop_back();
  }
  return entries;
}

void apply(const TrackChoices::Move& move, std::vector<Entry>& entries) {
  const auto place_of = [&](const TrackKey& key) {
    return std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) { return entry.key == key; });
  };
  const auto from = place_of(move.track);
  const auto beside = place_of(move.beside);
  if (from == entries.end() || beside == entries.end() || from->process != beside->process) return;
  const auto to = beside + (move.goes_after ? 1 : 0);
  if (to <= from) std::rotate(to, from, from + 1);
  if (to > from) std::rotate(from, from + 1, to);
}

/// What the choices say of all of a process's tracks.
struct Group {
  bool is_hidden = false;
  bool is_collapsed = false;
  bool passes = false;
  bool has_tracks = false;
};

/// Returns how many tracks it left out. A process's title stays while any of its tracks does.
size_t narrow(const Snapshot& snapshot, const TrackChoices& choices, const std::function<bool(TrackId)>& is_active,
              std::vector<Entry>& entries) {
  std::map<std::optional<uint32_t>, Group> groups;
  for (uint32_t place = 0; place < snapshot.processes.size(); ++place) {
    groups[place].passes = choices.filter.matches(title_of(snapshot.processes[place]));
  }
  for (const Entry& entry : entries) {
    if (entry.id.kind != TrackKind::process) continue;
    groups[entry.process].is_hidden = choices.hidden.contains(entry.key);
    groups[entry.process].is_collapsed = choices.is_collapsed(entry.key);
  }
  size_t count = 0;
  std::erase_if(entries, [&](const Entry& entry) {
    if (entry.id.kind == TrackKind::process) return false;
    const bool is_wanted = choices.shows(entry.id.kind) && !choices.hidden.contains(entry.key);
    if (is_wanted && choices.kept.contains(entry.key)) return false;
    Group& group = groups[entry.process];
    const bool stays = is_wanted && !group.is_hidden && (group.passes || choices.filter.matches(entry.key.name)) &&
                       (!is_active || is_active(entry.id));
    group.has_tracks |= stays;
    count += stays ? 0 : 1;
    return !stays || group.is_collapsed;
  });
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.id.kind == TrackKind::process && !groups[entry.process].has_tracks;
  });
  return count;
}

void set_height(const Snapshot& snapshot, const TrackChoices& choices, const Metrics& metrics, Track& track) {
  const TrackKind kind = track.id.kind;
  track.can_collapse = kind != TrackKind::messages && kind != TrackKind::function;
  track.collapsed = track.can_collapse && choices.is_collapsed(track.key);
  track.height = metrics.line * (track.has_legend ? 2 : 1);
  if (kind == TrackKind::thread && !track.collapsed) {
    track.rows = std::clamp(snapshot.threads[track.id.place]->depth, 1U, kMaxDrawnDepth);
    track.height = std::max(static_cast<int>(track.rows) * metrics.row, metrics.line);
  } else if ((kind == TrackKind::frames || kind == TrackKind::counter) && !track.collapsed) {
    track.height =
        (kind == TrackKind::frames ? metrics.frames : metrics.chart) * (choices.enlarged.contains(track.key) ? 4 : 1);
  }
  track.height += 2 * metrics.padding;
}

/// Cuts a thread's deepest rows off if need be. Returns false if it cannot be made to fit.
bool squeeze(const Metrics& metrics, int room, Track& track) {
  if (track.height <= room) return true;
  const int rows = (room - 2 * metrics.padding) / metrics.row;
  if (track.rows == 1 || rows * metrics.row < metrics.line) return false;
  track.rows = static_cast<uint32_t>(rows);
  track.height = rows * metrics.row + 2 * metrics.padding;
  return true;
}

int scaled(int pixels, float scale) {
  return static_cast<int>(std::lround(static_cast<float>(pixels) * scale));
}

}  // namespace

Metrics::Metrics(float scale, int zone_row)
    : line(scaled(TrackChoices::kRow, scale)),
      row(scaled(zone_row, scale)),
      padding(scaled(6, scale)),
      frames(scaled(44, scale)),
      chart(scaled(44, scale)),
      least_label(scaled(26, scale)),
      tick_spacing(scaled(120, scale)) {}

Layout::Layout(const Snapshot& snapshot, Dictionary& dictionary, const Metrics& sizes, const TrackChoices& choices,
               int room, const std::function<bool(TrackId)>& is_active)
    : metrics(sizes) {
  std::vector<Entry> entries = list_entries(snapshot, dictionary, choices);
  std::stable_sort(entries.begin(), entries.end(), comes_before);
  for (const TrackChoices::Move& move : choices.moves) apply(move, entries);
  left_out = narrow(snapshot, choices, is_active, entries);
  const auto wants_top = [&](const Entry& entry) {
    return entry.id.kind != TrackKind::process && choices.kept.contains(entry.key);
  };
  std::stable_partition(entries.begin(), entries.end(), wants_top);

  tracks.reserve(entries.size());
  for (size_t place = 0; place < entries.size(); ++place) {
    Entry& entry = entries[place];
    const bool ends_run = place + 1 == entries.size() || entries[place + 1].id.kind != entry.id.kind;
    const bool may_be_kept = wants_top(entry) && kept_height == height;
    Track& track = tracks.emplace_back(Track{.id = entry.id,
                                             .top = height,
                                             .has_legend = entry.id.kind == TrackKind::function && ends_run,
                                             .notes = std::move(entry.notes),
                                             .key = std::move(entry.key)});
    set_height(snapshot, choices, metrics, track);
    track.is_kept = may_be_kept && squeeze(metrics, room * 2 / 3 - height, track);
    height += track.height;
    if (track.is_kept) kept_height = height;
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

std::optional<uint32_t> process_of(const Snapshot& snapshot, TrackId id) {
  if (id.kind == TrackKind::function) return snapshot.processes.size() == 1 ? std::optional(0U) : std::nullopt;
  if (id.kind == TrackKind::process) return id.place;
  return id.kind == TrackKind::thread ? snapshot.threads[id.place]->process : snapshot.series[id.place]->process;
}

std::string title_of(const Snapshot& snapshot, const Dictionary& dictionary, TrackId id) {
  switch (id.kind) {
    case TrackKind::process: return title_of(snapshot.processes[id.place]);
    case TrackKind::thread: return printable(name_of(*snapshot.threads[id.place]));
    case TrackKind::messages: return "messages";
    case TrackKind::function: return printable(dictionary.text(id.place));
    default: return printable(dictionary.text(snapshot.series[id.place]->name));
  }
}

}  // namespace kymo
