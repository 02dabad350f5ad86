// Which dialog is open, and what the user has entered in the dialogs.
#pragma once

#include <variant>
#include "client/viewer/models/dialogs/connections_form.hpp"
#include "client/viewer/models/dialogs/export_form.hpp"
#include "client/viewer/models/dialogs/file_chooser.hpp"
#include "client/viewer/models/dialogs/inspector_form.hpp"
#include "client/viewer/models/dialogs/launch_form.hpp"
#include "client/viewer/models/dialogs/print_form.hpp"
#include "client/viewer/models/dialogs/prompt.hpp"

namespace kymo::viewer {

struct CommandPalette {
  std::string text;
  size_t chosen = 0;
  bool wants_focus = true;
};

// Dialogs with no state, or with a form that outlives them.
struct UnsavedQuestion {};
struct HelpDialog {};
struct PrintDialog {};
struct ExportDialog {};
struct LaunchDialog {};
struct InspectorDialog {};

/// At most one dialog is open. Opening or closing one destroys the state of the dialog before it.
class Dialogs {
 public:
  /// Replaces the open dialog. The question about unsaved data is never replaced, since that would count as its answer.
  template <typename Dialog, typename... Arguments>
  void open(Arguments&&... arguments) {
    if (!is<UnsavedQuestion>()) open_.emplace<Dialog>(std::forward<Arguments>(arguments)...);
  }
  void ask(Prompt prompt) { open<Prompt>(std::move(prompt)); }
  void close() { open_.emplace<std::monostate>(); }
  void close_unless_asking() { open<std::monostate>(); }

  [[nodiscard]] bool is_any_open() const { return !is<std::monostate>(); }
  template <typename Dialog>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Dialog>(open_);
  }
  /// Null unless that dialog is open.
  template <typename Dialog>
  [[nodiscard]] Dialog* get() {
    return std::get_if<Dialog>(&open_);
  }

  /// The chooser starts in the folder of `document`, which may be null.
  void choose_file(FileChooser::Purpose purpose, const Document* document);
  /// Leaves the open prompt for the file chooser.
  void browse(const Document* document);
  /// Answers the prompt that `browse` left. Returns what is wrong with the path, or nothing.
  std::string answer_browsed(const std::string& path);

  void open_launch_form();
  void open_export_form(const Document& document);
  void open_inspector_form(const Document& document);
  /// Runs the form's inspectors on the document and shows their states, unless their text is wrong.
  void accept_inspectors(Document& document, Preferences& preferences);

  // The forms keep their fields while their dialogs are closed.
  PrintForm print_form;
  ExportForm export_form;
  LaunchForm launch_form;
  InspectorForm inspector_form;

 private:
  std::variant<std::monostate, UnsavedQuestion, HelpDialog, PrintDialog, ExportDialog, LaunchDialog, InspectorDialog,
               Exported, FileChooser, Prompt, CommandPalette, ConnectionsForm>
      open_;
  Prompt browsed_;
};

}  // namespace kymo::viewer
