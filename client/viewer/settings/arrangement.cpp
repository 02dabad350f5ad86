#include "client/viewer/settings/arrangement.hpp"

#include <algorithm>

namespace kymo::viewer {
namespace {

/// The groups under the timeline, from the left, with their widths on a screen of 1920 pixels.
std::vector<PanelNode> lower_groups(Preset preset) {
  using enum PanelKind;
  const auto tabs = PanelNode::group_of;
  switch (preset) {
    case Preset::general: break;
    case Preset::frames: return {tabs({findings, statistics, tree}, 900), tabs({frames, plot, flame, callers}, 1020)};
    case Preset::sampling:
      return {tabs({tree, statistics, processes, findings}, 780), tabs({flame, callers, plot}, 560),
              tabs({source}, 580)};
    case Preset::locks: return {tabs({findings, statistics, path}, 860), tabs({locks, tree, states}, 1060)};
    case Preset::memory: return {tabs({findings, statistics}, 760), tabs({memory, tree, flame}, 1160)};
  }
  return {tabs({statistics, tree, callers, flame, plot, events, findings}, 1920)};
}

}  // namespace

PanelLayout preset_layout(Preset preset, std::optional<float> details_width, std::optional<float> lower_height) {
  // Samples are read in the flame graph and the tree, which are deep, more than in the timeline.
  constexpr float kSamplingHeight = 380;
  const PanelNode details = PanelNode::group_of({PanelKind::details}, details_width.value_or(PanelNode::kDetailsWidth));
  const PanelNode upper{.kind = PanelNode::Kind::row, .parts = {{PanelNode::Kind::timeline}, details}};
  const PanelNode lower{
      .kind = PanelNode::Kind::row,
      .size = lower_height.value_or(preset == Preset::sampling ? kSamplingHeight : PanelNode::kLowerHeight),
      .parts = lower_groups(preset)};
  PanelLayout layout;
  layout.windows.push_back({kMainWindow, {.kind = PanelNode::Kind::column, .parts = {upper, lower}}});
  layout.repair();
  return layout;
}

Arrangement::Arrangement() {
  for (size_t index = 0; index < presets.size(); ++index) presets[index] = preset_layout(static_cast<Preset>(index));
}

void Arrangement::use_preset(Preset wanted) {
  mode = Mode::preset;
  preset = wanted;
  layout() = preset_layout(wanted);
}

void Arrangement::use_own(PanelLayout wanted) {
  const bool is_saved = std::any_of(saved.begin(), saved.end(), [&](const auto& each) { return each.second == own; });
  if (has_own() && !is_saved && own != wanted) saved[kPreviousName] = own;
  own = std::move(wanted);
  mode = Mode::own;
}

}  // namespace kymo::viewer
