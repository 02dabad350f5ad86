// Small parts that panels share. Users' text goes through these, and never into a Dear ImGui label or format.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "client/analysis/reports/summary.hpp"
#include "client/viewer/widgets/window_style.hpp"

namespace kymo::viewer {

constexpr double kZoomPerNotch = 1.35;  // of the wheel

class WithFont {
 public:
  explicit WithFont(ImFont* font) { ImGui::PushFont(font); }
  ~WithFont() { ImGui::PopFont(); }
  WithFont(const WithFont&) = delete;
  WithFont& operator=(const WithFont&) = delete;
};

// These draw at a given position, and do not advance Dear ImGui's layout cursor.

float width_of(std::string_view text);
/// One line, centred in the area's height, and shortened to its width. Returns the width that it took.
float draw_text(const Area& area, std::string_view text, uint32_t color, Side side = Side::left);
void fill(const Area& area, ImU32 color, float rounding = 0);
/// A small square of colour, at the left of the area. Returns the rest of the area.
Area draw_swatch(const WindowStyle& style, const Area& area, uint32_t color);

// These are laid out as the window's next item.

/// Takes a line's room, across the window or cell.
Area next_line(float height = ImGui::GetTextLineHeight());
Area last_item();
/// Lines are broken at `width`, or by default at the window's edge.
void paragraph(std::string_view text, uint32_t color, float width = 0);
void heading(const WindowStyle& style, std::string_view text);
void facts(const WindowStyle& style, const std::vector<Fact>& list);
/// A row to click, which the caller then draws in.
bool clickable_row(const WindowStyle& style, int id, float height, Area& area, bool selected = false);
bool flat_button(const WindowStyle& style, const char* label, bool is_highlighted = false);
bool main_button(const WindowStyle& style, const char* label);
/// A drop-down button, which opens the popup `name`.
void drop_button(const WindowStyle& style, const char* name, std::string_view text, float width, uint32_t color);
/// A menu's item that has a user's text.
bool named_item(const WindowStyle& style, std::string_view name, bool is_on);
/// A scrolling list of `count` menu items, of which ten show at a time.
void long_list(const WindowStyle& style, const char* id, float width, size_t count,
               const std::function<void(uint32_t)>& show_item);
/// A label in a dialog's first column. The next item goes beside it.
void field_label(const WindowStyle& style, const char* text);
/// Returns true when the text has changed. A negative width leaves that much of the line.
bool text_field(const WindowStyle& style, const char* id, const char* hint, std::string& text, float width,
                bool is_wrong);
/// A toggle beside a field, for whether its text is a regular expression. Returns true when it was toggled.
bool expression_switch(const WindowStyle& style, bool& is_on);
/// Shows a tooltip for the last item, even if that item is disabled.
void tooltip(const WindowStyle& style, std::string_view text, std::string_view keys = {});

/// An invisible button over the area, for any mouse button.
bool cover(const char* name, const Area& area);
/// Whether the button's present or last press has moved too far to be a click.
bool was_dragged(ImGuiMouseButton button);

/// A child window that fills the area with a panel's colour. It must be ended with ImGui::EndChild.
void begin_panel(const WindowStyle& style, const char* name, const Area& area, ImVec2 padding,
                 ImGuiWindowFlags flags = 0);

}  // namespace kymo::viewer
