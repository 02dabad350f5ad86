// Describes the item that is pointed at or selected, for the scene.
#pragma once

#include "client/viewer/timeline/scene.hpp"

namespace kymo::viewer {

/// Describes `item` into `focus`. After a cache miss, it leaves `focus` unchanged and returns false.
bool update_focus(const ViewContext& view_context, const std::optional<TimelineItem>& item, Detail detail,
                  std::optional<Focus>& focus);

}  // namespace kymo::viewer
