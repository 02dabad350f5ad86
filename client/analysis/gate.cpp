#include "client/analysis/gate.hpp"

#include <algorithm>

#include "client/analysis/search/where_filter.hpp"
#include "client/analysis/waits/task_runs.hpp"
#include "client/analysis/waits/task_scheduling.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/sample_frames.hpp"

namespace kymo::analysis {

Nanos Gate::Piece::time_before(Nanos time) const {
  const auto after = std::partition_point(openings.begin(), openings.end(),
                                          [&](const Opening& opening) { return opening.begin <= time; });
  return after == openings.begin() ? before : after[-1].before + std::min(time, after[-1].end) - after[-1].begin;
}

const ForZones<bool>& Gate::outermost_matches(const Track& track, const NodeRef& ref, const ZoneLeaf& leaf) const {
  constexpr size_t kMostLeaves = 256;
  if (const auto known = matches_.find(ref.extent.offset); known != matches_.end()) return known->second;
  if (matches_.size() == kMostLeaves) matches_.clear();
  ForZones<bool>& matches = matches_[ref.extent.offset] = search_->matches_in(reader_, track, ref, leaf);
  ForZones<bool> inside = matches;
  for (size_t depth = 1; depth < matches.size(); ++depth) {
    for (size_t index = 0; index < matches[depth].size(); ++index) {
      if (!inside[depth - 1][leaf.rows[depth][index].parent]) continue;
      inside[depth][index] = true;
      matches[depth][index] = false;
    }
  }
  return matches;
}

void Gate::add_zones(const Track& track, const NodeRef& ref, const ZoneLeaf& leaf, Range range, Piece& piece) const {
  const ForZones<bool>* matches = search_ != nullptr ? &outermost_matches(track, ref, leaf) : nullptr;
  for (const std::vector<Zone>& row : leaf.rows) {
    for (const Zone& zone : zones_touching(row, range)) {
      const bool opens =
          matches != nullptr
              ? (*matches)[static_cast<size_t>(&row - leaf.rows.data())][static_cast<size_t>(&zone - row.data())]
          : name_ == kAnyZone ? &row == leaf.rows.data()
                              : !zone.recursive && reader_.dictionary().label(zone.label).name == name_;
      const Range part = part_in_leaf(ref, zone, range);
      if (opens && part.from < part.to) piece.openings.push_back({part.from, part.to, 0, zone.label});
    }
  }
}

void Gate::add_runs(const NodeRef& ref, const ZoneLeaf& leaf, Piece& piece) const {
  if (leaf.rows.empty()) return;
  for (const Zone& run : leaf.rows[0]) {
    const Range part = part_in_leaf(ref, run);
    if (part.from == part.to) continue;
    const TrackIndex task =
        opener_ != Opener::task ? task_of_run(reader_, snapshot_, *track_, ref, leaf, run) : kNoTrack;
    if (opener_ != Opener::zone_in_tasks) {
      const bool opens = opener_ == Opener::task ? reader_.dictionary().label(run.label).name == name_ : task == row_;
      if (opens) piece.openings.push_back({part.from, part.to, 0, run.label});
    } else if (task != kNoTrack) {
      visit_leaves_in(reader_, *snapshot_.tracks[task], part, WalkOrder::forwards,
                      [&](const NodeRef& task_ref, const ZoneLeaf& task_leaf) {
                        add_zones(*snapshot_.tracks[task], task_ref, task_leaf, part, piece);
                        return true;
                      });
    }
  }
}

Gate::Piece Gate::read_piece(Nanos time) const {
  Piece piece{{INT64_MIN, INT64_MAX}};
  if (track_ == nullptr) return piece;
  NodeRef leaf;
  for (std::vector<NodeRef> refs = track_->roots;; refs = reader_.zone_node(leaf)->children) {
    const auto after =
        std::partition_point(refs.begin(), refs.end(), [&](const NodeRef& ref) { return ref.begin <= time; });
    if (after != refs.end()) piece.range.to = after->begin;
    if (after == refs.begin()) return piece;
    leaf = after[-1];
    piece.range.from = leaf.begin;
    if (leaf.level == 0) break;
  }
  const std::shared_ptr<const ZoneLeaf> zones = reader_.zones(leaf);
  if (opener_ == Opener::zone) {
    for (const NameRow& row : zone_totals(reader_, *track_, {kStartOfTime, leaf.begin})) {
      if (row.name == name_) piece.before = row.inclusive;
      if (name_ == kAnyZone) add_to(piece.before, row.self);
    }
  }
  if (opener_ == Opener::zone || opener_ == Opener::match) {
    add_zones(*track_, leaf, *zones, {}, piece);
  } else {
    add_runs(leaf, *zones, piece);
  }
  std::sort(piece.openings.begin(), piece.openings.end(), [](const Opening& left, const Opening& right) {
    return std::pair(left.begin, left.end) < std::pair(right.begin, right.end);
  });
  Nanos before = piece.before;
  for (Opening& opening : piece.openings) opening.before = std::exchange(before, before + opening.end - opening.begin);
  return piece;
}

const Gate::Piece& Gate::piece_at(Nanos time) {
  constexpr size_t kMostPieces = 64;
  if (last_ == nullptr || time < last_->range.from || time >= last_->range.to) {
    auto found = pieces_.upper_bound(time);
    if (found == pieces_.end() || time < found->second.range.from) {
      if (pieces_.size() == kMostPieces) pieces_.clear();
      Piece piece = read_piece(time);
      found = pieces_.insert_or_assign(piece.range.to, std::move(piece)).first;
    }
    last_ = &found->second;
  }
  return *last_;
}

Nanos Gate::own_time_in(Nanos from, Nanos to) {
  if (from >= to) return 0;
  if (opener_ == Opener::zone) {
    const Nanos before = piece_at(from).time_before(from);
    return piece_at(to).time_before(to) - before;
  }
  Nanos sum = 0;
  while (from < to) {
    const Piece& piece = piece_at(from);
    const Nanos until = std::min(to, piece.range.to);
    sum += piece.time_before(until) - piece.time_before(from);
    from = until;
  }
  return sum;
}

Nanos Gate::time_in(Nanos from, Nanos to) {
  if (other_ == nullptr) return own_time_in(from, to);
  Nanos sum = 0;
  while (from < to) {
    const Range open = own_first_opening({from, to});
    sum += other_->time_in(from, open.from) + (open.to - open.from);
    from = open.to;
  }
  return sum;
}

Range Gate::first_opening(Range range) {
  const Range own = own_first_opening(range);
  if (other_ == nullptr) return own;
  const Range earlier = other_->first_opening({range.from, own.from});
  return earlier.from < earlier.to ? earlier : own;
}

Range Gate::own_first_opening(Range range) {
  for (Nanos time = range.from; time < range.to; time = last_->range.to) {
    piece_at(time);
    const auto next = std::partition_point(last_->openings.begin(), last_->openings.end(),
                                           [&](const Opening& opening) { return opening.end <= time; });
    if (next == last_->openings.end()) continue;
    label_ = next->label;
    return {std::clamp(next->begin, time, range.to), std::min(next->end, range.to)};
  }
  return {range.to, range.to};
}

Gates::Tracks::Tracks(const Snapshot& snapshot, const Dictionary& dictionary, const Scope& scope)
    : conditions_{.where = scope.where} {
  for (TrackIndex track_index{0};
       (scope.within || scope.task || scope.task_row || scope.area || !scope.where.empty()) &&
       track_index < snapshot.tracks.size();
       ++track_index) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.kind == TrackKind::zones && track.depth != 0) zones.emplace(track.system_id, track_index);
    if (track.kind == TrackKind::carrier) carriers.emplace(track.system_id, track_index);
    if (track.kind == TrackKind::state && scope.area && track.name == dictionary.text(scope.area->variable))
      states.push_back(track_index);
  }
}

