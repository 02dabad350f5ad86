// Orders the entries, and groups them by process.
#include <cstring>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/listing/entries.hpp"

namespace kymo::viewer {
namespace {

bool is_thread_or_pool(const Entry& entry) {
  return entry.role == ThreadRole::thread || (entry.id.kind == DisplayKind::pool && !entry.sources.empty());
}

const std::string& sorting_name(const Entry& entry) {
  return entry.title.empty() ? entry.key.name : entry.title;
}

/// Sorts by `key`, and then by names as people sort them: "worker 2" before "worker 10". Entries are large, so only
/// their positions are moved about.
void sort_by_key(Entries& entries, const auto& key) {
  std::vector<std::pair<decltype(key(entries[0])), Entry*>> keyed;
  keyed.reserve(entries.size());
  for (Entry& entry : entries) keyed.emplace_back(key(entry), &entry);
  std::stable_sort(keyed.begin(), keyed.end(), [](const auto& left, const auto& right) {
    return left.first != right.first
               ? left.first < right.first
               : strverscmp(sorting_name(*left.second).c_str(), sorting_name(*right.second).c_str()) < 0;
  });
  Entries sorted;
  sorted.reserve(entries.size());
  for (const auto& each : keyed) sorted.push_back(std::move(*each.second));
  entries = std::move(sorted);
}

Nanos position_in(TrackOrder order, const Entry& entry) {
  return order == TrackOrder::activity ? -entry.busy : order == TrackOrder::start ? entry.start : 0;
}

bool may_fold_idle(const TrackChoices& choices) {
  return !choices.expands_threads && choices.filter.source().empty();
}

/// The search is depth first. Returns the list that has the entry, and its position there.
std::pair<Entries*, size_t> find_key(Entries& entries, const TrackKey& key) {
  for (size_t index = 0; index < entries.size(); ++index) {
    if (entries[index].key == key && !entries[index].is_member) return {&entries, index};
    if (const auto found = find_key(entries[index].under, key); found.first != nullptr) return found;
  }
  return {nullptr, 0};
}

/// A track that is moved next to one of another group changes its group.
void apply_move(const TrackChoices::Move& move, Entries& entries) {
  const auto [from, position] = find_key(entries, move.track);
  if (from == nullptr || move.track == move.beside || find_key(entries, move.beside).first == nullptr ||
      find_key((*from)[position].under, move.beside).first != nullptr)
    return;
  const bool changes_group = find_key(entries, move.beside).first != from;
  Entry moved = std::move((*from)[position]);
  from->erase(from->begin() + static_cast<ptrdiff_t>(position));
  if (changes_group) moved.label.clear();
  const auto [to, beside] = find_key(entries, move.beside);
  to->insert(to->begin() + static_cast<ptrdiff_t>(beside + (move.goes_after ? 1 : 0)), std::move(moved));
}

void remove_placeholders(Entries& entries) {
  std::erase_if(entries, [](const Entry& entry) { return entry.is_placeholder; });
  for (Entry& entry : entries) remove_placeholders(entry.under);
}

void sort_and_move(const TrackChoices& choices, Entries& entries) {
  sort_entries(choices.order, entries);
  for (const TrackChoices::Move& move : choices.moves) apply_move(move, entries);
  remove_placeholders(entries);
}

void arrange_process(const ListSource& source, Entries& entries) {
  const auto first = std::stable_partition(entries.begin(), entries.end(), std::not_fn(&Entry::is_placeholder));
  Entries placeholders(std::make_move_iterator(first), std::make_move_iterator(entries.end()));
  entries.erase(first, entries.end());
  group_tasks(source, entries);
  group_pools(source, entries);
  group_counters(source, entries);
  std::ranges::move(placeholders, std::back_inserter(entries));
  sort_and_move(source.choices, entries);
}

/// In the automatic order, the ranks of a job come first. Then a process with zones keeps its place, as does an
/// imported one. The others follow by activity.
uint32_t place_of_process(const Snapshot& snapshot, const Entry& header) {
  const bool stays = std::ranges::any_of(header.sources, [&](TrackIndex each) {
    const Track& track = *snapshot.tracks[each];
    return track.kind == TrackKind::zones || track.kind == TrackKind::carrier ||
           snapshot.streams[track.stream].is_imported;
  });
  return stays || header.sources.empty() ? header.id.index : UINT32_MAX;
}

/// A process with nothing but one thread needs no header: the thread takes its name.
Entry process_entry(const ListSource& source, Entry header) {
  sum_up(header);
  // One machine's charts would push the next machine's threads off the screen.
  const bool is_minor = header.id.kind == DisplayKind::system
                            ? header.machine != kNoMachine
                            : header.id.kind == DisplayKind::process && header.is_idle;
  header.decide_folding(source.choices, is_minor && may_fold_idle(source.choices));
  if (!header.id.traits().has_process) return header;
  header.title = track_title(source.snapshot, source.dictionary, header.id);
  header.rank = {source.snapshot.processes[header.id.process_index()].rank, place_of_process(source.snapshot, header)};
  const bool is_lone_thread = header.under.size() == 1 && header.under[0].role == ThreadRole::thread;
  if (!is_lone_thread || header.is_folded_by_user || header.is_foreign ||
      process_labels_of(source.snapshot).own_processes == 1 || header.rank.second != UINT32_MAX)
    return header;
  Entry thread = std::move(header.under[0]);
  const std::string& detail = process_labels_of(source.snapshot).by_process[header.id.process_index()].detail;
  thread.title = std::move(header.title);
  thread.label = detail.empty() ? thread.title : printable(detail);
  thread.rank = header.rank;
  return thread;
}

void sort_processes(TrackOrder order, Entries& processes) {
  sort_by_key(processes, [order](const Entry& entry) {
    const bool is_automatic = order == TrackOrder::automatic;
    return std::tuple(entry.is_foreign, entry.id.kind == DisplayKind::system,
                      is_automatic ? entry.rank : decltype(entry.rank)(),
                      position_in(is_automatic ? TrackOrder::activity : order, entry));
  });
}

Entries pool_processes(const ListSource& source, Entries processes) {
  std::map<std::string, Entries> pools;
  Entries result;
  for (Entry& entry : processes) {
    const bool is_own = !entry.is_foreign && entry.id.kind != DisplayKind::system;
    (is_own ? pools[printable(source.snapshot.processes[*entry.process].name)] : result).push_back(std::move(entry));
  }
  for (auto& [name, members] : pools) {
    if (members.size() < kLeastPool || pools.size() == 1) {
      std::ranges::move(members, std::back_inserter(result));
      continue;
    }
    sort_processes(source.choices.order, members);
    Entry pool = pool_entry(source, name, std::nullopt, std::move(members));
    if (!source.choices.hidden.contains(pool.key)) result.push_back(std::move(pool));
  }
  sort_processes(source.choices.order, result);
  return result;
}

}  // namespace

void sum_up(Entry& heading) {
  heading.start = kEndOfTime;
  heading.is_idle = !heading.under.empty();
  for (const Entry& member : heading.under) {
    const bool is_timed = is_thread_or_pool(member) || member.id.traits().has_process;
    heading.is_idle &= member.is_idle;
    if (!is_timed) continue;
    add_to(heading.busy, member.busy);
    heading.start = std::min(heading.start, member.start);
    if (member.role == ThreadRole::thread) {
      heading.sources.push_back(member.id.track_index());
    } else {
      heading.sources.insert(heading.sources.end(), member.sources.begin(), member.sources.end());
    }
  }
}

Entry heading_entry(DisplayKind kind, const std::string& name, std::optional<ProcessIndex> process) {
  const size_t hash = std::hash<std::string>()(name) + process.value_or(kNoProcess);
  return {{{kind, static_cast<uint32_t>(hash)}, {kind, name}, process}};
}

Entry pool_entry(const ListSource& source, const std::string& name, std::optional<ProcessIndex> process,
                 Entries members) {
  Entry pool = heading_entry(DisplayKind::pool, name, process);
  pool.key.nth = process ? 0 : 1;
  pool.machine = members[0].machine;
  if (!process && pool.machine != kNoMachine) {
    // Each machine may have a pool of this name.
    pool.key.nth += pool.machine;
    pool.id.index += pool.machine;
  }
  pool.tag = format_count(members.size()) + (process ? " threads" : " processes");
  pool.rank = std::ranges::min_element(members, {}, &Entry::rank)->rank;
  pool.under = std::move(members);
  sum_up(pool);
  pool.decide_folding(source.choices, pool.is_idle && may_fold_idle(source.choices));
  return pool;
}

void sort_entries(TrackOrder order, Entries& entries) {
  sort_by_key(entries, [order](const Entry& entry) {
    const bool has_packets = entry.id.kind == DisplayKind::messages && entry.rank.first != 0;
    const uint32_t kind = display_traits(has_packets ? DisplayKind::counter : entry.id.kind).rank;
    if (order != TrackOrder::automatic && is_thread_or_pool(entry))
      return std::tuple(kind, traits_of(TrackKind::zones).rank, false, uint32_t{0}, position_in(order, entry));
    const bool comes_early = entry.id.kind == DisplayKind::pool;
    return std::tuple(kind, entry.rank.first, entry.is_idle, entry.rank.second, Nanos{comes_early ? 0 : 1});
  });
}

Entries group_processes(const ListSource& source, Entries entries) {
  std::map<ProcessIndex, Entries> by_process;
  Entries result;
  Entries headers;
  for (Entry& entry : entries) {
    const bool is_apart = !entry.process || source.choices.is_kept(entry.key);
    (entry.id.traits().is_header ? headers
     : is_apart                  ? result
                                 : by_process[*entry.process])
        .push_back(std::move(entry));
  }
  sort_and_move(source.choices, result);
  for (auto& [process, tracks] : by_process) arrange_process(source, tracks);
  for (Entry& header : headers) {
    auto tracks = by_process.extract(*header.process);
    if (tracks.empty()) continue;
    header.under = std::move(tracks.mapped());
    header = process_entry(source, std::move(header));
  }
  // A capture of one process and no system has no header.
  for (auto& [process, tracks] : by_process) std::ranges::move(tracks, std::back_inserter(result));
  std::ranges::move(pool_processes(source, std::move(headers)), std::back_inserter(result));
  return result;
}

}  // namespace kymo::viewer
