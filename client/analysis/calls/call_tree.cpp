#include "client/analysis/calls/call_tree.hpp"

#include "client/analysis/calls/reshaper.hpp"
#include "client/analysis/thread_title.hpp"
#include "client/analysis/waits/idle_threads.hpp"

namespace kymo::analysis {
namespace {

/// Each path costs a bottom-up tree a step for each level, so deeper ones come on demand.
constexpr uint32_t kDeepestBottomUp = 64;

class TreeBuilder {
 public:
  TreeBuilder(const Dictionary& dictionary, const TreeRequest& request, const Scope& scope, const Metric& first)
      : dictionary_(dictionary),
        request_(request),
        idle_name_(idle_name_of(dictionary, scope)),
        depth_(std::max(request.most_depth, 1U)) {
    tree_.metrics[0] = first;
    tree_.has_unknown = scope.state && request.metric == Metric::kTime;
    if (request.is_bottom_up && request.most_depth == UINT32_MAX) depth_ = kDeepestBottomUp;
  }

  void add(TrackIndex track_index, const PathTable& table, const std::vector<NameId>& names) {
    note_metrics(dictionary_, table, tree_.metrics);
    const std::vector<int64_t> self = self_values(dictionary_, table, request_.metric);
    if (request_.is_bottom_up) {
      const std::vector<int64_t> unknown = self_unknown_times(table);
      for (uint32_t row = 1; row < table.rows.size(); ++row)
        add_bottom_up(track_index, table, names, row, self[row], unknown[row]);
    } else {
      add_top_down(track_index, table, names, self);
    }
  }

  CallTree finish() {
    // A path can be in a table although none of its zones is in the range.
    std::vector<bool> is_kept(tree_.nodes.size());
    for (size_t index = is_kept.size() - 1; index != 0; --index) {
      const TreeNode& node = tree_.nodes[index];
      if (node.count != 0 || node.total != 0 || node.is_cut || is_kept[index])
        is_kept[index] = is_kept[node.parent] = true;
    }
    keep([&](size_t index) { return is_kept[index]; });
    for (auto index = static_cast<uint32_t>(tree_.nodes.size() - 1); index != 0; --index) {
      TreeNode& node = tree_.nodes[index];
      node.next = std::exchange(tree_.nodes[node.parent].first_child, index);
      if (node.parent == 0) add_to(tree_.nodes[0].total, node.total);
      if (node.parent == 0) add_to(tree_.nodes[0].unknown, node.unknown);
      if (node.parent == 0 && node.key == idle_name_) tree_.idle_node = index;
    }
    for (const Metric& metric : tree_.metrics) {
      if (metric.name == request_.metric) tree_.metric = metric;
    }
    tree_.metric.name = request_.metric;
    tree_.is_bottom_up = request_.is_bottom_up;
    return std::move(tree_);
  }

 private:
  /// How far a chain of keys has come: along the request's path, and then into the tree.
  struct Cursor {
    static constexpr uint32_t kOffPath = UINT32_MAX;
    uint32_t matched = 0;
    uint32_t node = 0;
  };

  /// Advances the cursor by `key`, and adds `count`, `total` and `unknown` to the node reached, if that node is in the
  /// tree.
  Cursor step(Cursor from, TreeKey key, LabelId label, uint64_t count, int64_t total, Nanos unknown) {
    if (from.matched == Cursor::kOffPath) return from;
    if (from.matched < request_.path.size())
      return {key == request_.path[from.matched] ? from.matched + 1 : Cursor::kOffPath};
    const uint32_t depth = tree_.nodes[from.node].depth;
    if (depth == depth_) {
      tree_.nodes[from.node].is_cut |= count != 0 || total != 0;
      return {Cursor::kOffPath};
    }
    uint32_t& child = child_indices_(from.node, key);
    if (child == 0) {
      child = static_cast<uint32_t>(tree_.nodes.size());
      tree_.nodes.push_back({key, label, from.node, depth + 1});
    }
    tree_.nodes[child].count += count;
    add_to(tree_.nodes[child].total, total);
    add_to(tree_.nodes[child].unknown, unknown);
    return {from.matched, child};
  }

  void add_top_down(TrackIndex track_index, const PathTable& table, const std::vector<NameId>& names,
                    const std::vector<int64_t>& self) {
    const std::vector<int64_t> total = with_callees(table, self);
    std::vector<int64_t> counts;
    counts.reserve(table.rows.size());
    for (const PathRow& row : table.rows)
      counts.push_back(static_cast<int64_t>(std::min<uint64_t>(row.count(), kGreatestTotal)));
    if (tree_.metrics[0].event != 0) counts = with_callees(table, std::move(counts));
    std::vector<Cursor> cursors(table.rows.size());
    if (request_.has_threads) {
      const Nanos unknown = with_callees(table, self_unknown_times(table))[0];
      cursors[0] = step({}, kThreadKey | track_index, kNoLabel, 0, total[0], unknown);
    }
    for (size_t index = 1; index < table.rows.size(); ++index) {
      const PathRow& row = table.rows[index];
      cursors[index] = step(cursors[row.parent], names[index], row.label, static_cast<uint64_t>(counts[index]),
                            total[index], row.unknown);
      if (cursors[index].node == 0) continue;
      add_to(tree_.nodes[cursors[index].node].self, self[index]);
      tree_.nodes[cursors[index].node].own_count += row.count();
    }
    bound();
  }