const WhereFilter& Gates::Tracks::where(const Reader& reader) const {
  if (where_ == nullptr) where_ = std::make_shared<WhereFilter>(reader.capture(), conditions_);
  return *where_;
}

Gates::Gates(Reader& reader, const Snapshot& snapshot, const Track& track, const Scope& scope, const Tracks& tracks,
             Where where)
    : reader_(reader), snapshot_(snapshot) {
  const Track& subject = subject_of(snapshot, track);
  const auto beside = [&](const std::multimap<uint32_t, TrackIndex>& track_indices) {
    for (auto [each, end] = track_indices.equal_range(subject.system_id); each != end; ++each) {
      if (is_same_thread(subject_of(snapshot, *snapshot.tracks[each->second]), subject)) return each->second;
    }
    return kNoTrack;
  };
  // Each opening of one gate is looked up in the next gate, so gates with few openings come first.
  if (scope.area) {
    const auto own = std::find_if(tracks.states.begin(), tracks.states.end(), [&](TrackIndex track_index) {
      return snapshot.tracks[track_index]->process == track.process;
    });
    gates_.emplace_back(reader, snapshot,
                        own != tracks.states.end() ? *own
                        : tracks.states.empty()    ? kNoTrack
                                                   : tracks.states[0],
                        scope.area->value);
  }
  const bool is_of_task = track.kind == TrackKind::task || track.kind == TrackKind::task_states;
  if (scope.task_row && !is_of_task)
    gates_.emplace_back(reader, snapshot, beside(tracks.carriers), kNoName, Gate::Opener::task_row, *scope.task_row);
  if (scope.task && !is_of_task)
    gates_.emplace_back(reader, snapshot, beside(tracks.carriers), *scope.task, Gate::Opener::task);
  if (scope.within) add_within(beside(tracks.zones), beside(tracks.carriers), *scope.within);
  if (!scope.where.empty() && (where == Where::by_time || !is_filtered_by_zone(track))) {
    for (const auto& search : tracks.where(reader).searches()) add_where(track, *search, tracks);
    where_ = tracks.where_;
  }
  counts_all_ = gates_.empty() && (!scope.state || reader.dictionary().name(*scope.state).state == RunState::running);
  if (!scope.state) return;
  state_ = *scope.state;
  tests_samples_ = track.is_accounted;
  if (tests_samples_ && reader.dictionary().name(state_).state == RunState::running) return;
  if (track.kind != TrackKind::task) observed_.emplace(reader, snapshot, subject.schedule, Gate::kAnyZone);
  gates_.emplace_back(reader, snapshot, subject.schedule, state_);
  const std::optional<NameId> running = reader.dictionary().find_name(name_of_state(RunState::running));
  if (track.kind == TrackKind::task && running && has_thread_states(snapshot, track))
    runs_.emplace(reader, snapshot, subject.schedule, *running);
}

