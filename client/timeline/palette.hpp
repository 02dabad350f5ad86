// Colours are 0xRRGGBB.
#pragma once

#include <array>

#include "client/capture/dictionary.hpp"

namespace kymo {

constexpr uint32_t kPaletteSize = 48;
constexpr uint32_t kMatchColor = 0xffab1a;
constexpr uint32_t kLeastHeatColor = 0xf0cf58;
constexpr uint32_t kMostHeatColor = 0xd9533f;

/// Hues of equal strength, all light enough for dark text.
const std::array<uint32_t, kPaletteSize>& palette();

inline uint32_t palette_index(const Name& name) {
  return name.hash % kPaletteSize;
}

inline uint32_t color_of(const Name& name) {
  return palette()[palette_index(name)];
}

/// The colour that the program gave it, or else its name's.
uint32_t color_of(const Dictionary& dictionary, LabelId label);

/// For all zones of a name together.
uint32_t color_of_name(Dictionary& dictionary, NameId name);

uint32_t mix(uint32_t from, uint32_t to, float share);
bool is_dark(uint32_t color);

}  // namespace kymo
