#include "client/formats/html/timeline_rows.hpp"

#include <fmt/core.h>

#include <cstring>
#include <map>
#include <set>

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/process_labels.hpp"

namespace kymo::formats {
namespace {

constexpr size_t kMostFrameRows = 4;
constexpr size_t kMostThreadRows = 100;
constexpr size_t kMostOtherRows = 30;  // of spans and states, and of tasks where their threads are not shown
constexpr size_t kMostChartRows = 12;
constexpr size_t kMostLocksOfThread = 16;
constexpr uint32_t kMostZoneLanes = 16;
constexpr size_t kMostGpuRows = 16;
constexpr uint32_t kMostSampleLanes = 32;

std::string key_of_thread(const Track& track) {
  return fmt::format("thread-{}-{}", uint32_t{track.process}, track.system_id);
}

std::string key_of_track(TrackIndex track) {
  return fmt::format("track-{}", uint32_t{track});
}

std::string key_of_series(SeriesIndex series) {
  return fmt::format("series-{}", uint32_t{series});
}

class RowChooser {
 public:
  RowChooser(Reader& reader, const ExportJob& job, Range range, const std::vector<FindingPlace>& places)
      : reader_(reader), job_(job), snapshot_(*job.run.snapshot), scope_(job.run.scope), range_(range) {
    for (const FindingPlace& place : places) wanted_.insert(row_key_of(snapshot_, place));
  }

  TimelineRows choose() {
    add(series_rows(SeriesKind::frames), kMostFrameRows, "series of frames");
    add(other_rows(true), kMostGpuRows, "GPU tracks");
    add(thread_rows(), kMostThreadRows, "threads");
    add(other_rows(false), kMostOtherRows, "rows of spans, states and tasks");
    if (job_.has_all_threads) add(series_rows(SeriesKind::counter), kMostChartRows, "counters and pools");
    if (is_too_deep_)
      result_.left_out.push_back(
          fmt::format("the report's timeline has only the outer {} levels of zones, and {} of samples", kMostZoneLanes,
                      kMostSampleLanes));
    return std::move(result_);
  }

 private:
  struct Candidate {
    TimelineRow row;
    double weight = 0;
    std::pair<uint32_t, bool> group{};  // rows are listed by this, and then by title
  };

  void add(std::vector<Candidate> candidates, size_t most, const char* what) {
    std::stable_sort(candidates.begin(), candidates.end(), [&](const Candidate& left, const Candidate& right) {
      return std::pair(wanted_.contains(left.row.key), left.weight) >
             std::pair(wanted_.contains(right.row.key), right.weight);
    });
    if (candidates.size() > most) {
      result_.left_out.push_back(
          fmt::format("the report's timeline has only {} of {} {}", most, format_count(candidates.size()), what));
      candidates.resize(most);
    }
    // A process's place in the list is that of its busiest row.
    std::map<uint32_t, uint32_t> ranks;
    for (Candidate& each : candidates)
      each.group.first = ranks.try_emplace(each.group.first, static_cast<uint32_t>(ranks.size())).first->second;
    std::stable_sort(candidates.begin(), candidates.end(), [](const Candidate& left, const Candidate& right) {
      return left.group != right.group ? left.group < right.group
                                       : strverscmp(left.row.title.c_str(), right.row.title.c_str()) < 0;
    });
    for (Candidate& each : candidates) {
      for (const TimelineRow::Part& part : each.row.parts) {
        const Track& track = *snapshot_.tracks[part.track];
        is_too_deep_ |= part.most_depth >= kMostZoneLanes && track.depth > part.most_depth;
      }
      result_.rows.push_back(std::move(each.row));
    }
  }

  [[nodiscard]] bool is_shown(const Track& track) const {
    return scope_.has_process(track.process) && !is_foreign(snapshot_, track) && !track.roots.empty() &&
           range_.overlaps(track.roots.front().begin, track.roots.back().end);
  }

  std::vector<Candidate> series_rows(SeriesKind kind) {
    std::vector<Candidate> candidates;
    for (const SeriesIndex index : snapshot_.series.indices()) {
      const Series& series = *snapshot_.series[index];
      if (series.kind != kind || !scope_.has_owner_of(snapshot_, series) || series.total.count == 0) continue;
      const bool is_pool = series.signal == Signal::memory;
      candidates.push_back({{key_of_series(index), reader_.dictionary().text(series.name), {}, index},
                            is_pool ? 1.0 : 0.0,
                            {0, !is_pool}});
    }
    return candidates;
  }

  /// The tracks of one thread, by their kinds.
  using TracksByKind = std::map<TrackKind, std::vector<TrackIndex>>;

