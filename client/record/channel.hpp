// The queue from the network thread to the ingest thread.
#pragma once

#include <semaphore.h>

#include <functional>
#include <string>
#include <vector>

#include "client/record/session_state.hpp"
#include "common/base/ring.hpp"
#include "common/base/time.hpp"

namespace kymo::record {

/// What the network thread hands to the ingest thread.
struct IngestMessage {
  /// `source` announces one, `phase` changes its state, and `warning` has its text in `error`. `relayed` has the
  /// `symbols` and `attachment` chunks of a relay.
  enum class Kind : uint8_t { chunks, closed, done, source, phase, warning, relayed };

  Kind kind = Kind::chunks;
  uint64_t connection = 0;      // one for each stream
  std::vector<uint8_t> chunks;  // whole and verified
  std::string error;            // why the connection closed, if that was an error
  // For `done`: the launched program's pid, and the signal that killed it, or 0.
  int pid = 0;
  int signal = 0;
  Nanos time = now();   // when the chunks came; for `closed`, when the connection was last alive
  uint32_t source = 0;  // as in ConnectionState; 0 for the processes that are launched or watched on this machine
  // For `source`.
  std::string title;
  bool is_local = false;  // it is known to be on this machine
  ConnectionState::Phase phase{};
  bool is_relayed = false;  // as in SourceRecord
};

/// A lock-free ring of messages, with a semaphore for the consumer to sleep on and a callback to wake the producer.
class Channel {
 public:
  Channel() { sem_init(&filled_, 0, 0); }
  ~Channel() { sem_destroy(&filled_); }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  /// Never blocks. Returns false if the ring is full; `on_room` is then called once it is half empty.
  bool try_push(IngestMessage& delivery);

  /// Waits for a message. Returns false after the timeout, or never times out if that is kEndOfTime.
  bool pop(IngestMessage& delivery, Nanos wait_time);

  /// Called on the consuming thread. Set it before either thread starts.
  std::function<void()> on_room;

 private:
  /// A busy stream's messages have 256 KiB each. More than four would only add memory and delay when ingest falls
  /// behind. Hundreds of quiet streams need room for many small ones, since to stop reading them all is dear.
  static constexpr size_t kMostWeight = size_t{1} << 20U;
  static constexpr size_t kCapacity = 256;

  static size_t weight_of(const IngestMessage& delivery) { return delivery.chunks.size() + kMostWeight / kCapacity; }
  bool push_if_room(IngestMessage& delivery);

  Ring<IngestMessage, kCapacity> ring_;
  std::atomic<size_t> weight_ = 0;  // of the messages in the ring
  sem_t filled_{};
  std::atomic<bool> was_full_ = false;
};

}  // namespace kymo::record
