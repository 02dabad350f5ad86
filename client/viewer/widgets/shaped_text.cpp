#include "client/viewer/widgets/shaped_text.hpp"

#include <glad/gl.h>

#include "client/capture/model/text.hpp"
#include "client/viewer/widgets/fonts.hpp"
#include "client/viewer/widgets/imgui_version.hpp"

namespace kymo::viewer {

Font ShapedText::font() const {
  for (const Font each : {Font::strong, Font::small, Font::code, Font::title}) {
    if (style_.fonts[each] == ImGui::GetFont()) return each;
  }
  return Font::regular;
}

Typesetter& ShapedText::typesetter() {
  if (typesetter_ == nullptr) typesetter_ = std::make_unique<Typesetter>(style_.scale, true);
  return *typesetter_;
}

float ShapedText::width_of(std::string_view text) {
  const auto [known, is_new] = widths_.try_emplace({std::string(text), font()});
  if (is_new) known->second = std::ceil(typesetter().width_of(valid_utf8(text), font()));
  return known->second;
}

const ShapedText::Picture& ShapedText::picture_of(std::string_view text, uint32_t color, int room, bool wraps) {
  const auto [known, is_new] = pictures_.try_emplace({std::string(text), font(), color, room, wraps});
  Picture& picture = known->second;
  picture.used_in = ImGui::GetFrameCount();
  if (!is_new) return picture;

  const auto width = static_cast<float>(room);
  const std::string shown = wraps ? valid_utf8(text) : typesetter().shorten(valid_utf8(text), font(), width);
  const Typesetter::Bitmap bitmap = typesetter().rasterize(shown, font(), color, wraps ? width : 0);
  picture.size = {shown.empty() ? 0 : static_cast<float>(bitmap.width), static_cast<float>(bitmap.height)};
  picture.baseline = bitmap.baseline;
  glGenTextures(1, &picture.texture);
  glBindTexture(GL_TEXTURE_2D, picture.texture);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, bitmap.width, bitmap.height, 0, GL_RGBA, GL_UNSIGNED_BYTE,
               bitmap.pixels.data());
  return picture;
}

float ShapedText::draw_line(const Area& area, std::string_view text, uint32_t color, Side side) {
  // While a zone is zoomed its label's room changes in every frame, so it is shortened in steps.
  constexpr int kStep = 12;
  const float whole = width_of(text);
  const int room = whole <= area.width() ? static_cast<int>(whole) : static_cast<int>(area.width()) / kStep * kStep;
  if (room <= 0) return 0;
  const Picture& picture = picture_of(text, color, room, false);
  const ImVec2 first{start_in(area, picture.size.x, side), typesetter().baseline_in(area, font()) - picture.baseline};
  ImGui::GetWindowDrawList()->AddImage(texture_id(picture.texture), first, first + picture.size);
  return picture.size.x;
}

void ShapedText::paragraph(std::string_view text, uint32_t color, float width) {
  const Picture& picture = picture_of(text, color, std::max(static_cast<int>(width), 1), true);
  ImGui::Image(texture_id(picture.texture), picture.size);
}

void ShapedText::note_typed(std::string_view text) {
  constexpr size_t kMostLetters = 2000;
  while (!text.empty() && typed_.size() < kMostLetters) {
    const char32_t letter = take_character(text);
    if (!is_plain(letter) && letter <= IM_UNICODE_CODEPOINT_MAX) typed_.insert(letter);
  }
}

void ShapedText::sweep() {
  constexpr size_t kMostPictures = 600;
  constexpr size_t kMostWidths = 20'000;
  if (widths_.size() > kMostWidths) widths_.clear();
  if (pictures_.size() <= kMostPictures) return;
  std::erase_if(pictures_, [](const auto& each) {
    const bool is_old = each.second.used_in != ImGui::GetFrameCount();
    if (is_old) glDeleteTextures(1, &each.second.texture);
    return is_old;
  });
}

void ShapedText::clear() {
  for (const auto& [key, picture] : pictures_) glDeleteTextures(1, &picture.texture);
  pictures_.clear();
  widths_.clear();
  typesetter_.reset();
}

}  // namespace kymo::viewer
