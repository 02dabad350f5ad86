// Draws text in the window that needs shaping.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "client/viewer/paint/typesetter.hpp"
#include "client/viewer/widgets/window_style.hpp"

namespace kymo::viewer {

/// Draws text that Dear ImGui cannot. Dear ImGui draws Latin, Greek and Cyrillic, but its atlas can neither shape text
/// nor hold every script. So Pango sets any other text into a small texture, which is cached while it is in use. All
/// text is in Dear ImGui's current font.
class ShapedText {
 public:
  explicit ShapedText(const WindowStyle& style) : style_(style) {}
  ~ShapedText() { clear(); }
  ShapedText(const ShapedText&) = delete;
  ShapedText& operator=(const ShapedText&) = delete;

  /// The instance that belongs to the current Dear ImGui context.
  static ShapedText& present() { return *static_cast<ShapedText*>(ImGui::GetIO().UserData); }

  float width_of(std::string_view text);
  /// As `draw_text`.
  float draw_line(const Area& area, std::string_view text, uint32_t color, Side side);
  /// Adds the text as the window's next item, wrapped at `width`.
  void paragraph(std::string_view text, uint32_t color, float width);

  /// A text field draws from the atlas, so its letters must be put there before the next frame.
  void note_typed(std::string_view text);
  [[nodiscard]] const std::set<char32_t>& typed() const { return typed_; }

  /// Evicts from the caches once they have grown too large. Call it between frames.
  void sweep();
  void clear();

 private:
  struct Picture {
    uint32_t texture = 0;
    ImVec2 size;
    float baseline = 0;
    int used_in = 0;  // the number of the last frame that drew it
  };
  /// Text, font, colour, room, and whether it wraps there.
  using Key = std::tuple<std::string, Font, uint32_t, int, bool>;

  [[nodiscard]] Font font() const;
  Typesetter& typesetter();
  const Picture& picture_of(std::string_view text, uint32_t color, int room, bool wraps);

  const WindowStyle& style_;
  std::unique_ptr<Typesetter> typesetter_;
  std::map<Key, Picture> pictures_;
  std::map<std::pair<std::string, Font>, float> widths_;
  std::set<char32_t> typed_;
};

}  // namespace kymo::viewer