  void add_bottom_up(TrackIndex track_index, const PathTable& table, const std::vector<NameId>& names, uint32_t row,
                     int64_t value, Nanos unknown) {
    const uint64_t count = table.rows[row].count();
    if (count == 0 && value == 0) return;
    Cursor cursor = request_.has_threads ? step({}, kThreadKey | track_index, kNoLabel, 0, value, unknown) : Cursor();
    for (; row != 0 && cursor.matched != Cursor::kOffPath; row = table.rows[row].parent)
      cursor = step(cursor, names[row], table.rows[row].label, count, value, unknown);
    if (cursor.node != 0) add_to(tree_.nodes[cursor.node].self, value);
    if (cursor.node != 0) tree_.nodes[cursor.node].own_count += count;
    bound();
  }

  void bound() {
    if (tree_.nodes.size() <= request_.most_nodes || depth_ == 1) return;
    std::vector<size_t> levels;
    for (const TreeNode& node : tree_.nodes) {
      levels.resize(std::max<size_t>(levels.size(), node.depth + 1));
      ++levels[node.depth];
    }
    size_t count = levels[1];
    for (depth_ = 1; depth_ + 1 < levels.size() && (count += levels[depth_ + 1]) <= request_.most_nodes * 3 / 4;)
      ++depth_;
    for (const TreeNode& node : tree_.nodes) {
      if (node.depth == depth_ + 1 && (node.count != 0 || node.total != 0)) tree_.nodes[node.parent].is_cut = true;
    }
    keep([&](size_t index) { return tree_.nodes[index].depth <= depth_; });
    child_indices_ = {};
    for (uint32_t index = 1; index < tree_.nodes.size(); ++index)
      child_indices_(tree_.nodes[index].parent, tree_.nodes[index].key) = index;
  }

  /// Removes the nodes whose index `is_kept` rejects. The parent of a kept node must be kept too.
  void keep(const std::function<bool(size_t)>& is_kept) {
    std::vector<uint32_t> new_indices(tree_.nodes.size());
    uint32_t count = 1;
    for (size_t index = 1; index < new_indices.size(); ++index) {
      if (!is_kept(index)) continue;
      TreeNode& node = tree_.nodes[new_indices[index] = count++] = tree_.nodes[index];
      node.parent = new_indices[node.parent];
    }
    tree_.nodes.resize(count);
  }

  const Dictionary& dictionary_;
  const TreeRequest& request_;
  NameId idle_name_;
  uint32_t depth_;
  CallTree tree_;
  PairMap child_indices_;
};

}  // namespace

std::vector<TreeKey> CallTree::path_to(uint32_t node) const {
  std::vector<TreeKey> path;
  for (; node != 0; node = nodes[node].parent) path.push_back(nodes[node].key);
  return {path.rbegin(), path.rend()};
}

std::vector<uint32_t> CallTree::children_of(uint32_t node, Order order, const Dictionary& dictionary) const {
  std::vector<uint32_t> children;
  for (uint32_t child = nodes[node].first_child; child != 0; child = nodes[child].next) children.push_back(child);
  const auto size_of = [&](const TreeNode& each) {
    return order == Order::total   ? each.total
           : order == Order::self  ? each.self
           : order == Order::count ? static_cast<int64_t>(each.count)
                                   : 0;
  };
  std::sort(children.begin(), children.end(), [&](uint32_t left, uint32_t right) {
    if (left == idle_node || right == idle_node) return left != idle_node;
    const TreeNode& one = nodes[left];
    const TreeNode& other = nodes[right];
    if (size_of(one) != size_of(other)) return size_of(one) > size_of(other);
    return (one.key & kThreadKey) != 0 ? one.key < other.key : dictionary.text(one.key) < dictionary.text(other.key);
  });
  return children;
}

void CallTree::graft(uint32_t node, const CallTree& branch) {
  const auto shift = static_cast<uint32_t>(nodes.size() - 1);
  const auto moved = [&](uint32_t index) { return index != 0 ? index + shift : 0; };
  nodes[node].is_cut = false;
  nodes[node].first_child = moved(branch.nodes[0].first_child);
  for (TreeNode each : std::span(branch.nodes).subspan(1)) {
    each.parent = each.parent != 0 ? moved(each.parent) : node;
    each.depth += nodes[node].depth;
    each.first_child = moved(each.first_child);
    each.next = moved(each.next);
    nodes.push_back(each);
  }
}

std::optional<CallTree> call_tree(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                  const TreeRequest& request, const OnProgress& on_progress) {
  TreeBuilder builder(reader.dictionary(), request, scope, first_metric(snapshot, scope));
  FirstTracks first_tracks(snapshot);
  const auto add = [&](TrackIndex track_index, const PathTable& table, const std::vector<NameId>& names) {
    builder.add(first_tracks.first_track_of(track_index), table, names);
  };
  return visit_reshaped_paths(reader, snapshot, scope, on_progress, add) ? std::optional(builder.finish())
                                                                         : std::nullopt;
}

std::string name_of(TreeKey key, const Snapshot& snapshot, const Dictionary& dictionary) {
  return (key & kThreadKey) != 0 ? thread_title(snapshot, *snapshot.tracks[TrackIndex(key & ~kThreadKey)])
                                 : dictionary.text(key);
}

}  // namespace kymo::analysis
