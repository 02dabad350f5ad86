#pragma once

#include <semaphore.h>

#include <functional>
#include <string>
#include <vector>

#include "client/namespaces.hpp"
#include "common/base/ring.hpp"
#include "common/base/time.hpp"

namespace kymo::record {

/// What the network thread hands to the ingest thread.
struct IngestMessage {
  enum class Kind : uint8_t { chunks, closed, done };

  Kind kind = Kind::chunks;
  uint64_t connection = 0;
  std::vector<uint8_t> chunks;  // whole and verified
  std::string error;            // why it closed, if that was a fault
  // When it is done: the launched program, and the signal that it died of, or 0.
  int pid = 0;
  int signal = 0;
  Nanos time = now();  // when a connection that has closed was last there
};

/// The lock-free ring between those two threads, and the means for each to sleep.
class Channel {
 public:
  Channel() { sem_init(&filled_, 0, 0); }
  ~Channel() { sem_destroy(&filled_); }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// Never waits. After it has returned false, `on_room` is called as soon as there is room.
  bool try_push(IngestMessage& delivery);

  /// Returns false when nothing came within `patience`. kEndOfTime waits for ever.
  bool pop(IngestMessage& delivery, Nanos patience);

  /// Called on the consuming thread. Set it before either thread starts.
  std::function<void()> on_room;

 private:
  /// A busy stream's deliveries have 256 KiB. More of them would only be memory and delay, whenever ingest falls
  /// behind.
  static constexpr size_t kCapacity = 4;

  Ring<IngestMessage, kCapacity> ring_;
  sem_t filled_{};
  std::atomic<bool> was_full_ = false;
};

}  // namespace kymo::record
