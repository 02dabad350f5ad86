#include "client/viewer/models/document/document.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "client/analysis/reports/machines.hpp"
#include "client/analysis/search/zone_search.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/open.hpp"

namespace kymo::viewer {
namespace {

/// "run.json.gz" gives "run.kymo", or failing that a name that is free.
std::string capture_path_beside(const std::string& path) {
  const size_t name = path.rfind('/') + 1;
  const std::string stem =
      path == "-" || path.starts_with("/dev/") ? "capture" : path.substr(0, path.find('.', name + 1));
  std::string free = stem + ".kymo";
  for (int number = 2; access(free.c_str(), F_OK) == 0; ++number) free = fmt::format("{}-{}.kymo", stem, number);
  return free;
}

/// The process that the title names: the launched one, or else the first. A child may have been seen before its parent.
/// A process has a part for each program that it has been, and this is the last of those. Null if there is none.
const ProgramPart* main_part(const std::vector<ProgramPart>& parts, const Program* program) {
  if (parts.empty()) return nullptr;
  const uint32_t pid = program != nullptr ? static_cast<uint32_t>(program->pid()) : parts[0].pid;
  const auto last =
      std::find_if(parts.rbegin(), parts.rend(), [&](const ProgramPart& part) { return part.pid == pid; });
  return last != parts.rend() ? &*last : nullptr;
}

/// How the main process ended, in words that go after its name. `program` is null unless the viewer launched it.
std::string describe_ending(const ProgramPart* part, Program* program, bool has_disk_failed) {
  if (program != nullptr) {
    const std::optional<ProgramExit> exit = program->exit();
    return exit ? exit->describe() : "runs on";
  }
  const Ending ending = part == nullptr || has_disk_failed ? Ending::none : part->ending;
  switch (ending) {
    case Ending::dropped: return "dropped the connection";
    case Ending::server_stopped: return "stopped its server";
    case Ending::exited:
    case Ending::quit:
    case Ending::killed: return describe(ending, part->code);
    default: return "is no longer recorded";
  }
}

}  // namespace

Document::Document(std::shared_ptr<Capture> opened, std::unique_ptr<Session> session, const std::string& name,
                   int row_height, const std::function<void()>& wake)
    : capture(std::move(opened)),
      session_(std::move(session)),
      loader_(wake),
      title_(printable(session_ != nullptr ? name : name.substr(name.rfind('/') + 1))),
      phase_(session_ != nullptr ? Phase::waiting : Phase::file),
      views(*capture, loader_, session_ != nullptr, row_height),
      events(capture, wake),
      filter_text(timeline().tracks().filter.source()),
      models(capture, loader_, wake),
      inspector_runner(capture, wake) {
  // Another tool's file is never saved over.
  if (session_ == nullptr) path_ = is_capture_file(name) ? name : capture_path_beside(name);
}

Document::~Document() {
  if (owns_running_program()) session_->program()->send(SIGTERM);
  if (spool && !is_discarded && has_unsaved_events()) spool->abandon();
}

bool Document::owns_running_program() const {
  return session_ != nullptr && session_->program() != nullptr && !session_->program()->exit();
}

bool Document::has_unsaved_events() const {
  const bool zones_have_grown = summary_.unfinished_zones != 0 && summary_.duration > saved_.duration;
  return has_new_symbols || (spool && session_ == nullptr) ||
         (session_ != nullptr &&
          (summary_.events > saved_.events || summary_.samples > saved_.samples || zones_have_grown));
}

bool Document::update(const Preferences& preferences) {
  const bool was_recording = is_recording();
  bool changed = session_ != nullptr && update_session();
  if (views.update()) {
    filter_text = timeline().tracks().filter.source();
    filter_error.clear();
    timeline().set_search(finder.is_open ? finder.search : nullptr);
    changed = true;
  }
  changed |= inspector_runner.update(timeline().marks().now().inspectors, models.sql.tracks());
  if (timeline().budget() != preferences.frame_budget) timeline().set_budget(preferences.frame_budget);
  changed |= timeline().update();
  changed |= update_search(was_recording && !is_recording());
  if (preferences.is_showing(Preferences::Tab::events)) changed |= events.update(timeline());
  changed |= models.update(timeline(), preferences, path_.empty() ? "." : path_);
  // The totals go on while the view is paused, which shows that the recording does.
  if (std::shared_ptr<const Snapshot> newest = capture->snapshot(); newest != summarized_) {
    summarized_ = std::move(newest);
    if (!timeline().is_paused() || rate_since_ + kSecond <= now() || !is_recording()) changed = true;
    summary_ = summarize(*capture, *summarized_);
    parts_ = parts_of(*summarized_);
    machines_line_ = analysis::machines_line(*summarized_);
    deadlocks = deadlocks_of(*summarized_);
    update_rate();
    last_data_at_ = now();
  }
  const std::string before = std::exchange(lag_reason_, find_lag_reason());
  return before != lag_reason_ || changed;
}

std::string Document::find_lag_reason() const {
  if (phase_ != Phase::live) return {};
  if (is_stopping_) return "Stopping…";
  const bool has_caller = std::ranges::any_of(connections_, &ConnectionRow::can_drop);
  if (is_silent() && !has_caller && !listening_on().empty()) return "Listening";
  if (is_silent()) return "Not answering";
  if (timeline().is_paused()) return "Live, view paused";
  const Nanos lag = summarized_->end - newest_of_programs(*summarized_);
  return lag >= kSecond ? fmt::format("Live, {} s behind", lag / kSecond) : "";
}

void Document::update_rate() {
  const Nanos time = now();
  if (time < rate_since_ + kSecond) return;
  // The first second is skipped, since it brings the program's buffered history.
  if (rate_events_ != 0)
    rate_ = static_cast<double>(summary_.events - rate_events_) * kSecond / static_cast<double>(time - rate_since_);
  if (rate_since_ != 0) rate_events_ = summary_.events;
  rate_since_ = time;
}

bool Document::update_session() {
  state_ = session_->state();
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  const std::vector<ProgramPart> processes = parts_of(*snapshot);
  Program* const program = session_->program();
  const ProgramPart* const main = main_part(processes, program);
  if (main != nullptr) title_ = title_of(main->name, main->pid);
  // Once the recording is over, the ending follows the title, and is that of one process alone.
  if (main != nullptr && processes.size() > 1 && state_.phase != SessionState::Phase::over)
    title_ += fmt::format(" and {} more", processes.size() - 1);

  // No one of several connections stands for the recording.
  const bool has_several = state_.connections.size() > 1 && program == nullptr && !processes.empty();
  if (has_several) title_ = title_of_programs(processes, *snapshot);

  Phase phase = processes.empty() ? Phase::waiting : Phase::live;
  std::string ending;
  if (state_.phase == SessionState::Phase::over) {
    views.end_live();
    const bool has_dropped = std::any_of(processes.begin(), processes.end(),
                                         [](const ProgramPart& process) { return process.ending == Ending::dropped; });
    phase = (has_dropped && !has_several) || !state_.error.empty() ? Phase::broken : Phase::ended;
    // The ingest thread has finished with the store.
    if (!has_several) ending = describe_ending(main, program, !capture->store.status().ok());
  }
  const bool changed = phase != phase_ || ending != ending_;
  phase_ = phase;
  ending_ = std::move(ending);
  return update_connections(*snapshot) || changed;
}

bool Document::update_connections(const Snapshot& snapshot) {
  connections_ = connection_rows(state_, snapshot);
  const ConnectionsBrief before = std::exchange(connections_brief_, brief_of(state_));
  return before != connections_brief_;
}

Status Document::add_connection(const Target& target) {
  if (session_ == nullptr || !is_recording() || is_stopping_) return Error{"the recording has ended"};
  return session_->add(target);
}

void Document::drop_connection(uint32_t source) {
  if (session_ != nullptr) session_->drop(source);
}

std::string Document::suggested_path() const {
  if (!path_.empty()) return path_;
  const std::shared_ptr<const Snapshot> snapshot = capture->snapshot();
  const std::vector<ProgramPart> processes = parts_of(*snapshot);
  std::string name = processes.empty() ? "capture" : processes[0].name.substr(0, 64);
  std::replace_if(
      name.begin(), name.end(), [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  const time_t time = std::time(nullptr);
  tm parts{};
  char date[32] = {};
  std::strftime(date, sizeof date, "-%Y%m%d-%H%M%S", localtime_r(&time, &parts));
  return name + date + ".kymo";
}

void Document::apply_filter() {
  Result<Pattern> filter = Pattern::expression(filter_text);
  filter_error = printable(filter.error().message);
  if (filter.ok()) timeline().edit_tracks().filter = *filter;
}

void Document::set_filter(const std::string& expression) {
  filter_text = expression;
  apply_filter();
}

ZoneQuery Document::in_context(ZoneQuery query) const {
  const Context& context = timeline().tracks().context;
  query.task = context.kind == Context::Kind::task ? std::optional(context.task) : std::nullopt;
  query.core = timeline().track_area().layout().core;
  query.until = timeline().track_area().layout().context_end;
  return query;
}

bool Document::update_search(bool has_just_ended) {
  if (finder.search == nullptr) return false;
  const ZoneQuery query = in_context(finder.search->query());
  if (query == finder.search->query() && !(has_just_ended && query.needs_schedule())) return false;
  finder.search = std::make_shared<ZoneSearch>(*capture, query);
  apply_find();
  return true;
}

void Document::add_inspectors(const std::string& text) {
  Marks& marks = timeline().marks();
  marks.set_inspectors(merge_inspectors(marks.now().inspectors, text));
}

void Document::apply_find() {
  const std::optional<ZoneQuery> query = finder.form.read();
  if (query && (finder.search == nullptr || finder.search->query() != in_context(*query)))
    finder.search = query->is_empty() ? nullptr : std::make_shared<ZoneSearch>(*capture, in_context(*query));
  timeline().set_search(finder.is_open ? finder.search : nullptr);
}

void Document::show_finder(bool shows) {
  finder.is_open = finder.wants_focus = shows;
  finder.has_focus = false;
  apply_find();
}

void Document::recover(Spool abandoned) {
  spool.emplace(std::move(abandoned));
  path_.clear();
  stamp_.reset();
  const std::vector<ProgramPart> processes = parts_of(*capture->snapshot());
  title_ = processes.empty() ? "a capture" : title_of(processes[0].name, processes[0].pid);
}

void Document::set_parameter(const ParameterRow& parameter, int64_t value) {
  if (session_ != nullptr)
    session_->set_parameter(capture->snapshot()->streams[parameter.stream], parameter.name, value);
}

void Document::stop_recording() {
  is_stopping_ = true;
  if (session_ != nullptr) session_->finish();
}

Status Document::save_in_place() {
  const Annotations marks = views.annotations();
  Status status = append_annotations(path_, *stamp_, marks);
  if (!status.ok()) return status;
  stamp_->size += marks.chunk().size();
  views.note_saved(marks);
  return status;
}

void Document::note_saved(const Snapshot& snapshot, const Annotations& marks, const std::string& path,
                          FileStamp stamp) {
  views.note_saved(marks);
  stamp_ = stamp;
  has_new_symbols = false;
  saved_ = summarize(*capture, snapshot);
  path_ = path;
  if (session_ == nullptr) spool.reset();
  if (session_ == nullptr) title_ = printable(path.substr(path.rfind('/') + 1));
}

}  // namespace kymo::viewer
