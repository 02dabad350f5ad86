#include "client/viewer/widgets/fonts.hpp"

#include <fontconfig/fontconfig.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "client/capture/model/text.hpp"
#include "client/viewer/widgets/imgui_version.hpp"

namespace kymo::viewer {
namespace {

constexpr ImWchar kLetters[] = {0x20, 0x17f, 0x384, 0x3ce, 0x400, 0x45f, 0x2010, 0x2026, 0x2190, 0x2195, 0};
constexpr ImWchar kIcons[] = {0xf000, 0xf0e7, 0};

struct FontFile {
  std::string path;
  int index = 0;
  std::string family;
};

/// With a `letter`, a font that lacks it gives no path.
FontFile find_font(const char* families, bool is_bold = false, char32_t letter = 0) {
  FcPattern* pattern = FcPatternCreate();
  for (std::string_view rest = families; !rest.empty();) {
    const std::string family(rest.substr(0, rest.find(',')));
    FcPatternAddString(pattern, FC_FAMILY, reinterpret_cast<const FcChar8*>(family.c_str()));
    rest.remove_prefix(std::min(family.size() + 1, rest.size()));
  }
  if (is_bold) FcPatternAddInteger(pattern, FC_WEIGHT, FC_WEIGHT_DEMIBOLD);
  if (letter != 0) {
    FcCharSet* letters = FcCharSetCreate();
    FcCharSetAddChar(letters, letter);
    FcPatternAddCharSet(pattern, FC_CHARSET, letters);
    FcCharSetDestroy(letters);
  }
  FcConfigSubstitute(nullptr, pattern, FcMatchPattern);
  FcDefaultSubstitute(pattern);
  FcResult result{};
  FontFile file;
  if (FcPattern* match = FcFontMatch(nullptr, pattern, &result)) {
    const auto text = [&](const char* key) {
      FcChar8* value = nullptr;
      return FcPatternGetString(match, key, 0, &value) == FcResultMatch ? reinterpret_cast<const char*>(value) : "";
    };
    const auto is = [&](const char* key) {
      FcBool value = FcFalse;
      return FcPatternGetBool(match, key, 0, &value) == FcResultMatch && value == FcTrue;
    };
    FcCharSet* letters = nullptr;
    const bool has_letter = letter == 0 || (FcPatternGetCharSet(match, FC_CHARSET, 0, &letters) == FcResultMatch &&
                                            FcCharSetHasChar(letters, letter) == FcTrue);
    // Dear ImGui cannot scale a font of bitmaps.
    if (has_letter && is(FC_OUTLINE)) file = {text(FC_FILE), 0, text(FC_FAMILY)};
    FcPatternGetInteger(match, FC_INDEX, 0, &file.index);
    FcPatternDestroy(match);
  }
  FcPatternDestroy(pattern);
  return file;
}

ImFont* add_file(const FontFile& file, float size, const ImWchar* ranges, bool merges) {
  ImFontAtlas& atlas = *ImGui::GetIO().Fonts;
  ImFontConfig config;
  config.SizePixels = std::round(size);
  config.FontNo = file.index;
  config.MergeMode = merges;
  use_light_hinting(config);
  return file.path.empty() ? atlas.AddFontDefault(&config)
                           : atlas.AddFontFromFileTTF(file.path.c_str(), config.SizePixels, &config, ranges);
}

void add_typed(const std::set<char32_t>& typed, float size) {
  // The atlas refers to the ranges until it is cleared.
  static std::map<std::pair<std::string, int>, std::vector<ImWchar>> ranges;
  ranges.clear();
  for (const char32_t letter : typed) {
    const FontFile file = find_font(face_of(Font::regular).families, false, letter);
    if (file.path.empty()) continue;
    std::vector<ImWchar>& letters = ranges[{file.path, file.index}];
    letters.insert(letters.end(), 2, static_cast<ImWchar>(letter));
  }
  for (auto& [file, letters] : ranges) {
    letters.push_back(0);
    add_file({file.first, file.second}, size, letters.data(), true);
  }
}

}  // namespace

void add_bundled_fonts() {
  std::error_code ignored;
  const std::filesystem::path folder =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / "share/kymo/fonts";
  if (std::filesystem::is_directory(folder, ignored))
    FcConfigAppFontAddDir(nullptr, reinterpret_cast<const FcChar8*>(folder.c_str()));
}

Fonts load_fonts(float scale, const std::set<char32_t>& typed) {
  use_freetype(*ImGui::GetIO().Fonts);
  const FontFile icons = find_font("FontAwesome");
  const auto add = [&](Font font) {
    const Face& face = face_of(font);
    ImFont* added = add_file(find_font(face.families, face.is_bold), face.height * scale, kLetters, false);
    if (font < Font::code && icons.family == "FontAwesome") add_file(icons, face.height * scale * 0.8F, kIcons, true);
    if (font == Font::regular) add_typed(typed, face.height * scale);
    return added;
  };
  return {add(Font::regular), add(Font::strong), add(Font::small), add(Font::code), add(Font::title)};
}

bool is_plain(char32_t letter) {
  for (const ImWchar* range = kLetters; range[0] != 0; range += 2) {
    if (letter >= range[0] && letter <= range[1]) return true;
  }
  return letter < ' ' || (letter >= kIcons[0] && letter <= kIcons[1]);
}

bool is_plain(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; })) return true;
  while (!text.empty()) {
    if (!is_plain(take_character(text))) return false;
  }
  return true;
}

}  // namespace kymo::viewer
