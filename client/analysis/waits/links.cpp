#include "client/analysis/waits/links.hpp"

#include "client/analysis/waits/carried_zones.hpp"
#include "client/analysis/waits/task_runs.hpp"
#include "client/analysis/zones/point_lookup.hpp"

namespace kymo::analysis {
namespace {

const Series* series_of(const Snapshot& snapshot, TrackIndex track_index, LinkEnd end) {
  const Track& track = *snapshot.tracks[track_index];
  const SeriesIndex series = end == LinkEnd::arrival ? track.arrivals : track.departures;
  return series != kNoSeries ? snapshot.series[series].get() : nullptr;
}

/// The thread's own track comes first.
std::vector<TrackIndex> tracks_with_links(const ThreadTracks& thread) {
  std::vector<TrackIndex> tracks = thread.schedules;
  if (thread.own != kNoTrack) tracks.insert(tracks.begin(), thread.own);
  return tracks;
}

/// Where the links of a call are.
struct CallLinks {
  ThreadTracks thread;
  Range range;
};

/// Where the program's own links are while a thread goes through the whole range: on the task that it runs then, or
/// else on `thread`, its track of zones.
TrackIndex context_during(Reader& reader, const Snapshot& snapshot, TrackIndex thread, Range range) {
  const std::optional<TaskRun> run = last_run_on(reader, snapshot, thread, {range.from, range.from + 1});
  return run && run->task != kNoTrack && range.to <= run->range.to ? run->task : thread;
}

/// The thread that ran a task at `time`. Any other track is returned as it is.
TrackIndex thread_behind(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, Nanos time) {
  const std::optional<TaskRun> run = run_of_task_at(reader, snapshot, track_index, time);
  return run && run->thread != kNoTrack ? run->thread : track_index;
}

CallLinks locate_links(Reader& reader, const Snapshot& snapshot, const Call& call) {
  if (const std::optional<Call> in_task = task_call_of(reader, snapshot, call))
    return locate_links(reader, snapshot, *in_task);
  const Track& track = *snapshot.tracks[call.track];
  if (track.kind == TrackKind::lock_user && track.subject != kNoTrack) {
    const TrackIndex context = context_during(reader, snapshot, track.subject, {call.zone.end - 1, call.zone.end});
    return {{.own = context}, {call.zone.end, call.zone.end + 1}};
  }
  ThreadFinder threads(snapshot);
  CallLinks found{threads.find(call.track, call.zone.begin), {call.zone.begin, call.zone.end + 1}};
  // A call within one run has the task's links, and the kernel's wake-ups of the thread.
  if (track.kind == TrackKind::task) {
    const std::optional<TaskRun> run = run_of_task_at(reader, snapshot, call.track, call.zone.begin);
    if (run && run->thread != kNoTrack && call.zone.end <= run->range.to)
      found.thread.schedules = threads.find(run->thread, call.zone.begin).schedules;
  } else if (track.kind == TrackKind::samples || track.kind == TrackKind::schedule) {
    const Nanos end = std::max(call.zone.end, call.zone.begin + 1);
    found.thread.own = context_during(reader, snapshot, found.thread.own, {call.zone.begin, end});
  }
  if (track.kind != TrackKind::schedule) return found;
  const std::optional<FoundZone> before = zone_near(reader, track, 0, call.zone.begin - 1, 0);
  if (before && reader.dictionary().state_of(before->label) == RunState::woken) found.range.from = before->begin;
  return found;
}

std::vector<CausalLink> first_links(Reader& reader, const Snapshot& snapshot, const ThreadTracks& thread, LinkEnd end,
                                    Range range, size_t most) {
  std::vector<CausalLink> links;
  for (const TrackIndex track_index : tracks_with_links(thread)) {
    for (CausalLink& link : links_in(reader, snapshot, track_index, end, range, most)) links.push_back(std::move(link));
  }
  remove_repeated_wake_ups(reader, snapshot, links);
  std::ranges::stable_sort(links, {}, end == LinkEnd::arrival ? &CausalLink::to_time : &CausalLink::from_time);
  links.resize(std::min(links.size(), most));
  return links;
}

/// Whether the woken thread's next link of its own is the same hand-over: it ends a wait that the wake-up lies in, or
/// it is a flow that the waker had just sent.
bool is_repeated(Reader& reader, const Snapshot& snapshot, ThreadFinder& threads, const CausalLink& wake_up) {
  const TrackIndex own = context_during(reader, snapshot, threads.find(wake_up.to, wake_up.to_time).own,
                                        {wake_up.to_time, wake_up.to_time + 1});
  if (own == kNoTrack) return false;
  const std::vector<CausalLink> next = links_in(reader, snapshot, own, LinkEnd::arrival, {wake_up.to_time}, 1);
  if (next.empty()) return false;
  const CausalLink& link = next[0];
  if (link.kind != CausalLink::Kind::flow) return link.to_time - link.wait <= wake_up.to_time;
  return link.from_time <= wake_up.from_time && link.from_time >= wake_up.to_time - wake_up.wait &&
         is_same_thread(*snapshot.tracks[thread_behind(reader, snapshot, link.from, link.from_time)],
                        *snapshot.tracks[wake_up.from]);
}

}  // namespace

std::vector<CausalLink> links_in(Reader& reader, const Snapshot& snapshot, TrackIndex track_index, LinkEnd end,
                                 Range range, size_t most) {
  std::vector<CausalLink> links;
  const Series* series = series_of(snapshot, track_index, end);
  if (series == nullptr) return links;
  for (const Point& point : points_in(reader, *series, range, most)) {
    if (std::optional<CausalLink> link = CausalLink::read(point.text, snapshot.tracks.size()))
      links.push_back(std::move(*link));
  }
  return links;
}

std::optional<CausalLink> last_arrival(Reader& reader, const Snapshot& snapshot, const ThreadTracks& thread,
                                       Nanos time) {
  std::optional<Point> last;
  for (const TrackIndex track_index : tracks_with_links(thread)) {
    const Series* series = series_of(snapshot, track_index, LinkEnd::arrival);
    std::optional<Point> point = series != nullptr ? point_at(reader, *series, time) : std::nullopt;
    if (point && (!last || point->time > last->time)) last = std::move(point);
  }
  if (!last) return std::nullopt;
  std::optional<CausalLink> link = CausalLink::read(last->text, snapshot.tracks.size());
  return link && link->to_time == last->time ? link : std::nullopt;
}

void remove_repeated_wake_ups(Reader& reader, const Snapshot& snapshot, std::vector<CausalLink>& links) {
  ThreadFinder threads(snapshot);
  std::erase_if(links, [&](const CausalLink& link) {
    return is_kernel_wake_up(snapshot, link) && is_repeated(reader, snapshot, threads, link);
  });
}

std::vector<CausalLink> links_of(Reader& reader, const Snapshot& snapshot, const Call& call, LinkEnd end, size_t most) {
  const auto [thread, range] = locate_links(reader, snapshot, call);
  std::vector<CausalLink> links = first_links(reader, snapshot, thread, end, range, most);
  // A blocked state ends before the program's link for the same hand-over arrives, so it keeps the kernel's.
  if (links.empty() && snapshot.tracks[call.track]->kind == TrackKind::schedule)
    return links_in(reader, snapshot, call.track, end, range, most);
  return links;
}

std::optional<CausalLink> link_near(Reader& reader, const Snapshot& snapshot, const Call& call, LinkEnd end,
                                    std::optional<Nanos> time) {
  constexpr size_t kCandidates = 40;  // some may turn out to be repeated
  const CallLinks where = locate_links(reader, snapshot, call);
  const Range range = where.range;
  const Nanos edge = end == LinkEnd::arrival ? range.to - 1 : range.from;
  for (const Nanos start : {time.value_or(edge), edge}) {
    if (end == LinkEnd::arrival) {
      std::optional<CausalLink> link = last_arrival(reader, snapshot, where.thread, std::min(start, edge));
      if (link && link->to_time >= range.from) return link;
    } else if (start < range.to) {
      std::vector<CausalLink> links =
          first_links(reader, snapshot, where.thread, end, {std::max(start, edge), range.to}, kCandidates);
      if (!links.empty()) return std::move(links[0]);
    }
  }
  return std::nullopt;
}

std::optional<Call> zone_at(Reader& reader, const Snapshot& snapshot, const CausalLink& link, LinkEnd end) {
  const bool arrives = end == LinkEnd::arrival;
  const Nanos time = arrives ? link.to_time : link.from_time;
  const TrackIndex row = arrives ? link.to_row : link.from_row;
  const auto innermost_in = [&](TrackIndex track_index) -> std::optional<Call> {
    if (track_index == kNoTrack) return std::nullopt;
    // A zone may end at the very time.
    for (const Nanos when : {track_index == row ? time - 1 : time, time - 1}) {
      const Stack stack = stack_at(reader, *snapshot.tracks[track_index], when, 1);
      if (!stack.zones.empty()) return Call{track_index, stack.zones.back()};
    }
    return std::nullopt;
  };
  const TrackIndex track_index = arrives ? link.to : link.from;
  const ThreadTracks thread = ThreadFinder(snapshot).find(track_index, time);
  const TrackIndex task =
      is_kernel_wake_up(snapshot, link) ? context_during(reader, snapshot, thread.own, {time, time + 1}) : kNoTrack;
  for (const TrackIndex each : {task, thread.own, row, thread.samples, snapshot.tracks[track_index]->schedule}) {
    if (const std::optional<Call> call = innermost_in(each)) return call;
  }
  return std::nullopt;
}

std::string describe(const CausalLink& link) {
  return (link.kind == CausalLink::Kind::flow   ? "flow "
          : link.kind == CausalLink::Kind::lock ? "released "
                                                : "woke ") +
         link.name;
}

Call submitted_work_of(Reader& reader, const Snapshot& snapshot, const Call& call) {
  const Track& track = *snapshot.tracks[call.track];
  if (!track.traits().is_gpu) return call;
  const std::optional<FoundZone> outermost = zone_near(reader, track, 0, call.zone.begin, 0);
  return outermost && outermost->begin <= call.zone.begin ? Call{call.track, *outermost} : call;
}

}  // namespace kymo::analysis
