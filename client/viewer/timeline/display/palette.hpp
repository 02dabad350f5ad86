// The timeline's colours for names, cores, threads and states. Colours are 0xRRGGBB.
#pragma once

#include <array>

#include "client/capture/model/snapshot.hpp"
#include "client/namespaces.hpp"

namespace kymo::viewer {

constexpr uint32_t kPaletteSize = 48;
constexpr uint32_t kMatchColor = 0xffab1a;
constexpr uint32_t kLeastHeatColor = 0xf0cf58;
constexpr uint32_t kMostHeatColor = 0xd9533f;
constexpr uint32_t kIdleColor = 0x2f8fff;
constexpr uint32_t kRunningColor = 0x4fb87c;
constexpr uint32_t kPreemptedColor = 0xf09a3e;
constexpr uint32_t kWokenColor = 0xb583f5;
constexpr uint32_t kUnknownColor = 0x8b93a3;
constexpr uint32_t kSwitchColor = 0xe5342c;
constexpr uint32_t kInterruptColor = 0xf5d90a;
constexpr uint32_t kMigrationColor = 0xff4fa3;
constexpr uint32_t kNoCoreColor = 0x9aa1ad;
constexpr uint32_t kDormantColor = 0x6b7280;

/// Hues of equal strength, all light enough for dark text.
const std::array<uint32_t, kPaletteSize>& palette();

inline uint32_t palette_index(const Name& name) {
  return name.hash % kPaletteSize;
}

inline uint32_t color_of(const Name& name) {
  return palette()[palette_index(name)];
}

/// The label's colour if it does not come from the palette: the one that the program gave it, a brown for the kernel's
/// code, or a grey for a wait or for unsampled time.
std::optional<uint32_t> own_color_of(const Dictionary& dictionary, LabelId label);

/// The label's own colour, or else the colour of its name.
uint32_t color_of(const Dictionary& dictionary, LabelId label);

/// The colour that stands for all zones of a name, as in a table.
uint32_t color_of_name(Dictionary& dictionary, NameId name);

uint32_t color_of(const Dictionary& dictionary, const Series& series);
/// The first 256 cores all get different colours, neighbours most of all. All are light enough for dark text.
uint32_t color_of_core(uint32_t core);
inline uint32_t color_of_thread(TrackIndex track_index) {
  return palette()[track_index * 13 % kPaletteSize];
}

uint32_t mix(uint32_t from, uint32_t to, float share);
bool is_dark(uint32_t color);

}  // namespace kymo::viewer
