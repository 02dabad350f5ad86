// Prints the document's current view in the background, to a file or on paper.
#pragma once

#include "client/viewer/models/workspace/document_host.hpp"
#include "client/viewer/print/print.hpp"

namespace kymo::viewer {

class ViewPrinter {
 public:
  ViewPrinter(const DocumentHost& host, Dialogs& dialogs, Notices& notices, std::function<void()> wake)
      : host_(host), dialogs_(dialogs), notices_(notices), wake_(std::move(wake)) {}

  /// `window_name` is the desktop's name for the window. Without it, there is no printing on paper.
  void open_print_form(const std::optional<std::string>& window_name);
  /// Goes on from the print dialog to the file chooser, if its fields are right.
  void accept_print();
  /// Goes on from the print dialog to the desktop's dialog for a printer, if its fields are right.
  void accept_printer();
  void print_to(const std::string& path);
  /// Reports a job that has ended.
  void finish_job();

  [[nodiscard]] bool is_busy() const { return printing_ != nullptr; }
  [[nodiscard]] std::optional<JobProgress> progress() const { return progress_of("Printing", printing_); }
  void cancel() {
    if (printing_ != nullptr) printing_->cancel();
  }

 private:
  void start_printing(std::function<Result<Printed>(Capture&, const PrintContent&, const OnProgress&)> work);

  const DocumentHost& host_;
  Dialogs& dialogs_;
  Notices& notices_;
  std::function<void()> wake_;
  std::unique_ptr<Job<Result<Printed>>> printing_;
};

}  // namespace kymo::viewer
