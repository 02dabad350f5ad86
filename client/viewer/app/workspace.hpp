#pragma once

#include "client/viewer/app/document.hpp"
#include "client/viewer/app/frame_times.hpp"
#include "client/viewer/app/start_page_model.hpp"
#include "client/viewer/dialogs/export_form.hpp"
#include "client/viewer/dialogs/file_chooser.hpp"
#include "client/viewer/dialogs/inspector_form.hpp"
#include "client/viewer/dialogs/launch_form.hpp"
#include "client/viewer/dialogs/print_form.hpp"
#include "client/viewer/dialogs/prompt.hpp"
#include "client/viewer/models/job.hpp"
#include "client/viewer/print/print.hpp"
#include "client/viewer/settings/preferences.hpp"

namespace kymo::viewer {

struct CommandPalette {
  std::string text;
  size_t chosen = 0;
  bool wants_focus = true;
};

/// What the viewer is doing, apart from how that is drawn. The document is replaced only in `update`, never in a frame.
class Workspace {
 public:
  enum class Answer { save, discard, cancel };

  /// Work on a file that has taken long enough to be shown.
  struct Progress {
    const char* title;
    double done;
  };

  /// `wake` makes the window call `update` soon. It is called on any thread.
  Workspace(std::function<void()> wake, Result<Preferences> loaded);
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  /// Returns true when something that shows has changed.
  bool update();

  // These four first ask about unsaved data.
  void open(const std::string& path);
  void connect(const Target& target);
  void close();
  void quit();

  /// Opens an abandoned spool, as a capture that is not saved.
  void recover(const std::string& path);

  void open_launch_form();
  /// Launches what the dialog says, if its fields are right.
  void accept_launch();
  [[nodiscard]] bool can_relaunch() const { return launched_.has_value(); }
  void relaunch() { connect(*launched_); }
  /// Indexes the document's capture again, with the binaries and debug files that are in that folder too.
  Status load_symbols(const std::string& folder);

  void open_inspector_form();
  /// Runs what the dialog has, if that is right.
  void accept_inspectors();
  /// They replace the capture's of the same names.
  void add_inspectors(const std::string& text);

  /// Adds the marks to the capture's own file where that is all it lacks, and otherwise asks for a name.
  void save();
  void choose_file(FileChooser::Purpose purpose);
  /// Leaves the prompt for the chooser, whose file is then its answer.
  void browse();
  /// Acts on the chooser's text, which may end it.
  void accept_file();
  void open_print_form();
  /// Goes on from the print dialog to the chooser, if its fields are right.
  void accept_print();
  /// The same, to the desktop's dialog for a printer.
  void accept_printer();
  /// The same for the export dialog.
  void accept_export();
  /// Asks where its CSV should go. `what` becomes a part of the name.
  void export_table(const Table& table, const std::string& what, bool is_tree);
  void answer(Answer answer);
  /// To the clipboard.
  void copy(std::string text);
  /// Good news, for the status bar.
  void announce(std::string news);
  /// Leaves the chooser or the question, stops the work in progress, or closes the help.
  void cancel();

  [[nodiscard]] Document* document() const { return document_.get(); }
  [[nodiscard]] FileChooser* chooser() { return chooser_ ? &*chooser_ : nullptr; }
  [[nodiscard]] bool is_asking() const { return asking_; }
  [[nodiscard]] bool is_busy() const {
    return opening_ != nullptr || saving_ != nullptr || printing_ != nullptr || exporting_ != nullptr;
  }
  [[nodiscard]] bool has_dialog() const {
    return chooser_ || prompt || palette || asking_ || shows_help || print_form.is_open || launch_form.is_open ||
           inspector_form.is_open || export_form.is_open || exported || is_busy();
  }
  [[nodiscard]] std::optional<Progress> progress() const;
  [[nodiscard]] bool has_quit() const { return has_quit_; }
  [[nodiscard]] const StartPageModel& start_model() const { return start_model_; }
  /// The last good news, for a few seconds.
  [[nodiscard]] const std::string& notice() const { return notice_; }

  std::string error;  // safe to print; shown until it is dismissed or something else is tried
  bool shows_help = false;

  bool has_menu = false;  // one was drawn in the last frame
  bool closes_menu = false;
  bool is_pinning = false;
  bool maximizes_tables = false;
  bool wants_table_copied = false;
  std::optional<std::string> copied;       // until the window has put it on the clipboard
  bool tree_has_focus = false;             // and so gets the arrow keys
  std::optional<int> wanted_process;       // joined at the next update, since that closes the dialog that asks for it
  std::optional<std::string> window_name;  // as the desktop knows it; with none, that is never asked for files
  std::vector<std::string> symbol_folders;
  PrintForm print_form;
  ExportForm export_form;
  std::optional<Exported> exported;  // if something was left out, until that has been read
  LaunchForm launch_form;
  InspectorForm inspector_form;
  std::string first_inspectors;           // for the next capture, such as that of a relaunch
  std::optional<FrameTimes> frame_times;  // while they are shown
  std::optional<Prompt> prompt;
  std::optional<CommandPalette> palette;
  Preferences preferences;

 private:
  void after_asking(std::function<void()> action);
  void fail(const Error& failure);
  void save_as(const std::string& path);
  void close_dialogs();
  void announce_saved(const std::string& path);
  enum class Opening { document, baseline, symbols, index };
  void start_opening(const std::string& path, Opening what);
  void adopt(const std::shared_ptr<Capture>& capture);
  void print_to(const std::string& path);
  void start_printing(std::function<Result<Printed>(Capture&, const PrintContent&, const OnProgress&)> work);
  void start_export(const std::string& path);
  void write_table(const std::string& path);
  void finish_export(Result<Exported>& result);
  /// The capture's, without its ending.
  [[nodiscard]] std::string stem() const;
  void keep_preferences();
  bool update_chooser();
  bool update_jobs();
  bool update_document();

  std::function<void()> wake_;
  std::unique_ptr<Document> document_;
  std::function<void()> next_action_;  // waits for the question, the chooser and the saving
  bool asking_ = false;
  bool has_quit_ = false;
  bool has_updated_ = false;
  Opening opens_ = Opening::document;
  std::optional<Target> launched_;
  std::optional<FileChooser> chooser_;
  Prompt browsed_;  // that the chooser answers

  std::string job_path_;
  Nanos job_start_ = 0;
  std::shared_ptr<const Snapshot> being_saved_;
  std::unique_ptr<Job<Result<std::shared_ptr<Capture>>>> opening_;
  Annotations marks_being_saved_;
  std::unique_ptr<Job<Result<FileStamp>>> saving_;
  std::unique_ptr<Job<Result<Printed>>> printing_;
  std::unique_ptr<Job<Result<Exported>>> exporting_;
  std::string table_csv_;  // while its file is being chosen

  Preferences kept_preferences_;
  Nanos next_keeping_ = 0;
  std::string keeping_error_;

  std::string notice_;
  Nanos notice_until_ = 0;
  StartPageModel start_model_;
  std::optional<Spool> recovering_;
};

}  // namespace kymo::viewer
