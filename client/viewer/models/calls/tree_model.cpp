#include "client/viewer/models/calls/tree_model.hpp"

namespace kymo::viewer {
namespace {

constexpr uint8_t kMatches = 1;
constexpr uint8_t kHasMatchBelow = 2;

CallTree::Order order_for(int column) {
  using enum CallTree::Order;
  return column == SortedTable::kTitles
             ? name
             : std::array{total, total, total, self, count, total}.at(static_cast<size_t>(column));
}

}  // namespace

void TreeModel::set(CallTree tree) {
  const auto shape_of = [](const CallTree& each) {
    return std::pair(each.is_bottom_up, each.nodes.size() > 1 && (each.nodes[1].key & kThreadKey) != 0);
  };
  seeks_selected_ |= has_chosen_selection() && shape_of(tree) != shape_of(tree_);
  tree_ = std::move(tree);
  paths_.resize(1);
  name_paths();
  const std::optional<NameId> name = std::exchange(revealed_, std::nullopt);
  uint32_t best = 0;
  for (uint32_t node = 1; name && node < tree_.nodes.size(); ++node) {
    if (tree_.nodes[node].key == *name && (best == 0 || tree_.nodes[node].self > tree_.nodes[best].self)) best = node;
  }
  if (best == 0) return;
  expand_all(false);
  for (uint32_t node = tree_.nodes[best].parent; node != 0; node = tree_.nodes[node].parent)
    toggled_.insert(paths_[node]);
  go_to(best);
}

void TreeModel::open_common_root() {
  constexpr double kCommonShare = 0.85;
  if (has_opened_root_ || expands_all_ || !toggled_.empty() || tree_.is_bottom_up) return;
  const double least = kCommonShare * static_cast<double>(tree_.nodes[0].total);
  for (uint32_t node = tree_.nodes[0].first_child; node != 0;) {
    const bool is_common = static_cast<double>(tree_.nodes[node].total) >= least && tree_.nodes[node].first_child != 0;
    if (is_common) has_opened_root_ = toggled_.insert(paths_[node]).second;
    node = is_common ? tree_.nodes[node].first_child : tree_.nodes[node].next;
  }
}

void TreeModel::go_to(uint32_t node) {
  choose(node);
  newly_chosen = node;
  reveals_chosen = true;
}

void TreeModel::follow_selection(QueryTracker tracker, const Timeline& timeline, const Scope& scope) {
  if (!selected_.update(tracker, timeline, scope)) return;
  seeks_selected_ = !selected_.names().empty();
  is_stale_ = true;
}

uint32_t TreeModel::child_with(uint32_t parent, TreeKey key) const {
  uint32_t node = tree_.nodes[parent].first_child;
  while (node != 0 && tree_.nodes[node].key != key) node = tree_.nodes[node].next;
  return node;
}

/// If the path is not in this tree, it is sought again in the next, and in each branch that is loaded.
void TreeModel::open_selected_path(const Snapshot& snapshot) {
  std::vector<TreeKey> keys = selected_.names();
  if (tree_.is_bottom_up) std::reverse(keys.begin(), keys.end());
  FirstTracks first_tracks(snapshot);
  const TrackIndex own = first_tracks.first_track_of(selected_.track());
  std::vector<uint32_t> path;
  for (uint32_t node = tree_.nodes[0].first_child; node != 0 && path.empty(); node = tree_.nodes[node].next) {
    const TreeKey key = tree_.nodes[node].key;
    if ((key & kThreadKey) != 0 && first_tracks.first_track_of(TrackIndex(key & ~kThreadKey)) == own) path = {node};
  }
  const size_t first_zone = path.size();
  for (const TreeKey key : keys) {
    const uint32_t parent = path.empty() ? 0 : path.back();
    if (tree_.nodes[parent].is_cut && tree_.is_bottom_up && path.size() > first_zone) break;
    if (tree_.nodes[parent].is_cut) return load(parent);
    path.push_back(child_with(parent, key));
    if (path.back() == 0) return;
  }
  // A filter opens the way to its matches by itself.
  for (size_t index = 0; index + 1 < path.size() && filter_.is_empty(); ++index) {
    toggled_.erase(paths_[path[index]]);
    if (!expands_all_) toggled_.insert(paths_[path[index]]);
  }
  choose(tree_.is_bottom_up ? path[first_zone] : path.back());
  selected_entry_ = chosen_;
  reveals_chosen = true;
}

void TreeModel::step(int down, int right) {
  if (nodes_.empty() || is_stale_) return;
  if (!chosen_row_) return go_to(nodes_[0]);
  const uint32_t node = nodes_[*chosen_row_];
  const std::optional<bool> is_open = rows.row(*chosen_row_).is_open;
  if (right != 0 && is_open == (right < 0)) return toggle(node);
  if (right < 0 && tree_.nodes[node].parent != 0) return go_to(tree_.nodes[node].parent);
  const ptrdiff_t row = static_cast<ptrdiff_t>(*chosen_row_) + down + (right > 0 && is_open ? 1 : 0);
  go_to(nodes_[static_cast<size_t>(std::clamp<ptrdiff_t>(row, 0, std::ssize(nodes_) - 1))]);
}

void TreeModel::name_paths() {
  for (size_t node_index = paths_.size(); node_index < tree_.nodes.size(); ++node_index) {
    const uint64_t mixed =
        (paths_[tree_.nodes[node_index].parent] + tree_.nodes[node_index].key + 1) * 0x9e3779b97f4a7c15;
    paths_.push_back(mixed ^ mixed >> 29U);
  }
  is_stale_ = true;
}

void TreeModel::graft(const std::vector<TreeKey>& path, const CallTree& branch) {
  uint32_t node = 0;
  for (const TreeKey key : path) {
    node = child_with(node, key);
    if (node == 0) return;
  }
  if (!tree_.nodes[node].is_cut) return;
  tree_.graft(node, branch);
  name_paths();
}

void TreeModel::toggle(uint32_t node) {
  if (tree_.nodes[node].is_cut) {
    load(node);
    if (expands_all_ != toggled_.contains(paths_[node])) return;
  }
  if (toggled_.erase(paths_[node]) == 0) toggled_.insert(paths_[node]);
  is_stale_ = true;
}

void TreeModel::load(uint32_t node) {
  if (tree_.nodes[node].is_cut) loaded_.insert(paths_[node]);
  is_stale_ = true;
}

void TreeModel::expand_all(bool expands) {
  expands_all_ = expands;
  wants_all_ = expands && (wants_all_ || std::any_of(tree_.nodes.begin(), tree_.nodes.end(),
                                                     [](const TreeNode& node) { return node.is_cut; }));
  seeks_hottest_ = false;
  toggled_.clear();
  loaded_.clear();
  is_stale_ = true;
}

void TreeModel::expand_hottest() {
  expand_all(false);
  seeks_hottest_ = true;
  seeks_selected_ = false;
}

void TreeModel::choose(uint32_t node) {
  chosen_ = paths_[node];
  seeks_selected_ = false;
  is_stale_ = true;
}

void TreeModel::set_filter(const Pattern& filter) {
  is_stale_ |= std::exchange(filter_, filter) != filter;
}

/// Expands the hottest path, down to a node whose self value is greater than any child's total.
void TreeModel::follow_hottest() {
  uint32_t node = 0;
  for (;;) {
    uint32_t hottest = tree_.nodes[node].first_child;
    for (uint32_t child = hottest; child != 0; child = tree_.nodes[child].next) {
      if (tree_.nodes[child].total > tree_.nodes[hottest].total) hottest = child;
    }
    if (hottest == 0 || tree_.nodes[hottest].total < tree_.nodes[node].self) break;
    toggled_.insert(paths_[node]);
    node = hottest;
  }
  if (node == 0) return;
  load(node);
  seeks_hottest_ = tree_.nodes[node].is_cut;
  go_to(node);
}

std::vector<uint8_t> TreeModel::filtered(const Snapshot& snapshot, const Dictionary& dictionary) const {
  std::vector<uint8_t> flags(tree_.nodes.size());
  PairMap match_states;
  for (size_t node_index = flags.size() - 1; node_index != 0; --node_index) {
    uint32_t& match_state = match_states(tree_.nodes[node_index].key, 0);
    if (match_state == 0)
      match_state = filter_.matches(name_of(tree_.nodes[node_index].key, snapshot, dictionary)) ? 1 : 2;
    if (match_state == 1) flags[node_index] |= kMatches;
    if (flags[node_index] != 0) flags[tree_.nodes[node_index].parent] |= kHasMatchBelow;
  }
  return flags;
}

bool TreeModel::update(const std::shared_ptr<const Snapshot>& snapshot, const Dictionary& dictionary) {
  if (std::exchange(sorted_by_, rows.column()) == rows.column() && !is_stale_) return false;
  if (seeks_selected_) open_selected_path(*snapshot);
  if (seeks_hottest_) follow_hottest();
  is_stale_ = false;
  const std::vector<uint8_t> flags = filter_.is_empty() ? std::vector<uint8_t>() : filtered(*snapshot, dictionary);
  bool lacks_some = false;
  are_open_.clear();
  nodes_.clear();
  chosen_row_.reset();
  // Each node to visit, and whether it is under a match, where the filter hides nothing.
  std::vector<std::pair<uint32_t, bool>> waiting{{0, flags.empty()}};
  while (!waiting.empty()) {
    const auto [node_index, is_free] = waiting.back();
    waiting.pop_back();
    if (!is_free && flags[node_index] == 0) continue;
    const TreeNode& node = tree_.nodes[node_index];
    const bool leads_to_match = !flags.empty() && (flags[node_index] & kHasMatchBelow) != 0;
    const bool is_open = node_index == 0 || (expands_all_ || leads_to_match) != toggled_.contains(paths_[node_index]);
    if (node_index != 0) {
      if (paths_[node_index] == chosen_) chosen_row_ = nodes_.size();
      nodes_.push_back(node_index);
      are_open_.push_back(is_open && !node.is_cut);
      lacks_some |= expands_all_ && node.is_cut;
    }
    if (!is_open || node.first_child == 0) continue;
    const std::vector<uint32_t> children = tree_.children_of(node_index, order_for(*rows.column()), dictionary);
    for (size_t child = children.size(); child-- != 0;)
      waiting.emplace_back(children[child], is_free || (flags[node_index] & kMatches) != 0);
  }
  rows.set(tree_columns(tree_, dictionary), nodes_.size(), [this, snapshot, &dictionary](size_t row_index) {
    const TreeNode& node = tree_.nodes[nodes_[row_index]];
    TableRow row = tree_row(tree_, nodes_[row_index], *snapshot, dictionary);
    row.depth = node.depth - 1;
    if (node.is_cut || node.first_child != 0) row.is_open = are_open_[row_index];
    return row;
  });

  wanted_.reset();
  for (uint32_t node_index = 1; node_index < tree_.nodes.size() && !wanted_ && !loaded_.empty(); ++node_index) {
    if (tree_.nodes[node_index].is_cut && loaded_.contains(paths_[node_index])) wanted_ = node_index;
  }
  remark_ = lacks_some ? "The deepest entries have more under them. Expand one to load that." : nullptr;
  if (wanted_ && tree_.nodes.size() > kMostNodes) {
    wanted_.reset();
    remark_ = "No more can be loaded. Narrow the scope to go deeper.";
  }
  return true;
}

}  // namespace kymo::viewer
