// Wires together the parts of the viewer's state. Only the commands and the screen's layout see all of it.
#pragma once

#include "client/viewer/models/workspace/clipboard.hpp"
#include "client/viewer/models/workspace/document_switcher.hpp"
#include "client/viewer/models/workspace/exporter.hpp"
#include "client/viewer/models/workspace/preferences_saver.hpp"
#include "client/viewer/models/workspace/start_page_model.hpp"
#include "client/viewer/models/workspace/view_printer.hpp"
#include "client/viewer/models/workspace/window_state.hpp"

namespace kymo::viewer {

/// What the viewer is doing, apart from how that is drawn. The document is replaced only in `update`, never in a frame.
class Workspace {
 public:
  /// `wake` makes the window call `update` soon. It is called on any thread.
  Workspace(std::function<void()> wake, Result<Preferences> loaded);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// Returns true when something that shows has changed.
  bool update();
  /// Call it when all windows have been drawn. It drops a dragged tab, and ends the requests that last one frame.
  void end_frame();

  /// Acts on the file chooser's text. A chosen path goes to the part that asked for it.
  void accept_file();
  /// Closes the dialog, and stops the work in progress.
  void cancel();

  [[nodiscard]] Document* document() const { return host.document(); }
  [[nodiscard]] bool is_busy() const {
    return host.is_busy() || saver.is_busy() || printer.is_busy() || exporter.is_busy();
  }
  /// Whether a dialog is open or a job is running. Either one blocks the commands.
  [[nodiscard]] bool has_dialog() const { return dialogs.is_any_open() || is_busy(); }
  [[nodiscard]] std::optional<JobProgress> progress() const;

  // Each part refers only to parts above it, so the jobs are destroyed before the document.
  Preferences preferences;
  WindowState window_state;
  Notices notices;
  Clipboard clipboard{notices};
  Dialogs dialogs;
  DocumentHost host;
  DocumentSaver saver;
  ViewPrinter printer;
  Exporter exporter;
  DocumentSwitcher switcher;
  StartPageModel start_model;
  std::optional<std::string> window_name;  // for the desktop portal; without it, no desktop dialog is used

 private:
  bool update_chooser();
  bool finish_jobs();

  PreferencesSaver preferences_saver_{preferences, notices};
  std::function<void()> wake_;
};

}  // namespace kymo::viewer
