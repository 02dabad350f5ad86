// Source files and machine code that a capture carries, so that it needs neither the sources nor the binaries.
#pragma once

#include <optional>
#include <string>

#include "client/capture/storage/store.hpp"
#include "common/base/buffer.hpp"

namespace kymo::capture {

constexpr uint32_t kMaxAttachments = 65536;

/// Says what an `attachment` chunk has, and where the chunk is.
struct Attachment {
  enum class Kind : uint8_t { source, code };

  Kind kind = Kind::source;
  std::string name;      // a file's path as the sites have it, or a module
  uint64_t address = 0;  // of a function's start in its module
  uint64_t size = 0;     // of the file or the function
  Extent extent;

  /// Appends a whole chunk to `out`.
  void write(Bytes contents, Buffer& out) const;
  /// Reads the head of a chunk's body, and leaves `in` at the packed contents.
  static Attachment read(ByteReader& in, Extent extent);
  /// None if the chunk is damaged.
  [[nodiscard]] std::optional<std::vector<uint8_t>> contents(const Store& store) const;
};

}  // namespace kymo::capture