void Gates::add_where(const Track& track, const ZoneSearch& search, const Tracks& tracks) {
  std::optional<Gate> any;
  const auto add = [&](const Track& each) {
    if (each.kind != TrackKind::carrier && !search.wants_track(each)) return;
    Gate gate(reader_, snapshot_, each, search);
    if (any) gate.open_with(std::move(*any));
    any.emplace(std::move(gate));
  };
  const Track& subject = subject_of(snapshot_, track);
  if (is_filtered_by_zone(track)) {
    add(track);
  } else if (track.kind == TrackKind::task_states) {
    if (track.parent != kNoTrack) add(*snapshot_.tracks[track.parent]);
  } else if (subject.traits().is_thread) {
    for (const auto* beside : {&tracks.zones, &tracks.carriers}) {
      for (auto [each, end] = beside->equal_range(subject.system_id); each != end; ++each) {
        const Track& other = *snapshot_.tracks[each->second];
        if (is_same_thread(subject_of(snapshot_, other), subject)) add(other);
      }
    }
    // Samples match by their own labels and functions too. Beside zones, a length is that of a zone.
    const ZoneQuery& query = search.query();
    const bool has_length =
        query.duration != Bounds{} || std::ranges::any_of(query.conditions, [](const Condition& each) {
          return each.key().kind == Key::Kind::duration || each.key().kind == Key::Kind::start;
        });
    if (track.kind == TrackKind::samples && (!has_length || (tracks.zones.empty() && tracks.carriers.empty())))
      add(track);
  } else {
    for (const auto& each : snapshot_.tracks) {
      if (is_filtered_by_zone(*each) && (track.process == kNoProcess || each->process == track.process)) add(*each);
    }
  }
  gates_.push_back(any ? std::move(*any) : Gate(reader_, snapshot_, kNoTrack, kNoName));
}

