#include "client/viewer/timeline/track_list.hpp"

#include <cstring>
#include <map>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/scope.hpp"
#include "client/analysis/search/line_scan.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

struct Entry : ListedTrack {
  std::optional<ProcessIndex> process;
  bool is_foreign = false;
  std::pair<uint32_t, uint32_t> rank;  // within its kind
  std::vector<Entry> under;            // its members, until all are in order
};

/// In a sampled program the stacks matter most, so its locks come last.
uint32_t rank_of(TrackKind kind, bool has_zones) {
  return kind == TrackKind::lock && !has_zones ? UINT32_MAX : traits_of(kind).rank;
}

bool is_switched_on(const Snapshot& snapshot, const TrackChoices& choices, TrackId id) {
  if (id.traits().has_track) return track_traits(snapshot, id).has_values ? choices.shows_data : choices.shows_code;
  if (id.traits().is_auxiliary) return choices.shows_auxiliary;
  if (!id.traits().is_chart) return true;
  const Signal signal = snapshot.series[id.series_index()]->signal;
  return signal == Signal::digital || signal == Signal::analog ? choices.shows_auxiliary : choices.shows_data;
}

bool is_in_context(const Snapshot& snapshot, const Context& context, TrackId id) {
  if (context.kind == Context::Kind::all || !id.traits().has_track) return true;
  const Track& track = *snapshot.tracks[id.track_index()];
  if (track.traits().has_values) return true;
  if (context.kind == Context::Kind::task) return track.kind == TrackKind::task && track.name == context.task;
  if (track.kind == TrackKind::core) return track.system_id == context.core;
  return track.traits().is_thread || (track.kind == TrackKind::task && context.kind == Context::Kind::core);
}

/// The program, the system, and then other programs. Within each by kind and rank, and then by names as people sort
/// them: "worker 2" before "worker 10".
bool comes_before(const Entry& left, const Entry& right) {
  const auto rank = [](const Entry& entry) {
    const bool has_packets = entry.id.kind == DisplayKind::messages && entry.rank.first != 0;
    const DisplayKind kind = has_packets ? DisplayKind::counter : entry.id.kind;
    return std::tuple(entry.is_foreign, entry.process, display_traits(kind).rank, entry.rank);
  };
  return rank(left) != rank(right) ? rank(left) < rank(right)
                                   : strverscmp(left.key.name.c_str(), right.key.name.c_str()) < 0;
}

class Lister {
 public:
  Lister(const Snapshot& snapshot, Dictionary& dictionary, const TrackChoices& choices)
      : snapshot_(snapshot), dictionary_(dictionary), choices_(choices) {
    for (const SeriesIndex series_index : snapshot.series.indices()) {
      const Series& series = *snapshot.series[series_index];
      if (belongs_to_thread(series.kind) && !is_link(series.kind)) notes_[series.track].push_back(series_index);
      if (is_link(series.kind)) links_[identity_of(series.track)].push_back(series_index);
      if (series.kind == SeriesKind::load) loads_.try_emplace(series.process, series_index);
      if (series.kind == SeriesKind::chart && series.core != kNoCore)
        members_[{series.stream, series.family}].push_back(series_index);
    }
  }

  std::vector<Entry> list() {
    if (choices_.xray) add({DisplayKind::legend, 0});
    for (const std::string& function : choices_.functions) {
      if (dictionary_.find_name(function) || LineScan::create(dictionary_, function) != nullptr)
        add({DisplayKind::function, dictionary_.add_name(function)});
    }
    for (const SeriesIndex series_index : snapshot_.series.indices()) add_series(series_index);
    add_threads();
    add_groups();
    add_headers();
    return std::move(entries_);
  }

 private:
  /// A key that is equal for all the tracks of one thread.
  [[nodiscard]] std::pair<ProcessIndex, uint64_t> identity_of(TrackIndex track_index) const {
    const Track& track = subject_of(snapshot_, *snapshot_.tracks[track_index]);
    const bool is_system_thread = track.traits().is_thread && !track.is_of_handlers;
    return {track.process, is_system_thread ? track.system_id : uint64_t{track_index + 1} << 32U};
  }

  Entry& add(TrackId id) { return entries_.emplace_back(entry_for(id, id.kind)); }

  Entry entry_for(TrackId id, DisplayKind key_kind) {
    std::string name = id.traits().has_process ? printable(snapshot_.processes[id.process_index()].name)
                                               : track_title(snapshot_, dictionary_, id);
    const uint32_t nth = counts_[static_cast<char>(key_kind) + name]++;
    const std::optional<ProcessIndex> process = process_of(snapshot_, id);
    const bool is_foreign = process.value_or(kNoProcess) != kNoProcess && snapshot_.processes[*process].is_foreign;
    return {{id, {key_kind, std::move(name), nth}}, process, is_foreign};
  }

