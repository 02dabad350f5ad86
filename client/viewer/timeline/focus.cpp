#include "client/viewer/timeline/focus.hpp"

namespace kymo::viewer {

bool update_focus(const ViewContext& view_context, const std::optional<TimelineItem>& item, Detail detail,
                  std::optional<Focus>& focus) {
  std::optional<Description> description =
      item ? describe_item(view_context.reader, view_context.snapshot, *item, detail) : std::nullopt;
  if (view_context.reader.misses() != 0) return false;
  focus.reset();
  if (!description) return true;
  const Range span = description->span;
  focus = {std::move(*description), box_of(view_context, *item, span)};
  return true;
}

}  // namespace kymo::viewer
