#pragma once

#include "client/analysis/source.hpp"
#include "client/inquiry/answer.hpp"
#include "client/inquiry/flame.hpp"
#include "client/inquiry/scope_choice.hpp"
#include "client/inquiry/tree_model.hpp"
#include "client/settings/preferences.hpp"

namespace kymo {

/// A site's file, with the times of all the sites in it.
struct SourceView {
  std::string recorded;  // its path then
  uint32_t line = 0;
  std::string error;  // safe to print
  SourceFile file;
  bool is_newer = false;
  std::map<uint32_t, NameRow> times;  // by line
};

struct FramesView {
  FrameReport report;
  std::optional<Frame> frame;
  std::vector<Difference> differences;
};

struct CompareView {
  std::string error;  // safe to print
  Table table;
  TreeDifference trees;
};

/// The state of the panels that say where the time went. They share a scope and a function, and only the one that shows
/// is kept up to date.
class Inquiry {
 public:
  Inquiry(std::shared_ptr<Capture> capture, Loader& loader, std::function<void()> wake);

  /// `folder` is where relative sources are looked for. Returns true when something that shows has changed.
  bool update(Timeline& timeline, const Preferences& preferences, const std::string& folder);

  [[nodiscard]] const ResolvedScope& scope() const { return scope_; }
  /// The whole capture's, whatever the scope. Null until it is there.
  [[nodiscard]] const FlatTable* everything() const { return everything_ ? &*everything_ : nullptr; }
  [[nodiscard]] const NameRow* row_of(NameId name) const;
  /// Those of the panel that shows.
  [[nodiscard]] std::span<Pending* const> pending() const { return pending_; }
  [[nodiscard]] bool is_settled() const;

  [[nodiscard]] std::optional<NameId> function() const { return function_; }
  /// Also highlights it in the timeline. `label` says which of its sites is meant.
  void choose_function(std::optional<NameId> name, Timeline& timeline, LabelId label = kNoLabel);
  void choose_node(uint32_t node, Timeline& timeline);
  [[nodiscard]] bool can_go_back() const { return !earlier_functions_.empty(); }
  void go_back(Timeline& timeline);

  void apply_filter();
  /// Without a capture, it is the present scope.
  void set_baseline(const Timeline& timeline, std::shared_ptr<Capture> other = nullptr, const std::string& title = {});
  /// Empty if there is none.
  [[nodiscard]] const std::string& baseline_title() const { return baseline_title_; }

  ScopeChoice choice;
  std::string filter_text;
  NameId metric = Metric::kTime;  // of the tree and the flame graph
  std::set<NameId> hidden_metrics;
  bool is_bottom_up = false;
  Per per = Per::total;

  SortedTable statistics;
  std::optional<FunctionDetails> details;
  SortedTable slowest_calls;
  TreeModel tree;
  Flame flame;
  std::optional<Callers> callers;
  std::array<SortedTable, 3> parties;  // callers, the function, callees
  std::optional<SourceView> source;
  bool source_has_moved = false;  // so that its line is scrolled to
  std::optional<FramesView> frames;
  SortedTable slowest_frames;
  SortedTable frame_differences{2};
  std::optional<CompareView> comparison;
  SortedTable differences{std::nullopt};
  Flame difference_flame;

 private:
  struct Branch {
    std::vector<TreeKey> path;
    CallTree tree;
  };

  template <typename T>
  std::optional<T> ask(Answer<T>& answer, const Question& question, const typename Answer<T>::Work& work);
  void set_function(std::optional<NameId> name, LabelId label);
  void follow_selection(const Timeline& timeline);
  void update_statistics();
  void update_tree(Timeline& timeline);
  void update_callers();
  void update_source(const Preferences& preferences, const std::string& folder);
  void update_frames(const Timeline& timeline);
  void update_comparison();

  AnswerSource source_;
  Loader& loader_;
  ResolvedScope scope_;
  std::optional<NameId> function_;
  SiteId site_ = 0;
  std::vector<NameId> earlier_functions_;
  std::optional<FoundZone> selected_;
  std::optional<Run> baseline_;
  std::string baseline_title_;
  int64_t baselines_ = 0;
  PathSubstitutions substitutions_;
  std::optional<FlatTable> everything_;
  std::vector<Pending*> pending_;
  bool has_changed_ = false;

  Answer<FlatTable> everything_answer_;
  Answer<Table> statistics_answer_;
  Answer<FunctionDetails> details_answer_;
  Answer<CallTree> tree_answer_;
  Answer<Branch> branch_answer_;
  Answer<Callers> callers_answer_;
  Answer<SourceView> source_answer_;
  Answer<FramesView> frames_answer_;
  Answer<CompareView> compare_answer_;
};

}  // namespace kymo