  void add_series(SeriesIndex series_index) {
    const Series& series = *snapshot_.series[series_index];
    if (series.kind == SeriesKind::counter) add({DisplayKind::counter, series_index});
    if (series.kind == SeriesKind::frames) add({DisplayKind::frames, series_index});
    if (series.kind == SeriesKind::messages)
      add({DisplayKind::messages, series_index}).rank = {series.signal != Signal::none ? 1 : 0, 0};
    if (series.kind != SeriesKind::chart || series.core != kNoCore) return;
    if (const std::string& name = dictionary_.text(series.name); name == kIdleName || name == kKernelName) {
      add({DisplayKind::cpu_share, series_index});
      return;
    }
    const std::vector<SeriesIndex> members = std::exchange(members_[{series.stream, series.family}], {});
    Entry& whole = add({members.empty() ? DisplayKind::chart : DisplayKind::chart_family, series_index});
    whole.rank = {series_index, 0};
    if (choices_.is_collapsed(whole.key)) return;
    for (const SeriesIndex member : members)
      add({DisplayKind::chart, member}).rank = {series_index, snapshot_.series[member]->core + 1};
  }

  void add_notes_of(TrackIndex track_index, Entry& entry) {
    if (const auto found = notes_.find(track_index); found != notes_.end())
      entry.notes.insert(entry.notes.end(), found->second.begin(), found->second.end());
  }

  void add_links_of(TrackIndex track_index, Entry& entry) {
    if (const auto found = links_.find(identity_of(track_index)); found != links_.end())
      entry.notes.insert(entry.notes.end(), found->second.begin(), found->second.end());
  }

  void set_rank(const Track& track, Entry& entry) const {
    // An importer has put its threads in order, and the rows of those that overlap go with them. Its spans have many
    // names, which read best in the order of their starts.
    if ((track.kind == TrackKind::zones || track.kind == TrackKind::spans) &&
        snapshot_.streams[track.stream].is_imported) {
      entry.rank = {rank_of(track.kind, has_zones_), track.parent != kNoTrack ? track.parent : entry.id.track_index()};
      return;
    }
    entry.rank = {rank_of(track.kind, has_zones_),
                  !track.traits().is_group && track.system_id == snapshot_.processes[track.process].pid ? 0 : 1};
  }

  /// A member comes later in the snapshot than its parent.
  void add_groups() {
    std::map<TrackIndex, size_t> heads;
    for (const TrackIndex track_index : snapshot_.tracks.indices()) {
      const Track& track = *snapshot_.tracks[track_index];
      if (!is_in_group(snapshot_, {DisplayKind::zones, track_index}) || track.process == kNoProcess) continue;
      Entry entry = entry_for({DisplayKind::zones, track_index}, DisplayKind::group);
      add_notes_of(track_index, entry);
      if (track.kind == TrackKind::task || track.kind == TrackKind::lock_user) add_links_of(track_index, entry);
      if (const auto head = heads.find(track.parent); head != heads.end()) {
        entry.is_member = true;
        entries_[head->second].under.push_back(std::move(entry));
        continue;
      }
      // Waiters on a condition or a thread say little, so those locks start folded. Other locks start unfolded, to show
      // their holders.
      const std::string& kind = dictionary_.text(track.unit);
      const bool starts_folded = track.kind != TrackKind::lock || kind == "condition" || kind == "thread";
      entry.is_folded = choices_.toggled.contains(entry.key) != starts_folded;
      set_rank(track, entry);
      heads[track_index] = entries_.size();
      entries_.push_back(std::move(entry));
    }
  }

  /// A schedule is drawn with its thread's zones and samples, and has a track of its own only if there are none.
  void add_threads() {
    std::set<TrackIndex> drawn;
    std::set<std::pair<uint32_t, uint32_t>> cores;  // by recording and number
    for (const bool are_schedules : {false, true}) {
      for (const TrackIndex track_index : snapshot_.tracks.indices()) {
        const Track& track = *snapshot_.tracks[track_index];
        if ((!track.traits().is_thread && track.kind != TrackKind::core) ||
            (track.kind == TrackKind::schedule) != are_schedules)
          continue;
        if (track.kind == TrackKind::core) {
          const uint32_t recording = snapshot_.streams[track.stream].origin.recording;
          if (!cores.emplace(recording, track.system_id).second) continue;
          Entry& core = add({DisplayKind::core, track_index});
          core.rank = {recording, 0};
          add_notes_of(track_index, core);
          continue;
        }
        if (track.process == kNoProcess || (track.depth == 0 && !notes_.contains(track_index))) continue;
        if (are_schedules &&
            (track.schedule != track_index || drawn.contains(track_index) || track.name == kServerThreadName))
          continue;
        drawn.insert(track.schedule);
        Entry& entry = add({DisplayKind::zones, track_index});
        has_zones_ |= track.kind == TrackKind::zones;
        set_rank(track, entry);
        add_links_of(track_index, entry);
        add_notes_of(track_index, entry);
        if (!are_schedules) add_notes_of(track.schedule, entry);
      }
    }
  }

