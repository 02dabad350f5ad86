#include "client/analysis/imbalance/imbalance.hpp"

#include <map>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/imbalance/wait_frames.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/runtime_frames.hpp"
#include "client/capture/model/sample_frames.hpp"

namespace kymo::analysis {
namespace {

int64_t sum_over_peers(const std::vector<int64_t>& values) {
  int64_t sum = 0;
  for (const int64_t value : values) add_to(sum, value);
  return sum;
}

/// Whether enough of the row's time is in waits that only the rest may be compared.
bool has_waits_inside(const ImbalanceRow& row) {
  constexpr int64_t kNegligiblePart = 50;
  return !row.is_wait && sum_over_peers(row.waits) > sum_over_peers(row.times) / kNegligiblePart;
}

/// What one peer has spent in each name.
struct PeerTimes {
  struct OfName {
    int64_t inclusive = 0;
    int64_t waiting = 0;
    int64_t self = 0;
    uint64_t calls = 0;
    bool enters_wait = false;

    [[nodiscard]] int64_t own_work() const { return std::min(self, inclusive - waiting); }
  };

  struct OfTrack {
    int64_t total = 0;
    int64_t on_core = 0;
  };

  std::unordered_map<NameId, OfName> names;
  std::map<TrackIndex, OfTrack> tracks;
  int64_t total = 0;
  int64_t work = 0;     // the total less the waits
  int64_t unknown = 0;  // the time that is unsampled, or whose scheduling was not observed

  /// The total without the threads that hardly ran, such as MPI's own in wall-clock samples.
  [[nodiscard]] int64_t busy_total() const {
    constexpr int64_t kIdlePart = 10;
    int64_t busiest = 0;
    for (const auto& [index, track] : tracks) busiest = std::max(busiest, track.on_core);
    int64_t sum = 0;
    for (const auto& [index, track] : tracks) {
      if (track.on_core >= busiest / kIdlePart || track.on_core == track.total) add_to(sum, track.total);
    }
    return sum;
  }
  [[nodiscard]] OfName of(NameId name) const {
    const auto found = names.find(name);
    return found != names.end() ? found->second : OfName();
  }
};

class GroupComparer {
 public:
  GroupComparer(Reader& reader, const Snapshot& snapshot, const Scope& scope, const Pattern& waits, PeerGroup group)
      : reader_(reader), snapshot_(snapshot), scope_(scope), waits_(reader.dictionary(), waits) {
    result_.range = scope_.range = find_known_range(reader, snapshot, scope.range, group);
    result_.group = std::move(group);
    times_.resize(peers().size());
    drop_peers([](size_t) { return false; });
  }

  std::optional<GroupImbalance> compare(const OnProgress& on_progress) {
    if (!read_times(part_of(on_progress, 0, 0.3))) return std::nullopt;
    drop_unmeasured();
    drop_bystanders();
    if (peers().size() < 2) return std::move(result_);
    make_rows();
    if (!find_rounds(part_of(on_progress, 0.3, 0.9))) return std::nullopt;
    if (add_disguised_waits()) {
      if (!read_times(part_of(on_progress, 0.9, 1))) return std::nullopt;
      make_rows();
    }
    for (ImbalanceRow& row : result_.rows) set_loss(row);
    order_rows();
    return std::move(result_);
  }

 private:
  std::vector<Peer>& peers() { return result_.group.peers; }

  /// Moves the peers with doubts to the unknown ones, and removes those for whose index `is_dropped` is true.
  void drop_peers(const std::function<bool(size_t)>& is_dropped) {
    std::vector<Peer> kept;
    std::vector<PeerTimes> kept_times;
    for (size_t peer = 0; peer < peers().size(); ++peer) {
      if (peers()[peer].doubt != nullptr) {
        result_.unknown.push_back(std::move(peers()[peer]));
      } else if (!is_dropped(peer)) {
        kept.push_back(std::move(peers()[peer]));
        kept_times.push_back(std::move(times_[peer]));
      }
    }
    peers() = std::move(kept);
    times_ = std::move(kept_times);
    owners_.clear();
    scope_.tracks.clear();
    for (size_t peer = 0; peer < peers().size(); ++peer) {
      scope_.tracks.insert(scope_.tracks.end(), peers()[peer].tracks.begin(), peers()[peer].tracks.end());
      for (const TrackIndex track_index : peers()[peer].tracks) owners_[track_index] = peer;
    }
  }

