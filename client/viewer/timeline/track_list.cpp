#include "client/viewer/timeline/track_list.hpp"

#include <cstring>
#include <map>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/scope.hpp"
#include "client/analysis/search/line_scan.hpp"
#include "client/capture/model/text.hpp"

namespace kymo {
namespace {

struct Entry : ListedTrack {
  std::optional<uint32_t> process;
  bool is_foreign = false;
  std::pair<uint32_t, uint32_t> rank;  // within its kind
  std::vector<Entry> under;            // its members, until all are in order
};

bool is_group(Role role) {
  return role == Role::state || role == Role::lock || role == Role::task || role == Role::spans;
}

/// States are few and explain the rest. Sampled stacks are deep, and would push all else out of view.
uint32_t rank_of(Role role, bool has_zones) {
  switch (role) {
    case Role::state: return 0;
    case Role::task: return 2;
    case Role::spans: return 3;
    case Role::lock: return has_zones ? 4 : 7;
    case Role::samples: return 5;
    case Role::schedule: return 6;
    default: return 1;
  }
}

bool is_switched_on(const Snapshot& snapshot, const TrackChoices& choices, TrackId id) {
  if (id.kind == TrackKind::thread || id.kind == TrackKind::core) {
    const Role role = snapshot.threads[id.place]->role;
    return role == Role::state || role == Role::state_value ? choices.shows_data : choices.shows_code;
  }
  if (id.kind == TrackKind::frames || id.kind == TrackKind::messages) return choices.shows_auxiliary;
  if (!is_chart(id.kind)) return true;
  const Signal signal = snapshot.series[id.place]->signal;
  return signal == Signal::digital || signal == Signal::analog ? choices.shows_auxiliary : choices.shows_data;
}

bool is_in_context(const Snapshot& snapshot, const Context& context, TrackId id) {
  if (context.kind == Context::Kind::all || (id.kind != TrackKind::thread && id.kind != TrackKind::core)) return true;
  const Thread& thread = *snapshot.threads[id.place];
  if (thread.role == Role::state || thread.role == Role::state_value) return true;
  if (context.kind == Context::Kind::task) return thread.role == Role::task && thread.name == context.task;
  if (thread.role == Role::core) return thread.system_id == context.core;
  return thread.role <= Role::schedule || (thread.role == Role::task && context.kind == Context::Kind::core);
}

/// The program, the system, and then other programs. Within each by kind and rank, and then by names as people sort
/// them: "worker 2" before "worker 10".
bool comes_before(const Entry& left, const Entry& right) {
  const auto rank = [](const Entry& entry) {
    const bool has_packets = entry.id.kind == TrackKind::messages && entry.rank.first != 0;
    const TrackKind kind = entry.id.kind == TrackKind::family ? TrackKind::chart
                           : has_packets                      ? TrackKind::counter
                                                              : entry.id.kind;
    return std::tuple(entry.is_foreign, entry.process, kind, entry.rank);
  };
  return rank(left) != rank(right) ? rank(left) < rank(right)
                                   : strverscmp(left.key.name.c_str(), right.key.name.c_str()) < 0;
}

class Lister {
 public:
  Lister(const Snapshot& snapshot, Dictionary& dictionary, const TrackChoices& choices)
      : snapshot_(snapshot), dictionary_(dictionary), choices_(choices) {
    for (uint32_t place = 0; place < snapshot.series.size(); ++place) {
      const Series& series = *snapshot.series[place];
      if (belongs_to_thread(series.kind) && !is_link(series.kind)) notes_[series.thread].push_back(place);
      if (is_link(series.kind)) links_[identity_of(series.thread)].push_back(place);
      if (series.kind == SeriesKind::load) loads_.try_emplace(series.process, place);
      if (series.kind == SeriesKind::chart && series.core != kNoCore)
        members_[{series.stream, series.family}].push_back(place);
    }
  }

