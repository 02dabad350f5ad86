#include "client/analysis/search/zone_timer.hpp"

#include <algorithm>

#include "client/analysis/waits/queue_time.hpp"
#include "client/analysis/waits/task_scheduling.hpp"
#include "client/analysis/zones/periods.hpp"
#include "client/analysis/zones/statistics.hpp"

namespace kymo::analysis {
namespace {

bool comes_before(const Zone* left, const Zone* right) {
  return std::tuple(left->begin, left->end, left) < std::tuple(right->begin, right->end, right);
}

Nanos self_time_on_threads(Reader& reader, const Track& track, const Track* states, const FoundZone& zone) {
  return self_time(reader, track, zone) - (states != nullptr ? own_queue_time(reader, track, *states, zone) : 0);
}

}  // namespace

std::optional<Nanos> LongSelfTimes::of(Reader& reader, const Track& track, const Track* states, const FoundZone& zone) {
  constexpr size_t kMostKnown = size_t{1} << 16U;
  if (reader.waits()) return self_time_on_threads(reader, track, states, zone);
  const Key key{track.stream, track.id, zone.depth, zone.begin, zone.end};
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
  }
  const uint64_t job = (static_cast<uint64_t>(zone.begin) ^ uint64_t{track.id} << 48U ^ uint64_t{zone.depth} << 32U) *
                       0x9e3779b97f4a7c15;
  const auto kept_states = states != nullptr ? std::make_shared<const Track>(*states) : nullptr;
  reader.defer(job, [self = shared_from_this(), track, kept_states, zone, key](Reader& waiting) {
    const Nanos time = self_time_on_threads(waiting, track, kept_states.get(), zone);
    const std::lock_guard lock(self->mutex_);
    if (self->known_.size() == kMostKnown) self->known_.clear();
    self->known_[key] = time;
  });
  return std::nullopt;
}

ZoneTimer::ZoneTimer(const ZoneQuery& query, LongSelfTimes& long_times, Reader& reader, const Track& track,
                     const Snapshot& snapshot, const NodeRef& ref, const ZoneLeaf& leaf)
    : query_(query),
      long_times_(long_times),
      reader_(reader),
      thread_(track),
      snapshot_(snapshot),
      schedule_(track.schedule < snapshot.tracks.size() ? snapshot.tracks[track.schedule].get() : nullptr),
      ref_(ref),
      leaf_(leaf) {
  if (!query.needs_schedule()) return;
  if (track.kind == TrackKind::task && has_thread_states(snapshot, track))
    task_ = task_row_numbered(snapshot, track.stream, number_of_task_row(track.id));
  if (schedule_ != nullptr)
    running_ = reader.dictionary().find_name(query.core ? name_of_core(*query.core)
                                                        : std::string(name_of_state(RunState::running)));
}

bool ZoneTimer::accepts(const Zone& zone, const FoundZone& whole) {
  if (query_.core &&
      (whole.begin >= query_.until ||
       running_time_in({whole.begin, std::min(std::max(whole.end, whole.begin + 1), query_.until)}) == 0))
    return false;
  const std::optional<Nanos> time = query_.timing == Timing::self     ? self_time_of(zone, whole)
                                    : query_.timing == Timing::cpu    ? cpu_time_in({whole.begin, whole.end})
                                    : query_.timing == Timing::period ? period_of(zone)
                                                                      : whole.end - whole.begin;
  return time && query_.duration.contains(*time);
}

std::optional<Nanos> ZoneTimer::self_time_of(const Zone& zone, const FoundZone& whole) {
  const Track* states = task_states_of(snapshot_, thread_);
  if (zone.inherited || zone.continues) return long_times_.of(reader_, thread_, states, whole);
  Nanos time = zone.end - std::max(zone.begin, ref_.begin);
  if (states != nullptr) {
    visit_queue_stays(reader_, *states, ref_, leaf_, {zone.begin, zone.end}, [&](const QueueStay& stay) {
      if (stay.depth == whole.depth) time -= stay.range.to - stay.range.from;
    });
  }
  if (whole.depth + 1 == leaf_.rows.size()) return time;
  const auto index = static_cast<size_t>(&zone - leaf_.rows[whole.depth].data());
  const std::vector<Zone>& row = leaf_.rows[whole.depth + 1];
  for (auto child = std::partition_point(row.begin(), row.end(), [&](const Zone& each) { return each.parent < index; });
       child != row.end() && child->parent == index; ++child)
    time -= child->end - std::max(child->begin, ref_.begin);
  return time;
}

std::optional<Nanos> ZoneTimer::period_of(const Zone& zone) {
  if (zone.recursive) return std::nullopt;
  const Dictionary& dictionary = reader_.dictionary();
  if (calls_.empty()) {
    for (const std::vector<Zone>& row : leaf_.rows) {
      for (const Zone& each : row) {
        if (!each.recursive) calls_[dictionary.label(each.label).name].push_back(&each);
      }
    }
    for (auto& [name, calls] : calls_) std::sort(calls.begin(), calls.end(), comes_before);
  }
  const NameId name = dictionary.label(zone.label).name;
  const std::vector<const Zone*>& calls = calls_[name];
  const auto own = std::lower_bound(calls.begin(), calls.end(), &zone, comes_before);
  std::optional<Nanos> before =
      own != calls.begin() ? own[-1]->begin : begin_before(reader_, thread_, ref_, name, zone.begin);
  if (thread_.kind == TrackKind::task) {
    if (const std::optional<Nanos> later =
            begin_in_other_rows(reader_, snapshot_, thread_, name, zone.begin, before.value_or(kStartOfTime)))
      before = later;
  }
  return before ? std::optional(zone.begin - *before) : std::nullopt;
}

std::pair<Nanos, bool> ZoneTimer::task_time_in(Range range) {
  Scheduling times = states_of(reader_, snapshot_, task_, range);
  return {query_.core ? times.cores[*query_.core] : times.running, times.unknown == 0};
}

std::optional<Nanos> ZoneTimer::cpu_time_in(Range range) {
  if (task_ != kNoTrack) {
    const auto [time, is_known] = task_time_in(range);
    return is_known ? std::optional(time) : std::nullopt;
  }
  if (schedule_ == nullptr) return std::nullopt;
  const Nanos running = running_time_in(range);
  const bool is_in_one_state = stretch_ && stretch_->begin <= range.from && range.to <= stretch_->end;
  if (is_in_one_state || schedule_->kind != TrackKind::schedule) return running;
  return time_in_zones(reader_, *schedule_, range) == range.to - range.from ? std::optional(running) : std::nullopt;
}

Nanos ZoneTimer::running_time_in(Range range) {
  if (task_ != kNoTrack) return task_time_in(range).first;
  if (!running_) return 0;
  const auto covers = [&] { return stretch_ && stretch_->begin <= range.from && range.to <= stretch_->end; };
  // A schedule has its states at depth 0, and the cores under those.
  if (!covers()) stretch_ = zone_near(reader_, *schedule_, query_.core ? 1 : 0, range.from, 0);
  if (!covers()) return statistics_of(reader_, *schedule_, *running_, range).inclusive;
  return reader_.dictionary().label(stretch_->label).name == *running_ ? range.to - range.from : 0;
}

}  // namespace kymo::analysis
