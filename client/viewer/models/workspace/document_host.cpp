#include "client/viewer/models/workspace/document_host.hpp"

#include <fmt/core.h>

#include "client/capture/model/text.hpp"
#include "client/cli/source_origin.hpp"
#include "client/derive/track_deriver.hpp"
#include "client/formats/open.hpp"
#include "client/viewer/models/workspace/recents.hpp"
#include "client/viewer/settings/store.hpp"

namespace kymo::viewer {
namespace {

std::string name_of_target(const Target& target) {
  if (!target.command.empty()) return target.command[0];
  if (!target.pids.empty()) return "process " + std::to_string(target.pids[0]);
  if (const size_t count = target.addresses.size() + target.tracy_addresses.size(); count > 1)
    return fmt::format("{} programs", count);
  if (!target.addresses.empty()) return target.addresses[0];
  return !target.tracy_addresses.empty() ? target.tracy_addresses[0] : target.listen;
}

/// Names a capture by its contents. The name lasts when the file is moved or its marks are saved, and a new recording
/// at the same path gets another.
std::string fingerprint_of(const Capture& capture) {
  const std::shared_ptr<const Snapshot> snapshot = capture.snapshot();
  return fmt::format("{:x}-{:x}-{:x}", static_cast<uint64_t>(snapshot->begin), static_cast<uint64_t>(snapshot->end),
                     summarize(capture, *snapshot).events);
}

}  // namespace

DocumentHost::~DocumentHost() {
  close();
  if (recovering_) recovering_->abandon();
}

void DocumentHost::close() {
  if (document_ != nullptr && !document_->is_recording())
    save_last_place(fingerprint_of(*document_->capture), document_->views.place());
  document_.reset();
}

std::string DocumentHost::path_stem() const {
  std::string path = document_->suggested_path();
  for (const std::string_view packing : {".gz", ".zst"}) {
    if (path.ends_with(packing)) path.resize(path.size() - packing.size());
  }
  return path == kStandardStream ? "trace" : format_of_path(path) != nullptr ? path.substr(0, path.rfind('.')) : path;
}

void DocumentHost::start_opening(const std::string& path, Opening what) {
  job_path_ = path;
  opens_ = what;
  const auto work = [path, what, folders = symbol_folders,
                     search_paths = what == Opening::late_names ? document_->search_paths : SymbolSearchPaths(),
                     open = what >= Opening::symbols ? document_->capture : nullptr](const OnProgress& on_progress) {
    if (TrackDeriver deriver({folders}); what == Opening::index) return rebuild_index(*open, &deriver, on_progress);
    if (what == Opening::late_names) return add_late_names(open->store.first_file(), search_paths, on_progress);
    return open != nullptr ? derive::load_symbols(open->store.first_file(), folders, on_progress)
                           : open_any(path, folders, on_progress);
  };
  opening_ = std::make_unique<Job<Result<std::shared_ptr<Capture>>>>(work, wake_);
}

Status DocumentHost::load_symbols(const std::string& folder) {
  Status status = check_symbol_folders({folder});
  if (!status.ok()) return status;
  symbol_folders.push_back(folder);
  start_opening(document_->suggested_path(), Opening::symbols);
  return status;
}

void DocumentHost::recover(const std::string& path) {
  Result<Spool> spool = Spool::recover(path);
  if (!spool.ok()) return notices_.fail(spool.error());
  recovering_.emplace(std::move(*spool));
  start_opening(path, Opening::document);
}

void DocumentHost::connect(Target target, bool is_from_form) {
  target.symbol_folders = symbol_folders;
  if (!target.command.empty()) {
    dialogs_.launch_form.fill_in(target);
    launched_ = target;
    if (document_ != nullptr) first_inspectors = document_->timeline().marks().now().inspectors;
    // End the earlier run first, since it may hold resources that the new run needs.
    if (document_ != nullptr && document_->owns_running_program()) document_.reset();
  }
  Result<Spool> spool = Spool::create(name_of_target(target));
  if (!spool.ok()) return notices_.fail(spool.error());
  const SourceOrigin origin = source_origin_of(target);
  auto session = Session::start(target, spool->file().duplicate(), session_options(true, wake_, origin));
  if (!session.ok() && is_from_form) {
    dialogs_.open_launch_form();
    dialogs_.launch_form.validation_error = printable(session.error().message);
    return;
  }
  if (!session.ok()) return notices_.fail(session.error());
  std::shared_ptr<Capture> capture = (*session)->capture();
  close();
  document_ = std::make_unique<Document>(std::move(capture), std::move(*session), name_of_target(target),
                                         preferences_.row_height, wake_);
  document_->spool.emplace(std::move(*spool));
  document_->source_origin = origin;
  document_->search_paths = document_->session()->search_paths();
  document_->models.source.set_symbol_folders(symbol_folders);
}

void DocumentHost::finish_job() {
  auto* opened = opening_ != nullptr ? opening_->result() : nullptr;
  if (opened == nullptr) return;
  if (opened->ok()) adopt(**opened);
  if (!opened->ok() && !opening_->is_cancelled()) notices_.fail(opened->error());
  if (!opened->ok() && document_ != nullptr) document_->is_discarded = false;
  opening_.reset();
  if (recovering_) recovering_->abandon();
  recovering_.reset();
}

void DocumentHost::adopt(const std::shared_ptr<Capture>& capture) {
  if (opens_ == Opening::baseline)
    return document_->models.comparison.set_baseline(capture, job_path_.substr(job_path_.rfind('/') + 1));
  const bool is_unsaved = opens_ == Opening::symbols || opens_ == Opening::late_names ||
                          (opens_ == Opening::index && document_->has_unsaved_data());
  if (opens_ != Opening::document) {
    const auto snapshot = std::make_shared<Snapshot>(*capture->snapshot());
    snapshot->annotations = document_->views.annotations();
    capture->publish(snapshot);
    notices_.announce(opens_ != Opening::index ? "Loaded the symbols that were found. Save to keep them."
                                               : "The file is damaged, so it has been indexed again.");
    if (document_->spool) recovering_.emplace(std::move(*document_->spool));
  }
  dialogs_.close_unless_asking();
  const std::string origin = opens_ != Opening::document ? document_->origin : job_path_;
  const auto [source_origin, search_paths] = opens_ != Opening::document
                                                 ? std::pair(document_->source_origin, document_->search_paths)
                                                 : std::pair<SourceOrigin, SymbolSearchPaths>();
  close();
  document_ = std::make_unique<Document>(capture, nullptr, job_path_, preferences_.row_height, wake_);
  if (const std::optional<SavedViews> place = load_last_place(fingerprint_of(*capture)))
    document_->views.return_to(*place);
  document_->origin = origin;
  document_->source_origin = source_origin;
  document_->search_paths = search_paths;
  document_->models.source.set_symbol_folders(symbol_folders);
  document_->has_new_symbols = is_unsaved;
  document_->may_rebuild_index = opens_ != Opening::index;
  if (!document_->views.error().empty()) notices_.fail({document_->views.error()});
  if (recovering_) return document_->recover(std::move(*recovering_));
  if (job_path_ != kStandardStream) remember_capture(job_path_);
}

void DocumentHost::follow_late_names(bool is_idle) {
  const Session* session = document_->session();
  if (session == nullptr) return;
  const DebugDownloads::State downloads = session->downloads();
  if (std::exchange(announced_download_, downloads.module) != downloads.module) {
    if (!downloads.module.empty())
      notices_.announce("Kymo is " + printable(downloads.progress()) +
                        ". Its names show once the recording has ended.");
    if (downloads.module.empty() && !downloads.failures.empty())
      notices_.announce(printable(downloads.failures.back()));
  }
  // Replacing the document would end a launched program.
  if (!document_->is_recording() && !document_->owns_running_program() && downloads.module.empty() && is_idle &&
      session->has_late_names() && std::exchange(document_->may_add_late_names, false))
    start_opening(document_->suggested_path(), Opening::late_names);
}

bool DocumentHost::update_document(bool is_idle) {
  const bool was_recording = document_->is_recording();
  const size_t deadlocks = document_->deadlocks.size();
  const size_t warnings = document_->session_warnings().size();
  if (!first_inspectors.empty()) document_->add_inspectors(std::exchange(first_inspectors, {}));
  bool changed = document_->update(preferences_);
  if (document_->session_warnings().size() > warnings) {
    notices_.warn(document_->session_warnings().back());
    changed = true;
  }
  if (auto* form = dialogs_.get<ConnectionsForm>()) changed |= form->update(*document_);
  if (document_->deadlocks.size() > deadlocks) {
    notices_.error = document_->deadlocks.back();
    changed = true;
  }
  if (document_->phase() == Document::Phase::file && document_->capture->has_unreadable_parts && is_idle &&
      std::exchange(document_->may_rebuild_index, false) && document_->capture->store.is_intact())
    start_opening(document_->suggested_path(), Opening::index);
  follow_late_names(is_idle);
  if (!was_recording || document_->is_recording()) return changed;
  if (!document_->error().empty()) {
    notices_.fail({document_->error()});
  } else if (!document_->has_data() && !document_->session()->listening_on().empty()) {
    notices_.fail({"no program called while the recorder listened"});
  } else if (!document_->has_data()) {
    notices_.fail({document_->title() + " " + document_->ending() + ", and sent no events: is it linked with Kymo?"});
  }
  if (!document_->has_data() && dialogs_.is<ConnectionsForm>()) dialogs_.close();
  if (!document_->has_data()) document_.reset();
  return true;
}

}  // namespace kymo::viewer
