// Exports the document to another tool's format, and a panel's table to CSV.
#pragma once

#include "client/viewer/models/workspace/document_host.hpp"

namespace kymo::viewer {

class Exporter {
 public:
  Exporter(const DocumentHost& host, Dialogs& dialogs, Notices& notices, std::function<void()> wake)
      : host_(host), dialogs_(dialogs), notices_(notices), wake_(std::move(wake)) {}

  /// Goes on from the export dialog to the file chooser, if its choices can be exported.
  void accept_export();
  void start_export(const std::string& path);
  /// Asks where the table's CSV should go. `what` becomes a part of the file's name.
  void export_table(const Table& table, const std::string& what, bool is_tree);
  void write_table(const std::string& path);
  /// Reports a job that has ended. What the export left out is shown as soon as no other dialog is open.
  void finish_job();

  [[nodiscard]] bool is_busy() const { return exporting_ != nullptr; }
  [[nodiscard]] std::optional<JobProgress> progress() const { return progress_of("Exporting", exporting_); }
  void cancel() {
    if (exporting_ != nullptr) exporting_->cancel();
  }

 private:
  const DocumentHost& host_;
  Dialogs& dialogs_;
  Notices& notices_;
  std::function<void()> wake_;
  std::string table_csv_;  // while its file is being chosen
  std::optional<Exported> unreported_;
  std::unique_ptr<Job<Result<Exported>>> exporting_;
};

}  // namespace kymo::viewer
