// How busy each thread was over the whole capture, by which the timeline orders its tracks and folds the idle ones.
#pragma once

#include "client/capture/storage/reader.hpp"
#include "client/namespaces.hpp"

namespace kymo::viewer {

/// The times come from the drawing summaries, so they are approximate, and are never shown.
class Activity {
 public:
  /// Goes on measuring, if that is due. Returns true when the times have changed. It is done once the reader has had no
  /// cache misses. A live capture is measured seldom, so that its tracks keep their places.
  bool update(Reader& reader, const Snapshot& snapshot);

  /// The time that the track's thread ran, or failing that spent in zones. None if it has not been measured.
  [[nodiscard]] std::optional<Nanos> of(TrackIndex track) const {
    return track < times_.size() ? std::optional(times_[track]) : std::nullopt;
  }
  [[nodiscard]] Nanos greatest() const { return greatest_; }

 private:
  [[nodiscard]] bool is_due(const Snapshot& snapshot) const;

  std::vector<Nanos> times_;  // by track
  std::vector<Nanos> next_times_;
  Nanos greatest_ = 0;
  Nanos measured_until_ = kStartOfTime;
};

}  // namespace kymo::viewer
