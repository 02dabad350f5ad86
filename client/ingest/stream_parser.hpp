#pragma once

#include <vector>

#include "common/chunk.hpp"
#include "common/result.hpp"

namespace kymo {

/// Turns the bytes of one connection into whole, verified chunks of a stream.
class StreamParser {
 public:
  /// With a token, the peer must first say hello with it, as a launched process does.
  explicit StreamParser(std::string expected_token = {}) : expected_token_(std::move(expected_token)) {}

  /// Where the next bytes go.
  MutableBytes room();

  /// Takes `size` bytes that were put in `room()`, and moves the chunks that are now whole to `chunks`.
  /// An error ends the connection, but the chunks that came with it are good.
  Status take(size_t size, std::vector<uint8_t>& chunks);

  [[nodiscard]] bool has_begun() const { return stage_ >= Stage::stream; }
  [[nodiscard]] bool has_ended() const { return stage_ == Stage::ended; }

 private:
  enum class Stage { preamble, greeting, stream, ended };

  Status read_preamble(Bytes& rest);
  Status read_greeting(const Chunk& chunk);

  std::string expected_token_;
  Stage stage_ = Stage::preamble;
  std::vector<uint8_t> buffer_;
  size_t size_ = 0;
};

}  // namespace kymo
