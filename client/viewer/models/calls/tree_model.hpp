// The state of the call tree: which nodes are expanded, chosen and loaded.
#pragma once

#include <unordered_set>

#include "client/viewer/models/calls/selected_path.hpp"
#include "client/viewer/models/tables/sorted_table.hpp"

namespace kymo::viewer {

/// A call tree and which of its nodes are expanded. Expansion is stored by call path, so it survives recomputing the
/// tree.
class TreeModel {
 public:
  static constexpr size_t kBranchNodes = 50'000;
  static constexpr size_t kMostNodes = 600'000;

  /// `update` must follow before the rows are read.
  void set(CallTree tree);
  /// Attaches `branch` at `path`. Does nothing unless the node at `path` still exists and its children are not loaded.
  void graft(const std::vector<TreeKey>& path, const CallTree& branch);

  void toggle(uint32_t node);
  /// Requests the node's children, even if it is not expanded.
  void load(uint32_t node);
  void expand_all(bool expands);
  /// The node limit for the next tree: the default, unless that was too small for `expand_all`.
  [[nodiscard]] size_t wanted_nodes() const { return wants_all_ ? kMostNodes : TreeRequest::kUsualNodes; }
  void expand_hottest();
  /// The first time, expands the outer functions that nearly all stacks share, such as `_start` and `main`.
  void open_common_root();
  void choose(uint32_t node);
  /// In the next tree that is set, chooses the entry of that name with the greatest self value.
  void reveal(NameId name) { revealed_ = name; }
  /// Opens and chooses the own path of the zone that is selected in the timeline, once for each selection.
  void follow_selection(QueryTracker tracker, const Timeline& timeline, const Scope& scope);
  /// As the arrow keys do: to a neighbouring row, or to the right to expand and to the left to collapse.
  void step(int down, int right);
  /// Only entries that match stay, with their callers.
  void set_filter(const Pattern& filter);

  /// Brings the rows up to date. Returns true when they have changed.
  bool update(const std::shared_ptr<const Snapshot>& snapshot, const Dictionary& dictionary);

  [[nodiscard]] const CallTree& tree() const { return tree_; }
  [[nodiscard]] uint32_t node_at(size_t row) const { return nodes_[row]; }
  [[nodiscard]] std::optional<size_t> chosen_row() const { return chosen_row_; }
  /// Whether the chosen row is the selected zone's, although it may go by the name of a group.
  [[nodiscard]] bool has_chosen_selection() const { return !selected_.names().empty() && chosen_ == selected_entry_; }
  /// A node whose children have been requested, but are not loaded yet.
  [[nodiscard]] std::optional<uint32_t> wanted() const { return wanted_; }
  /// Why some rows are missing, or null.
  [[nodiscard]] const char* remark() const { return remark_; }

  SortedTable rows{0, true};
  /// Set when the chosen row should be scrolled to.
  bool reveals_chosen = false;
  /// Set when the model itself, not a click, has chosen a node.
  std::optional<uint32_t> newly_chosen;

 private:
  void name_paths();
  void follow_hottest();
  void go_to(uint32_t node);
  void open_selected_path(const Snapshot& snapshot);
  /// The child of `parent` with that key, or 0.
  [[nodiscard]] uint32_t child_with(uint32_t parent, TreeKey key) const;
  [[nodiscard]] std::vector<uint8_t> filtered(const Snapshot& snapshot, const Dictionary& dictionary) const;

  CallTree tree_;
  std::vector<uint64_t> paths_{0};  // a hash for each node
  bool expands_all_ = false;
  bool wants_all_ = false;
  std::unordered_set<uint64_t> toggled_;
  std::unordered_set<uint64_t> loaded_;
  uint64_t chosen_ = 0;
  bool seeks_hottest_ = false;
  bool has_opened_root_ = false;
  std::optional<NameId> revealed_;
  SelectedPath selected_;
  bool seeks_selected_ = false;
  uint64_t selected_entry_ = 0;  // the hash of the entry that was chosen for the selection
  Pattern filter_;

  bool is_stale_ = false;
  std::optional<int> sorted_by_;
  std::vector<uint32_t> nodes_;  // of the rows
  std::vector<bool> are_open_;
  std::optional<size_t> chosen_row_;
  std::optional<uint32_t> wanted_;
  const char* remark_ = nullptr;
};

}  // namespace kymo::viewer
