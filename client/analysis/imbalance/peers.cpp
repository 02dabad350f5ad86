#include "client/analysis/imbalance/peers.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/analysis/trends/time_slices.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/thread_lives.hpp"

namespace kymo::analysis {
namespace {

Range life_of_peer(const Snapshot& snapshot, const Peer& peer) {
  Range life{kEndOfTime, kStartOfTime};
  for (const TrackIndex track_index : peer.tracks) {
    const ThreadLife& each = life_of(snapshot, track_index);
    life = {std::min(life.from, each.begin), std::max(life.to, each.end)};
  }
  return life;
}

/// Keeps the peers that live at the moment when most do, or begin near it: a thread with little work may end before the
/// last one starts.
void keep_contemporaries(const Snapshot& snapshot, Range range, std::vector<Peer>& peers) {
  constexpr Nanos kPartsOfLife = 10;
  std::vector<std::pair<Nanos, int>> edges;
  edges.reserve(2 * peers.size());
  Nanos longest = 0;
  for (const Peer& peer : peers) {
    const Range life = clipped(life_of_peer(snapshot, peer), range);
    longest = std::max(longest, life.to - life.from);
    if (life.from != life.to) edges.insert(edges.end(), {{life.from, 1}, {life.to, -1}});
  }
  std::ranges::sort(edges);
  std::pair<int, Nanos> busiest{0, 0};
  int alive = 0;
  for (const auto& [time, change] : edges) {
    if ((alive += change) > busiest.first) busiest = {alive, time};
  }
  std::erase_if(peers, [&](const Peer& peer) {
    const Range life = clipped(life_of_peer(snapshot, peer), range);
    const Nanos moment = busiest.second;
    return busiest.first < 2 || life.from == life.to ||
           (!life.overlaps(moment, moment) && std::abs(life.from - moment) > longest / kPartsOfLife);
  });
}

/// For each process of the group, the index of its parent's peer, or SIZE_MAX.
std::vector<size_t> parents_among(const Snapshot& snapshot, const std::vector<Peer>& peers) {
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, size_t> by_pid;
  for (size_t index = 0; index < peers.size(); ++index) {
    const Process& process = snapshot.processes[peers[index].process];
    by_pid.try_emplace({process.machine, process.pid_space, process.pid}, index);
  }
  std::vector<size_t> parents;
  parents.reserve(peers.size());
  for (const Peer& peer : peers) {
    const Process& process = snapshot.processes[peer.process];
    const auto parent = by_pid.find({process.machine, process.pid_space, process.parent_pid});
    parents.push_back(parent != by_pid.end() && parent->second != parents.size() ? parent->second : SIZE_MAX);
  }
  return parents;
}

/// Parents are known only where the scheduling was recorded. Elsewhere, a machine's first process may have started the
/// others.
void presume_leaders(const Snapshot& snapshot, std::vector<Peer>& peers) {
  std::map<MachineIndex, std::vector<std::pair<Nanos, Peer*>>> orphans;
  for (Peer& peer : peers) {
    const Process& process = snapshot.processes[peer.process];
    const Nanos start = snapshot.streams[snapshot.tracks[peer.tracks[0]]->stream].start;
    if (process.parent_pid == 0) orphans[process.machine].emplace_back(start, &peer);
  }
  for (auto& [machine, own] : orphans) {
    std::ranges::sort(own);
    if (own.size() > 1 && own[0].first < own[1].first) own[0].second->is_leader = true;
  }
}

void title_processes(const Snapshot& snapshot, PeerGroup& group) {
  std::map<uint32_t, size_t> holders;  // by rank
  std::set<MachineIndex> machines;
  for (const Peer& peer : group.peers) {
    ++holders[snapshot.processes[peer.process].rank];
    machines.insert(snapshot.processes[peer.process].machine);
  }
  for (Peer& peer : group.peers) {
    const Process& process = snapshot.processes[peer.process];
    peer.title = process.rank == kNoRank     ? title_of(snapshot, peer.process)
                 : holders[process.rank] > 1 ? title_of(fmt::format("rank {}", process.rank), process.pid)
                                             : fmt::format("rank {}", process.rank);
    if (process.rank != kNoRank && machines.size() > 1 && !snapshot.machines[process.machine].host.empty())
      peer.title.append(" on ").append(snapshot.machines[process.machine].name);
  }
}

void add_process_groups(const Snapshot& snapshot, const Scope& scope, std::vector<PeerGroup>& groups) {
  std::map<ProcessIndex, std::vector<TrackIndex>> tracks;
  for (const TrackIndex track_index : scope.tracks)
    tracks[snapshot.tracks[track_index]->process].push_back(track_index);
  tracks.erase(kNoProcess);
  std::map<std::pair<bool, std::string>, std::vector<Peer>> programs;
  for (auto& [process_index, own] : tracks) {
    const Process& process = snapshot.processes[process_index];
    if (!process.is_foreign)
      programs[{process.rank != kNoRank, process.name}].push_back({{}, process_index, std::move(own)});
  }
  const auto rank_of = [&](const Peer& peer) { return snapshot.processes[peer.process].rank; };
  for (auto& [key, peers] : programs) {
    const std::vector<size_t> parents = parents_among(snapshot, peers);
    for (size_t index = peers.size(); index-- != 0;) {
      if (parents[index] == SIZE_MAX) continue;
      Peer& parent = peers[parents[index]];
      parent.is_leader = !key.first;
      // What a rank forks inherits its number, and works for it.
      if (!key.first || rank_of(parent) != rank_of(peers[index]) || parent.tracks.empty()) continue;
      parent.tracks.insert(parent.tracks.end(), peers[index].tracks.begin(), peers[index].tracks.end());
      peers[index].tracks.clear();
    }
    std::erase_if(peers, [](const Peer& peer) { return peer.tracks.empty(); });
    if (!key.first) {
      presume_leaders(snapshot, peers);
      keep_contemporaries(snapshot, scope.range, peers);
    }
    std::ranges::stable_sort(peers, {}, rank_of);
    groups.push_back({key.first ? PeerGroup::Kind::ranks : PeerGroup::Kind::processes, key.second, std::move(peers)});
    title_processes(snapshot, groups.back());
  }
}

/// A pool that is started again for each task has the same numbered names each time.
void join_successors(const Snapshot& snapshot, std::vector<Peer>& threads) {
  std::map<std::string_view, std::pair<Peer*, Nanos>> latest;  // by name: a thread, and the end of its successors
  for (Peer& thread : threads) {
    const std::string& name = snapshot.tracks[thread.tracks[0]]->name;
    const Range life = life_of_peer(snapshot, thread);
    auto& [earlier, end] = latest[name];
    if (earlier != nullptr && end <= life.from && pool_of_thread(name) != name) {
      earlier->tracks.insert(earlier->tracks.end(), thread.tracks.begin(), thread.tracks.end());
      earlier->title = name;
      thread.tracks.clear();
    } else {
      earlier = &thread;
    }
    end = life.to;
  }
  std::erase_if(threads, [](const Peer& thread) { return thread.tracks.empty(); });
}

void add_pools(const Snapshot& snapshot, const Scope& scope, std::vector<PeerGroup>& groups) {
  FirstTracks first_tracks(snapshot);
  std::map<TrackIndex, std::vector<TrackIndex>> threads;
  for (const TrackIndex track_index : scope.tracks) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.traits().is_thread && !track.is_of_handlers && track.process != kNoProcess)
      threads[first_tracks.first_track_of(track_index)].push_back(track_index);
  }
  std::map<std::pair<ProcessIndex, std::string>, std::vector<Peer>> pools;
  for (auto& [first, tracks] : threads) {
    const Track& track = *snapshot.tracks[first];
    const std::string name = name_of(track);
    const bool is_main = subject_of(snapshot, track).system_id == snapshot.processes[track.process].pid;
    pools[{track.process, std::string(pool_of_thread(name))}].push_back(
        {name + ids_of(snapshot, track).suffix, track.process, std::move(tracks), is_main});
  }
  for (auto& [key, peers] : pools) {
    if (peers.size() < 2) continue;
    join_successors(snapshot, peers);
    keep_contemporaries(snapshot, scope.range, peers);
    const bool is_unnamed = std::ranges::all_of(peers, [&](const Peer& peer) {
      const Track& track = *snapshot.tracks[peer.tracks[0]];
      return track.kind == TrackKind::samples && snapshot.processes[peer.process].name.starts_with(track.name);
    });
    groups.push_back({PeerGroup::Kind::threads, key.second, std::move(peers), is_unnamed});
  }
}

