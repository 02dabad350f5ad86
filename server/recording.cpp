#include "server/recording.hpp"

#include <sys/eventfd.h>

namespace kymo::server {

bool Doorbell::open() {
  if (descriptor_ < 0) descriptor_ = move_high(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  return descriptor_ >= 0;
}

void Doorbell::ring() {
  if (asleep_.exchange(false)) eventfd_write(descriptor_, 1);
}

void Doorbell::answer(bool rung) {
  asleep_ = false;
  eventfd_t count = 0;
  if (rung) eventfd_read(descriptor_, &count);
}

Recording::Recording(Arena& memory, const Settings& given)
    : arena(memory),
      clock(memory, given.system_clock),
      sites(memory),
      history(memory),
      lanes(memory, clock.uses_cycle_counter()),
      encoder(lanes, clock, sites, history, given.min_duration),
      sightings(memory.sightings),
      settings(given),
      holds_(static_cast<uint32_t>(Hold::stopped)) {
  if (settings.scheduling == Scheduling::cores) lanes.start_noting_cores();
}

void Recording::set_hold(Hold hold, bool held) {
  const Lock lock(holds_mutex_);
  if (held && hold == Hold::paused && holds_ == 0) ++pauses;
  holds_ = held ? holds_ | static_cast<uint32_t>(hold) : holds_ & ~static_cast<uint32_t>(hold);
  lanes.set_recording(holds_ == 0, clock.read());
}

}  // namespace kymo::server