  bool read_times(const OnProgress& on_progress) {
    const Dictionary& dictionary = reader_.dictionary();
    const NameId unsampled = dictionary.find_name(kUnsampledName).value_or(kNoName);
    times_.assign(peers().size(), {});
    return visit_paths(reader_, snapshot_, scope_, on_progress, [&](TrackIndex track_index, const PathTable& table) {
      PeerTimes& peer = times_[owners_.at(track_index)];
      std::vector<uint32_t> names(table.rows.size());
      for (size_t index = 1; index < names.size(); ++index)
        names[index] = dictionary.label(table.rows[index].label).name;
      const std::vector<bool> outermost = table.outermost(names);
      const std::vector<int64_t> self = table.self_times();
      const WaitFrames::Times waits = waits_.times_of(table);
      PeerTimes::OfTrack& track = peer.tracks[track_index];
      for (size_t index = 1; index < names.size(); ++index) {
        const PathRow& row = table.rows[index];
        PeerTimes::OfName& each = peer.names[names[index]];
        add_to(each.self, self[index]);
        add_to(peer.total, self[index]);
        add_to(track.total, self[index]);
        if (scope_.event == 0 || is_on_core(kind_of_name(dictionary, names[index]))) add_to(track.on_core, self[index]);
        each.enters_wait |= waits.is_entry[index];
        add_to(peer.unknown, names[index] == unsampled ? self[index] : row.parent == 0 ? row.unknown : 0);
        if (row.parent == 0) add_to(peer.work, row.inclusive - waits.waiting[index]);
        if (!outermost[index]) continue;
        add_to(each.inclusive, row.inclusive);
        add_to(each.waiting, waits.waiting[index]);
        each.calls += row.count();
      }
    });
  }

  void drop_unmeasured() {
    constexpr int64_t kTolerablePart = 5;
    int64_t greatest = 0;
    for (const PeerTimes& each : times_) greatest = std::max(greatest, each.total);
    for (size_t peer = 0; peer < peers().size(); ++peer) {
      if (times_[peer].unknown > greatest / kTolerablePart) peers()[peer].doubt = "has much time that was not observed";
    }
    drop_peers([](size_t) { return false; });
  }

  /// The program's name in which the peers other than leaders work most, and their mean time in it.
  std::pair<NameId, double> main_work() {
    std::map<NameId, double> work;
    const auto others = to_double(std::ranges::count(peers(), false, &Peer::is_leader));
    for (size_t peer = 0; peer < peers().size(); ++peer) {
      for (const auto& [name, each] : times_[peer].names) {
        if (!peers()[peer].is_leader && kind_of_name(reader_.dictionary(), name) == FrameKind::user)
          work[name] += to_double(each.own_work()) / others;
      }
    }
    const auto most = std::ranges::max_element(work, {}, [](const auto& entry) { return entry.second; });
    return most != work.end() ? std::pair<NameId, double>(*most) : std::pair(kNoName, 0.0);
  }

  /// A leader stays if the others' main work is a fair part of theirs and of its own. Threads that nobody has named may
  /// be any library's helpers, so they are a pool only if two of them do that work.
  void drop_bystanders() {
    const std::pair<NameId, double> work = main_work();
    const auto takes_part = [&](const PeerTimes& peer) {
      const double own = to_double(peer.of(work.first).own_work());
      return own > work.second / 10 && own > to_double(peer.total) / 50;
    };
    const PeerGroup& group = result_.group;
    const bool is_no_pool =
        group.is_unnamed && result_.unknown.empty() && std::ranges::count_if(times_, takes_part) < 2;
    drop_peers([&](size_t peer) { return is_no_pool || (peers()[peer].is_leader && !takes_part(times_[peer])); });
  }

