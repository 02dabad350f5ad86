// The viewer's settings, templates and views as JSON. A missing key keeps its default, and an unknown one is ignored,
// so files pass between versions. A known key with a wrong value is an error.
#pragma once

#include "client/viewer/settings/preferences.hpp"
#include "client/viewer/settings/saved_cursor.hpp"

namespace kymo::viewer {

Result<Preferences> read_preferences(std::string_view contents);
/// Returns a file's `contents` with only the differences between `before` and `after` applied, so that another window's
/// changes are kept.
std::string change_preferences(std::string_view contents, const Preferences& before, const Preferences& after);

Result<TrackChoices> read_template(std::string_view contents);
std::string template_text(const TrackChoices& tracks);

struct SavedViews {
  std::vector<ViewState> views;
  size_t current = 0;
  std::vector<SavedCursor> cursors;  // of the views in their order; there may be fewer
};
/// On success, the result has at least one view.
Result<SavedViews> read_views(std::string_view contents);
std::string views_text(const SavedViews& saved);

}  // namespace kymo::viewer
