// One end of the conversation of relay_protocol.hpp: chunks in both directions, on descriptors that never block.
#pragma once

#include <poll.h>

#include "client/capture/storage/file.hpp"
#include "client/record/ssh/relay_protocol.hpp"
#include "common/format/chunk.hpp"

namespace kymo::record {

/// The descriptors on which a loop sleeps. Each part of the loop adds its own, and afterwards tries what it can do.
class PollSet {
 public:
  void add(const File& file, short events) { entries_.push_back({file.descriptor(), events, 0}); }
  /// Sleeps until one of them is ready, or for at most that long, and empties the set.
  void wait(Nanos longest);

 private:
  std::vector<pollfd> entries_;
};

/// Lets any thread end a loop's sleep.
class LoopWakeup {
 public:
  LoopWakeup();

  void wake() const;
  void clear() const;
  [[nodiscard]] const File& file() const { return file_; }

 private:
  File file_;
};

/// The message that a chunk is, or none if the chunk is of Kymo's own format.
inline std::optional<RelayMessage> message_of(const Chunk& chunk) {
  return chunk.header.flags == kOfRelay ? std::optional(static_cast<RelayMessage>(chunk.header.kind)) : std::nullopt;
}

/// Only one thread may use it.
class RelayLink {
 public:
  enum class Side { near, far };
  enum class Fault { none, closed, damaged, no_greeting, not_reading };

  /// The far side sends the greeting, and the near side skips all that comes before it.
  RelayLink(Side side, File input, File output);

  // These queue what `flush` then sends.
  void send(RelayMessage message, const auto& write_body) {
    Buffer chunk;
    chunk.put_bytes(bytes_of(ChunkHeader{}));
    write_body(chunk);
    seal_chunk(chunk.written(), static_cast<ChunkKind>(message), 0, kOfRelay);
    send_chunk(chunk.written());
  }
  void send(RelayMessage message) {
    send(message, [](Buffer&) {});
  }
  void send_chunk(Bytes chunk) { unsent_.insert(unsent_.end(), chunk.begin(), chunk.end()); }

  /// Writes as much as the peer has room for, with a heartbeat if one is due.
  void flush();
  [[nodiscard]] size_t count_unsent() const { return unsent_.size(); }
  /// Tells the peer that nothing more will come.
  void close_output();

  /// Reads some of what has arrived. The chunks that `next` has returned become invalid.
  void receive();
  /// The next whole and verified chunk, which may have come before a fault.
  std::optional<Chunk> next();
  void watch(PollSet& set, bool wants_input = true) const;

  [[nodiscard]] const std::optional<RelayGreeting>& greeting() const { return greeting_; }
  [[nodiscard]] Fault fault() const { return fault_; }
  /// For how long `receive` has found nothing. Time in which this process did not call it hardly counts.
  [[nodiscard]] Nanos silence() const { return silence_; }

 private:
  void find_greeting();

  File input_;
  File output_;
  std::optional<RelayGreeting> greeting_;
  Fault fault_ = Fault::none;
  std::vector<uint8_t> unsent_;
  std::vector<uint8_t> received_;  // the bytes from `first_` to `last_` have not been taken yet
  size_t first_ = 0;
  size_t last_ = 0;
  size_t skipped_ = 0;  // before the greeting
  Nanos silence_ = 0;
  Nanos listened_at_ = now();
  Nanos beaten_at_ = now();
};

}  // namespace kymo::record