  std::vector<Entry> list() {
    if (choices_.xray) add({TrackKind::legend, 0});
    for (const std::string& function : choices_.functions) {
      if (dictionary_.find_name(function) || LineScan::create(dictionary_, function) != nullptr)
        add({TrackKind::function, dictionary_.add_name(function)});
    }
    for (uint32_t place = 0; place < snapshot_.series.size(); ++place) add_series(place);
    add_threads();
    add_groups();
    add_headers();
    return std::move(entries_);
  }

 private:
  /// The same for all of one thread's tracks.
  [[nodiscard]] std::pair<uint32_t, uint64_t> identity_of(uint32_t place) const {
    const Thread& thread = subject_of(snapshot_, *snapshot_.threads[place]);
    const bool is_system_thread = thread.role <= Role::schedule && !thread.is_of_handlers;
    return {thread.process, is_system_thread ? thread.system_id : uint64_t{place + 1} << 32U};
  }

  Entry& add(TrackId id) { return entries_.emplace_back(entry_for(id, id.kind)); }

  Entry entry_for(TrackId id, TrackKind key_kind) {
    const bool is_process = id.kind == TrackKind::process || id.kind == TrackKind::other;
    std::string name =
        is_process ? printable(snapshot_.processes[id.place].name) : title_of(snapshot_, dictionary_, id);
    const uint32_t nth = counts_[static_cast<char>(key_kind) + name]++;
    const std::optional<uint32_t> process = process_of(snapshot_, id);
    const bool is_foreign = process.value_or(kNowhere) != kNowhere && snapshot_.processes[*process].is_foreign;
    return {{id, {key_kind, std::move(name), nth}}, process, is_foreign};
  }

  void add_series(uint32_t place) {
    const Series& series = *snapshot_.series[place];
    if (series.kind == SeriesKind::counter) add({TrackKind::counter, place});
    if (series.kind == SeriesKind::frames) add({TrackKind::frames, place});
    if (series.kind == SeriesKind::messages)
      add({TrackKind::messages, place}).rank = {series.signal != Signal::none ? 1 : 0, 0};
    if (series.kind != SeriesKind::chart || series.core != kNoCore) return;
    if (const std::string& name = dictionary_.text(series.name); name == kIdleName || name == kKernelName) {
      add({TrackKind::share, place});
      return;
    }
    const std::vector<uint32_t> members = std::exchange(members_[{series.stream, series.family}], {});
    Entry& whole = add({members.empty() ? TrackKind::chart : TrackKind::family, place});
    whole.rank = {place, 0};
    if (choices_.is_collapsed(whole.key)) return;
    for (const uint32_t member : members)
      add({TrackKind::chart, member}).rank = {place, snapshot_.series[member]->core + 1};
  }

  void add_notes_of(uint32_t thread, Entry& entry) {
    if (const auto found = notes_.find(thread); found != notes_.end())
      entry.notes.insert(entry.notes.end(), found->second.begin(), found->second.end());
  }

  void add_links_of(uint32_t thread, Entry& entry) {
    if (const auto found = links_.find(identity_of(thread)); found != links_.end())
      entry.notes.insert(entry.notes.end(), found->second.begin(), found->second.end());
  }

  void set_rank(const Thread& thread, Entry& entry) const {
    // An importer has put its threads in order, and the rows of those that overlap go with them. Its spans have many
    // names, which read best in the order of their starts.
    if ((thread.role == Role::zones || thread.role == Role::spans) && snapshot_.streams[thread.stream].host.empty()) {
      entry.rank = {rank_of(thread.role, has_zones_), thread.parent != kNowhere ? thread.parent : entry.id.place};
      return;
    }
    entry.rank = {rank_of(thread.role, has_zones_),
                  !is_group(thread.role) && thread.system_id == snapshot_.processes[thread.process].pid ? 0 : 1};
  }

