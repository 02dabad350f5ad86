#include "server/record/recording.hpp"

namespace kymo::server {

Recording::Recording(Arena& memory, const Settings& given, Bytes inherited_sites)
    : arena(memory),
      clock(memory.clock.start(given.system_clock)),
      sites(memory, inherited_sites),
      history(memory),
      lanes(memory, clock.uses_cycle_counter()),
      hitches(given, doorbell),
      encoder(lanes, clock, sites, history, hitches, given.min_duration),
      sightings(memory.sightings),
      settings(given),
      holds_(static_cast<uint32_t>(Hold::stopped) |
             (given.mode == Mode::on_demand ? static_cast<uint32_t>(Hold::nobody_connected) : 0)) {
  arena.min_duration = settings.min_duration;
  if (settings.scheduling == Scheduling::cores) lanes.start_noting_cores();
}

void Recording::set_hold(Hold hold, bool held) {
  const Lock lock(holds_mutex_);
  if (held && hold == Hold::paused && holds_ == 0) ++pauses;
  holds_ = held ? holds_ | static_cast<uint32_t>(hold) : holds_ & ~static_cast<uint32_t>(hold);
  lanes.set_recording(holds_ == 0, clock.read());
}

}  // namespace kymo::server
