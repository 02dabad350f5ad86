// Chooses the panels' preset from what a capture holds.
#pragma once

#include "client/analysis/reports/summary.hpp"
#include "client/viewer/settings/arrangement.hpp"

namespace kymo::viewer {

/// The first that the capture has of frames, allocations, locks and samples.
Preset preset_for(const Snapshot& snapshot, const Summary& summary);

/// Chooses once for a file. A live capture shows only gradually what it holds, so the choice follows it for its first
/// seconds, unless the user turns to the panels.
class PresetChooser {
 public:
  static constexpr Nanos kLiveTrial = 5 * kSecond;

  /// Call it once the capture has data. Returns true when it has changed the preset.
  bool update(const Snapshot& snapshot, const Summary& summary, bool is_recording, Nanos time,
              Arrangement& arrangement);

 private:
  bool has_chosen_ = false;
  std::optional<Nanos> deadline_;
  PanelLayout last_layout_;
};

}  // namespace kymo::viewer
