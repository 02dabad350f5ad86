// Makes an entry for each of a capture's tracks and series that the timeline can show.
#include <unordered_map>

#include "client/analysis/scope.hpp"
#include "client/analysis/search/line_scan.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/listing/entries.hpp"

namespace kymo::viewer {
namespace {

/// In a sampled program the stacks matter most, so its locks come last.
uint32_t rank_of(TrackKind kind, bool has_zones) {
  return kind == TrackKind::lock && !has_zones ? UINT32_MAX : traits_of(kind).rank;
}

/// The rows of functions, inspectors and plots draw on every process.
bool spans_processes(const Snapshot& snapshot, TrackId id) {
  return id.kind == DisplayKind::function ||
         (id.kind == DisplayKind::zones && id.track_index() >= snapshot.first_inspector) ||
         ((id.kind == DisplayKind::counter || id.kind == DisplayKind::chart) &&
          snapshot.series[id.series_index()]->signal == Signal::plot);
}

/// kNoProcess for the system. A row that spans processes has none when the program has several.
std::optional<ProcessIndex> process_of(const Snapshot& snapshot, TrackId id) {
  if (spans_processes(snapshot, id))
    return snapshot.processes.size() == 1 ? std::optional(ProcessIndex(0)) : std::nullopt;
  switch (id.kind) {
    case DisplayKind::legend:
    case DisplayKind::machine:
    case DisplayKind::machine_legend: return std::nullopt;
    case DisplayKind::process:
    case DisplayKind::foreign_process: return id.process_index();
    case DisplayKind::zones: return snapshot.tracks[id.track_index()]->process;
    case DisplayKind::frames:
    case DisplayKind::messages:
    case DisplayKind::counter: return snapshot.series[id.series_index()]->process;
    default: return kNoProcess;
  }
}

/// kNoMachine for a row that spans processes.
MachineIndex machine_showing(const Snapshot& snapshot, TrackId id) {
  if (spans_processes(snapshot, id)) return kNoMachine;
  if (id.traits().has_process) return snapshot.processes[id.process_index()].machine;
  if (id.traits().has_track) return machine_of(snapshot, *snapshot.tracks[id.track_index()]);
  switch (id.kind) {
    case DisplayKind::legend:
    case DisplayKind::system:
    case DisplayKind::machine:
    case DisplayKind::machine_legend: return id.machine_index();
    default: return machine_of(snapshot, *snapshot.series[id.series_index()]);
  }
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
    for (const TrackIndex track_index : snapshot.tracks.indices()) {
      const Track& track = *snapshot.tracks[track_index];
      if (track.subject == kNoTrack || track.process == kNoProcess) continue;
      if (track.kind == TrackKind::carrier) carriers_[track.subject] = track_index;
      if (track.kind == TrackKind::lock_user) locks_[thread_identity(snapshot, track_index)].push_back(track_index);
    }
  }

  Entries list() {
    if (choices_.xray && !has_machines_) add({DisplayKind::legend, 0});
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
    const std::optional<ProcessIndex> process = process_of(snapshot_, id);
    const MachineIndex machine = has_machines_ ? machine_showing(snapshot_, id) : kNoMachine;
    // Each machine has cores and charts of the same names. Under its header they go without the machine's.
    std::string label;
    if (machine != kNoMachine && process == kNoProcess) {
      label = name;
      name.append(" · ").append(printable(machine_name(snapshot_, machine)));
    }
    const uint32_t nth = counts_[static_cast<char>(key_kind) + name]++;
    const bool is_foreign = process.value_or(kNoProcess) != kNoProcess && snapshot_.processes[*process].is_foreign;
    Entry entry{{id, {key_kind, std::move(name), nth}, process}, is_foreign};
    entry.label = std::move(label);
    entry.machine = machine;
    return entry;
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
      if (track.traits().has_own_zones || track.kind == TrackKind::lock_user) add_links_of(track_index, entry);
      if (const auto head = heads.find(track.parent); head != heads.end()) {
        entry.is_member = true;
        entries_[head->second].under.push_back(std::move(entry));
        continue;
      }
      set_rank(track, entry);
      heads[track_index] = entries_.size();
      entries_.push_back(std::move(entry));
    }
  }

