// Describes a timeline item in words, for tooltips and the side panel.
#pragma once

#include "client/analysis/reports/summary.hpp"
#include "client/analysis/zones/frame_images.hpp"
#include "client/viewer/timeline/picking.hpp"

namespace kymo::viewer {

/// An arrow that arrives in or leaves a zone, and the zone at its other end.
struct ArrowTarget {
  std::string text;
  std::string delay;
  bool arrives = false;
  Nanos time = 0;  // at the other end
  std::optional<TimelineItem> item;
};

/// An item in words, all safe to print, for a tooltip or a panel.
struct Description {
  std::string title;
  uint32_t color = 0;  // 0 for none
  Range span;
  std::optional<NameId> name;  // of a zone
  std::vector<Fact> facts;
  std::string function;
  std::string location;
  std::vector<std::string> notes;  // longer texts
  std::vector<ArrowTarget> arrow_targets;
  std::shared_ptr<const FrameImage> image;  // of a frame, if it has one
};

enum class Detail { brief, full };

std::optional<Description> describe_item(Reader& reader, const Snapshot& snapshot, const TimelineItem& item,
                                         Detail detail);

}  // namespace kymo::viewer