  /// A member comes later in the snapshot than its parent.
  void add_groups() {
    std::map<uint32_t, size_t> heads;
    for (uint32_t place = 0; place < snapshot_.threads.size(); ++place) {
      const Thread& thread = *snapshot_.threads[place];
      if ((!is_group(thread.role) && !is_member(thread.role)) || thread.process == kNowhere) continue;
      Entry entry = entry_for({TrackKind::thread, place}, TrackKind::group);
      add_notes_of(place, entry);
      if (thread.role == Role::task || thread.role == Role::lock_user) add_links_of(place, entry);
      if (const auto head = heads.find(thread.parent); head != heads.end()) {
        entry.is_member = true;
        entries_[head->second].under.push_back(std::move(entry));
        continue;
      }
      // Who is idle on a condition says little, where who holds a mutex says all.
      const std::string& kind = dictionary_.text(thread.unit);
      const bool starts_folded = thread.role != Role::lock || kind == "condition" || kind == "thread";
      entry.is_folded = choices_.toggled.contains(entry.key) != starts_folded;
      set_rank(thread, entry);
      heads[place] = entries_.size();
      entries_.push_back(std::move(entry));
    }
  }

  /// A schedule is drawn with its thread's zones and samples, and has a track of its own only if there are none.
  void add_threads() {
    std::set<uint32_t> drawn;
    std::set<std::pair<uint32_t, uint32_t>> cores;  // by recording and number
    for (const bool are_schedules : {false, true}) {
      for (uint32_t place = 0; place < snapshot_.threads.size(); ++place) {
        const Thread& thread = *snapshot_.threads[place];
        if (thread.role > Role::core || (thread.role == Role::schedule) != are_schedules) continue;
        if (thread.role == Role::core) {
          const uint32_t recording = snapshot_.streams[thread.stream].origin.recording;
          if (!cores.emplace(recording, thread.system_id).second) continue;
          Entry& core = add({TrackKind::core, place});
          core.rank = {recording, 0};
          add_notes_of(place, core);
          continue;
        }
        if (thread.process == kNowhere || (thread.depth == 0 && !notes_.contains(place))) continue;
        if (are_schedules && (thread.schedule != place || drawn.contains(place) || thread.name == kServerThreadName))
          continue;
        drawn.insert(thread.schedule);
        Entry& entry = add({TrackKind::thread, place});
        has_zones_ |= thread.role == Role::zones;
        set_rank(thread, entry);
        add_links_of(place, entry);
        add_notes_of(place, entry);
        if (!are_schedules) add_notes_of(thread.schedule, entry);
      }
    }
  }

  void add_headers() {
    const bool has_system =
        std::any_of(entries_.begin(), entries_.end(), [](const Entry& entry) { return entry.process == kNowhere; });
    if (has_system) add({TrackKind::system, 0});
    if (snapshot_.processes.size() == 1 && !has_system) return;
    for (uint32_t place = 0; place < snapshot_.processes.size(); ++place) {
      Entry& entry = add({snapshot_.processes[place].is_foreign ? TrackKind::other : TrackKind::process, place});
      if (const auto load = loads_.find(place); load != loads_.end()) entry.notes = {load->second};
    }
  }

