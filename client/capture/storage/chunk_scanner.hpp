#pragma once

#include <algorithm>
#include <functional>
#include <optional>

#include "client/capture/storage/store.hpp"
#include "common/format/chunk.hpp"

namespace kymo::capture {

/// Reads a store's chunks in order, and skips damaged bytes.
class ChunkScanner {
 public:
  ChunkScanner(const Store& store, uint64_t start) : store_(store), end_(store.size()), position_(start) {}

  /// Called before the read window moves, which invalidates the chunks that `next` has returned.
  std::function<void()> before_moving;

  /// Reads the next chunk, or returns false at the end. If bytes were skipped on the way, `skipped` says what was wrong
  /// with them.
  bool next(Chunk& chunk, uint64_t& offset, std::optional<Problem>& skipped) {
    const uint64_t start = position_;
    // As long as each skipped header leads to the next, the headers tell what kind of data is skipped.
    uint64_t expected = start;
    Problem problem = Problem::rebuilt_index;
    for (; position_ < end_; ++position_) {
      const bool is_framed = frame_chunk(peek(sizeof(ChunkHeader)), chunk) != ChunkCheck::damaged;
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
  /// False headers may each claim much of the file. The bytes that are read to check them are limited to this multiple
  /// of the file's size plus the current position.
  static constexpr uint64_t kReadings = 8;

  bool is_whole(uint64_t size, Chunk& chunk) {
    if (size > end_ - position_ || wasted_ + size > kReadings * (end_ + position_)) return false;
    if (parse_chunk(peek(size), chunk) == ChunkCheck::ok) return true;
    wasted_ += size;
    return false;
  }

  /// The bytes from the current position on: at least `size`, unless the store ends sooner.
  Bytes peek(uint64_t size) {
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
