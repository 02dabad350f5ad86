// The prompts for views, templates, named filters and function rows. Each refers to its arguments until it has been
// answered.
#pragma once

#include "client/viewer/app/workspace.hpp"

namespace kymo::viewer {

Prompt rename_view_prompt(Views& views, size_t place);

Prompt save_template_prompt(Workspace& workspace);
Prompt apply_template_prompt(Workspace& workspace);
Prompt remove_template_prompt(Workspace& workspace);

/// The new filter is not put in force, so that other tracks can still be added to it.
Prompt new_filter_prompt(Workspace& workspace, const std::string& expression);
Prompt use_filter_prompt(Workspace& workspace);
Prompt remove_filter_prompt(Workspace& workspace);
void add_to_filter(Workspace& workspace, const std::string& name, const TrackKey& track);

Prompt function_prompt(Document& document);

}  // namespace kymo::viewer
