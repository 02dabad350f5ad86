// A query's result as a track in the timeline. Like an inspector's, it is written beside the capture, and not saved.
#pragma once

#include "client/capture/storage/capture.hpp"

namespace kymo::derive {
class CorrelationContext;
}  // namespace kymo::derive

namespace kymo::analysis {

struct ResultTrack {
  static constexpr uint32_t kMostLanes = 64;

  struct Entry {
    Nanos begin = 0;
    Nanos end = 0;
    std::string title;
    double value = 0;   // of a counter
    uint32_t lane = 0;  // set by `arrange`
  };

  std::string name;
  bool is_counter = false;  // or else it has intervals, which become the values of a state
  std::vector<Entry> entries;

  /// Sorts the entries, and gives each interval the first lane that is free. Fails if the lanes do not suffice.
  Status arrange();
  /// Writes a state's track for each lane.
  void write_intervals(derive::CorrelationContext& context) const;
  [[nodiscard]] std::shared_ptr<const Series> write_counter(Capture& capture) const;
  /// The name of that lane's track.
  [[nodiscard]] std::string lane_name(uint32_t lane) const;
};

using ResultTracks = std::vector<std::shared_ptr<const ResultTrack>>;

}  // namespace kymo::analysis
