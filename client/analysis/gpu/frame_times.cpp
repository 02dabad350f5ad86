#include "client/analysis/gpu/frame_times.hpp"

#include "client/analysis/cut_window.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/row_walk.hpp"

namespace kymo::analysis {
namespace {

/// Frames with more outermost zones than this between them count as not timed.
constexpr size_t kMostIntervals = size_t{1} << 20U;

/// Stretches of time, which `merge` puts in order and joins.
class Intervals {
 public:
  void add(Range range) {
    if (range.from < range.to) parts_.push_back(range);
  }

  void merge() {
    std::ranges::sort(parts_, {}, &Range::from);
    size_t count = 0;
    for (const Range& part : parts_) {
      if (count != 0 && part.from <= parts_[count - 1].to) {
        parts_[count - 1].to = std::max(parts_[count - 1].to, part.to);
      } else {
        parts_[count++] = part;
      }
    }
    parts_.resize(count);
  }

  [[nodiscard]] std::span<const Range> touching(Range range) const {
    return {std::ranges::upper_bound(parts_, range.from, {}, &Range::to),
            std::ranges::lower_bound(parts_, std::max(range.to, range.from + 1), {}, &Range::from)};
  }

  [[nodiscard]] Nanos time_in(Range range) const {
    Nanos time = 0;
    for (const Range& part : touching(range)) time += range.overlap(part.from, part.to);
    return time;
  }

 private:
  std::vector<Range> parts_;
};

/// An outermost GPU zone.
struct GpuWork {
  Nanos submitted = 0;  // its begin, if it has no submit
  Range range;
  TrackIndex submitter = kNoTrack;  // set for the first zone of a submission
};

struct ThreadWaits {
  TrackIndex thread = kNoTrack;
  Intervals all;
  Intervals presents;
};

bool is_gpu_of(const Track& track, const Dictionary& dictionary, ProcessIndex process) {
  return track.traits().is_gpu && track.process == process && dictionary.text(track.unit) == kGpuUnit;
}

/// All that the GPU and the waiting threads did for the frames in a range.
class FrameWork {
 public:
  FrameWork(Reader& reader, const Snapshot& snapshot, ProcessIndex process, Range range)
      : reader_(reader), snapshot_(snapshot), range_(range) {
    for (const auto& track : snapshot.tracks) {
      if (is_gpu_of(*track, reader.dictionary(), process)) read_work(*track);
      if (track->kind == TrackKind::gpu_waits && track->process == process && track->subject != kNoTrack)
        read_waits(*track);
    }
    std::ranges::stable_sort(work_, {}, &GpuWork::submitted);
    busy_.merge();
    untimed_.merge();
  }

  [[nodiscard]] FrameTimes times_of(Range frame) const {
    FrameTimes times{.frame = frame, .gpu_busy = busy_.time_in(frame)};
    Intervals own;
    Nanos work_end = frame.to;
    TrackIndex submitter = kNoTrack;
    for (auto work = std::ranges::lower_bound(work_, frame.from, {}, &GpuWork::submitted);
         work != work_.end() && work->submitted < frame.to; ++work) {
      own.add(work->range);
      work_end = std::max(work_end, work->range.to);
      if (submitter != kNoTrack || work->submitter == kNoTrack) continue;
      submitter = work->submitter;
      times.delay = std::max<Nanos>(work->range.from - work->submitted, 0);
    }
    own.merge();
    times.earlier_busy = times.gpu_busy - own.time_in(frame);
    times.untimed = untimed_.time_in({frame.from, work_end});
    if (is_known(frame)) times.gpu = own.time_in({});
    add_waits(submitter, times);
    return times;
  }

 private:
  /// Work is taken to start within this time of its submit.
  static constexpr Nanos kLongestDelay = 500 * kMillisecond;

  [[nodiscard]] bool is_known(Range frame) const {
    const bool has_later_work = !work_.empty() && work_.back().submitted >= frame.to;
    return !is_too_large_ && frame.from >= known_.from && frame.to <= known_.to &&
           (has_later_work || has_later_submit_ || known_.to - kLongestDelay >= frame.to);
  }

  /// The submits that arrive on the track, up to and with the first that was made after the range.
  std::vector<CausalLink> submits_to(const Track& track) {
    std::vector<CausalLink> links;
    if (track.arrivals == kNoSeries) return links;
    visit_points(reader_, *snapshot_.series[track.arrivals], {range_.from}, [&](std::span<const Point> points) {
      for (const Point& point : points) {
        std::optional<CausalLink> link = CausalLink::read(point.text, snapshot_.tracks.size());
        if (!link) continue;
        links.push_back(std::move(*link));
        is_too_large_ |= links.size() == kMostIntervals;
        if (links.back().from_time >= range_.to || is_too_large_) return false;
      }
      return true;
    });
    return links;
  }

