#include "client/viewer/models/workspace/document_saver.hpp"

#include "client/analysis/source/embedded.hpp"
#include "client/capture/model/text.hpp"
#include "client/viewer/models/workspace/recents.hpp"

namespace kymo::viewer {

void DocumentSaver::save() {
  notices_.error.clear();
  std::string reason = host_.document()->phase() == Document::Phase::file && !host_.document()->has_unsaved_events()
                           ? "the file is cut or has no index"
                           : "";
  if (host_.document()->can_save_in_place()) {
    const Status status = host_.document()->save_in_place();
    if (status.ok()) return announce_saved(host_.document()->suggested_path());
    reason = "Kymo " + status.error().message;
  }
  if (reason.empty()) return dialogs_.choose_file(FileChooser::Purpose::save, host_.document());
  dialogs_.open<FileChooser>(FileChooser::Purpose::save, host_.path_stem() + "-copy.kymo",
                             "This saves a copy, because " + printable(reason) + ".");
}

void DocumentSaver::save_as(const std::string& path) {
  notices_.error.clear();
  job_path_ = path;
  being_saved_ = host_.document()->capture->snapshot();
  marks_being_saved_ = host_.document()->views.annotations();
  const auto work = [capture = host_.document()->capture, marks = marks_being_saved_, snapshot = being_saved_,
                     origin = host_.document()->source_origin, search_paths = host_.document()->search_paths,
                     path](const OnProgress& on_progress) {
    Modules modules(search_paths);
    Buffer attachments = gather_attachments(*capture, *snapshot, modules, origin);
    return save_capture(*capture, snapshot->bytes, marks, path, on_progress, attachments.written());
  };
  saving_ = std::make_unique<Job<Result<FileStamp>>>(work, wake_);
}

void DocumentSaver::announce_saved(const std::string& path) {
  remember_capture(path);
  Result<std::shared_ptr<Capture>> saved = host_.document()->source_origin.trust != SourceOrigin::Trust::none
                                               ? open_capture(path)
                                               : host_.document()->capture;
  const std::string embedded = saved.ok() ? describe_attachments((*saved)->snapshot()->attachments) : "";
  notices_.announce("Saved " + printable(path) + (embedded.empty() ? "" : ", with " + embedded));
}

bool DocumentSaver::finish_job() {
  Result<FileStamp>* saved = saving_ != nullptr ? saving_->result() : nullptr;
  if (saved == nullptr) return true;
  const bool has_succeeded = saved->ok();
  if (has_succeeded) {
    host_.document()->note_saved(*being_saved_, marks_being_saved_, job_path_, **saved);
    announce_saved(job_path_);
  } else if (!saving_->is_cancelled()) {
    notices_.fail(saved->error());
  }
  saving_.reset();
  return has_succeeded;
}

}  // namespace kymo::viewer
