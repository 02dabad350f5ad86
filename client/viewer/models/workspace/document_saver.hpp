// Saves the open document, in its own file or in the background under a new name.
#pragma once

#include "client/viewer/models/workspace/document_host.hpp"

namespace kymo::viewer {

class DocumentSaver {
 public:
  DocumentSaver(const DocumentHost& host, Dialogs& dialogs, Notices& notices, std::function<void()> wake)
      : host_(host), dialogs_(dialogs), notices_(notices), wake_(std::move(wake)) {}

  /// Adds the marks to the capture's own file where that is all it lacks, and otherwise asks for a name.
  void save();
  void save_as(const std::string& path);
  /// Reports a job that has ended. Returns false if that job failed or was cancelled.
  bool finish_job();

  [[nodiscard]] bool is_busy() const { return saving_ != nullptr; }
  [[nodiscard]] std::optional<JobProgress> progress() const { return progress_of("Saving", saving_); }
  void cancel() {
    if (saving_ != nullptr) saving_->cancel();
  }

 private:
  void announce_saved(const std::string& path);

  const DocumentHost& host_;
  Dialogs& dialogs_;
  Notices& notices_;
  std::function<void()> wake_;
  std::string job_path_;
  std::shared_ptr<const Snapshot> being_saved_;
  Annotations marks_being_saved_;
  std::unique_ptr<Job<Result<FileStamp>>> saving_;
};

}  // namespace kymo::viewer
