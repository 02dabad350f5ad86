// The prompts for views, templates, arrangements of panels, named filters and function rows. Each prompt keeps
// references to its arguments, which must outlive it.
#pragma once

#include "client/viewer/models/dialogs/prompt.hpp"
#include "client/viewer/models/document/document.hpp"
#include "client/viewer/models/workspace/notices.hpp"

namespace kymo::viewer {

Prompt rename_view_prompt(Views& views, size_t index);

Prompt save_template_prompt(Document& document, Notices& notices);
Prompt apply_template_prompt(Document& document);
Prompt remove_template_prompt(Notices& notices);

Prompt save_arrangement_prompt(Preferences& preferences, Notices& notices);
Prompt use_arrangement_prompt(Preferences& preferences);
Prompt remove_arrangement_prompt(Preferences& preferences);

/// The new filter is not put in force, so that other tracks can still be added to it.
Prompt new_filter_prompt(Preferences& preferences, Notices& notices, const std::string& expression);
Prompt use_filter_prompt(Document& document, Preferences& preferences);
Prompt remove_filter_prompt(Preferences& preferences);
void add_to_filter(Document& document, Preferences& preferences, Notices& notices, const std::string& name,
                   const TrackKey& track);

Prompt function_prompt(Document& document);

}  // namespace kymo::viewer
