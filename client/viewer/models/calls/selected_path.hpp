// Finds the call path of the zone that is selected in the timeline.
#pragma once

#include "client/viewer/models/queries/async_query.hpp"
#include "client/viewer/timeline/timeline.hpp"

namespace kymo::viewer {

class SelectedPath {
 public:
  /// Returns true when another zone is selected, or its path in the scope's tree has changed.
  bool update(QueryTracker& tracker, const Timeline& timeline, const Scope& scope);

  /// Outermost first. Empty if no zone of the scope's kind is selected, or if the scope's tree leaves it out.
  [[nodiscard]] const std::vector<NameId>& names() const { return found_.names; }
  [[nodiscard]] TrackIndex track() const { return found_.track; }

 private:
  struct Found {
    TrackIndex track = kNoTrack;
    Nanos begin = 0;
    std::vector<NameId> names;

    bool operator==(const Found&) const = default;
  };

  Found found_;
  AsyncQuery<Found> query_;
};

}  // namespace kymo::viewer
