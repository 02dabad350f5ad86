#include "client/viewer/models/questions/sql_model.hpp"

#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/viewer/timeline/navigation.hpp"

namespace kymo::viewer {

void SqlModel::run() {
  constexpr size_t kMostEarlier = 100;
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) return;
  std::erase(history_, text);
  history_.insert(history_.begin(), text);
  if (history_.size() > kMostEarlier) history_.pop_back();
  ++runs_;
  result_ = {};
  chosen_row_.reset();
  status_ = "Running…";
  has_failed_ = false;
  query_.forget();
}

void SqlModel::update(QueryTracker& tracker, const Scope& scope, bool has_all_threads) {
  if (history_.empty()) return;
  // A new track makes a new snapshot. The query reads the capture alone, and so need not run again for that.
  QuerySource source = tracker.source;
  source.snapshot = source.capture->own_snapshot();
  const auto work = [run = Run{source.capture, source.snapshot, scope}, has_all_threads, query = history_[0]](
                        Reader&, const Snapshot&, const OnProgress& on_progress) {
    return run_for_panel(run, has_all_threads, query, on_progress);
  };
  if (std::optional<SqlResult> found =
          QueryTracker{source, tracker.queries, tracker.has_changed}.ask(query_, {scope, runs_}, work)) {
    result_ = std::move(*found);
    has_failed_ = !result_.error.empty();
    status_ = has_failed_ ? result_.error : (result_.is_cut ? "The first " : "") + count_of(result_.rows.size(), "row");
    for (const std::string& warning : result_.warnings) status_ += " · " + warning;
  }
  if (query_.is_cancelled() && result_.columns.empty()) status_ = "Cancelled";
}

void SqlModel::go_to(size_t row, Timeline& timeline) {
  chosen_row_ = row;
  const SqlResult::ResultRow& it = result_.rows[row];
  const Snapshot& snapshot = *timeline.scene().snapshot;
  if (it.zone) {
    timeline.selector().select(TimelineItem{{DisplayKind::zones, it.zone->first}, it.zone->second}, Reveal::zoom);
  } else if (it.time) {
    go_to_time(timeline, std::clamp(*it.time, snapshot.begin, snapshot.end));
  }
}

void SqlModel::add_track(Timeline& timeline) {
  const Snapshot& snapshot = *timeline.scene().snapshot;
  Result<ResultTrack> track =
      result_.as_track(fmt::format("Query {}", tracks_.size() + 1), {snapshot.begin, snapshot.end});
  has_failed_ = !track.ok();
  if (has_failed_) {
    status_ = "This cannot be a track: " + track.error().message;
    return;
  }
  const uint32_t last_lane = std::ranges::max(track->entries, {}, &ResultTrack::Entry::lane).lane;
  for (uint32_t lane = 0; lane <= last_lane; ++lane)
    timeline.edit_tracks().kept.insert(
        {track->is_counter ? DisplayKind::counter : DisplayKind::group, track->lane_name(lane)});
  status_ = fmt::format("The track {} has {} of the {}", track->name, format_count(track->entries.size()),
                        count_of(result_.rows.size(), "row"));
  tracks_.push_back(std::make_shared<ResultTrack>(std::move(*track)));
}

}  // namespace kymo::viewer