  const Snapshot& snapshot_;
  Dictionary& dictionary_;
  const TrackChoices& choices_;
  std::map<uint32_t, std::vector<uint32_t>> notes_;                       // by thread
  std::map<uint32_t, uint32_t> loads_;                                    // by process
  std::map<std::pair<uint32_t, NameId>, std::vector<uint32_t>> members_;  // by stream and family
  std::map<std::pair<uint32_t, uint64_t>, std::vector<uint32_t>> links_;
  std::unordered_map<std::string, uint32_t> counts_;
  bool has_zones_ = false;
  std::vector<Entry> entries_;
};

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

/// Puts each group's members after it, as far as it is unfolded.
std::vector<Entry> unfold(const Snapshot& snapshot, const TrackChoices& choices, std::vector<Entry> heads) {
  std::vector<Entry> entries;
  entries.reserve(heads.size());
  for (Entry& head : heads) {
    std::vector<Entry> under = std::move(head.under);
    const Role role = under.empty() ? Role::zones : snapshot.threads[head.id.place]->role;
    const size_t always = role == Role::task || role == Role::spans ? kFoldedLanes - 1 : 0;
    head.members = under.size() > always ? static_cast<uint32_t>(under.size()) : 0;
    if (role == Role::lock) std::stable_sort(under.begin(), under.end(), comes_before);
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
  const bool has_one_host = std::ranges::all_of(
      snapshot.streams, [&](const Stream& each) { return each.host.empty() || each.host == own.host; });
  const auto program = std::ranges::find_if(snapshot.threads, [&](const auto& thread) {
    return snapshot.streams[thread->stream].origin.recording == own.origin.recording && thread->process != kNowhere &&
           !is_foreign(snapshot, *thread);
  });
  if (!has_one_host || program == snapshot.threads.end()) return " · " + printable(own.host);
  return " · " + title_of(snapshot.processes[(*program)->process]);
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
    if (!is_header(entry.id.kind)) continue;
    groups[entry.process].is_hidden = choices.hidden.contains(entry.key);
    groups[entry.process].is_collapsed = choices.is_collapsed(entry.key);
  }
  // A member's row does not repeat its head's name.
  std::set<uint32_t> heads;
  for (const Entry& entry : entries) {
    if (entry.is_member && choices.filter.matches(entry.key.name))
      heads.insert(snapshot.threads[entry.id.place]->parent);
  }
  const auto passes = [&](const Entry& entry) {
    return entry.id.kind == TrackKind::share || choices.filter.matches(entry.key.name) ||
           (entry.id.kind == TrackKind::thread && heads.contains(entry.id.place));
  };
  size_t count = 0;
  std::erase_if(entries, [&](const Entry& entry) {
    if (is_header(entry.id.kind)) return false;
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
                [&](const Entry& entry) { return is_header(entry.id.kind) && !groups[entry.process].has_tracks; });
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

std::optional<uint32_t> process_of(const Snapshot& snapshot, TrackId id) {
  switch (id.kind) {
    case TrackKind::legend: return std::nullopt;
    case TrackKind::function: return snapshot.processes.size() == 1 ? std::optional(0U) : std::nullopt;
    case TrackKind::process:
    case TrackKind::other: return id.place;
    case TrackKind::thread: return snapshot.threads[id.place]->process;
    case TrackKind::frames:
    case TrackKind::messages:
    case TrackKind::counter: return snapshot.series[id.place]->process;
    default: return kNowhere;
  }
}

std::string title_of(const Snapshot& snapshot, const Dictionary& dictionary, TrackId id) {
  switch (id.kind) {
    case TrackKind::legend: return "X-Ray";
    case TrackKind::system: return "System";
    case TrackKind::process:
    case TrackKind::other: return title_of(snapshot.processes[id.place]);
    case TrackKind::core:
    case TrackKind::thread: {
      const Thread& thread = *snapshot.threads[id.place];
      if (id.kind == TrackKind::core) return printable(name_of(thread)) + recording_suffix(snapshot, thread.stream);
      if (is_member(thread.role) && thread.parent != kNowhere)
        return printable(snapshot.threads[thread.parent]->name + (thread.role == Role::state_value ? " = " : " · ") +
                         name_of(thread));
      return printable(name_of(thread) + (thread.role == Role::samples   ? " · " + dictionary.text(thread.event)
                                          : thread.role == Role::carrier ? " · tasks"
                                                                         : ""));
    }
    case TrackKind::function: return printable(dictionary.text(id.place));
    default: {
      const Series& series = *snapshot.series[id.place];
      if (series.kind == SeriesKind::messages && series.signal == Signal::none) return "messages";
      if (series.kind == SeriesKind::chart)
        return printable(dictionary.text(series.name)) + recording_suffix(snapshot, series.stream);
      return printable(dictionary.text(series.name)) + (series.signal == Signal::memory ? " · live" : "");
    }
  }
}

}  // namespace kymo