  /// Makes the rows of the names with the greatest times, in that order.
  void make_rows() {
    constexpr size_t kMostRows = 1000;
    std::unordered_map<NameId, std::pair<int64_t, int64_t>> greatest;  // inclusive and self
    result_.totals.clear();
    for (const PeerTimes& peer : times_) {
      result_.totals.push_back(peer.busy_total());
      for (const auto& [name, each] : peer.names)
        greatest[name] = {std::max(greatest[name].first, each.inclusive), std::max(greatest[name].second, each.self)};
    }
    std::vector<std::pair<int64_t, NameId>> names;
    for (const auto& [name, most] : greatest) {
      const bool only_calls =
          scope_.event != 0 && most.second == 0 && is_runtime_frame(reader_.dictionary().text(name));
      if (most.first > 0 && !only_calls) names.emplace_back(-most.first, name);
    }
    std::ranges::sort(names);
    names.resize(std::min(names.size(), kMostRows));
    result_.rows.clear();
    for (const auto& [time, name] : names) {
      ImbalanceRow& row = result_.rows.emplace_back(ImbalanceRow{name});
      for (const PeerTimes& peer : times_) {
        row.times.push_back(peer.of(name).inclusive);
        row.waits.push_back(peer.of(name).waiting);
      }
      row.is_wait = to_double(sum_over_peers(row.waits)) >= 0.9 * to_double(sum_over_peers(row.times));
      row.is_echo = row.is_wait &&
                    std::ranges::none_of(times_, [&](const PeerTimes& peer) { return peer.of(row.name).enters_wait; });
    }
  }

  /// How far two of the peers' clocks may disagree, as far as that is known.
  Nanos clock_slack() {
    std::set<MachineIndex> machines;
    for (const Peer& peer : peers()) machines.insert(snapshot_.processes[peer.process].machine);
    Nanos error = 0;
    for (const MachineIndex machine : machines) error = std::max(error, snapshot_.machines[machine].clock.error);
    return machines.size() > 1 ? 2 * std::min(error, kSecond) : 0;
  }

  bool find_rounds(const OnProgress& on_progress) {
    constexpr size_t kMostNames = 32;
    constexpr uint64_t kMostCalls = 2'000'000;  // of one name; all names together may have twice that
    if (scope_.event != 0 || scope_.state || scope_.area || scope_.task || scope_.task_row) return true;
    uint64_t budget = 2 * kMostCalls;
    for (size_t index = 0; index < std::min(result_.rows.size(), kMostNames); ++index) {
      const ImbalanceRow& row = result_.rows[index];
      uint64_t count = 0;
      for (const PeerTimes& peer : times_) count += peer.of(row.name).calls;
      if (has_waits_inside(row) || count <= peers().size() || count > std::min(budget, kMostCalls)) continue;
      budget -= count;
      std::vector<std::vector<Range>> calls(peers().size());
      std::vector<int64_t> times(peers().size());
      const auto take = [&](TrackIndex track_index, const FoundZone& zone, bool is_recursive) {
        if (is_recursive) return;
        const size_t peer = owners_.at(track_index);
        const Range& call = calls[peer].emplace_back(clipped({zone.begin, zone.end}, scope_.range));
        add_to(times[peer], call.to - call.from);
      };
      const double done = to_double(index) / kMostNames;
      if (!visit_calls(reader_, snapshot_, scope_, row.name, part_of(on_progress, done, done + 1.0 / kMostNames), take))
        return false;
      if (times != row.times) continue;  // the scope has only parts of the calls
      for (std::vector<Range>& own : calls) std::ranges::stable_sort(own, {}, &Range::from);
      rounds_[row.name] = rounds_of(calls, clock_slack());
    }
    return true;
  }