  void add_headers() {
    const bool has_system =
        std::any_of(entries_.begin(), entries_.end(), [](const Entry& entry) { return entry.process == kNoProcess; });
    if (has_system) add({DisplayKind::system, 0});
    if (snapshot_.processes.size() == 1 && !has_system) return;
    for (const ProcessIndex process_index : snapshot_.processes.indices()) {
      Entry& entry =
          add({snapshot_.processes[process_index].is_foreign ? DisplayKind::foreign_process : DisplayKind::process,
               process_index});
      if (const auto load = loads_.find(process_index); load != loads_.end()) entry.notes = {load->second};
    }
  }

  const Snapshot& snapshot_;
  Dictionary& dictionary_;
  const TrackChoices& choices_;
  std::map<TrackIndex, std::vector<SeriesIndex>> notes_;                     // by thread
  std::map<ProcessIndex, SeriesIndex> loads_;                                // by process
  std::map<std::pair<uint32_t, NameId>, std::vector<SeriesIndex>> members_;  // by stream and family
  std::map<std::pair<ProcessIndex, uint64_t>, std::vector<SeriesIndex>> links_;
  std::unordered_map<std::string, uint32_t> counts_;
  bool has_zones_ = false;
  std::vector<Entry> entries_;
};

void apply(const TrackChoices::Move& move, std::vector<Entry>& entries) {
  const auto find_entry = [&](const TrackKey& key) {
    return std::find_if(entries.begin(), entries.end(), [&](const Entry& entry) { return entry.key == key; });
  };
  const auto from = find_entry(move.track);
  const auto beside = find_entry(move.beside);
  if (from == entries.end() || beside == entries.end() || from->process != beside->process) return;
  const auto to = beside + (move.goes_after ? 1 : 0);
  if (to <= from) std::rotate(to, from, from + 1);
  if (to > from) std::rotate(from, from + 1, to);
}

/// Puts each group's members after it, as far as it is unfolded.
std::vector<Entry> unfold(const Snapshot& snapshot, const TrackChoices& choices, std::vector<Entry> heads) {
  std::vector<Entry> entries;
  entries.reserve(heads.size());
  for (Entry& head : heads) {
    std::vector<Entry> under = std::move(head.under);
    const TrackKind kind = under.empty() ? TrackKind::zones : snapshot.tracks[head.id.track_index()]->kind;
    const size_t always = traits_of(kind).has_overlap_rows ? kFoldedRows - 1 : 0;
    head.members = under.size() > always ? static_cast<uint32_t>(under.size()) : 0;
    if (kind == TrackKind::lock) std::stable_sort(under.begin(), under.end(), comes_before);
    if (head.is_folded) under.resize(std::min(under.size(), always));
    if (choices.hidden.contains(head.key)) under.clear();
    entries.push_back(std::move(head));
    std::move(under.begin(), under.end(), std::back_inserter(entries));
  }
  return entries;
}

/// Tells apart the cores and charts of the recordings in a merged capture: by machine, or else by program.
std::string recording_suffix(const Snapshot& snapshot, uint32_t stream) {
  if (snapshot.streams.back().origin.recording == 0) return {};
  const Stream& own = snapshot.streams[stream];
  const bool has_one_machine = std::ranges::all_of(
      snapshot.streams, [&](const Stream& each) { return each.is_imported || each.machine == own.machine; });
  const auto program = std::ranges::find_if(snapshot.tracks, [&](const auto& thread) {
    return snapshot.streams[thread->stream].origin.recording == own.origin.recording && thread->process != kNoProcess &&
           !is_foreign(snapshot, *thread);
  });
  if (!has_one_machine || program == snapshot.tracks.end())
    return " · " + printable(snapshot.machines[own.machine].host);
  return " · " + title_of(snapshot.processes[(*program)->process]);
}

/// What the choices say of all of a process's tracks.
struct Group {
  bool is_hidden = false;
  bool is_collapsed = false;
  bool passes = false;
  bool has_tracks = false;
};

