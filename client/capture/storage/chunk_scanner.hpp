#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "client/capture/storage/store.hpp"
#include "common/format/chunk.hpp"

namespace kymo::capture {

/// Reads a store's chunks in order, and steps over damage.
class ChunkScanner {
 public:
  ChunkScanner(const Store& store, uint64_t start) : store_(store), end_(store.size()), position_(start) {}

  /// Called before the chunks that it has given cease to be valid.
  std::function<void()> before_moving;

  /// Returns false at the end. `skipped` says what the bytes were, if any, between the last chunk and this or the end.
  bool next(Chunk& chunk, uint64_t& offset, std::optional<Problem>& skipped) {
    const uint64_t start = position_;
    // As far as the headers lead from one to the next, they say what is skipped.
    uint64_t expected = start;
    Problem problem = Problem::rebuilt_index;
    for (; position_ < end_; ++position_) {
      const bool is_framed = frame_chunk(look(sizeof(ChunkHeader)), chunk) != ChunkCheck::damaged;
      const ChunkHeader header = chunk.header;
      const uint64_t size = sizeof header + header.size;
      if (is_framed && is_whole(size, chunk)) {
        if (position_ != expected) problem = Problem::damaged_chunk;
        skipped = position_ != start ? std::optional(problem) : std::nullopt;
        offset = std::exchange(position_, position_ + size);
        return true;
      }
      if (position_ != expected || header.magic != kChunkMagic) continue;
      expected += size;
      if (!is_framed && problem == Problem::rebuilt_index) problem = Problem::large_chunk;
      if (is_framed && (!is_index(header.kind) || header.kind > ChunkKind::footer)) problem = Problem::damaged_chunk;
    }
    if (problem != Problem::large_chunk || expected != end_) problem = Problem::cut_file;
    skipped = position_ != start ? std::optional(problem) : std::nullopt;
    return false;
  }

 private:
  static constexpr size_t kWindowBytes = size_t{4} << 20U;
  /// False headers may each claim much of the file. Checking them may take so many readings of all of it, and as many
  /// again of what lies behind.
  static constexpr uint64_t kReadings = 8;

  bool is_whole(uint64_t size, Chunk& chunk) {
    if (size > end_ - position_ || wasted_ + size > kReadings * (end_ + position_)) return false;
    if (parse_chunk(look(size), chunk) == ChunkCheck::ok) return true;
    wasted_ += size;
    return false;
  }

  /// The bytes at the position: at least `size` of them, if there are so many.
  Bytes look(uint64_t size) {
    if (position_ + std::min(size, end_ - position_) > window_start_ + window_.size()) {
      if (before_moving) before_moving();
      window_start_ = position_;
      window_.resize(std::min(std::max<uint64_t>(size, kWindowBytes), end_ - position_));
      if (!store_.read(position_, window_)) std::fill(window_.begin(), window_.end(), 0);
    }
    return Bytes(window_).subspan(position_ - window_start_);
  }

  const Store& store_;
  uint64_t end_;
  uint64_t position_;
  uint64_t wasted_ = 0;
  uint64_t window_start_ = 0;
  std::vector<uint8_t> window_;
};

}  // namespace kymo::capture