  /// Returns whether there were any zones that act as waits, but are not named so.
  bool add_disguised_waits() {
    bool has_any = false;
    for (const ImbalanceRow& row : result_.rows) {
      const auto found = rounds_.find(row.name);
      if (row.is_wait || found == rounds_.end() || !found->second.acts_as_wait) continue;
      waits_.add(row.name);
      has_any = true;
    }
    return has_any;
  }

  /// A leader reaches the common work through other callers than its followers do. So a name that some peers never
  /// enter counts only as far as a peer has worked more than all of those.
  void discount_own_callers(std::vector<int64_t>& times) const {
    int64_t others = 0;
    for (size_t peer = 0; peer < times.size(); ++peer) {
      if (times[peer] == 0) others = std::max(others, times_[peer].work);
    }
    for (size_t peer = 0; others != 0 && peer < times.size(); ++peer)
      times[peer] = std::min(times[peer], std::max<int64_t>(times_[peer].work - others, 0));
  }

  void set_loss(ImbalanceRow& row) const {
    const bool has_waits = has_waits_inside(row);
    if (const auto found = rounds_.find(row.name); found != rounds_.end() && found->second.count > 1 && !has_waits) {
      row.rounds = found->second.count;
      row.loss = row.is_wait ? found->second.as_wait : found->second.as_work;
      return;
    }
    std::vector<int64_t> times = row.times;
    for (size_t peer = 0; has_waits && peer < times.size(); ++peer) times[peer] -= row.waits[peer];
    if (!row.is_wait && std::ranges::any_of(result_.group.peers, &Peer::is_leader)) discount_own_callers(times);
    row.loss.add(times, row.is_wait);
  }

  /// The callers of an uneven zone are as uneven, so this is the shortest work that has most of the greatest loss. If
  /// no work explains the greatest wait, it is that wait. The rows must be in order.
  std::vector<ImbalanceRow>::iterator find_culprit() {
    std::vector<ImbalanceRow>& rows = result_.rows;
    const auto first_wait = std::ranges::find(rows, true, &ImbalanceRow::is_wait);
    if (first_wait != rows.end() && first_wait->loss.lost / 3 > rows[0].loss.lost) return first_wait;
    const auto is_program = [&](const ImbalanceRow& row) {
      return kind_of_name(reader_.dictionary(), row.name) == FrameKind::user;
    };
    auto culprit = rows.begin();
    for (auto row = rows.begin(); row != first_wait && !row->is_echo && row->loss.lost >= rows[0].loss.lost / 5 * 4;
         ++row) {
      if (is_program(*row) && (row->mean() <= culprit->mean() || !is_program(*culprit))) culprit = row;
    }
    // A zone that has the waits inside it is usually the main loop, which says little.
    const auto part = std::find_if(rows.begin(), first_wait, [&](const ImbalanceRow& row) {
      return !has_waits_inside(row) && is_program(row) && row.slowest() == culprit->slowest();
    });
    const bool is_better =
        has_waits_inside(*culprit) && part != first_wait && part->loss.lost >= culprit->loss.lost / 3;
    return is_better ? part : culprit;
  }

  /// A sampled function is an echo if it has hardly any self time, and a shorter one has nearly the same loss.
  void mark_callers() {
    constexpr int64_t kNearPart = 25;
    for (ImbalanceRow& row : result_.rows) {
      int64_t self = 0;
      for (const PeerTimes& peer : times_) add_to(self, peer.of(row.name).self);
      if (row.is_wait) continue;
      // OpenMP's own frames around the program's work.
      row.is_echo = std::ranges::any_of(times_, [&](const PeerTimes& peer) { return peer.of(row.name).enters_wait; });
      if (row.is_echo || self > sum_over_peers(row.times) / kNearPart) continue;
      const int64_t mean = row.mean();
      row.is_echo = std::ranges::any_of(result_.rows, [&](const ImbalanceRow& other) {
        return !other.is_wait && std::abs(other.loss.lost - row.loss.lost) <= row.loss.lost / kNearPart &&
               std::pair(other.mean(), row.name) < std::pair(mean, other.name);
      });
    }
  }

