#include "server/record/recording.hpp"

namespace kymo::server {

Recording::Recording(Arena& memory, const Settings& given, Bytes inherited_sites)
    : arena(memory),
      clock(memory.clock.start(given.system_clock)),
      sites(memory, inherited_sites),
      history(memory),
      lanes(memory, clock.uses_cycle_counter()),
      hitches(given, wakeup),
      encoder(lanes, clock, sites, history, hitches, given.min_duration),
      observation_queue(memory.observation_queue),
      settings(given),
      pause_reasons_(static_cast<uint32_t>(PauseReason::stopped) |
                     (given.mode == Mode::on_demand ? static_cast<uint32_t>(PauseReason::nobody_connected) : 0)) {
  arena.min_duration = settings.min_duration;
  if (settings.scheduling == Scheduling::cores) lanes.start_noting_cores();
}

void Recording::set_paused_for(PauseReason reason, bool is_set) {
  const Lock lock(pause_mutex_);
  if (is_set && reason == PauseReason::paused && pause_reasons_ == 0) ++pauses;
  pause_reasons_ =
      is_set ? pause_reasons_ | static_cast<uint32_t>(reason) : pause_reasons_ & ~static_cast<uint32_t>(reason);
  lanes.set_recording(pause_reasons_ == 0, clock.read());
}

}  // namespace kymo::server
