#include "client/viewer/models/workspace/preset_chooser.hpp"

#include "client/analysis/reports/memory.hpp"

namespace kymo::viewer {

Preset preset_for(const Snapshot& snapshot, const Summary& summary) {
  if (summary.frame_boundaries > 1) return Preset::frames;
  if (advice_on_memory(snapshot) == nullptr) return Preset::memory;
  // Python's GIL comes with its samples, and nobody has asked for it.
  const bool has_threads =
      std::ranges::any_of(snapshot.tracks, [](const auto& track) { return track->kind == TrackKind::zones; });
  if (has_threads && advice_on(Topic::locks, snapshot) == nullptr) return Preset::locks;
  return summary.samples != 0 ? Preset::sampling : Preset::general;
}

bool PresetChooser::update(const Snapshot& snapshot, const Summary& summary, bool is_recording, Nanos time,
                           Arrangement& arrangement) {
  has_chosen_ |=
      arrangement.mode != Arrangement::Mode::automatic || (deadline_ && arrangement.layout() != last_layout_);
  if (has_chosen_) return false;
  if (!deadline_) deadline_ = time + kLiveTrial;
  has_chosen_ = !is_recording || time >= *deadline_;
  const Preset before = arrangement.preset;
  if (const Preset found = preset_for(snapshot, summary); found != Preset::general || has_chosen_)
    arrangement.preset = found;
  last_layout_ = arrangement.layout();
  return arrangement.preset != before;
}

}  // namespace kymo::viewer
