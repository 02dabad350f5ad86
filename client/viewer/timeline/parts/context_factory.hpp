// Gathers a timeline's state into the ViewContext that drawing, picking and navigation read.
#pragma once

#include "client/viewer/timeline/columns/bins.hpp"
#include "client/viewer/timeline/parts/match_counter.hpp"
#include "client/viewer/timeline/parts/track_area.hpp"
#include "client/viewer/timeline/parts/viewport.hpp"

namespace kymo::viewer {

struct ContextFactory {
  /// With a loader, the reader counts a cache miss instead of waiting for the disk.
  [[nodiscard]] Reader make_reader() const { return Reader(capture, loader); }

  /// The context of what the timeline shows now.
  [[nodiscard]] ViewContext make(Reader& reader) const {
    return make(reader, *scene.snapshot, track_area.layout(), viewport.view());
  }

  /// The context of a snapshot that is not shown yet.
  [[nodiscard]] ViewContext make(Reader& reader, const Snapshot& snapshot, const Layout& layout,
                                 const TimeView& view) const {
    const TrackChoices& choices = track_area.choices();
    return {.reader = reader,
            .snapshot = snapshot,
            .layout = layout,
            .view = view,
            .scroll = scene.scroll,
            .height = track_area.height(),
            .budget = budget,
            .bin = bin_for(choices.bin, view),
            .search = matches.search().get(),
            .functions = &track_area.function_scans(),
            .xray = choices.xray,
            .shows_switches = choices.shows_switches};
  }

  Capture& capture;
  Loader* loader;
  const Scene& scene;
  const Viewport& viewport;
  const TrackArea& track_area;
  const MatchCounter& matches;
  const Nanos& budget;
};

}  // namespace kymo::viewer
