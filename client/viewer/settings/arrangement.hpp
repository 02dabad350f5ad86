// The layouts that the user has: the presets, an arrangement of their own and those saved by name; and which is in use.
#pragma once

#include <array>
#include <map>

#include "client/viewer/settings/panel_layout.hpp"

namespace kymo::viewer {

enum class Preset : uint8_t { general, frames, sampling, locks, memory };
/// As they are stored, in the order of the enum.
inline constexpr std::array kPresetNames{"general", "frames", "sampling", "locks", "memory"};

/// The preset as it is built in, or with another width of the side panel and height of the lower panels.
PanelLayout preset_layout(Preset preset, std::optional<float> details_width = {},
                          std::optional<float> lower_height = {});

/// A preset remembers its tabs and sizes. Moving a panel leaves the preset as it was, and makes the arrangement the
/// user's own, which no capture replaces.
struct Arrangement {
  /// In `automatic` each capture chooses the preset, and in `preset` the user has.
  enum class Mode : uint8_t { automatic, preset, own };

  /// The name under which an own arrangement is saved when another replaces it.
  static constexpr const char* kPreviousName = "Previous arrangement";

  Arrangement();

  [[nodiscard]] const PanelLayout& layout() const { return mode == Mode::own ? own : presets[preset_index()]; }
  [[nodiscard]] PanelLayout& layout() { return mode == Mode::own ? own : presets[preset_index()]; }
  [[nodiscard]] bool has_own() const { return !own.windows.empty(); }

  /// Uses the preset as it is built in, for every capture from now on.
  void use_preset(Preset wanted);
  /// Makes `wanted` the user's own arrangement, and uses it.
  void use_own(PanelLayout wanted);

  Mode mode = Mode::automatic;
  Preset preset = Preset::general;
  std::array<PanelLayout, kPresetNames.size()> presets;
  PanelLayout own;  // without windows until the user has one; it is not in use then
  std::map<std::string, PanelLayout> saved;
  PanelKind active = PanelKind::statistics;  // the panel that was last shown or clicked

  bool operator==(const Arrangement&) const = default;

 private:
  [[nodiscard]] size_t preset_index() const { return static_cast<size_t>(preset); }
};

}  // namespace kymo::viewer
