#include "tests/support/sum_rule.hpp"

#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/capture/model/thread_lives.hpp"
#include "client/derive/track_deriver.hpp"
#include "tests/support/namespaces.hpp"

namespace kymo::test {
namespace {

bool is_sum_rule_enabled = false;

struct StateInterval {
  Nanos begin = 0;
  Nanos end = 0;
  RunState state = RunState::none;
};

class SumRule {
 public:
  explicit SumRule(Capture& capture) : capture_(capture), snapshot_(capture.snapshot()), reader_(capture) {}

  std::vector<std::string> check() {
    std::vector<TrackIndex> accounted;
    for (const TrackIndex track_index : snapshot_->tracks.indices()) {
      const Track& track = *snapshot_->tracks[track_index];
      if (!track.traits().is_thread) continue;
      if (track.kind == TrackKind::zones) check_life(track_index);
      if (track.schedule == track_index || track.schedule == kNoTrack) check_states(track_index);
      // The server's thread gets no samples once it has its name.
      if (track.is_accounted && track.name != kServerThreadName) accounted.push_back(track_index);
    }
    if (is_complete(capture_, *snapshot_)) check_weights(accounted);
    return capture_.has_unreadable_parts ? std::vector<std::string>() : violations_;
  }

 private:
  void visit_leaves(const std::vector<NodeRef>& refs,
                    const std::function<void(const NodeRef&, const ZoneLeaf&)>& visit) {
    for (const NodeRef& ref : refs) {
      if (ref.level == 0) visit(ref, reader_.zones_once(ref));
      if (ref.level != 0) visit_leaves(reader_.zone_node(ref)->children, visit);
    }
  }

  void expect(TrackIndex track_index, const std::string& what, Nanos found, Nanos expected, Nanos tolerance = 0) {
    if (std::abs(found - expected) <= tolerance) return;
    const Track& track = *snapshot_->tracks[track_index];
    violations_.push_back(
        fmt::format("{} (tid {}): {} is {} ns, and not {}", track.name, track.system_id, what, found, expected));
  }

  [[nodiscard]] Range window_for(TrackIndex track_index) const {
    return window_of(snapshot_->streams[snapshot_->tracks[track_index]->stream]);
  }

  void check_life(TrackIndex track_index) {
    const Track& track = *snapshot_->tracks[track_index];
    if (track.roots.empty()) return;
    const ThreadLife& life = life_of(*snapshot_, track_index);
    const Range zones = clipped({track.roots.front().begin, track.roots.back().end}, window_for(track_index));
    expect(track_index, "the part of its zones' time that is in its life", zones.overlap(life.begin, life.end),
           zones.to - zones.from);
  }

  std::vector<StateInterval> states_in(TrackIndex schedule) {
    std::vector<StateInterval> states;
    if (schedule == kNoTrack || snapshot_->tracks[schedule]->precision == Precision::edges) return states;
    visit_leaves(snapshot_->tracks[schedule]->roots, [&](const NodeRef& ref, const ZoneLeaf& leaf) {
      if (leaf.rows.empty()) return;
      for (const Zone& zone : leaf.rows[0])
        states.push_back({std::max(zone.begin, ref.begin), zone.end, reader_.dictionary().state_of(zone.label)});
    });
    return states;
  }

  void check_states(TrackIndex track_index) {
    const std::vector<StateInterval> states = states_in(snapshot_->tracks[track_index]->schedule);
    const ThreadLife& life = life_of(*snapshot_, track_index);
    const Nanos third = (life.end - life.begin) / 3;
    for (const Range wanted : {Range(), Range{life.begin + third, life.end - third}}) {
      const Range range = clipped(wanted, window_for(track_index));
      Scheduling twin;
      Nanos covered_until = life.begin;
      Nanos overlaps = 0;
      for (const auto& [begin, end, state] : states) {
        twin.unknown += range.overlap(covered_until, begin);
        overlaps += range.overlap(begin, std::min(end, covered_until));
        covered_until = std::max(covered_until, end);
        if (state == RunState::running) twin.running += range.overlap(begin, end);
        if (is_runnable(state)) twin.runnable += range.overlap(begin, end);
        if (is_blocked(state)) twin.blocked += range.overlap(begin, end);
      }
      twin.unknown += range.overlap(covered_until, life.end);
      const Scheduling found = scheduling_of(reader_, *snapshot_, track_index, range);
      expect(track_index, "the time in two states, or before its life", overlaps, 0);
      expect(track_index, "the running time", found.running, twin.running);
      expect(track_index, "the runnable time", found.runnable, twin.runnable);
      expect(track_index, "the blocked time", found.blocked, twin.blocked);
      expect(track_index, "the unknown time", found.unknown, twin.unknown);
      expect(track_index, "the wall time", found.wall, twin.running + twin.runnable + twin.blocked + twin.unknown);
      if (const std::optional<CpuSplit> split = found.split())
        expect(track_index, "user and kernel time", split->user + split->kernel, twin.running);
    }
    expect(track_index, "the life after the capture",
           Range{snapshot_->end, window_for(track_index).to}.overlap(life.begin, life.end), 0);
  }