/// Removes the tracks that the choices leave out, and returns their number. A process's header stays while any of its
/// tracks does.
size_t narrow(const Snapshot& snapshot, const TrackChoices& choices, const std::function<bool(TrackId)>& is_active,
              std::vector<Entry>& entries) {
  std::map<std::optional<ProcessIndex>, Group> groups;
  for (const ProcessIndex process_index : snapshot.processes.indices()) {
    groups[process_index].passes = choices.filter.matches(title_of(snapshot, process_index));
  }
  for (const Entry& entry : entries) {
    if (!entry.id.traits().is_header) continue;
    groups[entry.process].is_hidden = choices.hidden.contains(entry.key);
    groups[entry.process].is_collapsed = choices.is_collapsed(entry.key);
  }
  // A member's row does not repeat its head's name.
  std::set<TrackIndex> heads;
  for (const Entry& entry : entries) {
    if (entry.is_member && choices.filter.matches(entry.key.name))
      heads.insert(snapshot.tracks[entry.id.track_index()]->parent);
  }
  const auto passes = [&](const Entry& entry) {
    return entry.id.kind == DisplayKind::cpu_share || choices.filter.matches(entry.key.name) ||
           (entry.id.kind == DisplayKind::zones && heads.contains(entry.id.track_index()));
  };
  size_t count = 0;
  std::erase_if(entries, [&](const Entry& entry) {
    if (entry.id.traits().is_header) return false;
    const bool is_wanted = is_switched_on(snapshot, choices, entry.id) && !choices.hidden.contains(entry.key) &&
                           is_in_context(snapshot, choices.context, entry.id);
    if (is_wanted && choices.is_kept(entry.key)) return false;
    Group& group = groups[entry.process];
    const bool stays =
        is_wanted && !group.is_hidden && (group.passes || passes(entry)) && (!is_active || is_active(entry.id));
    group.has_tracks |= stays;
    count += stays ? 0 : 1;
    return !stays || group.is_collapsed;
  });
  std::erase_if(entries,
                [&](const Entry& entry) { return entry.id.traits().is_header && !groups[entry.process].has_tracks; });
  return count;
}

}  // namespace

TrackList list_tracks(const Snapshot& snapshot, Dictionary& dictionary, const TrackChoices& choices,
                      const std::function<bool(TrackId)>& is_active) {
  std::vector<Entry> entries = Lister(snapshot, dictionary, choices).list();
  std::stable_sort(entries.begin(), entries.end(), comes_before);
  for (const TrackChoices::Move& move : choices.moves) apply(move, entries);
  entries = unfold(snapshot, choices, std::move(entries));
  const size_t left_out = narrow(snapshot, choices, is_active, entries);
  return {{std::make_move_iterator(entries.begin()), std::make_move_iterator(entries.end())}, left_out};
}

const TrackTraits& track_traits(const Snapshot& snapshot, TrackId id) {
  return id.traits().has_track ? snapshot.tracks[id.track_index()]->traits() : kUnknownTrackTraits;
}

bool is_in_group(const Snapshot& snapshot, TrackId id) {
  const TrackTraits& traits = track_traits(snapshot, id);
  return traits.is_group || traits.is_member;
}

std::optional<ProcessIndex> process_of(const Snapshot& snapshot, TrackId id) {
  switch (id.kind) {
    case DisplayKind::legend: return std::nullopt;
    case DisplayKind::function: return snapshot.processes.size() == 1 ? std::optional(ProcessIndex(0)) : std::nullopt;
    case DisplayKind::process:
    case DisplayKind::foreign_process: return id.process_index();
    case DisplayKind::zones: return snapshot.tracks[id.track_index()]->process;
    case DisplayKind::frames:
    case DisplayKind::messages:
    case DisplayKind::counter: return snapshot.series[id.series_index()]->process;
    default: return kNoProcess;
  }
}

std::string track_title(const Snapshot& snapshot, const Dictionary& dictionary, TrackId id) {
  switch (id.kind) {
    case DisplayKind::legend: return "X-Ray";
    case DisplayKind::system: return "System";
    case DisplayKind::process:
    case DisplayKind::foreign_process: return title_of(snapshot, id.process_index());
    case DisplayKind::core:
    case DisplayKind::zones: {
      const Track& track = *snapshot.tracks[id.track_index()];
      if (id.kind == DisplayKind::core) return printable(name_of(track)) + recording_suffix(snapshot, track.stream);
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
        return printable(dictionary.text(series.name)) + recording_suffix(snapshot, series.stream);
      return printable(dictionary.text(series.name)) + (series.signal == Signal::memory ? " · live" : "");
    }
  }
}

}  // namespace kymo::viewer
