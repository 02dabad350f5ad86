#include <fmt/core.h>

#include "client/capture/text.hpp"
#include "client/cli/commands.hpp"
#include "client/cli/console.hpp"
#include "client/cli/json.hpp"
#include "client/cli/table.hpp"

namespace kymo {
namespace {

constexpr size_t kMostNodes = 1'000'000;

/// Each node that is shown, a parent before its children. A tree can be too deep for recursion.
std::vector<uint32_t> in_order(const CallTree& tree, const TreeOptions& options, const Dictionary& dictionary) {
  const auto least = static_cast<int64_t>(options.least_share * static_cast<double>(tree.nodes[0].total));
  std::vector<uint32_t> order;
  for (std::vector<uint32_t> waiting{0}; !waiting.empty();) {
    const uint32_t node = waiting.back();
    waiting.pop_back();
    if (tree.nodes[node].total < least) continue;
    if (node != 0) order.push_back(node);
    const std::vector<uint32_t> children =
        tree.children_of(node, static_cast<CallTree::Order>(options.order), dictionary);
    waiting.insert(waiting.end(), children.rbegin(), children.rend());
  }
  return order;
}

void print_tree(const Query& query, const CallTree& tree, const std::vector<uint32_t>& order) {
  constexpr uint32_t kDeepestIndent = 60;
  const Dictionary& dictionary = query.capture->dictionary;
  const std::vector<Column> columns = tree_columns(tree, dictionary);
  std::string line;
  const auto add = [&](const Column& column, const std::string& cell) {
    const size_t width = std::max<size_t>(count_characters(column.title), 11);
    line += std::string(width - std::min(count_characters(cell), width), ' ') + cell + "  ";
  };
  for (const Column& column : columns) add(column, lowered(column.title));
  std::puts((line + "name").c_str());
  for (const uint32_t place : order) {
    const TreeNode& node = tree.nodes[place];
    const TableRow row = tree_row(tree, place, *query.snapshot, dictionary);
    line.clear();
    for (size_t column = 0; column < columns.size(); ++column)
      add(columns[column], format_cell(columns[column], row.values[column]));
    line.append(2 * size_t{std::min(node.depth - 1, kDeepestIndent)}, ' ');
    if (node.depth - 1 > kDeepestIndent) line += fmt::format("[{}] ", node.depth);
    std::puts((line + row.title + (node.is_cut ? " …" : "")).c_str());
  }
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
  // No name has the number that stands in for an unknown one.
  if (options.metric != "time")
    request.metric = query.capture->dictionary.find_name(options.metric).value_or(Metric::kTime - 1);
  return request;
}

int answer(const TreeOptions& options, Query& query) {
  Result<TreeRequest> request = request_for(options, query);
  if (!request.ok()) return query.fail(request.error());
  Reader reader(*query.capture);
  const CallTree tree = *call_tree(reader, *query.snapshot, query.scope, *request, show_progress());

  std::string metrics;
  for (const Metric& metric : tree.metrics) {
    if (metric.name != Metric::kTime) metrics += ", " + reader.dictionary().text(metric.name);
  }
  if (std::none_of(tree.metrics.begin(), tree.metrics.end(),
                   [&](const Metric& metric) { return metric.name == request->metric; }))
    return query.fail({"there is no metric named '" + options.metric + "' here, only time" + metrics +
                       (sampled_events(*query.snapshot).empty() ? "" : "; --event picks what was sampled")});

  std::vector<std::string> more;
  if (std::any_of(tree.nodes.begin(), tree.nodes.end(),
                  [&](const TreeNode& node) { return node.is_cut && node.depth != options.depth; }))
    more.emplace_back(
        "the tree is too large to show whole, so its deepest levels are cut off; --path shows what is under a node");
  if (query.needs_rebuilding()) return kAskAgain;
  const std::vector<std::string> warnings = query.warn(more);
  const std::vector<uint32_t> order = in_order(tree, options, reader.dictionary());
  if (options.json) {
    print_tree_json(query, tree, order, warnings);
  } else if (order.empty()) {
    complain(options.path.empty() ? query.nothing_in(options)
                                  : "nothing is under that path, which must start at a root of the tree");
  } else {
    print_tree(query, tree, order);
  }
  return 0;
}

}  // namespace

int run_tree(const TreeOptions& options) {
  return with_query(options, [&](Query& query) { return answer(options, query); });
}

}  // namespace kymo
