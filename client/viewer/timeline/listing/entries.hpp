// The steps that make the list of tracks. They work on a tree of entries, which `list_tracks` then flattens.
#pragma once

#include <algorithm>

#include "client/viewer/timeline/listing/track_list.hpp"

namespace kymo::viewer {

struct Entry : ListedTrack {
  bool is_foreign = false;
  std::pair<uint32_t, uint32_t> rank;  // within its kind
  bool is_placeholder = false;         // it is left out, but another track was moved next to it
  bool is_idle = false;
  Nanos busy = 0;
  Nanos start = 0;
  std::vector<Entry> under;
  size_t shown_while_folded = 0;  // how many of `under`

  [[nodiscard]] size_t shown() const { return is_folded ? std::min(shown_while_folded, under.size()) : under.size(); }
  /// Whether folding would hide a track that the user keeps on top.
  [[nodiscard]] bool holds_kept(const TrackChoices& choices) const {
    return std::ranges::any_of(
        under, [&](const Entry& each) { return choices.is_kept(each.key) || each.holds_kept(choices); });
  }
  /// Sets the three fields on folding. `wants_folding` is what the entry's contents suggest.
  void decide_folding(const TrackChoices& choices, bool wants_folding) {
    is_folded_by_user = choices.is_collapsed(key);
    starts_folded = wants_folding;
    is_folded = is_folded_by_user || (starts_folded && !choices.opened.contains(key));
  }
};

using Entries = std::vector<Entry>;

/// An entry for each track, and a header for each process, and for each machine if there are several. Only the rows of
/// locks, states, tasks and spans are under their heads.
Entries collect_entries(const ListSource& source);

/// Removes what the choices leave out, and returns its number. A process's header stays while any of its tracks does.
size_t narrow_entries(const ListSource& source, Entries& entries);

/// Puts each thread's tracks under its first, and chooses their forms.
void group_threads(const ListSource& source, Entries& entries);

// These take the entries of one process.
void group_pools(const ListSource& source, Entries& entries);
void group_tasks(const ListSource& source, Entries& entries);
void group_counters(const ListSource& source, Entries& entries);
void sort_entries(TrackOrder order, Entries& entries);

/// Puts the entries under their processes, and those of one name under a pool, all in order. They are of one machine.
Entries group_processes(const ListSource& source, Entries entries);
/// Does that for each machine, and puts the result under the machine's header if it has one.
Entries group_machines(const ListSource& source, Entries entries);
/// Gives a heading the totals of the entries under it.
void sum_up(Entry& heading);

/// An entry that only heads others. Its id stays the same in later snapshots.
Entry heading_entry(DisplayKind kind, const std::string& name, std::optional<ProcessIndex> process);
/// The heading of threads of `process`, or without one, of processes. It starts folded if all of them are idle.
Entry pool_entry(const ListSource& source, const std::string& name, std::optional<ProcessIndex> process,
                 Entries members);

/// Fewer threads or processes of one name are listed singly.
constexpr size_t kLeastPool = 4;

}  // namespace kymo::viewer