/// The time for which the capture has the peer's events, if it has no gaps.
Range recorded_range(const Snapshot& snapshot, const Peer& peer) {
  Range recorded;
  const Stream* last = nullptr;
  for (const TrackIndex track_index : peer.tracks) {
    const Track& track = *snapshot.tracks[track_index];
    const Stream& stream = snapshot.streams[track.stream];
    if (last == nullptr || stream.end > last->end) last = &stream;
    recorded = clipped(recorded, window_of(stream));
    if (track.joined_late) recorded.from = std::max(recorded.from, track.start);
    if (track.may_have_lost_events && track.end == kEndOfTime) recorded.to = std::min(recorded.to, track.time);
  }
  const bool has_ended = last->is_imported || last->ending == Ending::exited || last->ending == Ending::quit ||
                         last->ending == Ending::replaced;
  if (!has_ended && life_of_peer(snapshot, peer).to >= last->end) recorded.to = std::min(recorded.to, last->end);
  return recorded;
}

}  // namespace

std::vector<PeerGroup> peer_groups(const Snapshot& snapshot, const Scope& scope) {
  std::vector<PeerGroup> groups;
  add_process_groups(snapshot, scope, groups);
  add_pools(snapshot, scope, groups);
  std::erase_if(groups, [](const PeerGroup& group) { return group.peers.size() < 2; });
  return groups;
}

