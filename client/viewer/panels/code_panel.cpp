// A function's instructions, beside its source.
#include <fmt/core.h>

#include "client/analysis/units.hpp"
#include "client/viewer/widgets/analysis_widgets.hpp"
#include "client/viewer/widgets/widgets.hpp"

namespace kymo::viewer {
namespace {

constexpr float kLaneWidth = 7;
constexpr float kArrowHead = 11;  // the room between the innermost lane and the instructions

float gutter_width(const WindowStyle& style, const CodeListing& code) {
  return code.lanes != 0 ? style(kLaneWidth) * static_cast<float>(code.lanes) + style(kArrowHead) : 0;
}

/// Draws the part of an arrow that lies in one row's gutter. An arrow without a lane has only stubs at its ends.
void show_arrow_part(const PanelContext& panel, const Area& gutter, const JumpArrow& arrow, size_t row,
                     bool is_pointed) {
  const WindowStyle& style = panel.style;
  const Rgba color = ink(is_pointed ? style.theme.accent : style.theme.muted, is_pointed ? 1 : 0.8F);
  const float thickness = style(is_pointed ? 2 : 1);
  const float y = std::floor(gutter.top + gutter.height() / 2);
  const float tip = gutter.right - style(3);
  const float x =
      gutter.right - style(kArrowHead) - (arrow.lane ? style(kLaneWidth) * static_cast<float>(*arrow.lane + 1) : 0);
  const bool is_source = std::ranges::binary_search(arrow.sources, row);
  if (arrow.lane) {
    fill({x, row == arrow.first ? y : gutter.top, x + thickness, row == arrow.last ? y + thickness : gutter.bottom},
         color);
  } else if (is_source) {
    fill({x, y - (arrow.target < row ? style(5) : 0), x + thickness, y + (arrow.target < row ? 0 : style(5))}, color);
  }
  if (is_source || row == arrow.target) fill({x, y, tip - style(1), y + thickness}, color);
  const float middle = y + thickness / 2;
  if (row == arrow.target)
    panel.canvas.triangle(
        {{{tip - style(6), middle - style(4)}, {tip + 1, middle}, {tip - style(6), middle + style(4)}}}, color);
}

/// The arrow that starts or ends in the row under the pointer stands out.
void show_arrows(const PanelContext& panel, const Area& gutter, const CodeListing& code, size_t row) {
  const float rows_below = std::floor((ImGui::GetIO().MousePos.y - gutter.top) / gutter.height());
  const size_t pointed =
      ImGui::IsWindowHovered() ? row + static_cast<size_t>(static_cast<ptrdiff_t>(rows_below)) : SIZE_MAX;
  for (const bool on_top : {false, true}) {
    for (const JumpArrow& arrow : code.arrows) {
      if (row < arrow.first || row > arrow.last) continue;
      if ((pointed == arrow.target || std::ranges::binary_search(arrow.sources, pointed)) == on_top)
        show_arrow_part(panel, gutter, arrow, row, on_top);
    }
  }
}

void show_instruction(const PanelContext& panel, const SourceView& view, size_t index, float width) {
  const WindowStyle& style = panel.style;
  const CodeListing::Row& row = view.code.rows[index];
  const Instruction& instruction = row.instruction;
  const float letter = width_of("0");
  const std::string target = instruction.target.empty() ? "" : "  " + one_line(instruction.target);
  const float gutter = gutter_width(style, view.code);
  const float code = weight_width(style, view) + 14 * letter + gutter;
  const float needed = code + 9 * letter + width_of(instruction.operands) + width_of(target) + style(10);
  ImGui::PushID(&row);
  if (ImGui::InvisibleButton("row", {std::max(width, needed), style(18)}) && row.line != 0)
    panel.models.source.choose_line(row.line, true);
  ImGui::PopID();
  if (row.arrow && ImGui::GetIO().MousePos.x > last_item().left + code - gutter) {
    tooltip(style, "Go to where it jumps", "double-click");
    if (ImGui::IsItemHovered() && ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left))
      panel.models.source.follow_jump(view.code.arrows[*row.arrow].target);
  }
  Area area = last_item();
  if (row.line != 0 && row.line == panel.models.source.line()) fill(area, ink(style.theme.accent, 0.18F));
  show_weight(panel, area, view, row.values, view.code_weight);
  area.left += weight_width(style, view);
  if (row.line != 0)
    draw_text({area.left, area.top, area.left + 5 * letter, area.bottom}, std::to_string(row.line), style.theme.muted,
              Side::right);
  draw_text({area.left, area.top, area.left + 13 * letter, area.bottom},
            fmt::format("{:x}", instruction.address & 0xffffffU), style.theme.muted, Side::right);
  area = {area.left + 14 * letter + gutter, area.top, FLT_MAX, area.bottom};
  show_arrows(panel, {area.left - gutter, area.top, area.left, area.bottom}, view.code, index);
  area.left += std::max(draw_text(area, instruction.mnemonic, style.theme.accent) + letter, 8 * letter);
  area.left += draw_text(area, instruction.operands, style.theme.text);
  draw_text(area, target, style.theme.good);
}

}  // namespace

