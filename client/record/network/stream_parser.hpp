#pragma once

#include <optional>
#include <vector>

#include "client/namespaces.hpp"
#include "common/base/result.hpp"
#include "common/format/chunk.hpp"
#include "common/format/records.hpp"

namespace kymo::record {

/// Turns the bytes of one connection into whole, verified chunks of a stream.
class StreamParser {
 public:
  /// Where the next bytes go.
  MutableBytes room();

  /// Parses `size` bytes that were put in `room()`, and moves the chunks that are now complete to `chunks`. An error
  /// ends the connection, but the chunks from the same call are valid.
  Status take(size_t size, std::vector<uint8_t>& chunks);

  /// A parser for a new connection to the same stream. It keeps only the position in the stream, `position()`.
  [[nodiscard]] StreamParser resumed() const;
  /// Whether both have begun with the stream of one server.
  [[nodiscard]] bool has_same_server(const StreamParser& other) const {
    return pid_ != 0 && pid_ == other.pid_ && start_ == other.start_;
  }

  /// The start time of the stream's process.
  [[nodiscard]] Nanos start() const { return start_; }
  [[nodiscard]] const StreamPosition& position() const { return position_; }
  [[nodiscard]] uint64_t site_bytes() const { return site_bytes_; }
  [[nodiscard]] Ending ending() const { return ending_; }
  [[nodiscard]] bool has_begun() const { return stage_ >= Stage::stream; }
  [[nodiscard]] bool has_ended() const { return stage_ == Stage::ended; }

  /// What the latest `take` has seen, for a ClockProbe.
  struct Timing {
    std::optional<ClockAnswer> answer;
    std::optional<Nanos> progress;
    bool ends_with_progress = false;
  } timing;

 private:
  enum class Stage { preamble, greeting, stream, ended };

  Status read_preamble(Bytes& rest);
  Status read_greeting(const Chunk& chunk);
  void follow(const Chunk& chunk);

  uint32_t pid_ = 0;
  Nanos start_ = 0;
  StreamPosition position_;
  uint64_t site_bytes_ = 0;
  Ending ending_ = Ending::none;
  Stage stage_ = Stage::preamble;
  std::vector<uint8_t> buffer_;
  size_t size_ = 0;
};

}  // namespace kymo::record
