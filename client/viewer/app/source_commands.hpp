// Commands for the Source panel: locating a source file, loading symbols, and opening the user's editor.
#pragma once

#include "client/viewer/models/dialogs/prompt.hpp"

namespace kymo::viewer {

class Workspace;

/// Asks where the shown source file is on this machine, and saves a path substitution for it.
Prompt locate_source_prompt(Workspace& workspace);
/// Opens `locate_source_prompt`.
void locate_source(Workspace& workspace);
Prompt symbols_prompt(Workspace& workspace);
Prompt editor_prompt(Workspace& workspace);
/// Opens the shown source in the editor. Asks for the editor's command if none is set, or if it fails to start.
void open_in_editor(Workspace& workspace);

}  // namespace kymo::viewer
