#include "client/viewer/widgets/analysis_widgets.hpp"

#include "client/analysis/units.hpp"
#include "client/viewer/widgets/imgui_version.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

void show_histogram(const WindowStyle& style, const Distribution& lengths) {
  const Area all = next_line(style(66));
  const Area plot{all.left, all.top, all.right, all.bottom - style(17)};
  const auto tallest = std::max_element(lengths.histogram.begin(), lengths.histogram.end(),
                                        [](const auto& left, const auto& right) { return left.count < right.count; });
  const float width = plot.width() / static_cast<float>(lengths.histogram.size());
  float left = plot.left;
  for (const Distribution::Bar& bar : lengths.histogram) {
    const Area slot{std::floor(left), plot.top, std::floor(left += width), plot.bottom};
    const bool is_pointed = ImGui::IsItemHovered() && slot.contains(ImGui::GetIO().MousePos);
    // A single call among millions still shows.
    const float height = std::max(plot.height() * static_cast<float>(bar.count) / static_cast<float>(tallest->count),
                                  bar.count != 0 ? style(2) : 0);
    fill({slot.left, slot.bottom - std::round(height), slot.right - 1, slot.bottom},
         ink(style.theme.accent, is_pointed ? 1 : 0.7F));
    if (is_pointed)
      tooltip(style, format_count(bar.count) + " from " + format_time(bar.from) + " to " + format_time(bar.to));
  }
  fill({plot.left, plot.bottom, plot.right, plot.bottom + 1}, ink(style.theme.line));
  const WithFont font(style.fonts.small);
  const Area axis{all.left, plot.bottom + 2, all.right, all.bottom};
  draw_text(axis, format_time(lengths.min), style.theme.muted);
  if (axis.width() > style(200)) draw_text(axis, "log scale", style.theme.muted, Side::middle);
  draw_text(axis, format_time(lengths.max), style.theme.muted, Side::right);
}

}  // namespace

void show_distribution(const PanelContext& panel, const Area& area, const Distribution& lengths,
                       const std::vector<Fact>& list) {
  ImGui::SetCursorScreenPos(top_left(area));
  begin_padded_child("distribution", size_of(area), {panel.style(10), panel.style(4)});
  ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, panel.style(3)});
  if (lengths.count != 0) show_histogram(panel.style, lengths);
  facts(panel.style, list);
  ImGui::PopStyleVar();
  ImGui::EndChild();
}

