// The user's settings and templates, in $XDG_CONFIG_HOME/kymo. A file there that is damaged is renamed, so that it is
// neither read again nor lost, and the error says so.
#pragma once

#include "client/viewer/settings/json.hpp"

namespace kymo::viewer {

/// The defaults, if there is no file.
Result<Preferences> load_preferences();
/// Writes the values that differ between `before` and `after`, and leaves the file's other values.
Status save_preferences(const Preferences& before, const Preferences& after);

std::vector<std::string> template_names();
Result<TrackChoices> load_template(const std::string& name);
/// Loads a template from any path. A damaged file is not renamed.
Result<TrackChoices> load_template_file(const std::string& path);
Status save_template(const std::string& name, const TrackChoices& tracks);
Status remove_template(const std::string& name);

// Where the user left off in the last captures, in $XDG_STATE_HOME/kymo/places. That is only a convenience, so a
// failure is not reported. `capture` is a short name that tells a capture from others.

std::optional<SavedViews> load_last_place(const std::string& capture);
/// With none, the place is forgotten.
void save_last_place(const std::string& capture, const std::optional<SavedViews>& place);

}  // namespace kymo::viewer
