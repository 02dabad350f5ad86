// The part of the workspace that asks for files, and saves the capture.
#include "client/capture/model/text.hpp"
#include "client/viewer/app/workspace.hpp"

namespace kymo::viewer {

void Workspace::choose_file(FileChooser::Purpose purpose) {
  const std::string path = document_ != nullptr ? document_->suggested_path() : "";
  chooser_.emplace(purpose, purpose == FileChooser::Purpose::save ? path : path.substr(0, path.rfind('/') + 1));
}

void Workspace::browse() {
  browsed_ = *std::exchange(prompt, std::nullopt);
  choose_file(FileChooser::Purpose::source);
}

bool Workspace::update_chooser() {
  if (!chooser_ || !window_name) return false;
  chooser_->offer_to_desktop(*window_name, wake_);
  const std::optional<DesktopAnswer::Kind> answer = chooser_->take_answer();
  if (answer == DesktopAnswer::Kind::chosen) accept_file();
  if (answer == DesktopAnswer::Kind::cancelled) cancel();
  return answer.has_value();
}

void Workspace::accept_file() {
  const std::optional<std::string> path = chooser_->accept();
  if (!path) return;
  const FileChooser::Purpose purpose = chooser_->purpose;
  chooser_.reset();
  if (purpose == FileChooser::Purpose::open) return open(*path);
  if (purpose == FileChooser::Purpose::baseline) return start_opening(*path, Opening::baseline);
  if (purpose == FileChooser::Purpose::print) return print_to(*path);
  if (purpose == FileChooser::Purpose::exporting) return start_export(*path);
  if (purpose == FileChooser::Purpose::table) return write_table(*path);
  if (purpose == FileChooser::Purpose::save) return save_as(*path);
  browsed_.text = *path;
  error = browsed_.apply(browsed_);
}

void Workspace::save() {
  error.clear();
  std::string reason = document_->phase() == Document::Phase::file && !document_->has_unsaved_events()
                           ? "the file is cut or has no index"
                           : "";
  if (document_->can_save_in_place()) {
    const Status status = document_->save_in_place();
    if (status.ok()) return announce_saved(document_->suggested_path());
    reason = "Kymo " + status.error().message;
  }
  if (reason.empty()) return choose_file(FileChooser::Purpose::save);
  chooser_.emplace(FileChooser::Purpose::save, stem() + "-copy.kymo",
                   "This saves a copy, because " + printable(reason) + ".");
}

void Workspace::save_as(const std::string& path) {
  error.clear();
  job_path_ = path;
  job_start_ = now();
  being_saved_ = document_->capture->snapshot();
  marks_being_saved_ = document_->views.annotations();
  const auto work = [capture = document_->capture, marks = marks_being_saved_, bytes = being_saved_->bytes,
                     path](const OnProgress& on_progress) {
    return save_capture(*capture, bytes, marks, path, on_progress);
  };
  saving_ = std::make_unique<Job<Result<FileStamp>>>(work, wake_);
}

}  // namespace kymo::viewer
