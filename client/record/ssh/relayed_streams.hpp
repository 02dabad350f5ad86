// On the near side: sorts the chunks that a relay sends into messages for the ingest thread, and bounds them, since the
// far side is not trusted.
#pragma once

#include "client/record/channel.hpp"
#include "common/base/result.hpp"
#include "common/format/chunk.hpp"

namespace kymo::record {

/// A message's `connection` is the far side's number of the stream plus 1, or 0 if it belongs to none.
class RelayedStreams {
 public:
  /// Takes a chunk of Kymo's own format, which has arrived at `time`. An error says what the far side has done wrong.
  Status take(const Chunk& chunk, Nanos time);
  void warn(std::string text);
  /// Ends all streams. `error` may be empty, and `time` is when the connection was last alive.
  void close(const std::string& error, Nanos time);

  [[nodiscard]] bool has_streams() const { return count_ != 0; }

  std::vector<IngestMessage> messages;  // for the caller to take

 private:
  void add(IngestMessage::Kind kind, uint64_t connection, const Chunk& chunk, Nanos time);

  size_t count_ = 0;
  size_t attached_bytes_ = 0;
  size_t warnings_ = 0;
};

}  // namespace kymo::record
