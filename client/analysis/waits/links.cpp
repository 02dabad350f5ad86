#include "client/analysis/waits/links.hpp"

#include <cmath>

#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

const Series* series_of(const Snapshot& snapshot, TrackIndex track_index, LinkEnd end) {
  const Track& track = *snapshot.tracks[track_index];
  const SeriesIndex series = end == LinkEnd::arrival ? track.arrivals : track.departures;
  return series != kNoSeries ? snapshot.series[series].get() : nullptr;
}

class PathFinder {
 public:
  PathFinder(Reader& reader, const Snapshot& snapshot) : reader_(reader), snapshot_(snapshot) {}

  /// Goes back from `range.to`. A flow may lead before `range.from`, but not before the `floor`.
  void walk(TrackIndex track_index, Range range, Nanos floor, std::optional<CausalLink> next, size_t depth) {
    constexpr size_t kMostSteps = 2000;
    constexpr size_t kDeepest = 64;
    while (steps.size() < kMostSteps) {
      // Earlier tasks on the same track are not part of this task's past.
      if (depth != 0 && snapshot_.tracks[track_index]->kind == TrackKind::task)
        range.from = std::max(range.from, start_of_work(track_index, range.to));
      std::optional<CausalLink> link = depth < kDeepest ? last_cause(track_index, range, floor) : std::nullopt;
      const bool has_come_far = link && link->from_time >= floor;
      steps.push_back({track_index, {link ? link->to_time : range.from, range.to}, std::exchange(next, std::nullopt)});
      if (!has_come_far) return;
      if (link->kind == CausalLink::Kind::flow) {
        track_index = link->from;
        range = {std::max(floor, start_of_work(track_index, link->from_time)), link->from_time};
        next = std::move(link);
        continue;
      }
      const Nanos since = std::max(link->to_time - std::max<Nanos>(link->wait, 1), range.from);
      if (link->from_time >= since) walk(link->from, {since, link->from_time}, since, link, depth + 1);
      if (since == range.from) return;
      range.to = since;
    }
  }

  std::vector<PathStep> steps;  // in reverse order of time

 private:
  std::optional<CausalLink> last_arrival(TrackIndex track_index, Range range) {
    const Series* series = series_of(snapshot_, track_index, LinkEnd::arrival);
    const std::optional<Point> point = series != nullptr ? point_at(reader_, *series, range.to) : std::nullopt;
    if (!point || point->time < range.from) return std::nullopt;
    std::optional<CausalLink> link = CausalLink::read(point->text, snapshot_.tracks.size());
    const bool leads_on =
        link && link->to_time == point->time && (link->from != track_index || link->from_time < range.to);
    return leads_on ? link : std::nullopt;
  }

  /// The latest link that held the thread up. A flow sent before `floor` does not count, since the thread's own earlier
  /// work was the cause. Nor does a flow that the thread sent to itself within the range.
  std::optional<CausalLink> last_cause(TrackIndex track_index, Range range, Nanos floor) {
    constexpr size_t kMostPassed = 100'000;
    for (;; ++passed_) {
      std::optional<CausalLink> link = last_arrival(track_index, range);
      if (!link || link->kind != CausalLink::Kind::flow || passed_ == kMostPassed) return link;
      const bool is_own = link->from == track_index && link->from_time >= range.from;
      if (link->from_time >= floor && !is_own) return link;
      range.to = link->to_time - 1;
    }
  }

  Nanos start_of_work(TrackIndex track_index, Nanos time) {
    const std::optional<FoundZone> zone = zone_near(reader_, *snapshot_.tracks[track_index], 0, time, 0);
    return zone ? std::min(zone->begin, time) : time;
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  size_t passed_ = 0;
};

/// The track that holds a track's links. For a lock's row or for samples, that is the thread's own track.
TrackIndex track_with_links(const Snapshot& snapshot, TrackIndex track_index) {
  const Track& track = *snapshot.tracks[track_index];
  if (track.subject != kNoTrack) return track.subject;
  const std::vector<TrackIndex> own =
      track.kind == TrackKind::samples ? tracks_of(snapshot, {track_index}, 0) : std::vector<TrackIndex>();
  return own.empty() ? track_index : own[0];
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

std::vector<CausalLink> links_of(Reader& reader, const Snapshot& snapshot, const Call& call, LinkEnd end, size_t most) {
  const bool is_row = snapshot.tracks[call.track]->kind == TrackKind::lock_user;
  const Range range{is_row ? call.zone.end : call.zone.begin, call.zone.end + 1};
  return links_in(reader, snapshot, track_with_links(snapshot, call.track), end, range, most);
}

std::optional<Call> zone_at(Reader& reader, const Snapshot& snapshot, const CausalLink& link, LinkEnd end) {
  const bool arrives = end == LinkEnd::arrival;
  const Nanos time = arrives ? link.to_time : link.from_time;
  const TrackIndex row = arrives ? link.to_row : link.from_row;
  for (const TrackIndex track_index : {arrives ? link.to : link.from, row}) {
    if (track_index == kNoTrack) continue;
    // A zone may end at the very time.
    for (const Nanos when : {track_index == row ? time - 1 : time, time - 1}) {
      const Stack stack = stack_at(reader, *snapshot.tracks[track_index], when, 1);
      if (!stack.zones.empty()) return Call{track_index, stack.zones.back()};
    }
  }
  return std::nullopt;
}

std::string describe(const CausalLink& link) {
  return (link.kind == CausalLink::Kind::flow   ? "flow "
          : link.kind == CausalLink::Kind::lock ? "released "
                                                : "woke ") +
         link.name;
}

std::vector<PathStep> critical_path(Reader& reader, const Snapshot& snapshot, const Call& call) {
  PathFinder finder(reader, snapshot);
  finder.walk(track_with_links(snapshot, call.track), {call.zone.begin, call.zone.end}, kStartOfTime, std::nullopt, 0);
  std::reverse(finder.steps.begin(), finder.steps.end());
  return std::move(finder.steps);
}

Report report_of(Reader& reader, const Snapshot& snapshot, const std::vector<PathStep>& path) {
  Report report;
  report.add_column("start_ns", {"Start", "From the capture's start"});
  report.add_column("duration_ns", {"Length", "Of this stretch"});
  report.add_column("handover_ns", {"Then", "The time from its end until the next thread went on"});
  for (const PathStep& step : path) {
    const Track& track = *snapshot.tracks[step.track];
    std::optional<NameRow> most;
    for (const NameRow& row : statistics(reader, snapshot, {step.range, {step.track}})) {
      if (!most || row.self > most->self) most = row;
    }
    const std::string zone = most ? reader.dictionary().text(most->name) : "";
    const std::string then = step.next ? describe(*step.next) : "";
    Report::Row& row = report.add_row(
        name_of(track) + (most ? ": " + zone : ""),
        {static_cast<double>(step.range.from - snapshot.begin), static_cast<double>(step.range.to - step.range.from),
         step.next ? static_cast<double>(step.next->to_time - step.next->from_time) : NAN},
        then);
    row.texts.insert(row.texts.end(), {{"thread", name_of(track)}, {"zone", zone}, {"then", then}});
    row.time = step.range.from;
    TableRow& shown = report.table.rows.back();
    shown.title = set_row_thread(shown, snapshot, track) + (most ? ": " + printable(zone) : "");
  }
  return report;
}

}  // namespace kymo::analysis
