#include "client/viewer/settings/preferences.hpp"

namespace kymo::viewer {
namespace {

/// Applies `change` to the layout. If that alters a preset, the result becomes the user's own arrangement.
void rearrange(Arrangement& arrangement, const auto& change) {
  if (arrangement.mode == Arrangement::Mode::own) return change(arrangement.own);
  PanelLayout changed = arrangement.layout();
  change(changed);
  if (outline_of(changed) != outline_of(arrangement.layout())) arrangement.use_own(std::move(changed));
}

}  // namespace

bool Preferences::is_showing(Tab each) const {
  const PanelWindow* window = layout().window_of(each);
  return window != nullptr && layout().group_of(each)->front(hidden_in(window->id)) == each;
}

std::optional<Preferences::Tab> Preferences::active_panel() const {
  if (is_showing(arrangement.active)) return arrangement.active;
  for (const PanelNode* group : layout().groups()) {
    const std::optional<Tab> front = group->front({.details = true});
    if (front && is_showing(*front)) return front;
  }
  return std::nullopt;
}

void Preferences::show(Tab wanted) {
  arrangement.layout().show(wanted);
  arrangement.active = wanted;
  shows_details |= wanted == Tab::details;
  shows_tables |= wanted != Tab::details && layout().window_of(wanted)->id == kMainWindow;
}

void Preferences::close(Tab unwanted) {
  const PanelWindow* window = layout().window_of(unwanted);
  if (window == nullptr) return;
  size_t others = 0;
  for (const PanelNode* group : window->root.groups()) {
    for (const Tab tab : group->tabs) others += tab != unwanted && tab != Tab::details ? 1 : 0;
  }
  const bool is_in_main = window->id == kMainWindow;
  if (unwanted == Tab::details) {
    shows_details = false;
    if (is_in_main) return;
  } else if (is_in_main && others == 0) {
    shows_tables = false;
    return;
  }
  const std::vector<Tab> neighbors = layout().group_of(unwanted)->tabs;
  arrangement.layout().remove(unwanted);
  for (const Tab tab : neighbors) {
    if (is_showing(tab)) arrangement.active = tab;
  }
}

void Preferences::move(Tab panel, const PanelPlace& place) {
  if (layout().group_of(panel) == nullptr && place.where == PanelPlace::Where::inside) {
    arrangement.layout().move(panel, place);
  } else {
    rearrange(arrangement, [&](PanelLayout& changed) { changed.move(panel, place); });
  }
  show(panel);
}

void Preferences::move_to_new_window(Tab panel, const WindowBox& box) {
  rearrange(arrangement, [&](PanelLayout& changed) { changed.move_to_new_window(panel, box); });
  show(panel);
}

void Preferences::bring_back(Tab panel) {
  arrangement.layout().bring_back(panel);
  show(panel);
}

void Preferences::close_window(WindowId window) {
  const PanelWindow* closing = layout().window(window);
  if (closing == nullptr || window == kMainWindow) return;
  const Tab shown = closing->root.groups()[0]->current;
  arrangement.layout().close_window(window);
  show(shown);
}

}  // namespace kymo::viewer