void Gates::add_within(TrackIndex zones, TrackIndex carrier, NameId name) {
  const auto may_have_name = [&](TrackIndex track_index) {
    return track_index != kNoTrack &&
           std::ranges::any_of(snapshot_.tracks[track_index]->roots,
                               [&](const NodeRef& ref) { return may_have(*reader_.zone_node(ref), name); });
  };
  const uint32_t levels = carrier != kNoTrack ? snapshot_.tracks[carrier]->depth : 0;
  const bool lacks_copies = levels == 1 || levels >= kMostCarriedLevels;
  if (!lacks_copies && !may_have_name(carrier)) {
    gates_.emplace_back(reader_, snapshot_, zones, name);
    return;
  }
  Gate in_tasks(reader_, snapshot_, carrier, name, lacks_copies ? Gate::Opener::zone_in_tasks : Gate::Opener::zone);
  if (may_have_name(zones)) {
    gates_.emplace_back(reader_, snapshot_, zones, name).open_with(std::move(in_tasks));
  } else {
    gates_.push_back(std::move(in_tasks));
  }
}

Nanos Gates::on_carriers(Nanos from, Nanos to, NameId name, const std::function<Nanos(Gate&, Range)>& measure) {
  constexpr size_t kMostCarrierGates = 512;
  Nanos sum = 0;
  for (Range run; (run = runs_->first_opening({from, to})).from < to; from = run.to) {
    const TrackIndex schedule =
        schedule_of_run(snapshot_, thread_of_run(snapshot_, reader_.dictionary(), runs_->label()));
    if (carriers_.size() == kMostCarrierGates) carriers_.clear();
    sum += measure(carriers_.try_emplace({schedule, name}, reader_, snapshot_, schedule, name).first->second, run);
  }
  return sum;
}

Nanos Gates::time_on_carriers(Nanos from, Nanos to) {
  return on_carriers(from, to, state_, [](Gate& gate, Range run) { return gate.time_in(run.from, run.to); });
}

bool Gates::is_open(Nanos time) {
  return runs_ ? time_in(time, time + 1) != 0
               : std::all_of(gates_.begin(), gates_.end(), [&](Gate& gate) { return gate.is_open(time); });
}

Nanos Gates::time_in(Nanos from, Nanos to, size_t first) {
  if (first == gates_.size()) return std::max<Nanos>(to - from, 0);
  if (first + 1 == gates_.size()) return runs_ ? time_on_carriers(from, to) : gates_[first].time_in(from, to);
  Nanos sum = 0;
  while (from < to) {
    const Range open = gates_[first].first_opening({from, to});
    sum += time_in(open.from, open.to, first + 1);
    from = open.to;
  }
  return sum;
}

Nanos Gates::unknown_in(Nanos from, Nanos to, size_t first) {
  if (first + 1 == gates_.size()) {
    const auto unobserved = [](Gate& gate, Range range) {
      return range.to - range.from - gate.time_in(range.from, range.to);
    };
    if (from >= to) return 0;
    return observed_ ? unobserved(*observed_, {from, to}) : on_carriers(from, to, Gate::kAnyZone, unobserved);
  }
  Nanos sum = 0;
  while (from < to) {
    const Range open = gates_[first].first_opening({from, to});
    sum += unknown_in(open.from, open.to, first + 1);
    from = open.to;
  }
  return sum;
}

bool Gates::keeps_sample(LabelId innermost) const {
  const Dictionary& dictionary = reader_.dictionary();
  return !tests_samples_ || is_on_core(kind_of_frame(dictionary, dictionary.site_of_label(innermost)));
}

bool Gates::counts(Nanos begin, Nanos end, Range range) {
  return counts_all_ || time_in(std::max(begin, range.from), std::min(std::max(end, begin + 1), range.to)) != 0;
}

}  // namespace kymo::analysis
