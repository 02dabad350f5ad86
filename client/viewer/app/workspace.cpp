#include "client/viewer/app/workspace.hpp"

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/console.hpp"
#include "client/derive/track_deriver.hpp"
#include "client/formats/open.hpp"
#include "client/viewer/settings/store.hpp"

namespace kymo::viewer {
namespace {

constexpr Nanos kNoticeTime = 6 * kSecond;

std::string name_of_target(const Target& target) {
  if (!target.command.empty()) return target.command[0];
  return target.pid != 0 ? "process " + std::to_string(target.pid) : target.address;
}

std::string news_of(const Printed& printed) {
  const char* caution = printed.whole_height != 0 ? "; not all tracks fit" : "";
  if (printed.files.empty())
    return printed.pages != 0 ? "Sent " + count_of(printed.pages, "page") + " to the printer" + caution : "";
  const std::string others =
      printed.files.size() > 1 ? " to " + printed.files.back().substr(printed.files.back().rfind('/') + 1) : "";
  return printable("Printed " + printed.files[0] + others + caution);
}

}  // namespace

Workspace::Workspace(std::function<void()> wake, Result<Preferences> loaded) : wake_(std::move(wake)) {
  if (loaded.ok()) preferences = kept_preferences_ = *loaded;
  if (!loaded.ok()) fail(loaded.error());
}

Workspace::~Workspace() {
  if (recovering_) recovering_->abandon();
  keep_preferences();
}

void Workspace::keep_preferences() {
  if (preferences == kept_preferences_) return;
  next_keeping_ = now() + kSecond;
  const Status status = save_preferences(std::exchange(kept_preferences_, preferences), preferences);
  if (std::exchange(keeping_error_, status.error().message) != status.error().message && !status.ok())
    fail(status.error());
}

bool Workspace::update() {
  has_updated_ = true;
  const std::string error_before = error;
  if (now() >= next_keeping_) keep_preferences();
  if (const std::optional<int> pid = std::exchange(wanted_process, std::nullopt)) connect({.pid = *pid});
  bool changed = update_chooser();
  changed |= update_jobs() || error != error_before;
  if (next_action_ && !asking_ && !chooser_ && !is_busy()) {
    // The user has been asked about it.
    if (document_ != nullptr) document_->is_discarded = true;
    std::exchange(next_action_, nullptr)();
    if (document_ != nullptr && !is_busy() && !has_quit_) document_->is_discarded = false;
    changed = true;
  }
  if (document_ != nullptr) changed |= update_document();
  if (document_ == nullptr) changed |= start_model_.update();
  if (!notice_.empty() && now() >= notice_until_) {
    notice_.clear();
    changed = true;
  }
  return changed;
}

void Workspace::adopt(const std::shared_ptr<Capture>& capture) {
  if (opens_ == Opening::baseline)
    return document_->models.set_baseline(document_->timeline(), capture, job_path_.substr(job_path_.rfind('/') + 1));
  const bool is_unsaved = opens_ == Opening::symbols || (opens_ == Opening::index && document_->has_unsaved_data());
  if (opens_ != Opening::document) {
    const auto snapshot = std::make_shared<Snapshot>(*capture->snapshot());
    snapshot->annotations = document_->views.annotations();
    capture->publish(snapshot);
    announce(opens_ == Opening::symbols ? "Loaded the symbols that were found. Save to keep them."
                                        : "The file is damaged, so it has been indexed again.");
    if (document_->spool) recovering_.emplace(std::move(*document_->spool));
  }
  close_dialogs();
  const std::string origin = opens_ != Opening::document ? document_->origin : job_path_;
  document_ = std::make_unique<Document>(capture, nullptr, job_path_, preferences.row_height, wake_);
  document_->origin = origin;
  document_->models.set_symbol_folders(symbol_folders);
  document_->has_new_symbols = is_unsaved;
  document_->may_rebuild_index = opens_ != Opening::index;
  if (!document_->views.error().empty()) fail({document_->views.error()});
  if (recovering_) return document_->recover(std::move(*recovering_));
  if (job_path_ != kStandardStream) remember_capture(job_path_);
}

bool Workspace::update_jobs() {
  const bool was_busy = is_busy();
  if (auto* opened = opening_ != nullptr ? opening_->result() : nullptr) {
    if (opened->ok()) adopt(**opened);
    if (!opened->ok() && !opening_->is_cancelled()) fail(opened->error());
    if (!opened->ok() && document_ != nullptr) document_->is_discarded = false;
    opening_.reset();
    if (recovering_) recovering_->abandon();
    recovering_.reset();
  }
  if (Result<FileStamp>* saved = saving_ != nullptr ? saving_->result() : nullptr) {
    if (saved->ok()) {
      document_->note_saved(*being_saved_, marks_being_saved_, job_path_, **saved);
      announce_saved(job_path_);
    } else {
      next_action_ = nullptr;
      if (!saving_->is_cancelled()) fail(saved->error());
    }
    saving_.reset();
  }
  if (Result<Printed>* printed = printing_ != nullptr ? printing_->result() : nullptr) {
    if (printed->ok()) announce(news_of(**printed));
    if (!printed->ok() && !printing_->is_cancelled()) fail(printed->error());
    printing_.reset();
  }
  if (Result<Exported>* result = exporting_ != nullptr ? exporting_->result() : nullptr) finish_export(*result);
  return was_busy;
}

bool Workspace::update_document() {
  const bool was_recording = document_->is_recording();
  const size_t deadlocks = document_->deadlocks.size();
  if (!first_inspectors.empty()) add_inspectors(std::exchange(first_inspectors, {}));
  bool changed = document_->update(preferences);
  if (document_->deadlocks.size() > deadlocks) {
    error = document_->deadlocks.back();
    changed = true;
  }
  if (document_->phase() == Document::Phase::file && document_->capture->has_unreadable_parts && !has_dialog() &&
      std::exchange(document_->may_rebuild_index, false) && document_->capture->store.is_intact())
    start_opening(document_->suggested_path(), Opening::index);
  if (!was_recording || document_->is_recording()) return changed;
  if (!document_->error().empty()) {
    fail({document_->error()});
  } else if (!document_->has_data()) {
    fail({document_->title() + " " + document_->ending() + ", and sent no events: is it linked with Kymo?"});
  }
  if (!document_->has_data()) document_.reset();
  return true;
}

void Workspace::fail(const Error& failure) {
  error = printable(failure.message);
  complain(failure.message);
}

void Workspace::announce_saved(const std::string& path) {
  remember_capture(path);
  announce("Saved " + printable(path));
}

void Workspace::announce(std::string news) {
  notice_ = std::move(news);
  notice_until_ = now() + kNoticeTime;
}

void Workspace::close_dialogs() {
  chooser_.reset();
  prompt.reset();
  palette.reset();
  exported.reset();
  shows_help = print_form.is_open = export_form.is_open = launch_form.is_open = inspector_form.is_open = false;
}

void Workspace::after_asking(std::function<void()> action) {
  next_action_ = std::move(action);
  // What was wrong at the start, before anything could be seen, stays.
  if (has_updated_) error.clear();
  close_dialogs();
  asking_ = document_ != nullptr && document_->has_unsaved_data() && saving_ == nullptr;
  if (opening_ != nullptr) opening_->cancel();
  wake_();
}

void Workspace::start_opening(const std::string& path, Opening what) {
  job_path_ = path;
  job_start_ = now();
  opens_ = what;
  const auto work = [path, what, folders = symbol_folders,
                     open = what >= Opening::symbols ? document_->capture : nullptr](const OnProgress& on_progress) {
    if (TrackDeriver deriver({folders}); what == Opening::index) return rebuild_index(*open, &deriver, on_progress);
    return open != nullptr ? derive::load_symbols(open->store.first_file(), folders, on_progress)
                           : open_any(path, folders, on_progress);
  };
  opening_ = std::make_unique<Job<Result<std::shared_ptr<Capture>>>>(work, wake_);
}

Status Workspace::load_symbols(const std::string& folder) {
  Status status = check_symbol_folders({folder});
  if (!status.ok()) return status;
  symbol_folders.push_back(folder);
  start_opening(document_->suggested_path(), Opening::symbols);
  return status;
}

void Workspace::open_launch_form() {
  launch_form.is_open = launch_form.wants_focus = true;
  launch_form.complaint.clear();
}

void Workspace::accept_launch() {
  Result<Target> target = launch_form.read();
  launch_form.complaint = printable(target.error().message);
  if (target.ok()) connect(*target);
}

void Workspace::open_inspector_form() {
  inspector_form.open(document_->timeline().marks().now().inspectors);
}

void Workspace::accept_inspectors() {
  inspector_form.check();
  if (!inspector_form.complaint.empty()) return;
  inspector_form.is_open = false;
  document_->timeline().marks().set_inspectors(inspector_form.text);
  document_->models.causes.topic = Topic::states;
  preferences.show(Preferences::Tab::states);
}

void Workspace::add_inspectors(const std::string& text) {
  Marks& marks = document_->timeline().marks();
  marks.set_inspectors(merge_inspectors(marks.now().inspectors, text));
}

void Workspace::open(const std::string& path) {
  after_asking([this, path] { start_opening(path, Opening::document); });
}

void Workspace::recover(const std::string& path) {
  after_asking([this, path] {
    Result<Spool> spool = Spool::recover(path);
    if (!spool.ok()) return fail(spool.error());
    recovering_.emplace(std::move(*spool));
    start_opening(path, Opening::document);
  });
}

void Workspace::copy(std::string text) {
  announce("Copied " + count_of(static_cast<uint64_t>(std::count(text.begin(), text.end(), '\n')), "line"));
  copied = std::move(text);
}

void Workspace::connect(const Target& target) {
  after_asking([this, target = target, is_from_form = launch_form.is_open]() mutable {
    target.symbol_folders = symbol_folders;
    if (!target.command.empty()) {
      launch_form.fill_in(target);
      launched_ = target;
      if (document_ != nullptr) first_inspectors = document_->timeline().marks().now().inspectors;
      // The earlier run may hold what the new one needs.
      if (document_ != nullptr && document_->owns_running_program()) document_.reset();
    }
    Result<Spool> spool = Spool::create(name_of_target(target));
    if (!spool.ok()) return fail(spool.error());
    auto session = Session::start(target, spool->file().duplicate(), {true, wake_});
    if (!session.ok() && is_from_form) {
      open_launch_form();
      launch_form.complaint = printable(session.error().message);
      return;
    }
    if (!session.ok()) return fail(session.error());
    std::shared_ptr<Capture> capture = (*session)->capture();
    document_ = std::make_unique<Document>(std::move(capture), std::move(*session), name_of_target(target),
                                           preferences.row_height, wake_);
    document_->spool.emplace(std::move(*spool));
    document_->models.set_symbol_folders(symbol_folders);
  });
}

void Workspace::close() {
  after_asking([this] { document_.reset(); });
}

void Workspace::quit() {
  after_asking([this] { has_quit_ = true; });
}

void Workspace::answer(Answer answer) {
  asking_ = false;
  if (answer == Answer::save) save();
  if (answer == Answer::cancel) next_action_ = nullptr;
  wake_();
}

void Workspace::cancel() {
  answer(Answer::cancel);
  close_dialogs();
  if (opening_ != nullptr) opening_->cancel();
  if (saving_ != nullptr) saving_->cancel();
  if (printing_ != nullptr) printing_->cancel();
  if (exporting_ != nullptr) exporting_->cancel();
}

std::optional<Workspace::Progress> Workspace::progress() const {
  if (!is_busy() || now() - job_start_ < kBlink) return std::nullopt;
  if (printing_ != nullptr) return Progress{"Printing", printing_->progress()};
  if (exporting_ != nullptr) return Progress{"Exporting", exporting_->progress()};
  return opening_ != nullptr ? Progress{"Opening", opening_->progress()} : Progress{"Saving", saving_->progress()};
}

}  // namespace kymo::viewer
