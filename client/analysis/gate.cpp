#include "client/analysis/gate.hpp"

#include <algorithm>

#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/sample_frames.hpp"

namespace kymo::analysis {

Gate::Piece Gate::piece_at(Nanos time) const {
  Piece piece{{INT64_MIN, INT64_MAX}};
  if (track_index_ == kNoTrack) return piece;
  NodeRef leaf;
  for (std::vector<NodeRef> refs = snapshot_.tracks[track_index_]->roots;; refs = reader_.zone_node(leaf)->children) {
    const auto after =
        std::partition_point(refs.begin(), refs.end(), [&](const NodeRef& ref) { return ref.begin <= time; });
    if (after != refs.end()) piece.range.to = after->begin;
    if (after == refs.begin()) return piece;
    leaf = after[-1];
    piece.range.from = leaf.begin;
    if (leaf.level == 0) break;
  }
  for (const NameRow& row : statistics(reader_, snapshot_, {{kStartOfTime, leaf.begin}, {track_index_}})) {
    if (row.name == name_) piece.before = row.inclusive;
    if (name_ == kAnyZone) add_to(piece.before, row.self);
  }
  const std::shared_ptr<const ZoneLeaf> zones = reader_.zones(leaf);
  for (const std::vector<Zone>& row : zones->rows) {
    for (const Zone& zone : row) {
      const bool opens = name_ == kAnyZone ? &row == zones->rows.data()
                                           : !zone.recursive && reader_.dictionary().label(zone.label).name == name_;
      if (opens && zone.end > zone.begin)
        piece.openings.push_back({std::max(zone.begin, leaf.begin), zone.end, 0, zone.label});
    }
  }
  std::sort(piece.openings.begin(), piece.openings.end(), [](const Opening& left, const Opening& right) {
    return std::pair(left.begin, left.end) < std::pair(right.begin, right.end);
  });
  Nanos before = piece.before;
  for (Opening& opening : piece.openings) opening.before = std::exchange(before, before + opening.end - opening.begin);
  return piece;
}

Nanos Gate::time_before(Nanos time) {
  constexpr size_t kMostPieces = 64;
  if (last_ == nullptr || time < last_->range.from || time >= last_->range.to) {
    auto found = pieces_.upper_bound(time);
    if (found == pieces_.end() || time < found->second.range.from) {
      if (pieces_.size() == kMostPieces) pieces_.clear();
      Piece piece = piece_at(time);
      found = pieces_.insert_or_assign(piece.range.to, std::move(piece)).first;
    }
    last_ = &found->second;
  }
  const auto after = std::partition_point(last_->openings.begin(), last_->openings.end(),
                                          [&](const Opening& opening) { return opening.begin <= time; });
  return after == last_->openings.begin() ? last_->before
                                          : after[-1].before + std::min(time, after[-1].end) - after[-1].begin;
}

Range Gate::first_opening(Range range) {
  for (Nanos time = range.from; time < range.to; time = last_->range.to) {
    time_before(time);
    const auto next = std::partition_point(last_->openings.begin(), last_->openings.end(),
                                           [&](const Opening& opening) { return opening.end <= time; });
    if (next == last_->openings.end()) continue;
    label_ = next->label;
    return {std::clamp(next->begin, time, range.to), std::min(next->end, range.to)};
  }
  return {range.to, range.to};
}

Gates::Tracks::Tracks(const Snapshot& snapshot, const Dictionary& dictionary, const Scope& scope) {
  for (TrackIndex track_index{0}; (scope.within || scope.task || scope.area) && track_index < snapshot.tracks.size();
       ++track_index) {
    const Track& track = *snapshot.tracks[track_index];
    if (track.kind == TrackKind::zones && track.depth != 0) zones.emplace(track.system_id, track_index);
    if (track.kind == TrackKind::carrier) carriers.emplace(track.system_id, track_index);
    if (track.kind == TrackKind::state && scope.area && track.name == dictionary.text(scope.area->variable))
      states.push_back(track_index);
  }
}

Gates::Gates(Reader& reader, const Snapshot& snapshot, const Track& track, const Scope& scope, const Tracks& tracks)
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
  if (scope.task && track.kind != TrackKind::task && track.kind != TrackKind::task_states)
    gates_.emplace_back(reader, snapshot, beside(tracks.carriers), *scope.task);
  if (scope.within) gates_.emplace_back(reader, snapshot, beside(tracks.zones), *scope.within);
  counts_all_ = gates_.empty() && (!scope.state || reader.dictionary().name(*scope.state).state == RunState::running);
  if (!scope.state) return;
  state_ = *scope.state;
  tests_samples_ = track.is_accounted;
  if (tests_samples_ && reader.dictionary().name(state_).state == RunState::running) return;
  if (track.kind != TrackKind::task) observed_.emplace(reader, snapshot, subject.schedule, Gate::kAnyZone);
  gates_.emplace_back(reader, snapshot, subject.schedule, state_);
  const std::optional<NameId> running = reader.dictionary().find_name(name_of_state(RunState::running));
  if (track.kind == TrackKind::task && running) runs_.emplace(reader, snapshot, subject.schedule, *running);
}

Nanos Gates::on_carriers(Nanos from, Nanos to, NameId name, const std::function<Nanos(Gate*, Range)>& measure) {
  constexpr size_t kMostCarrierGates = 512;
  Nanos sum = 0;
  for (Range run; (run = runs_->first_opening({from, to})).from < to; from = run.to) {
    const TrackIndex carrier = runs_->referred_track();
    const TrackIndex schedule = carrier < snapshot_.tracks.size() ? snapshot_.tracks[carrier]->schedule : kNoTrack;
    if (carriers_.size() == kMostCarrierGates) carriers_.clear();
    const bool is_exact = schedule != kNoTrack && snapshot_.tracks[schedule]->precision == Precision::exact;
    sum += measure(
        is_exact ? &carriers_.try_emplace({schedule, name}, reader_, snapshot_, schedule, name).first->second : nullptr,
        run);
  }
  return sum;
}

Nanos Gates::time_on_carriers(Nanos from, Nanos to) {
  return on_carriers(from, to, state_, [&](Gate* gate, Range run) {
    return (gate != nullptr ? *gate : gates_.back()).time_in(run.from, run.to);
  });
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
    const auto unobserved = [](Gate* gate, Range range) {
      return gate != nullptr ? range.to - range.from - gate->time_in(range.from, range.to) : 0;
    };
    if (from >= to) return 0;
    return observed_ ? unobserved(&*observed_, {from, to}) : on_carriers(from, to, Gate::kAnyZone, unobserved);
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
