#include "client/viewer/settings/panel_layout.hpp"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <utility>

namespace kymo::viewer {
namespace {

using NodeKind = PanelNode::Kind;
using Anchor = PanelPlace::Anchor;
using Where = PanelPlace::Where;

bool has_tab(const PanelNode& group, PanelKind panel) {
  return std::find(group.tabs.begin(), group.tabs.end(), panel) != group.tabs.end();
}

bool is_vacant(const PanelNode& node) {
  return node.kind != NodeKind::timeline && node.tabs.empty() && node.parts.empty();
}

/// The first node in or under `node` that `is_wanted` accepts, or null.
template <typename Node, typename Test>
Node* find_node(Node& node, const Test& is_wanted) {
  if (is_wanted(node)) return &node;
  for (Node& part : node.parts) {
    if (Node* found = find_node(part, is_wanted)) return found;
  }
  return nullptr;
}

template <typename Windows>
auto* find_group(Windows& windows, PanelKind panel) {
  decltype(&windows[0].root) found = nullptr;
  for (size_t index = 0; index < windows.size() && found == nullptr; ++index)
    found = find_node(windows[index].root, [&](const PanelNode& node) { return has_tab(node, panel); });
  return found;
}

/// Drops vacant parts, and dissolves each row or column that has one part or lies in one of its own kind.
void simplify(PanelNode& node) {
  if (!node.is_split()) return;
  std::vector<PanelNode> parts;
  for (PanelNode& part : node.parts) {
    simplify(part);
    if (is_vacant(part)) continue;
    if (part.kind != node.kind) {
      parts.push_back(std::move(part));
      continue;
    }
    float total = 0;
    for (const PanelNode& inner : part.parts) total += inner.size;
    const float factor = part.has_timeline() ? 1 : part.size / total;
    for (PanelNode& inner : part.parts) {
      inner.size = std::max(std::round(inner.size * factor), 1.0F);
      parts.push_back(std::move(inner));
    }
  }
  if (parts.size() == 1) {
    parts[0].size = node.size;
    node = std::move(parts[0]);
  } else {
    node.parts = std::move(parts);
  }
}

void simplify(std::vector<PanelWindow>& windows) {
  for (PanelWindow& window : windows) simplify(window.root);
  std::erase_if(windows, [](const PanelWindow& window) { return is_vacant(window.root); });
}

/// Takes the panel out of its group, which may be left vacant. The next tab becomes current.
void take_tab(std::vector<PanelWindow>& windows, PanelKind panel) {
  PanelNode* group = find_group(windows, panel);
  if (group == nullptr) return;
  const auto next = group->tabs.erase(std::find(group->tabs.begin(), group->tabs.end(), panel));
  if (group->current == panel && !group->tabs.empty())
    group->current = next != group->tabs.end() ? *next : group->tabs.back();
}

/// Replaces `node` with a row or column of it and a new group.
void split_node(PanelNode& node, PanelKind panel, Where where) {
  const bool is_row = where == Where::left || where == Where::right;
  const float length = !is_row                       ? PanelNode::kLowerHeight
                       : panel == PanelKind::details ? PanelNode::kDetailsWidth
                                                     : PanelNode::kSideWidth;
  PanelNode split{is_row ? NodeKind::row : NodeKind::column, node.size};
  // Beside a row of two, a new group gets a third.
  node.size = length * static_cast<float>(node.kind == split.kind ? node.parts.size() : 1);
  split.parts.push_back(std::move(node));
  split.parts.insert(where == Where::left || where == Where::above ? split.parts.begin() : split.parts.end(),
                     PanelNode::group_of({panel}, length));
  node = std::move(split);
}

/// The main window's groups, without one that has only the details panel.
std::vector<const PanelNode*> analysis_groups(const PanelLayout& layout) {
  std::vector<const PanelNode*> groups = layout.windows[0].root.groups();
  std::erase_if(groups, [](const PanelNode* group) { return !group->front({.details = true}); });
  return groups;
}

constexpr PanelPlace kUnderAll{Anchor::window, Where::below};
constexpr PanelPlace kBesideTimeline{Anchor::timeline, Where::right};

/// Removes what a node must not have: panels that are in `seen`, and a timeline unless one is still wanted.
void drop_surplus(PanelNode& node, std::bitset<kPanelCount>& seen, bool& wants_timeline) {
  if (node.kind != NodeKind::group) node.tabs.clear();
  if (!node.is_split()) node.parts.clear();
  if (node.kind == NodeKind::timeline && !std::exchange(wants_timeline, false)) node.kind = NodeKind::group;
  for (const PanelKind panel : std::exchange(node.tabs, {})) {
    if (!seen[static_cast<size_t>(panel)]) node.tabs.push_back(panel);
    seen.set(static_cast<size_t>(panel));
  }
  if (!node.tabs.empty() && !has_tab(node, node.current)) node.current = node.tabs[0];
  for (PanelNode& part : node.parts) drop_surplus(part, seen, wants_timeline);
}

std::string node_outline(const PanelNode& node) {
  if (node.kind == NodeKind::timeline) return "timeline";
  std::string text;
  for (const PanelKind panel : node.tabs)
    text.append(panel == node.current ? " *" : " ").append(panel_traits(panel).stored_name);
  for (const PanelNode& part : node.parts) text += " " + node_outline(part);
  text.erase(0, 1);
  return !node.is_split() ? "[" + text + "]" : (node.kind == NodeKind::row ? "row(" : "column(") + text + ")";
}

}  // namespace

PanelNode PanelNode::group_of(std::vector<PanelKind> panels, float length) {
  const PanelKind first = panels[0];
  return {Kind::group, length, std::move(panels), first};
}

bool PanelNode::has_timeline() const {
  return find_node(*this, [](const PanelNode& node) { return node.kind == Kind::timeline; }) != nullptr;
}

std::optional<PanelKind> PanelNode::front(HiddenPanels hidden) const {
  const auto first = std::find_if(tabs.begin(), tabs.end(), [&](PanelKind panel) { return !hidden.contains(panel); });
  if (first == tabs.end()) return std::nullopt;
  return hidden.contains(current) ? *first : current;
}

std::vector<const PanelNode*> PanelNode::groups() const {
  std::vector<const PanelNode*> all;
  if (kind == Kind::group) all.push_back(this);
  for (const PanelNode& part : parts) {
    const std::vector<const PanelNode*> inner = part.groups();
    all.insert(all.end(), inner.begin(), inner.end());
  }
  return all;
}

const PanelWindow* PanelLayout::window(WindowId id) const {
  const auto found = std::find_if(windows.begin(), windows.end(), [&](const auto& each) { return each.id == id; });
  return found != windows.end() ? &*found : nullptr;
}

PanelWindow* PanelLayout::window(WindowId id) {
  return const_cast<PanelWindow*>(std::as_const(*this).window(id));
}

const PanelWindow* PanelLayout::window_of(PanelKind panel) const {
  for (const PanelWindow& each : windows) {
    if (find_node(each.root, [&](const PanelNode& node) { return has_tab(node, panel); }) != nullptr) return &each;
  }
  return nullptr;
}

const PanelNode* PanelLayout::group_of(PanelKind panel) const {
  return find_group(windows, panel);
}

std::vector<const PanelNode*> PanelLayout::groups() const {
  std::vector<const PanelNode*> all;
  for (const PanelWindow& each : windows) {
    const std::vector<const PanelNode*> inner = each.root.groups();
    all.insert(all.end(), inner.begin(), inner.end());
  }
  return all;
}

void PanelLayout::show(PanelKind panel) {
  if (PanelNode* group = find_group(windows, panel)) {
    group->current = panel;
    return;
  }
  if (panel == PanelKind::details) return move(panel, kBesideTimeline);
  const PanelNode* fullest = nullptr;
  for (const PanelNode* group : analysis_groups(*this)) {
    if (fullest == nullptr || group->tabs.size() >= fullest->tabs.size()) fullest = group;
  }
  move(panel, fullest != nullptr ? PanelPlace{.group = fullest->current} : kUnderAll);
}

void PanelLayout::remove(PanelKind panel) {
  take_tab(windows, panel);
  simplify(windows);
  if (panel == PanelKind::details) show(panel);
}

void PanelLayout::move(PanelKind panel, PanelPlace place) {
  // The anchor is found first, since the panel may be what names it. Taking a tab moves no node.
  PanelNode* anchor = nullptr;
  if (place.anchor == Anchor::group) anchor = find_group(windows, place.group);
  if (place.anchor == Anchor::timeline)
    anchor = find_node(windows[0].root, [](const PanelNode& node) { return node.kind == NodeKind::timeline; });
  if (PanelWindow* whole = window(place.window); whole != nullptr && place.anchor == Anchor::window)
    anchor = &whole->root;
  if (anchor == nullptr || (place.where == Where::inside && anchor->kind != NodeKind::group)) return;
  if (place.before == panel && has_tab(*anchor, panel)) {
    anchor->current = panel;
    return;
  }
  take_tab(windows, panel);
  if (place.where == Where::inside) {
    anchor->tabs.insert(std::find(anchor->tabs.begin(), anchor->tabs.end(), place.before), panel);
    anchor->current = panel;
  } else {
    split_node(*anchor, panel, place.where);
  }
  simplify(windows);
}

void PanelLayout::move_to_new_window(PanelKind panel, const WindowBox& box) {
  PanelWindow added{windows.back().id + 1, PanelNode::group_of({panel}), box};
  const PanelNode* group = group_of(panel);
  const PanelWindow* from = window_of(panel);
  take_tab(windows, panel);
  if (from != nullptr)
    added.home = from->id == kMainWindow && !group->tabs.empty() ? std::optional(group->current) : from->home;
  windows.push_back(std::move(added));
  simplify(windows);
}

void PanelLayout::bring_back(PanelKind panel) {
  const PanelWindow* from = window_of(panel);
  if (from == nullptr || from->id == kMainWindow) return;
  if (panel == PanelKind::details) return move(panel, kBesideTimeline);
  if (from->home && window_of(*from->home) == windows.data()) return move(panel, {.group = *from->home});
  // It had a group of its own, and gets one again. The window's other panels will join it.
  window(from->id)->home = panel;
  const std::vector<const PanelNode*> others = analysis_groups(*this);
  move(panel, others.empty() ? kUnderAll : PanelPlace{Anchor::group, Where::right, others.back()->current});
}

void PanelLayout::close_window(WindowId id) {
  if (id == kMainWindow || window(id) == nullptr) return;
  const PanelKind shown = window(id)->root.groups()[0]->current;
  while (const PanelWindow* closing = window(id)) bring_back(closing->root.groups()[0]->tabs[0]);
  show(shown);
}

void PanelLayout::repair() {
  if (windows.empty()) windows.emplace_back();
  std::bitset<kPanelCount> seen;
  bool wants_timeline = true;
  for (PanelWindow& each : windows) {
    drop_surplus(each.root, seen, wants_timeline);
    if (!std::exchange(wants_timeline, false)) continue;
    each.root.size = PanelNode::kLowerHeight;
    each.root = {.kind = NodeKind::column, .parts = {{NodeKind::timeline}, each.root}};
  }
  simplify(windows);
  WindowId id = kMainWindow;
  for (PanelWindow& each : windows) each.id = id++;
  if (group_of(PanelKind::details) == nullptr) show(PanelKind::details);
}

std::string outline_of(const PanelLayout& layout) {
  std::string text;
  for (const PanelWindow& window : layout.windows) text += (text.empty() ? "" : " + ") + node_outline(window.root);
  return text;
}

}  // namespace kymo::viewer
