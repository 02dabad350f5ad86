#include "client/record/channel.hpp"

#include <cerrno>

namespace kymo::record {

bool Channel::push_if_room(IngestMessage& delivery) {
  if (weight_ >= kMostWeight) return false;
  const size_t weight = weight_of(delivery);
  weight_ += weight;
  if (ring_.try_push(delivery)) return true;
  weight_ -= weight;
  return false;
}

bool Channel::try_push(IngestMessage& delivery) {
  if (!push_if_room(delivery)) {
    // Both sides exchange the flag, so either this second try sees the room, or the consumer sees the flag.
    was_full_.exchange(true);
    if (!push_if_room(delivery)) return false;
  }
  sem_post(&filled_);
  return true;
}

bool Channel::pop(IngestMessage& delivery, Nanos wait_time) {
  const timespec deadline = to_timespec(read_clock(CLOCK_MONOTONIC) + wait_time);
  while ((wait_time == kEndOfTime ? sem_wait(&filled_) : sem_clockwait(&filled_, CLOCK_MONOTONIC, &deadline)) != 0) {
    if (errno != EINTR) return false;
  }
  const bool popped = ring_.try_pop(delivery);
  if (popped) weight_ -= weight_of(delivery);
  if (weight_ <= kMostWeight / 2 && was_full_.exchange(false)) on_room();
  return popped;
}

}  // namespace kymo::record