  void order_rows() {
    constexpr double kLeastShare = 0.05;
    std::vector<ImbalanceRow>& rows = result_.rows;
    if (rows.empty()) return;
    if (scope_.event != 0) mark_callers();
    std::ranges::stable_sort(
        rows, {}, [](const ImbalanceRow& row) { return std::tuple(row.is_wait, row.is_echo, -row.loss.lost); });
    const auto culprit = find_culprit();
    result_.has_culprit = result_.share_of(std::max(culprit->loss.lost, rows[0].loss.lost)) >= kLeastShare;
    if (result_.has_culprit) std::rotate(rows.begin(), culprit, culprit + 1);
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  Scope scope_;  // with the tracks of the peers that are compared
  WaitFrames waits_;
  GroupImbalance result_;
  std::map<TrackIndex, size_t> owners_;  // the index of each track's peer
  std::vector<PeerTimes> times_;         // by peer
  std::map<NameId, Rounds> rounds_;
};

void order_peer_groups(std::vector<GroupImbalance>& groups) {
  constexpr int64_t kNegligiblePart = 100;
  int64_t busiest = 0;
  int64_t busiest_ranks = 0;
  for (const GroupImbalance& each : groups) {
    busiest = std::max(busiest, sum_over_peers(each.totals));
    if (each.group.kind == PeerGroup::Kind::ranks) busiest_ranks = std::max(busiest_ranks, sum_over_peers(each.totals));
  }
  std::erase_if(groups, [&](const GroupImbalance& each) {
    return each.rows.empty() ? each.unknown.empty() : sum_over_peers(each.totals) < busiest / kNegligiblePart;
  });
  std::ranges::stable_sort(groups, std::greater(), [&](const GroupImbalance& each) {
    return std::pair(each.group.kind == PeerGroup::Kind::ranks && sum_over_peers(each.totals) == busiest_ranks,
                     each.rows.empty() ? -1 : each.rows[0].loss.lost);
  });
}

}  // namespace

int64_t ImbalanceRow::mean() const {
  return (sum_over_peers(times) + std::ssize(times) / 2) / std::ssize(times);
}

std::optional<size_t> ImbalanceRow::slowest() const {
  if (loss.lost == 0) return std::nullopt;
  return static_cast<size_t>(std::ranges::max_element(loss.caused) - loss.caused.begin());
}

double GroupImbalance::share_of(int64_t lost) const {
  double all = to_double(totals.size()) * to_double(std::ranges::max(totals));
  // Where the waits are in no zone, they are in no total either.
  if (std::ranges::none_of(rows, &ImbalanceRow::is_wait))
    all = std::max(all, to_double(sum_over_peers(totals)) + to_double(lost));
  return lost != 0 ? std::min(to_double(lost) / all, 1.0) : 0;
}

std::optional<Imbalance> find_imbalance(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                        const ImbalanceRequest& request, const OnProgress& on_progress) {
  std::vector<PeerGroup> groups = peer_groups(snapshot, scope);
  std::erase_if(groups, [&](const PeerGroup& group) {
    return !(group.kind == PeerGroup::Kind::threads ? request.has_threads : request.has_processes);
  });
  Imbalance imbalance{first_metric(snapshot, scope)};
  imbalance.groups.reserve(groups.size());
  Scope common = scope;
  common.tracks.clear();
  common.idle_label = kNoLabel;
  const double share = 1 / to_double(std::max<size_t>(groups.size(), 1));
  for (PeerGroup& group : groups) {
    const double done = share * to_double(imbalance.groups.size());
    std::optional<GroupImbalance> compared = GroupComparer(reader, snapshot, common, request.waits, std::move(group))
                                                 .compare(part_of(on_progress, done, done + share));
    if (!compared) return std::nullopt;
    imbalance.groups.push_back(std::move(*compared));
  }
  order_peer_groups(imbalance.groups);
  return imbalance;
}

}  // namespace kymo::analysis
