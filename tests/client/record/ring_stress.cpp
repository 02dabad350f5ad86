// A stress test of the ring and the channel, for ThreadSanitizer. Prints how many values came through each, intact and
// in order.
#include <cstdio>
#include <thread>

#include "client/record/channel.hpp"

using namespace kymo;
using namespace kymo::record;

namespace {

constexpr uint64_t kValues = 100'000;

IngestMessage numbered(uint64_t number) {
  return {IngestMessage::Kind::chunks, number, std::vector<uint8_t>(number % 50, static_cast<uint8_t>(number)), {}};
}

uint64_t count_if_right(const IngestMessage& delivery, uint64_t number) {
  return delivery.connection == number && delivery.chunks == numbered(number).chunks ? 1 : 0;
}

/// Nothing but the ring orders these two threads.
uint64_t through_ring() {
  Ring<IngestMessage, 8> ring;
  const std::jthread producer([&] {
    for (uint64_t number = 0; number < kValues; ++number) {
      for (IngestMessage delivery = numbered(number); !ring.try_push(delivery);) std::this_thread::yield();
    }
  });
  uint64_t right = 0;
  for (uint64_t number = 0; number < kValues; ++number) {
    IngestMessage delivery;
    while (!ring.try_pop(delivery)) std::this_thread::yield();
    right += count_if_right(delivery, number);
  }
  return right;
}

/// Both sides sleep here, so a lost wake-up hangs it.
uint64_t through_channel() {
  Channel channel;
  sem_t room;
  sem_init(&room, 0, 0);
  channel.on_room = [&] { sem_post(&room); };
  const std::jthread producer([&] {
    for (uint64_t number = 0; number < kValues; ++number) {
      for (IngestMessage delivery = numbered(number); !channel.try_push(delivery);) sem_wait(&room);
    }
  });
  uint64_t right = 0;
  IngestMessage delivery;
  for (uint64_t number = 0; number < kValues && channel.pop(delivery, kEndOfTime); ++number)
    right += count_if_right(delivery, number);
  return right;
}

}  // namespace

int main() {
  std::printf("%lu\n", through_ring());
  std::printf("%lu\n", through_channel());
}
