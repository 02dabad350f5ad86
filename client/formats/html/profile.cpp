#include "client/formats/html/profile.hpp"

#include <fmt/core.h>

#include <queue>

#include "client/analysis/units.hpp"
#include "client/analysis/waits/idle_threads.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::formats {
namespace {

constexpr size_t kMostNodes = 4000;
constexpr uint32_t kMostLevels = 200;

struct ProfileLook {
  const char* prefix;  // keeps the ids of the sections apart
  const char* statistics;
  const char* tree;
  const char* flame;
  size_t most_rows = kMostRows;
  size_t most_bytes = kMostTableBytes;
};

constexpr ProfileLook kProfileLooks[] = {
    {"", "Statistics", "Call tree", "Flame graph"},
    {"sampled-", "Samples", "Sampled call tree", "Sampled flame graph"},
    {"gpu-", "GPU zones", "GPU call tree", "GPU flame graph", kMostLesserRows, kMostLesserTableBytes}};

/// Marks the greatest nodes. A node is reached only through its parent, so what is marked is a tree.
std::vector<bool> choose_nodes(const CallTree& tree, size_t most) {
  std::vector<bool> is_chosen(tree.nodes.size());
  // Among equals, the outer ones come first.
  std::priority_queue<std::tuple<int64_t, int64_t, uint32_t>> waiting;
  waiting.emplace(0, 0, 0);
  for (size_t count = 0; count <= most && !waiting.empty(); ++count) {
    const uint32_t node = std::get<2>(waiting.top());
    waiting.pop();
    is_chosen[node] = true;
    for (uint32_t child = tree.nodes[node].first_child; child != 0; child = tree.nodes[child].next)
      waiting.emplace(tree.nodes[child].total, -int64_t{tree.nodes[child].depth}, child);
  }
  return is_chosen;
}

Table tree_table(const CallTree& tree, const Snapshot& snapshot, const Dictionary& dictionary, size_t most) {
  constexpr int64_t kOpenPart = 20;  // a node with less than 1/20 of the total starts folded
  const std::vector<bool> is_chosen = choose_nodes(tree, most);
  Table table{tree_columns(tree, dictionary)};
  for (std::vector<uint32_t> waiting{0}; !waiting.empty();) {
    const uint32_t index = waiting.back();
    waiting.pop_back();
    std::vector<uint32_t> children = tree.children_of(index, CallTree::Order::total, dictionary);
    const size_t left_out = std::erase_if(children, [&](uint32_t child) { return !is_chosen[child]; });
    waiting.insert(waiting.end(), children.rbegin(), children.rend());
    if (index == 0) continue;
    const TreeNode& node = tree.nodes[index];
    TableRow& row = table.rows.emplace_back(tree_row(tree, index, snapshot, dictionary));
    row.depth = node.depth - 1;
    row.stays_last = index == tree.idle_node;
    if (!children.empty()) row.is_open = node.total >= tree.active_total() / kOpenPart;
    if (left_out != 0 || node.is_cut)
      row.note +=
          (row.note.empty() ? "" : ", ") + (node.is_cut ? "deeper levels" : count_of(left_out, "callee")) + " left out";
  }
  return table;
}

/// Fills the first half of the listed rows by inclusive value, and the second by self value. Deep stacks have many
/// names that only pass time on, and those must not crowd out the names that spend it.
void put_greatest_first(std::vector<FlatRow>& rows, size_t most) {
  const auto middle = rows.begin() + static_cast<ptrdiff_t>(most / 2);
  std::stable_sort(middle, rows.end(),
                   [](const FlatRow& left, const FlatRow& right) { return left.self > right.self; });
  std::stable_sort(middle, rows.begin() + static_cast<ptrdiff_t>(most),
                   [](const FlatRow& left, const FlatRow& right) { return left.inclusive > right.inclusive; });
}

}  // namespace

bool add_profile(ReportPage& page, Reader& reader, const ExportRequest& request, Scope scope, ProfileKind kind,
                 const OnProgress& on_progress) {
  const Snapshot& snapshot = *request.run.snapshot;
  const ProfileLook& look = kProfileLooks[static_cast<size_t>(kind)];
  const std::string prefix = look.prefix;
  const Dictionary& dictionary = reader.dictionary();
  if (request.folds_idle) fold_idle_threads(request.run.capture->dictionary, scope);
  std::optional<FlatTable> flat = flat_table(reader, snapshot, scope, Grouping::name, part_of(on_progress, 0, 0.5));
  if (!flat) return false;
  const std::string about =
      scope.event != 0 ? line_html("scope", "Samples of " + printable(dictionary.text(scope.event))) : "";
  if (flat->rows.empty()) {
    if (kind == ProfileKind::main)
      page.add_section("statistics", "Statistics",
                       line_html("note", scope.event != 0 ? "there are no samples here" : "there are no zones here"));
    return true;
  }
  if (flat->rows.size() > look.most_rows) put_greatest_first(flat->rows, look.most_rows);
  page.add_section(prefix + "statistics", look.statistics,
                   about + page.bounded_html(table_of(*flat, snapshot, dictionary), look.most_rows,
                                             "names, by inclusive and self value"));

  const std::optional<CallTree> tree =
      call_tree(reader, snapshot, scope, {.most_depth = kMostLevels}, part_of(on_progress, 0.5, 1));
  if (!tree) return false;
  Table table = tree_table(*tree, snapshot, dictionary, kMostNodes);
  std::string html = page.fitted_html(table, {"Name", true, page.color_of}, look.most_bytes,
                                      [&](size_t fewer) { table = tree_table(*tree, snapshot, dictionary, fewer); });
  if (table.rows.size() + 1 < tree->nodes.size())
    html +=
        page.leave_out(fmt::format("the report's call tree and flame graph have only the {} greatest of {} call paths",
                                   format_count(table.rows.size()), format_count(tree->nodes.size() - 1)));
  if (const auto cut =
          std::find_if(tree->nodes.begin(), tree->nodes.end(), [](const TreeNode& node) { return node.is_cut; });
      cut != tree->nodes.end())
    html += page.leave_out("the report's call tree and flame graph stop after " + count_of(cut->depth, "level"));
  page.add_section(prefix + "tree", look.tree, html);
  page.add_section(prefix + "flame", look.flame,
                   fmt::format("<div class=\"flame\" data-tree=\"{}tree\" data-total=\"{}\"></div>\n"
                               "<noscript>{}</noscript>\n{}",
                               prefix, tree->active_total(), line_html("note", "the flame graph needs JavaScript"),
                               tree->idle_node != 0
                                   ? line_html("note", fmt::format("the flame graph leaves out {}", kIdleThreadsName))
                                   : ""));
  return true;
}

}  // namespace kymo::formats
