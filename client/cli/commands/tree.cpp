// `kymo tree`: prints a scope's call tree, top-down or bottom-up.

#include "client/capture/index/pair_map.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/commands/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo::cli {
namespace {

constexpr size_t kMostNodes = 1'000'000;
constexpr int kMetricSpare = 4;  // other metrics give way before any column of time
constexpr std::string_view kCutNote = "deeper levels left out";

/// Maps each node of `other` to the index of the node with the same path in `tree`, or to 0 under a cut node. Missing
/// nodes are added to `tree`, since a path may have bytes or waits but no samples.
std::vector<uint32_t> unite(CallTree& tree, const CallTree& other) {
  PairMap children;
  for (uint32_t index = 1; index < tree.nodes.size(); ++index)
    children(tree.nodes[index].parent, tree.nodes[index].key) = index;
  std::vector<uint32_t> united_indices(other.nodes.size());
  for (size_t index = 1; index < united_indices.size(); ++index) {
    const TreeNode& node = other.nodes[index];
    const uint32_t parent = united_indices[node.parent];
    if ((parent == 0 && node.parent != 0) || tree.nodes[parent].is_cut) continue;
    uint32_t& same = children(parent, node.key);
    if (same == 0) {
      same = static_cast<uint32_t>(tree.nodes.size());
      const uint32_t next = std::exchange(tree.nodes[parent].first_child, same);
      tree.nodes.push_back({node.key, node.label, parent, node.depth, 0, next, node.is_cut});
    }
    united_indices[index] = same;
  }
  return united_indices;
}

/// Computes the metrics that are shown beside time. The number of samples has a column already.
std::vector<TreeMetric> add_metrics(Reader& reader, const Query& query, TreeRequest request, CallTree& tree) {
  std::vector<TreeMetric> others;
  const size_t first = query.scope.event != 0 ? 2 : 1;
  for (size_t index = first; tree.metric.name == Metric::kTime && index < tree.metrics.size(); ++index) {
    request.metric = tree.metrics[index].name;
    const CallTree other = *call_tree(reader, *query.snapshot, query.scope, request, show_progress());
    const std::vector<uint32_t> united_indices = unite(tree, other);
    std::vector<MetricValues> values(tree.nodes.size());
    for (size_t node = 1; node < united_indices.size(); ++node)
      values[united_indices[node]] = {other.nodes[node].self, other.nodes[node].total};
    others.push_back({tree.metrics[index], std::move(values)});
  }
  for (TreeMetric& each : others) each.values.resize(tree.nodes.size());
  return others;
}

/// The nodes to show, each parent before its children. There is no recursion, since a tree can be too deep for that.
std::vector<uint32_t> in_order(const CallTree& tree, const TreeOptions& options, const Dictionary& dictionary) {
  const auto least = static_cast<int64_t>(options.least_share * static_cast<double>(tree.active_total()));
  // Most paths have no waits or bytes, and would bury the few that do.
  const bool hides_empty = !options.json && tree.metric.name != Metric::kTime;
  std::vector<uint32_t> order;
  for (std::vector<uint32_t> waiting{0}; !waiting.empty();) {
    const uint32_t node = waiting.back();
    waiting.pop_back();
    if (tree.nodes[node].total < least || (hides_empty && tree.nodes[node].total == 0)) continue;
    if (node != 0) order.push_back(node);
    const std::vector<uint32_t> children =
        tree.children_of(node, static_cast<CallTree::Order>(options.order), dictionary);
    waiting.insert(waiting.end(), children.rbegin(), children.rend());
  }
  return order;
}

Table table_of(const Query& query, const CallTree& tree, const std::vector<TreeMetric>& others,
               const std::vector<uint32_t>& order) {
  const Dictionary& dictionary = query.capture->dictionary;
  Table table{tree_columns(tree, dictionary)};
  std::vector<Column>& columns = table.columns;
  for (Column& column : columns) column.title = lowered(column.title);
  for (const TreeMetric& each : others)
    columns.push_back({printable(dictionary.text(each.metric.name)), "", Column::Form::amount, kMetricSpare,
                       dictionary.text(each.metric.unit)});
  for (const uint32_t index : order) {
    TableRow& row = table.rows.emplace_back(tree_row(tree, index, *query.snapshot, dictionary));
    for (const TreeMetric& each : others) row.values.push_back(static_cast<double>(each.values[index].inclusive));
    row.depth = tree.nodes[index].depth - 1;
    if (tree.nodes[index].is_cut) row.note += (row.note.empty() ? "" : ", ") + std::string(kCutNote);
  }
  return table;
}

void print_tree(Table table) {
  for (TableRow& row : table.rows) {
    if (row.note.ends_with(kCutNote)) row.title += " …";
    row.note.resize(row.note == kCutNote ? 0 : std::min(row.note.find(", "), row.note.size()));
  }
  print_table(std::move(table));
}

Result<TreeRequest> request_for(const TreeOptions& options, Query& query) {
  TreeRequest request{options.bottom_up, options.per_thread};
  request.most_nodes = kMostNodes;
  request.most_depth = options.depth;
  for (const std::string& name : options.path) {
    Result<NameId> function = query.find_function(name);
    if (!function.ok()) return function.error();
    request.path.push_back(*function);
  }
  // `print_call_tree` reports an unknown metric.
  if (options.metric != "time") request.metric = query.capture->dictionary.add_name(options.metric);
  return request;
}

int print_call_tree(const TreeOptions& options, Query& query) {
  Result<TreeRequest> request = request_for(options, query);
  if (!request.ok()) return query.fail(request.error());
  if (!options.per_thread && options.path.empty()) query.fold_idle(options);
  Reader reader(*query.capture);
  CallTree tree = *call_tree(reader, *query.snapshot, query.scope, *request, show_progress());

  std::string metrics;
  for (const Metric& metric : tree.metrics) {
    if (metric.name != Metric::kTime) metrics += ", " + reader.dictionary().text(metric.name);
  }
  if (std::none_of(tree.metrics.begin(), tree.metrics.end(),
                   [&](const Metric& metric) { return metric.name == request->metric; }))
    return query.fail({"there is no metric named '" + options.metric + "' here, only time" + metrics +
                       (sampled_events(*query.snapshot).empty() ? "" : "; --event picks what was sampled")});

  const std::vector<TreeMetric> others = add_metrics(reader, query, *request, tree);
  std::vector<std::string> more;
  if (std::any_of(tree.nodes.begin(), tree.nodes.end(),
                  [&](const TreeNode& node) { return node.is_cut && node.depth != options.depth; }))
    more.emplace_back(
        "the tree is too large to show whole, so its deepest levels are cut off; --path shows what is under a node");
  if (query.needs_rebuilding()) return kRetryAfterRebuild;
  const std::vector<std::string> warnings = query.warn(more);
  const std::vector<uint32_t> order = in_order(tree, options, reader.dictionary());
  if (options.csv) return print_csv(table_of(query, tree, others, order), {.is_tree = true});
  if (options.json) {
    print_tree_json(query, tree, others, order, warnings);
  } else if (order.empty()) {
    print_error(options.path.empty() ? query.nothing_in(options)
                                     : "nothing is under that path, which must start at a root of the tree");
  } else {
    print_tree(table_of(query, tree, others, order));
    if (tree.idle_node != 0) explain_idle_row();
  }
  return 0;
}

}  // namespace

int run_tree(const TreeOptions& options) {
  return with_query(options, [&](Query& query) { return print_call_tree(options, query); });
}

}  // namespace kymo::cli