  Candidate thread_row(const std::string& key, TracksByKind& tracks) {
    // Where a thread has zones, its samples are only in the tables.
    const bool has_zones = !tracks[TrackKind::zones].empty() || !tracks[TrackKind::carrier].empty();
    if (has_zones && scope_.event == 0) tracks[TrackKind::samples].clear();
    std::vector<TrackIndex>& locks = tracks[TrackKind::lock_user];
    std::map<TrackIndex, Nanos> waits;
    for (const TrackIndex row : locks) {
      for (const NameRow& each : statistics(reader_, snapshot_, {scope_.range, {row}})) {
        if (reader_.dictionary().text(each.name).starts_with(kWaitingFor)) add_to(waits[row], each.inclusive);
      }
    }
    std::erase_if(locks, [&](TrackIndex row) { return !waits.contains(row); });
    std::ranges::stable_sort(locks, std::greater(), [&](TrackIndex row) { return waits[row]; });

    Candidate candidate{{key}};
    const auto add_parts = [&](TrackKind kind, size_t most, TimelineRow::Part part) {
      for (size_t index = 0; index < std::min(tracks[kind].size(), most); ++index) {
        part.track = tracks[kind][index];
        candidate.row.parts.push_back(part);
      }
    };
    add_parts(TrackKind::schedule, 1, {.style = "schedule"});
    add_parts(TrackKind::zones, 2, {.most_depth = kMostZoneLanes});
    add_parts(TrackKind::carrier, 1, {.most_depth = kMostZoneLanes});
    add_parts(TrackKind::samples, 1, {.style = "samples", .most_depth = kMostSampleLanes});
    add_parts(TrackKind::lock_user, kMostLocksOfThread, {.most_depth = 2, .prefix = kWaitingFor});
    if (candidate.row.parts.empty()) return candidate;

    const TrackIndex first = candidate.row.parts[0].track;
    const Track& thread = subject_of(snapshot_, *snapshot_.tracks[first]);
    candidate.row.title = thread_title(snapshot_, thread);
    candidate.weight = to_double(states_of(reader_, snapshot_, first, scope_.range).running);
    for (const TimelineRow::Part& part : candidate.row.parts)
      candidate.weight += to_double(snapshot_.tracks[part.track]->zones);
    candidate.group = {thread.process,
                       thread.process == kNoProcess || thread.system_id != snapshot_.processes[thread.process].pid};
    return candidate;
  }

  std::vector<Candidate> thread_rows() {
    std::set<std::string> chosen;
    for (const TrackIndex index : scope_.tracks) chosen.insert(key_of_thread(*snapshot_.tracks[index]));
    std::map<std::string, TracksByKind> threads;
    for (const TrackIndex index : snapshot_.tracks.indices()) {
      const Track& track = *snapshot_.tracks[index];
      const Track& thread = subject_of(snapshot_, track);
      if (!thread.traits().is_thread || !is_shown(track) || thread.name == kServerThreadName ||
          (track.kind == TrackKind::schedule && (track.schedule != index || track.precision == Precision::edges)) ||
          (track.kind == TrackKind::samples && scope_.event != 0 && track.event != scope_.event))
        continue;
      if (const std::string key = key_of_thread(thread); job_.has_all_threads || chosen.contains(key))
        threads[key][track.kind].push_back(index);
    }
    std::vector<Candidate> candidates;
    candidates.reserve(threads.size());
    for (auto& [key, tracks] : threads) candidates.push_back(thread_row(key, tracks));
    std::erase_if(candidates, [](const Candidate& each) { return each.row.parts.empty(); });
    return candidates;
  }

  /// One row for each name. Zones of one name that overlap are on several tracks, which become its lanes.
  std::vector<Candidate> other_rows(bool of_gpus) {
    constexpr size_t kMostOverlaps = 4;
    const std::set<TrackIndex> chosen(scope_.tracks.begin(), scope_.tracks.end());
    std::map<std::tuple<ProcessIndex, TrackKind, std::string_view>, Candidate> rows;
    bool has_more_overlaps = false;
    // In a capture whose threads do not have their tasks' zones, only the tasks' own tracks show those.
    const bool shows_tasks = std::ranges::none_of(
        snapshot_.tracks, [](const auto& track) { return track->kind == TrackKind::carrier && track->depth > 1; });
    for (const TrackIndex index : snapshot_.tracks.indices()) {
      const Track& track = *snapshot_.tracks[index];
      const bool is_wanted =
          track.kind == TrackKind::task
              ? (job_.has_all_threads ? shows_tasks && track.depth > 1 : chosen.contains(index))
              : (track.traits().is_gpu && chosen.contains(index)) ||
                    (job_.has_all_threads && (track.traits().has_overlap_rows || track.kind == TrackKind::state));
      if (track.traits().is_gpu != of_gpus) continue;
      if (!is_wanted || !is_shown(track) || reader_.dictionary().text(track.unit) == kOverflowUnit) continue;
      Candidate& candidate = rows[{track.process, track.kind, track.name}];
      if (candidate.row.parts.empty())
        candidate = {{key_of_track(index), fmt::format("{} ({}{})", track.name, track.traits().tag,
                                                       on_machine(snapshot_, machine_of(snapshot_, track)))},
                     0,
                     {track.process, false}};
      candidate.weight += to_double(track.zones);
      has_more_overlaps |= candidate.row.parts.size() == kMostOverlaps;
      if (candidate.row.parts.size() < kMostOverlaps)
        candidate.row.parts.push_back(
            {.track = index, .most_depth = track.traits().has_own_zones ? kMostZoneLanes : 1});
    }
    if (has_more_overlaps)
      result_.left_out.push_back(
          fmt::format("the report's timeline has at most {} spans or tasks of one name at a time", kMostOverlaps));
    std::vector<Candidate> candidates;
    candidates.reserve(rows.size());
    for (auto& [key, candidate] : rows) candidates.push_back(std::move(candidate));
    return candidates;
  }

  Reader& reader_;
  const ExportJob& job_;
  const Snapshot& snapshot_;
  const Scope& scope_;
  Range range_;
  std::set<std::string> wanted_;
  bool is_too_deep_ = false;
  TimelineRows result_;
};

}  // namespace

TimelineRows timeline_rows(Reader& reader, const ExportJob& job, Range range, const std::vector<FindingPlace>& places) {
  return RowChooser(reader, job, range, places).choose();
}

std::string row_key_of(const Snapshot& snapshot, const FindingPlace& place) {
  if (place.series != kNoSeries) return key_of_series(place.series);
  return place.thread != kNoTrack ? key_of_thread(*snapshot.tracks[place.thread]) : "";
}

}  // namespace kymo::formats
