#include "client/viewer/timeline/listing/activity.hpp"

#include <algorithm>
#include <cmath>

#include "client/analysis/reports/summary.hpp"
#include "client/viewer/timeline/columns/bins.hpp"

namespace kymo::viewer {
namespace {

Nanos busy_time_of(Reader& reader, const Snapshot& snapshot, const Track& track) {
  if (!track.traits().is_thread && track.kind != TrackKind::carrier) return 0;
  const Track& measured = measure_of(snapshot, track);
  if (measured.roots.empty()) return 0;
  TimeView view;
  view.show({measured.roots.front().begin, measured.roots.back().end + 1}, 0);
  const uint32_t depth = measured.kind == TrackKind::schedule ? 1 : 0;
  return std::llround(std::min(zone_columns(reader, measured, view, depth, depth + 1)[0].busy, 1.0F) * view.scale());
}

}  // namespace

bool Activity::is_due(const Snapshot& snapshot) const {
  constexpr Nanos kLeastInterval = 2 * kSecond;
  const bool has_new_tracks = snapshot.tracks.size() != times_.size();
  if (snapshot.end == measured_until_ && !has_new_tracks) return false;
  if (greatest_ == 0 || std::ranges::find(snapshot.streams, Ending::none, &Stream::ending) == snapshot.streams.end())
    return true;
  const Nanos age = snapshot.end - measured_until_;
  return age >= kLeastInterval && (has_new_tracks || age >= (measured_until_ - snapshot.begin) / 2);
}

bool Activity::update(Reader& reader, const Snapshot& snapshot) {
  constexpr uint64_t kMostMisses = 500;
  if (next_times_.empty() && !is_due(snapshot)) return false;
  // After a miss, the further tracks are read only to have them loaded.
  const uint64_t misses = reader.misses();
  for (TrackIndex index(next_times_.size()); index < snapshot.tracks.size() && reader.misses() < kMostMisses; ++index) {
    const Nanos time = busy_time_of(reader, snapshot, *snapshot.tracks[index]);
    if (reader.misses() == misses) next_times_.push_back(time);
  }
  if (reader.misses() != misses) return false;
  times_ = std::exchange(next_times_, {});
  measured_until_ = snapshot.end;
  greatest_ = 0;
  for (const TrackIndex index : snapshot.tracks.indices()) {
    const Track& track = *snapshot.tracks[index];
    if (!is_foreign(snapshot, track) && track.name != kServerThreadName) greatest_ = std::max(greatest_, times_[index]);
  }
  return true;
}

}  // namespace kymo::viewer