Range find_known_range(Reader& reader, const Snapshot& snapshot, Range range, PeerGroup& group) {
  constexpr Nanos kPartsOfRange = 4;
  Range lives{kEndOfTime, kStartOfTime};
  for (const Peer& peer : group.peers) {
    const Range life = life_of_peer(snapshot, peer);
    lives = {std::min(lives.from, life.from), std::max(lives.to, life.to)};
  }
  lives = clipped(lives, range);
  const Nanos margin = (lives.to - lives.from) / kPartsOfRange;
  std::map<TrackIndex, Peer*> owners;
  for (Peer& peer : group.peers) {
    const Range recorded = recorded_range(snapshot, peer);
    if (recorded.from > lives.from + margin) peer.doubt = "was recorded only from later on";
    if (recorded.to < lives.to - margin) peer.doubt = "was not recorded to the end";
    if (peer.doubt == nullptr && recorded.from > lives.from) range.from = std::max(range.from, recorded.from);
    if (peer.doubt == nullptr && recorded.to < lives.to) range.to = std::min(range.to, recorded.to);
    for (const TrackIndex track_index : peer.tracks) owners[track_index] = &peer;
  }
  std::set<uint32_t> streams_with_gaps;
  for (const auto& series : snapshot.series) {
    if (series->kind != SeriesKind::gaps) continue;
    streams_with_gaps.insert(snapshot.tracks[series->track]->stream);
    if (const auto owner = owners.find(series->track); owner != owners.end())
      visit_gaps(reader, *series, range, [&](Range) { owner->second->doubt = "has a gap"; });
  }
  // Whatever was lost without a gap to show for it may have been a whole thread, at any time.
  for (const auto& [track_index, peer] : owners) {
    const Track& track = *snapshot.tracks[track_index];
    const bool is_explained = streams_with_gaps.contains(track.stream) || track.joined_late;
    if (group.kind != PeerGroup::Kind::threads && snapshot.streams[track.stream].lost_events != 0 && !is_explained)
      peer->doubt = "has lost events";
  }
  return range;
}

}  // namespace kymo::analysis
