// Groups the tracks of each thread, the threads of each pool and the tasks, and chooses how much room they start with.
#include <fmt/core.h>

#include "client/analysis/imbalance/peers.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/scope.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/capture/model/thread_lives.hpp"
#include "client/viewer/timeline/listing/entries.hpp"

namespace kymo::viewer {
namespace {

/// About as many rows of zones as leave room for the other tracks on one screen.
constexpr uint32_t kRowsPerScreen = 24;

const Track& track_of(const ListSource& source, const Entry& entry) {
  return *source.snapshot.tracks[entry.id.track_index()];
}

bool is_instrumented(const Track& track) {
  return track.kind == TrackKind::zones || track.kind == TrackKind::carrier;
}

bool is_main_thread(const ListSource& source, const Entry& entry) {
  const Track& track = subject_of(source.snapshot, track_of(source, entry));
  return track.system_id == source.snapshot.processes[track.process].pid;
}

/// A thread with zones is never idle: one that hardly ran may be the one that hangs.
bool is_idle_thread(const ListSource& source, const Entry& thread) {
  constexpr Nanos kIdlePart = 50;
  const std::optional<Nanos> busy = source.activity.of(thread.id.track_index());
  return busy && *busy < source.activity.greatest() / kIdlePart && !is_instrumented(track_of(source, thread));
}

std::string label_of_part(const ListSource& source, const Track& track, bool has_one_event) {
  if (track.kind == TrackKind::carrier) return "tasks";
  if (track.kind == TrackKind::samples)
    return has_one_event ? "samples" : printable(source.dictionary.text(track.event));
  return track.parent != kNoTrack ? "overlaps" : printable(name_of(track));
}

void set_form(const ListSource& source, Form automatic, Entry& entry) {
  entry.decide_folding(source.choices,
                       (automatic != Form::rows || entry.most_rows != UINT32_MAX) && !source.choices.expands_threads);
  entry.form = entry.is_folded_by_user ? Form::heat : entry.is_folded ? automatic : Form::rows;
  if (!entry.is_folded) entry.most_rows = UINT32_MAX;
  // A thread whose stacks are only cut short keeps its other tracks.
  entry.shown_while_folded = entry.form == Form::rows ? SIZE_MAX : 0;
  entry.sources.clear();
  if (entry.form != Form::compact) return;
  for (const Entry& part : entry.under) {
    if (part.id.traits().has_track && track_of(source, part).kind == TrackKind::carrier)
      entry.sources.push_back(part.id.track_index());
  }
  entry.sources.push_back(entry.id.track_index());
}

/// Keeps the locks that the thread used most, and gives them a row.
void add_lock_waits(const ListSource& source, Entry& thread) {
  constexpr size_t kMostLocks = 16;
  if (thread.locks.empty()) return;
  std::ranges::stable_sort(thread.locks, std::greater(),
                           [&](TrackIndex each) { return source.snapshot.tracks[each]->zones; });
  Entry waits;
  waits.label =
      thread.locks.size() > kMostLocks ? fmt::format("{} of {} locks", kMostLocks, thread.locks.size()) : "locks";
  thread.locks.resize(std::min(thread.locks.size(), kMostLocks));
  waits.id = {DisplayKind::lock_waits, thread.id.index};
  waits.key = {DisplayKind::lock_waits, thread.key.name + " · locks", thread.key.nth};
  waits.process = thread.process;
  waits.machine = thread.machine;
  waits.role = ThreadRole::part;
  waits.sources = thread.locks;
  if (!source.choices.hidden.contains(waits.key)) thread.under.push_back(std::move(waits));
}

/// `tracks` are all of one thread.
Entry thread_entry(const ListSource& source, Entries tracks, bool has_one_event) {
  std::ranges::stable_sort(tracks, {}, [&](const Entry& entry) {
    const Track& track = track_of(source, entry);
    return std::tuple(track.traits().rank, track.is_of_handlers, entry.key.kind == DisplayKind::group);
  });
  Entry thread = std::move(tracks[0]);
  for (Entry& part : std::span(tracks).subspan(1)) {
    const Track& track = track_of(source, part);
    part.role = ThreadRole::part;
    part.label = label_of_part(source, track, has_one_event);
    part.locks.clear();
    set_form(source, track.kind == TrackKind::samples ? Form::compact : Form::rows, part);
    thread.part_keys.push_back(part.key);
    thread.under.push_back(std::move(part));
  }
  add_lock_waits(source, thread);
  if (const Track& track = track_of(source, thread); track.kind == TrackKind::samples && has_one_event)
    thread.label = printable(name_of(track));
  thread.busy = source.activity.of(thread.id.track_index()).value_or(0);
  thread.start = life_of(source.snapshot, thread.id.track_index()).begin;
  thread.is_idle = is_idle_thread(source, thread);
  return thread;
}

/// The threads that have only samples share a screen: the more of them are busy, the fewer levels each starts with.
void choose_form(const ListSource& source, size_t busy_sampled_threads, Entry& thread) {
  constexpr uint32_t kLeastLevels = 3;
  const Track& track = track_of(source, thread);
  if (track.kind == TrackKind::schedule) {
    thread.form = Form::heat;
    return;
  }
  if (thread.is_idle && source.choices.filter.source().empty()) return set_form(source, Form::heat, thread);
  if (track.kind != TrackKind::samples) return set_form(source, Form::rows, thread);
  constexpr uint32_t kSampledRows = 20;
  const auto levels = static_cast<uint32_t>(kSampledRows / std::max<size_t>(busy_sampled_threads, 1));
  if (levels >= kLeastLevels && levels < track.depth) thread.most_rows = levels;
  set_form(source, levels < kLeastLevels ? Form::compact : Form::rows, thread);
}

/// Threads of one name get their ids beside it. Those that were never named have that of their process.
void tag_namesakes(const ListSource& source, Entries& threads) {
  std::map<std::string_view, size_t> counts;
  for (const Entry& thread : threads) ++counts[track_of(source, thread).name];
  for (Entry& thread : threads) {
    const Track& track = subject_of(source.snapshot, track_of(source, thread));
    const bool is_ambiguous = counts[track.name] > 1 || track.name == source.snapshot.processes[track.process].name;
    if (is_ambiguous && !track.name.empty() && track.system_id < kFirstMadeUpId)
      thread.tag = fmt::format("tid {}", track.system_id);
  }
}

/// The threads of a pool start compact if they would not fit on a screen.
void make_room_for(const ListSource& source, Entries& threads) {
  size_t rows = 0;
  for (const Entry& thread : threads) {
    if (!is_instrumented(track_of(source, thread))) continue;
    rows += track_of(source, thread).depth;
    for (const Entry& part : thread.under)
      rows += part.id.traits().has_track && is_instrumented(track_of(source, part)) ? track_of(source, part).depth : 1;
  }
  for (Entry& thread : threads) {
    if (rows > kRowsPerScreen && is_instrumented(track_of(source, thread))) set_form(source, Form::compact, thread);
  }
}

}  // namespace

void group_threads(const ListSource& source, Entries& entries) {
  const bool has_one_event = sampled_events(source.snapshot).size() == 1;
  std::map<ThreadIdentity, size_t> positions;
  std::vector<Entries> threads;
  Entries result;
  result.reserve(entries.size());
  for (Entry& entry : entries) {
    if (entry.role == ThreadRole::none) {
      result.push_back(std::move(entry));
    } else if (source.choices.is_kept(entry.key)) {
      threads.emplace_back().push_back(std::move(entry));
    } else {
      const auto [found, is_new] =
          positions.try_emplace(thread_identity(source.snapshot, entry.id.track_index()), threads.size());
      (is_new ? threads.emplace_back() : threads[found->second]).push_back(std::move(entry));
    }
  }
  const size_t first = result.size();
  size_t busy_sampled_threads = 0;
  for (Entries& tracks : threads) {
    const Entry& thread = result.emplace_back(thread_entry(source, std::move(tracks), has_one_event));
    busy_sampled_threads += track_of(source, thread).kind == TrackKind::samples && !thread.is_idle ? 1 : 0;
  }
  for (Entry& thread : std::span(result).subspan(first)) {
    if (source.choices.is_kept(thread.key)) thread.under.clear();
    choose_form(source, busy_sampled_threads, thread);
  }
  entries = std::move(result);
}

void group_pools(const ListSource& source, Entries& entries) {
  std::map<std::string, Entries> pools;
  Entries result;
  result.reserve(entries.size());
  for (Entry& entry : entries) {
    const bool may_join = entry.role == ThreadRole::thread && !is_main_thread(source, entry);
    const std::string name = may_join ? printable(pool_of_thread(name_of(track_of(source, entry)))) : "";
    (name.empty() ? result : pools[name]).push_back(std::move(entry));
  }
  for (auto& [name, threads] : pools) {
    tag_namesakes(source, threads);
    if (threads.size() < kLeastPool) {
      std::ranges::move(threads, std::back_inserter(result));
      continue;
    }
    make_room_for(source, threads);
    sort_entries(source.choices.order, threads);
    const std::optional<ProcessIndex> process = threads[0].process;
    Entry pool = pool_entry(source, name, process, std::move(threads));
    if (!source.choices.hidden.contains(pool.key)) result.push_back(std::move(pool));
  }
  entries = std::move(result);
}

void group_tasks(const ListSource& source, Entries& entries) {
  const auto is_of_kind = [&](const Entry& entry, TrackKind kind) {
    return entry.id.kind == DisplayKind::zones && track_of(source, entry).kind == kind;
  };
  // A capture of release 0.1.0 has only the tasks' names on its workers.
  const auto shows_zones_of_tasks = [&](const Entry& entry) {
    return is_of_kind(entry, TrackKind::carrier) && track_of(source, entry).depth > 1;
  };
  if (std::ranges::none_of(entries, [&](const Entry& entry) {
        return shows_zones_of_tasks(entry) || std::ranges::any_of(entry.under, shows_zones_of_tasks);
      }))
    return;
  const auto first = std::stable_partition(entries.begin(), entries.end(),
                                           [&](const Entry& entry) { return !is_of_kind(entry, TrackKind::task); });
  if (first == entries.end()) return;
  Entry tasks = heading_entry(DisplayKind::pool, "Tasks by name", first->process);
  tasks.rank = {traits_of(TrackKind::task).rank, 0};
  tasks.under.assign(std::make_move_iterator(first), std::make_move_iterator(entries.end()));
  entries.erase(first, entries.end());
  tasks.tag = count_of(tasks.under.size(), "name");
  tasks.decide_folding(source.choices, !tasks.holds_kept(source.choices));
  sort_entries(TrackOrder::name, tasks.under);
  if (!source.choices.hidden.contains(tasks.key)) entries.push_back(std::move(tasks));
}

}  // namespace kymo::viewer