float weight_width(const WindowStyle& style, const SourceView& view) {
  return view.samples.total != 0 ? width_of("100.0 % 000.0 ms") + style(16) : 0;
}

Area show_weight_heading(const WindowStyle& style, const Area& line, const SourceView& view) {
  if (view.samples.total == 0) return line;
  const auto [share_width, width] = [&] {
    const WithFont code(style.fonts.code);
    return std::pair(width_of("100.0 %") + style(3), weight_width(style, view));
  }();
  const WithFont font(style.fonts.small);
  draw_text({line.left, line.top, line.left + share_width, line.bottom}, "share", style.theme.muted, Side::right);
  draw_text({line.left + share_width + style(6), line.top, line.left + width - style(6), line.bottom},
            view.weights.title, style.theme.muted, Side::right);
  return {line.left + width, line.top, line.right, line.bottom};
}

void show_weight(const PanelContext& panel, const Area& line, const SourceView& view, const MetricValues& values,
                 int64_t whole) {
  const WindowStyle& style = panel.style;
  if (values.inclusive == 0 || whole == 0) return;
  const Area area{line.left, line.top, line.left + weight_width(style, view) - style(6), line.bottom};
  const auto share = [&](int64_t weight) { return static_cast<float>(weight) / static_cast<float>(whole); };
  const auto words = [&](int64_t weight) {
    return format_cell(view.weights, static_cast<double>(weight), panel.models.gigahertz);
  };
  for (const int64_t weight : {values.inclusive, values.self})
    fill({area.left, area.bottom - style(2), area.left + std::ceil(area.width() * share(weight)), area.bottom},
         ink(style.theme.danger, 0.55F));
  draw_text({area.left, area.top, area.left + width_of("100.0 %") + style(3), area.bottom},
            fmt::format("{:.1f} %", 100 * share(values.inclusive)), style.theme.text, Side::right);
  draw_text(area, words(values.inclusive), style.theme.warning, Side::right);
  if (area.contains(ImGui::GetIO().MousePos))
    tooltip(style, words(values.inclusive) + " with what it calls, " + words(values.self) + " self");
}

void code_panel(const PanelContext& panel, const Area& area) {
  const WindowStyle& style = panel.style;
  const SourceView& view = *panel.models.source.view;
  if (!view.code_error.empty()) return show_remark(panel, area, "There is no disassembly: " + view.code_error + ".");
  Area line = show_weight_heading(style, {area.left, area.top, area.right, area.top + style(26)}, view);
  line.left += style(10);
  if (view.code_weight != 0) {
    const std::string whole =
        fmt::format("100 % is its {}, or {:.1f} % of the scope",
                    format_cell(view.weights, to_double(view.code_weight), panel.models.gigahertz),
                    100 * to_double(view.code_weight) / to_double(view.samples.total));
    if (width_of(whole) + style(140) < line.width())
      line.right -= draw_text(line, whole, style.theme.muted, Side::right) + style(10);
  }
  draw_text(line,
            one_line(view.code.function.empty() ? view.code.module : view.code.function + " in " + view.code.module),
            style.theme.muted);
  const std::optional<size_t> wanted = std::exchange(panel.models.source.wanted_instruction, std::nullopt);
  show_listing(style, "code", {area.left, line.bottom, area.right, area.bottom}, view.code.rows.size(), wanted,
               view.code.hottest, [&](size_t row, float width) { show_instruction(panel, view, row, width); });
}

void show_listing(const WindowStyle& style, const char* id, const Area& area, size_t rows, std::optional<size_t> wanted,
                  size_t first, const std::function<void(size_t, float)>& show_row) {
  ImGui::SetCursorScreenPos(top_left(area));
  ImGui::BeginChild(id, {area.width(), std::max(area.height(), 1.0F)}, false, ImGuiWindowFlags_HorizontalScrollbar);
  {
    const WithFont font(style.fonts.code);
    if (wanted || ImGui::IsWindowAppearing())
      ImGui::SetScrollY((static_cast<float>(wanted.value_or(first)) - std::floor(area.height() / style(18) / 3)) *
                        style(18));
    ImGui::PushStyleVar(ImGuiStyleVar_ItemSpacing, {0, 0});
    const float width = ImGui::GetContentRegionAvail().x;
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(rows), style(18));
    while (clipper.Step()) {
      for (int index = clipper.DisplayStart; index < clipper.DisplayEnd; ++index)
        show_row(static_cast<size_t>(index), width);
    }
    ImGui::PopStyleVar();
  }
  ImGui::EndChild();
}

}  // namespace kymo::viewer