  /// The sum of the track's weights. Adds the weight of each single sample to `periods`.
  Nanos weight_of(const Track& track, std::vector<Nanos>& periods) {
    const Dictionary& dictionary = reader_.dictionary();
    Nanos sum = 0;
    int64_t count = 0;
    visit_leaves(track.roots, [&](const NodeRef&, const ZoneLeaf& leaf) {
      for (const ZoneAmount& amount : leaf.amounts) {
        const std::string& metric = dictionary.text(dictionary.site(amount.metric).name);
        if (metric == kSamplesMetric) count = amount.value;
        if (metric != kWeightMetric) continue;
        sum += amount.value;
        if (std::exchange(count, 0) == 1) periods.push_back(amount.value);
      }
    });
    return sum;
  }

  void check_weights(const std::vector<TrackIndex>& accounted) {
    std::vector<Nanos> periods;
    std::vector<Nanos> weights;
    weights.reserve(accounted.size());
    for (const TrackIndex track_index : accounted)
      weights.push_back(weight_of(*snapshot_->tracks[track_index], periods));
    std::ranges::sort(periods);
    const Nanos period = periods.empty() ? kMillisecond : periods[periods.size() / 2];
    const Nanos tolerance = period * std::max(count_cores(*snapshot_), 1U);
    const bool has_stopped = std::ranges::any_of(
        snapshot_->remarks, [](const Remark& remark) { return remark.text.starts_with("sampling stopped"); });
    for (size_t index = 0; index < accounted.size(); ++index) {
      // A schedule reaches further than its samples if those have stopped early, or if a client asked a server for
      // them. Their first and last weights may then be partly from outside the track's time.
      constexpr Nanos kEdgeWeights = 40 * kMillisecond;
      const Track& track = *snapshot_->tracks[accounted[index]];
      const bool is_partial = has_stopped || (track.schedule != kNoTrack &&
                                              snapshot_->streams[snapshot_->tracks[track.schedule]->stream].pid != 0);
      if (is_partial && track.roots.empty()) continue;
      const Range range = is_partial ? Range{track.roots.front().begin, track.roots.back().end} : Range();
      const Scheduling states = states_of(reader_, *snapshot_, accounted[index], range);
      if (states.precision != Precision::exact || states.unknown != 0 || window_for(accounted[index]) != Range())
        continue;
      const bool is_wall = reader_.dictionary().text(snapshot_->tracks[accounted[index]]->event) == "wall-clock";
      expect(accounted[index], "the samples' weight", weights[index], is_wall ? states.wall : states.running,
             tolerance + (is_partial ? kEdgeWeights : 0));
    }
  }

  Capture& capture_;
  std::shared_ptr<const Snapshot> snapshot_;
  Reader reader_;
  std::vector<std::string> violations_;
};

}  // namespace

std::vector<std::string> sum_rule_violations(const std::string& path) {
  constexpr size_t kSmallCache = size_t{16} << 20U;  // a child's peak memory starts at the test's
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return {};
  TrackDeriver deriver;
  Result<std::shared_ptr<Capture>> capture = open_capture(path, {}, kSmallCache, &deriver);
  return capture.ok() ? SumRule(**capture).check() : std::vector<std::string>();
}

void enable_sum_rule() {
  is_sum_rule_enabled = true;
}

void check_sum_rule(const std::string& path) {
  if (!is_sum_rule_enabled) return;
  const std::vector<std::string> violations = sum_rule_violations(path);
  if (violations.empty()) return;
  throw std::runtime_error(
      fmt::format("{} breaks the sum rule in {} places, first in {}", path, violations.size(), violations[0]));
}

}  // namespace kymo::test
