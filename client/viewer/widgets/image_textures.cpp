#include "client/viewer/widgets/image_textures.hpp"

#include <glad/gl.h>
#include <imgui.h>

#include <algorithm>

#include "client/viewer/widgets/imgui_version.hpp"

namespace kymo::viewer {

ImageTextures::~ImageTextures() {
  for (const Slot& slot : slots_) {
    if (slot.texture != 0) glDeleteTextures(1, &slot.texture);
  }
}

void ImageTextures::show(const std::shared_ptr<const FrameImage>& image, float size) {
  if (image == nullptr) return;
  auto* slot = std::ranges::find(slots_, image, &Slot::image);
  if (slot == slots_.end()) {
    slot = std::ranges::min_element(slots_, {}, &Slot::used_in);
    slot->image = image;
    if (slot->texture == 0) glGenTextures(1, &slot->texture);
    glBindTexture(GL_TEXTURE_2D, slot->texture);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    for (const GLenum axis : {GLenum{GL_TEXTURE_WRAP_S}, GLenum{GL_TEXTURE_WRAP_T}})
      glTexParameteri(GL_TEXTURE_2D, axis, GL_CLAMP_TO_EDGE);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, static_cast<GLsizei>(image->width), static_cast<GLsizei>(image->height), 0,
                 GL_RGBA, GL_UNSIGNED_BYTE, image->rgba.data());
  }
  slot->used_in = ImGui::GetFrameCount();
  const float scale = size / static_cast<float>(std::max(image->width, image->height));
  ImGui::Image(texture_id(slot->texture),
               {scale * static_cast<float>(image->width), scale * static_cast<float>(image->height)});
}

}  // namespace kymo::viewer
