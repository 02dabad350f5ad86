// The models of all analysis panels, and the scope and function that they share.
#pragma once

#include <list>

#include "client/viewer/models/calls/flame.hpp"
#include "client/viewer/models/calls/hud.hpp"
#include "client/viewer/models/calls/statistics_window.hpp"
#include "client/viewer/models/calls/tree_model.hpp"
#include "client/viewer/models/plots/plot_model.hpp"
#include "client/viewer/models/queries/scope_choice.hpp"
#include "client/viewer/models/questions/groups_model.hpp"
#include "client/viewer/models/questions/outliers_model.hpp"
#include "client/viewer/models/questions/sql_model.hpp"
#include "client/viewer/models/reports/comparison_model.hpp"
#include "client/viewer/models/reports/findings_model.hpp"
#include "client/viewer/models/reports/frames_model.hpp"
#include "client/viewer/models/reports/imbalance_model.hpp"
#include "client/viewer/models/reports/parameters_model.hpp"
#include "client/viewer/models/reports/processes_model.hpp"
#include "client/viewer/models/reports/reports_model.hpp"
#include "client/viewer/models/source/source_model.hpp"
#include "client/viewer/settings/preferences.hpp"

namespace kymo::viewer {

/// The state of the analysis panels. They share a scope and a chosen function. Only the panels that show are kept up
/// to date.
class AnalysisModels {
 public:
  AnalysisModels(std::shared_ptr<Capture> capture, Loader& loader, std::function<void()> wake);

  /// Relative sources are looked for around the path `near`. Returns true when something that shows has changed.
  bool update(Timeline& timeline, const Preferences& preferences, const std::string& near);

  [[nodiscard]] const ResolvedScope& scope() const { return scope_; }
  /// The flat table of the whole capture's zones or samples, ignoring the rest of the scope. Null until it is computed.
  [[nodiscard]] const FlatTable* everything() const { return everything_ ? &*everything_ : nullptr; }
  /// The profiled program's threads, sorted by name.
  const std::vector<TrackIndex>& threads_by_name();
  [[nodiscard]] const FlatRow* row_of(NameId name) const;
  /// The queries of all panels that show, and of one of them.
  [[nodiscard]] std::span<AsyncQueryBase* const> queries() const { return queries_; }
  [[nodiscard]] std::span<AsyncQueryBase* const> queries(PanelKind panel) const {
    return panel_queries_[static_cast<size_t>(panel)];
  }
  [[nodiscard]] bool is_settled() const;

  [[nodiscard]] std::optional<NameId> function() const { return function_; }
  /// Sets the chosen function, and highlights it in the timeline. `label` says which of its sites is meant.
  void choose_function(std::optional<NameId> name, Timeline& timeline, LabelId label = kNoLabel);
  void choose_node(uint32_t node, Timeline& timeline);
  [[nodiscard]] bool can_go_back() const { return !earlier_functions_.empty(); }
  void go_back(Timeline& timeline);

  /// Opens a floating statistics window on the scope `wanted`. Returns an error message, which is empty on success.
  std::string open_window(const ScopeChoice& wanted, const Timeline& timeline);

  void apply_filter();
  /// Shows a sampled function in the cross-section's call tree.
  void show_in_call_tree(NameId name, Timeline& timeline);
  [[nodiscard]] const std::string& hud_title() const { return hud_title_; }

  /// Whether the disassembly is shown. Until the user chooses, it is shown for samples and for sites in machine code.
  [[nodiscard]] bool shows_code() const;
  void show_code(bool shows);

  ScopeChoice choice;
  std::string filter_text;
  NameId metric = Metric::kTime;  // of the tree and the flame graph
  double gigahertz = 0;           // at which cycles are shown as time; 0 for counts
  bool is_bottom_up = false;
  Per per = Per::total;

  SortedTable statistics;
  std::list<StatisticsWindow> windows;
  std::optional<FunctionDetails> details;
  SortedTable slowest_calls;
  TreeModel tree;
  Flame flame;
  std::optional<Callers> callers;
  std::array<SortedTable, 3> caller_tables;  // callers, the function, callees
  SourceModel source;
  bool shows_hud = false;
  Hud hud;
  FramesModel frames;
  PlotModel plot;
  ComparisonModel comparison;
  ReportsModel reports_model;
  ProcessesModel processes;
  FindingsModel findings;
  GroupsModel groups;
  OutliersModel outliers;
  ImbalanceModel imbalance;
  SqlModel sql;
  ParametersModel parameters;

 private:
  struct Branch {
    std::vector<TreeKey> path;
    CallTree tree;
  };

  template <typename T>
  std::optional<T> ask(AsyncQuery<T>& query, const QueryKey& query_key, const typename AsyncQuery<T>::Work& work);
  [[nodiscard]] SiteId site_of_name(NameId name) const;
  void set_function(std::optional<NameId> name, LabelId label);
  void follow_selection(const Timeline& timeline);
  void follow_renaming(Timeline& timeline);
  void update_panel(PanelKind panel, Timeline& timeline);
  void update_statistics();
  void update_tree(Timeline& timeline);
  void update_callers();
  void update_reports(Timeline& timeline, Preferences::Tab tab);
  void update_hud(const Timeline& timeline);
  [[nodiscard]] NameId sampled_event() const;
  /// The scope, for the threads' zones even if the panels count samples or the GPU's zones.
  [[nodiscard]] Scope scope_of_zones() const;

  QuerySource source_;
  Loader& loader_;
  ResolvedScope scope_;
  std::optional<bool> shows_code_;
  std::optional<NameId> function_;
  SiteId site_ = 0;
  uint32_t renamings_ = 0;  // the dictionary's count when `function_` was last checked
  bool shows_source_ = false;
  std::string hud_title_;
  std::vector<TrackIndex> threads_;
  std::shared_ptr<const Snapshot> threads_listed_in_;
  std::vector<NameId> earlier_functions_;
  std::optional<FoundZone> selected_;
  uint32_t windows_opened_ = 0;
  std::optional<FlatTable> everything_;
  std::vector<AsyncQueryBase*> queries_;
  std::array<std::vector<AsyncQueryBase*>, kPanelCount> panel_queries_;
  bool lists_samples_ = false;
  bool has_changed_ = false;

  AsyncQuery<FlatTable> everything_query_;
  AsyncQuery<Hud> hud_query_;
  AsyncQuery<Table> statistics_query_;
  AsyncQuery<FunctionDetails> details_query_;
  AsyncQuery<CallTree> tree_query_;
  AsyncQuery<Branch> branch_query_;
  AsyncQuery<Callers> callers_query_;
};

}  // namespace kymo::viewer
