#include "client/ui/fonts.hpp"

#include <fontconfig/fontconfig.h>

#include <string>

#include "client/ui/imgui_version.hpp"

namespace kymo {
namespace {

// Latin, Greek and Cyrillic; punctuation; arrows.
constexpr ImWchar kLetters[] = {0x20, 0x17f, 0x370, 0x45f, 0x2010, 0x203a, 0x2190, 0x2195, 0};
constexpr ImWchar kIcons[] = {0xf000, 0xf0e7, 0};

struct FontFile {
  std::string path;
  int index = 0;
  std::string family;
};

FontFile find_font(const char* wish) {
  FcPattern* pattern = FcNameParse(reinterpret_cast<const FcChar8*>(wish));
  FcConfigSubstitute(nullptr, pattern, FcMatchPattern);
  FcDefaultSubstitute(pattern);
  FcResult result{};
  FontFile file;
  if (FcPattern* match = FcFontMatch(nullptr, pattern, &result)) {
    const auto text = [&](const char* key) {
      FcChar8* value = nullptr;
      return FcPatternGetString(match, key, 0, &value) == FcResultMatch ? reinterpret_cast<const char*>(value) : "";
    };
    file = {text(FC_FILE), 0, text(FC_FAMILY)};
    FcPatternGetInteger(match, FC_INDEX, 0, &file.index);
    FcPatternDestroy(match);
  }
  FcPatternDestroy(pattern);
  return file;
}

ImFont* add_font(const FontFile& letters, const FontFile& icons, float size) {
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  ImFontConfig config;
  config.SizePixels = std::round(size);
  config.FontNo = letters.index;
  use_light_hinting(config);
  ImFont* font = letters.path.empty()
                     ? atlas.AddFontDefault(&config)
                     : atlas.AddFontFromFileTTF(letters.path.c_str(), config.SizePixels, &config, kLetters);
  if (icons.family == "FontAwesome") {
    config.MergeMode = true;
    config.FontNo = icons.index;
    atlas.AddFontFromFileTTF(icons.path.c_str(), std::round(size * 0.8F), &config, kIcons);
  }
  return font;
}

}  // namespace

Fonts load_fonts(float scale) {
  use_freetype(*ImGui::GetIO().Fonts);
  const FontFile regular = find_font("Inter,sans");
  const FontFile strong = find_font("Inter,sans:weight=180");
  const FontFile icons = find_font("FontAwesome");
  return {add_font(regular, icons, 16 * scale), add_font(strong, icons, 16 * scale),
          add_font(regular, icons, 14.5F * scale), add_font(find_font("JetBrains Mono,monospace"), {}, 15 * scale),
          add_font(strong, {}, 36 * scale)};
}

}  // namespace kymo