  /// A schedule is drawn with its thread's zones and samples, and has a track of its own only if there are none.
  void add_threads() {
    std::set<TrackIndex> drawn;
    // A watcher's cores have all processes. Without one, each program's have only its own threads.
    std::set<std::pair<uint32_t, MachineIndex>> watched;
    for (const Stream& stream : snapshot_.streams) {
      if (stream.process == kNoProcess || stream.is_imported) watched.emplace(stream.origin.recording, stream.machine);
    }
    std::set<std::tuple<uint32_t, MachineIndex, ProcessIndex, uint32_t>> cores;  // by recording, observer and number
    for (const bool are_schedules : {false, true}) {
      for (const TrackIndex track_index : snapshot_.tracks.indices()) {
        const Track& track = *snapshot_.tracks[track_index];
        if ((!track.traits().is_thread && track.kind != TrackKind::core) ||
            (track.kind == TrackKind::schedule) != are_schedules)
          continue;
        if (track.kind == TrackKind::core) {
          const Stream& stream = snapshot_.streams[track.stream];
          const uint32_t recording = stream.origin.recording;
          const ProcessIndex observer = watched.contains({recording, stream.machine}) ? kNoProcess : stream.process;
          if (!cores.emplace(recording, stream.machine, observer, track.system_id).second) continue;
          Entry& core = add({DisplayKind::core, track_index});
          core.rank = {recording, 0};
          add_notes_of(track_index, core);
          continue;
        }
        if (track.process == kNoProcess ||
            (track.depth == 0 && !notes_.contains(track_index) && !carriers_.contains(track_index)))
          continue;
        if (are_schedules &&
            (track.schedule != track_index || drawn.contains(track_index) || track.name == kServerThreadName))
          continue;
        drawn.insert(track.schedule);
        add_thread(track_index);
      }
    }
  }

  void add_thread(TrackIndex track_index) {
    const Track& track = *snapshot_.tracks[track_index];
    Entry& entry = add({DisplayKind::zones, track_index});
    entry.role = ThreadRole::thread;
    has_zones_ |= track.kind == TrackKind::zones;
    set_rank(track, entry);
    add_links_of(track_index, entry);
    add_notes_of(track_index, entry);
    if (track.kind != TrackKind::schedule) add_notes_of(track.schedule, entry);
    if (const auto locks = locks_.find(thread_identity(snapshot_, track_index)); locks != locks_.end())
      entry.locks = locks->second;

    const auto carrier = carriers_.find(track_index);
    if (carrier == carriers_.end()) return;
    Entry tasks = entry_for({DisplayKind::zones, carrier->second}, DisplayKind::group);
    // A worker that has no zones of its own shows its tasks in their place.
    if (track.depth == 0 && !choices_.hidden.contains(tasks.key) && !choices_.is_kept(tasks.key)) {
      entry.id = tasks.id;
      return;
    }
    tasks.role = ThreadRole::thread;
    tasks.rank = entry.rank;
    entries_.push_back(std::move(tasks));
  }

  void add_headers() {
    std::set<MachineIndex> systems;
    for (const Entry& entry : entries_) {
      if (entry.process == kNoProcess) systems.insert(has_machines_ ? entry.machine : MachineIndex(0));
    }
    for (const MachineIndex machine : systems) add({DisplayKind::system, machine});
    for (MachineIndex machine{0}; has_machines_ && machine < snapshot_.machines.size(); ++machine) {
      add({DisplayKind::machine, machine});
      if (choices_.xray) add({DisplayKind::machine_legend, machine});
    }
    if (snapshot_.processes.size() == 1 && systems.empty()) return;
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
  const bool has_machines_ = has_several_machines(snapshot_);
  std::map<TrackIndex, std::vector<SeriesIndex>> notes_;                     // by thread
  std::map<ProcessIndex, SeriesIndex> loads_;                                // by process
  std::map<std::pair<uint32_t, NameId>, std::vector<SeriesIndex>> members_;  // by stream and family
  std::map<std::pair<ProcessIndex, uint64_t>, std::vector<SeriesIndex>> links_;
  std::map<TrackIndex, TrackIndex> carriers_;  // by thread
  std::map<ThreadIdentity, std::vector<TrackIndex>> locks_;
  std::unordered_map<std::string, uint32_t> counts_;
  bool has_zones_ = false;
  Entries entries_;
};

}  // namespace

ThreadIdentity thread_identity(const Snapshot& snapshot, TrackIndex track_index) {
  const Track& track = subject_of(snapshot, *snapshot.tracks[track_index]);
  return {track.process, track.system_id, track.schedule};
}

Entries collect_entries(const ListSource& source) {
  return Lister(source.snapshot, source.dictionary, source.choices).list();
}

}  // namespace kymo::viewer
