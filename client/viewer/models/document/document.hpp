// The open capture, live or from a file, with its views, search and analysis models.
#pragma once

#include "client/analysis/search/zone_query.hpp"
#include "client/analysis/source/embedding.hpp"
#include "client/capture/executor/loader.hpp"
#include "client/record/recovery/spool.hpp"
#include "client/record/session.hpp"
#include "client/viewer/models/analysis_models.hpp"
#include "client/viewer/models/document/connections.hpp"
#include "client/viewer/models/document/views.hpp"
#include "client/viewer/models/queries/inspector_runner.hpp"
#include "client/viewer/models/tables/event_list.hpp"
#include "client/viewer/models/workspace/preset_chooser.hpp"

namespace kymo::viewer {

/// The find bar. A field that is wrong is flagged, and the last good search stays in force.
struct FindBarState {
  ZoneQueryForm form;
  std::shared_ptr<const ZoneSearch> search;  // null while the fields are empty
  bool is_open = false;
  bool wants_focus = false;
  bool has_focus = false;
};

/// The capture that the window shows, from a file or a session, with all that is derived from it.
class Document {
 public:
  enum class Phase { file, waiting, live, ended, broken };

  /// `name` is the file's path, or says what the session is for. `wake` may be called on any thread.
  Document(std::shared_ptr<Capture> opened, std::unique_ptr<Session> session, const std::string& name, int row_height,
           const std::function<void()>& wake);
  /// Sends SIGTERM to a program that was launched for this document. Events that were neither saved nor discarded stay
  /// in the spool, from which they can be recovered.
  ~Document();
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  /// Returns true when something that shows has changed.
  bool update(const Preferences& preferences);

  /// The current view.
  [[nodiscard]] Timeline& timeline() const { return views.current(); }

  /// False while something that will show is being loaded or worked out.
  [[nodiscard]] bool is_settled() const {
    return timeline().is_settled() && models.is_settled() && inspector_runner.is_settled();
  }
  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] bool is_recording() const { return phase_ == Phase::waiting || phase_ == Phase::live; }
  [[nodiscard]] bool has_data() const { return session_ == nullptr || state_.streams != 0; }
  /// Whether the details panel has anything to show.
  [[nodiscard]] bool has_details() const { return timeline().scene().selected || timeline().caret(); }
  [[nodiscard]] bool has_unsaved_events() const;
  [[nodiscard]] bool has_unsaved_data() const { return has_unsaved_events() || !views.is_saved(); }
  /// Whether the capture has a complete file, so that saving only needs to append the annotations.
  [[nodiscard]] bool can_save_in_place() const { return stamp_ && !has_unsaved_events(); }
  /// Whether no data has arrived for two seconds. A live program sends many times a second, unless it or the network
  /// has stopped.
  [[nodiscard]] bool is_silent() const { return now() - last_data_at_ > 2 * kSecond; }
  /// Why the window does not show a live program's present, in a few words; or nothing.
  [[nodiscard]] const std::string& lag_reason() const { return lag_reason_; }
  [[nodiscard]] bool owns_running_program() const;
  /// Null for a file.
  [[nodiscard]] const Session* session() const { return session_.get(); }
  /// "game (pid 4711)", "solver × 4 on 2 machines", or the file's name.
  [[nodiscard]] const std::string& title() const { return title_; }
  /// How the session ended, in words that go after the title.
  [[nodiscard]] const std::string& ending() const { return ending_; }
  [[nodiscard]] const std::string& error() const { return state_.error; }
  [[nodiscard]] const Summary& summary() const { return summary_; }
  [[nodiscard]] const std::vector<ProgramPart>& parts() const { return parts_; }
  /// The machines and the bounds on their clocks. Empty unless there are several.
  [[nodiscard]] const std::string& machines_line() const { return machines_line_; }
  [[nodiscard]] const std::vector<ConnectionRow>& connections() const { return connections_; }
  [[nodiscard]] const ConnectionsBrief& connections_brief() const { return connections_brief_; }
  /// What has gone wrong without ending the recording, oldest first.
  [[nodiscard]] const std::vector<std::string>& session_warnings() const { return state_.warnings; }
  /// The value of KYMO_RECORDER while programs may call, and otherwise empty.
  [[nodiscard]] std::string listening_on() const {
    return session_ != nullptr && is_recording() ? session_->listening_on() : "";
  }
  [[nodiscard]] double events_per_second() const { return rate_; }
  [[nodiscard]] std::string suggested_path() const;
  /// The files that an export must not replace.
  [[nodiscard]] std::vector<std::string> inputs() const { return {path_, origin}; }

  void apply_filter();
  void set_filter(const std::string& expression);
  /// The inspectors in `text` replace those of the same names.
  void add_inspectors(const std::string& text);
  void apply_find();
  [[nodiscard]] bool has_matches_as_scope() const {
    return finder.search != nullptr && std::ranges::count(models.choice.where, finder.search->query()) != 0;
  }
  void show_finder(bool shows);
  void stop_recording();
  /// Joins the target's addresses too. A failure to connect shows later, in `connections`.
  Status add_connection(const Target& target);
  void drop_connection(uint32_t source);
  /// Asks the running program to change the parameter.
  void set_parameter(const ParameterRow& parameter, int64_t value);
  /// Marks the document as unsaved data, recovered from the spool of another viewer or of an earlier document.
  void recover(Spool abandoned);
  Status save_in_place();
  void note_saved(const Snapshot& snapshot, const Annotations& marks, const std::string& path, FileStamp stamp);

  const std::shared_ptr<Capture> capture;

 private:
  bool update_session();
  bool update_connections(const Snapshot& snapshot);
  [[nodiscard]] std::string find_lag_reason() const;
  void update_rate();
  /// Returns `query`, narrowed to the task or core that the timeline is limited to.
  [[nodiscard]] ZoneQuery in_context(ZoneQuery query) const;
  bool update_search(bool has_just_ended);

  std::unique_ptr<Session> session_;
  Loader loader_;
  std::string path_;
  std::optional<FileStamp> stamp_ = capture->whole_file;
  std::string title_;
  std::string ending_;
  Phase phase_;
  SessionState state_;
  Summary saved_;
  Nanos last_data_at_ = 0;
  bool is_stopping_ = false;
  std::string lag_reason_;
  std::shared_ptr<const Snapshot> summarized_;
  Summary summary_;
  std::vector<ProgramPart> parts_;
  std::string machines_line_;
  std::vector<ConnectionRow> connections_;
  ConnectionsBrief connections_brief_;
  Nanos rate_since_ = 0;
  uint64_t rate_events_ = 0;
  double rate_ = 0;

 public:
  Views views;
  FindBarState finder;
  EventList events;
  // The filter field: a wrong expression is flagged there, and the last good one stays in force.
  std::string filter_text;
  std::string filter_error;
  Pattern filter_before;  // the filter when the field got the focus
  bool filter_wants_focus = false;
  AnalysisModels models;
  InspectorRunner inspector_runner;
  PresetChooser preset_chooser;
  std::vector<std::string> deadlocks;
  bool has_new_symbols = false;  // symbols were loaded, and are not saved yet
  std::optional<Spool> spool;
  bool is_discarded = false;
  std::string origin;  // the file that was opened, which may be another tool's
  bool may_rebuild_index = true;
  bool may_add_late_names = true;
  // What a saved copy may carry of this machine's files, and where the modules are.
  SourceOrigin source_origin;
  SymbolSearchPaths search_paths;
};

}  // namespace kymo::viewer