std::optional<uint32_t> show_flame(const PanelContext& panel, const Area& area, Flame& flame, const CallTree& tree,
                                   const std::function<std::vector<Fact>(uint32_t)>& facts_of_node) {
  const WindowStyle& style = panel.style;
  const ImGuiIO& io = ImGui::GetIO();
  const Snapshot& snapshot = *panel.document.timeline().scene().snapshot;
  const Dictionary& dictionary = panel.document.capture->dictionary;
  flame.resize(static_cast<int>(area.width()), static_cast<int>(area.height()), style.scale);
  const bool released = cover("flame", area);
  panel.positions.note("flame");
  const double x = io.MousePos.x - area.left;
  const bool is_dragging =
      ImGui::IsItemActive() && was_dragged(ImGuiMouseButton_Left) && io.MouseDown[ImGuiMouseButton_Left];
  const bool is_pointing = ImGui::IsItemHovered() && !is_dragging;
  const std::optional<uint32_t> node =
      is_pointing ? flame.node_at(x, static_cast<int>(io.MousePos.y - area.top)) : std::nullopt;
  if (is_dragging) flame.pan(-io.MouseDelta.x, static_cast<int>(-io.MouseDelta.y));
  if (is_pointing && io.MouseWheel != 0 && !io.KeyShift) flame.zoom(x, std::pow(kZoomPerNotch, io.MouseWheel));
  if (is_pointing && (io.MouseWheelH != 0 || (io.MouseWheel != 0 && io.KeyShift)))
    flame.pan(-io.MouseWheelH * style(60), static_cast<int>(-io.MouseWheel * style(60)));
  const bool is_double = is_pointing && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left);
  if (is_double) flame.zoom_to(node.value_or(0));
  paint_strips(panel.canvas, flame.list(), area, flame.metrics(), std::nullopt);
  const Metrics& metrics = flame.metrics();
  for (const Text& label : flame.list().texts) {
    if (label.name != panel.models.function()) continue;
    const Surface::Clip clip(panel.canvas, area);
    ImGui::GetWindowDrawList()->AddRect(
        {at(area.left, label.left - metrics.padding * 2 / 3), at(area.top, label.top)},
        {at(area.left, label.right + metrics.padding / 2), at(area.top, label.top + metrics.row - 1)},
        ink(style.theme.text), 0, 0, style(2));
  }

  if (node) {
    ImGui::SetNextWindowSize({style(290), 0});
    ImGui::BeginTooltip();
    {
      const WithFont font(style.fonts.strong);
      paragraph(*node == 0 ? "all" : one_line(name_of(tree.nodes[*node].key, snapshot, dictionary)), style.theme.text);
    }
    facts(style, facts_of_node(*node));
    paragraph(tree.nodes[*node].is_cut ? "It has more under it." : "Double-click to zoom to it.", style.theme.muted);
    ImGui::EndTooltip();
  }
  const bool opens_menu =
      node && *node != 0 && (tree.nodes[*node].key & kThreadKey) == 0 && ImGui::IsMouseReleased(ImGuiMouseButton_Right);
  if (opens_menu) ImGui::OpenPopup("box");
  panel.commands.popup_menu(style, "box", [&] { panel.commands.function_items(); });
  if (opens_menu) return node;
  // Ignore the release of a double click: the graph has zoomed by then, so another node is under the pointer.
  return released && !was_dragged(ImGuiMouseButton_Left) && io.MouseClickedLastCount[ImGuiMouseButton_Left] < 2
             ? node
             : std::nullopt;
}

void end_menu_line(const PanelContext& panel, Area& area, std::string_view sentence, uint32_t color) {
  const Area menu = last_item();
  const Area rest{ImGui::GetCursorScreenPos().x + panel.style(6), menu.top, area.right,
                  menu.top + ImGui::GetFrameHeight()};
  ImGui::NewLine();
  area.top = rest.bottom + panel.style(2);
  if (width_of(sentence) <= rest.width()) {
    draw_text(rest, sentence, color);
    return;
  }
  ImGui::SetCursorScreenPos({area.left + panel.style(8), area.top});
  paragraph(sentence, color, std::max(area.width() - panel.style(16), 1.0F));
  area.top = last_item().bottom + panel.style(2);
}

void show_remark(const PanelContext& panel, const Area& area, std::string_view text) {
  ImGui::SetCursorScreenPos({area.left + panel.style(10), area.top + panel.style(6)});
  paragraph(text, panel.style.theme.muted, std::max(area.width() - panel.style(20), 1.0F));
}

void show_no_zones(const PanelContext& panel, const Area& area) {
  const std::span<AsyncQueryBase* const> queries = panel.models.queries(panel.tab);
  if (queries.empty() || std::ranges::any_of(queries, &AsyncQueryBase::is_cancelled)) return;
  show_remark(panel, area,
              !std::ranges::all_of(queries, &AsyncQueryBase::is_settled) ? "Counting…"
              : panel.models.scope().reshaped.reshaping.drops_stacks()
                  ? "No stack is left in this scope. Click a step above to undo it."
              : panel.models.scope().scope.event != 0 ? "There are no samples in this scope."
              : panel.document.summary().zones != 0
                  ? "There are no zones in this scope."
                  : "There are no zones. Put KYMO_ZONE(\"name\") in the scopes that you want to time.");
}

Area split_off(const PanelContext& panel, Area& area, float width) {
  const Area part{std::floor(area.right - width), area.top, area.right, area.bottom};
  area.right = part.left - panel.style(4);
  fill({part.left - 1, area.top + panel.style(4), part.left, area.bottom - panel.style(4)},
       ink(panel.style.theme.line));
  return part;
}

}  // namespace kymo::viewer
