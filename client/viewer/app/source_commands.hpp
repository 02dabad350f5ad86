// What can be done with the source file that is shown.
#pragma once

#include "client/viewer/models/dialogs/prompt.hpp"

namespace kymo::viewer {

class Workspace;

/// Asks for the file's path here, and keeps a substitution for it.
Prompt locate_source_prompt(Workspace& workspace);
/// Opens that prompt.
void locate_source(Workspace& workspace);
Prompt symbols_prompt(Workspace& workspace);
Prompt editor_prompt(Workspace& workspace);
/// The first time, it asks for the editor's command.
void open_in_editor(Workspace& workspace);

}  // namespace kymo::viewer
