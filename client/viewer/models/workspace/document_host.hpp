// Owns the open document, and makes the next one from a file or a session. `DocumentSwitcher` asks the user first.
#pragma once

#include "client/viewer/models/dialogs/dialogs.hpp"
#include "client/viewer/models/workspace/notices.hpp"

namespace kymo::viewer {

class DocumentHost {
 public:
  /// What a file is opened for: as the document, to compare with, or to rebuild the document with new folders of
  /// symbols, with the names that came late for its recording, or for its damaged index.
  enum class Opening { document, baseline, symbols, late_names, index };

  DocumentHost(const Preferences& preferences, Dialogs& dialogs, Notices& notices, std::function<void()> wake)
      : preferences_(preferences), dialogs_(dialogs), notices_(notices), wake_(std::move(wake)) {}
  ~DocumentHost();
  DocumentHost(const DocumentHost&) = delete;
  DocumentHost& operator=(const DocumentHost&) = delete;

  /// Null on the start page.
  [[nodiscard]] Document* document() const { return document_.get(); }
  /// The document's path without its extension, as a base for the names of other files.
  [[nodiscard]] std::string path_stem() const;

  /// Reads the file in the background.
  void start_opening(const std::string& path, Opening what);
  /// Indexes the document's capture again, with the binaries and debug files that are in that folder too.
  Status load_symbols(const std::string& folder);
  /// Opens an abandoned spool, as a capture that is not saved.
  void recover(const std::string& path);

  // These four may destroy the document, so they must not be called while a frame is drawn.

  /// With `is_from_form`, a failure to start reopens the launch dialog.
  void connect(Target target, bool is_from_form);
  void close();
  /// Takes the file that has been read, if there is one.
  void finish_job();
  /// Returns true when something that shows has changed. A damaged index is rebuilt only while `is_idle`.
  bool update_document(bool is_idle);

  /// The last program that was launched.
  [[nodiscard]] const std::optional<Target>& launched() const { return launched_; }
  [[nodiscard]] bool is_busy() const { return opening_ != nullptr; }
  [[nodiscard]] std::optional<JobProgress> progress() const { return progress_of("Opening", opening_); }
  void cancel() {
    if (opening_ != nullptr) opening_->cancel();
  }

  std::vector<std::string> symbol_folders;
  std::string first_inspectors;  // for the next capture, such as that of a relaunch

 private:
  void adopt(const std::shared_ptr<Capture>& capture);
  /// Announces downloads of debug files, and once the recording and they have ended, has the new names put in.
  void follow_late_names(bool is_idle);

  const Preferences& preferences_;
  Dialogs& dialogs_;
  Notices& notices_;
  std::function<void()> wake_;
  std::unique_ptr<Document> document_;
  std::optional<Target> launched_;
  Opening opens_ = Opening::document;
  std::string job_path_;
  std::string announced_download_;
  std::unique_ptr<Job<Result<std::shared_ptr<Capture>>>> opening_;
  std::optional<Spool> recovering_;
};

}  // namespace kymo::viewer