  void read_work(const Track& track) {
    const Range window = window_of(snapshot_.streams[track.stream]);
    known_ = {std::max(known_.from, window.from), std::min({known_.to, window.to, track.complete_until})};

    const std::vector<CausalLink> links = submits_to(track);
    const bool has_next = !links.empty() && links.back().from_time >= range_.to;
    has_later_submit_ |= has_next;
    const Nanos until = has_next ? links.back().to_time : links.empty() ? range_.to : kEndOfTime - 1;
    const bool has_earlier =
        track.arrivals != kNoSeries && snapshot_.series[track.arrivals]->total.first_time < range_.from;
    auto next = links.begin();
    const auto take = [&](const NodeRef& ref, const ZoneLeaf&, const Zone& zone) {
      const Range part = part_in_leaf(ref, zone);
      const Dictionary& dictionary = reader_.dictionary();
      if (dictionary.text(dictionary.label(zone.label).name) == kUntimedName) {
        untimed_.add(part);
        return true;
      }
      busy_.add(part);
      // The arrow to a zone that seems to begin before its submit arrives inside the zone.
      TrackIndex submitter = kNoTrack;
      for (; next != links.end() && next->to_time < std::max(part.to, part.from + 1); ++next) submitter = next->from;
      if (next != links.begin()) {
        work_.push_back({next[-1].from_time, part, submitter});
      } else if (!has_earlier) {
        work_.push_back({zone.begin, part});
      }
      return !(is_too_large_ |= ++zones_ == kMostIntervals);
    };
    visit_row(reader_, track, 0, {range_.from, std::max(until, range_.to)}, WalkOrder::forwards, take);
  }

  void read_waits(const Track& track) {
    ThreadWaits& waits = waits_.emplace_back(ThreadWaits{track.subject});
    visit_row(reader_, track, 0, range_, WalkOrder::forwards,
              [&](const NodeRef& ref, const ZoneLeaf&, const Zone& zone) {
                const Dictionary& dictionary = reader_.dictionary();
                waits.all.add(part_in_leaf(ref, zone));
                if (dictionary.text(dictionary.label(zone.label).name) == kWaitingToPresent)
                  waits.presents.add(part_in_leaf(ref, zone));
                return !(is_too_large_ |= ++zones_ == kMostIntervals);
              });
    waits.all.merge();
    waits.presents.merge();
  }

  [[nodiscard]] const ThreadWaits* waits_of(Range frame, TrackIndex submitter) const {
    const ThreadWaits* found = nullptr;
    std::tuple<Nanos, bool, Nanos> best{0, false, 0};
    // A task submits for whichever thread runs it, so then the thread that waited longest stands in.
    const bool knows_thread = submitter != kNoTrack && snapshot_.tracks[submitter]->traits().is_thread;
    for (const ThreadWaits& waits : waits_) {
      const std::tuple rank(waits.presents.time_in(frame), waits.thread == submitter,
                            knows_thread ? 0 : waits.all.time_in(frame));
      if (rank > best) std::tie(found, best) = std::tuple(&waits, rank);
    }
    return found;
  }

  void add_waits(TrackIndex submitter, FrameTimes& times) const {
    const Range frame = times.frame;
    if (const ThreadWaits* waits = waits_of(frame, submitter)) {
      for (const Range& wait : waits->all.touching(frame)) times.busy_wait += busy_.time_in(clipped(wait, frame));
      times.idle_wait = waits->all.time_in(frame) - times.busy_wait;
      times.has_marked_waits = true;
      times.presents = waits->presents.time_in(frame) != 0;
      const Nanos blocked = states_of(reader_, snapshot_, waits->thread, frame).blocked;
      times.other_wait = std::max<Nanos>(blocked - times.busy_wait - times.idle_wait, 0);
    } else {
      if (submitter == kNoTrack) return;
      const Scheduling states = states_of(reader_, snapshot_, submitter, frame);
      if (states.precision != Precision::exact || states.unknown != 0) return;
      times.busy_wait = std::min(states.blocked, times.gpu_busy);
      times.idle_wait = states.blocked - times.busy_wait;
    }
    times.cpu = times.length() - times.busy_wait - times.idle_wait - times.other_wait;
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  Range range_;
  Range known_;
  std::vector<GpuWork> work_;
  Intervals busy_;
  Intervals untimed_;
  std::vector<ThreadWaits> waits_;
  size_t zones_ = 0;
  bool has_later_submit_ = false;
  bool is_too_large_ = false;
};

/// The display's rate that the frame and the two before it have kept, or 0.
uint32_t refresh_rate_at(Reader& reader, const Series& series, Range frame) {
  constexpr uint32_t kUsualRates[] = {30, 50, 60, 72, 75, 90, 100, 120, 144, 165, 240};
  constexpr double kJitter = 0.05;
  constexpr double kRateError = 0.01;
  const auto is_near = [](Nanos length, double period, double share) {
    return std::abs(static_cast<double>(length) - period) <= period * share;
  };
  for (const uint32_t rate : kUsualRates) {
    const double period = static_cast<double>(kSecond) / rate;
    if (!is_near(frame.to - frame.from, period, kJitter)) continue;
    const std::optional<Point> last = point_at(reader, series, frame.from);
    const std::optional<Point> first = last ? point_at(reader, series, last->time - 1) : std::nullopt;
    if (first && is_near(last->number, period, kJitter) && is_near(first->number, period, kJitter) &&
        is_near(frame.to - frame.from + last->number + first->number, 3 * period, kRateError))
      return rate;
  }
  return 0;
}

}  // namespace

bool has_gpu_work(const Snapshot& snapshot, const Dictionary& dictionary, const Series& frames) {
  return std::ranges::any_of(snapshot.tracks,
                             [&](const auto& track) { return is_gpu_of(*track, dictionary, frames.process); });
}

std::vector<FrameTimes> times_of_frames(Reader& reader, const Snapshot& snapshot, const Series& series,
                                        std::span<const Range> frames) {
  std::vector<FrameTimes> all;
  if (frames.empty()) return all;
  const FrameWork work(reader, snapshot, series.process, {frames.front().from, frames.back().to});
  for (const Range& frame : frames) {
    FrameTimes& times = all.emplace_back(work.times_of(frame));
    times.refresh_rate = refresh_rate_at(reader, series, frame);
  }
  return all;
}

}  // namespace kymo::analysis
