// The small picture of a frame: a `packet` event whose site has kImageUnit. Its text is the width and the height in 16
// bits each, both multiples of 4, and then the pixels as BC1 (DXT1) blocks, from the top row down.
#pragma once

#include <optional>

#include "common/base/bytes.hpp"
#include "common/format/format.hpp"

namespace kymo {

constexpr const char* kImageUnit = "image";
constexpr const char* kImageName = "frame image";
constexpr size_t kImageBlockBytes = 8;  // for 4 by 4 pixels

/// Pixels of four bytes each: red, green, blue and one that is ignored.
struct Pixels {
  const uint8_t* top_row = nullptr;
  uint32_t width = 0;
  uint32_t height = 0;
  ptrdiff_t stride = 0;  // the bytes from one row to the one below it, which may be negative
};

/// Writes the picture in at most kMaxTextBytes, scaled down if that is necessary. `pixels` must not be empty.
void put_image(const Pixels& pixels, ByteWriter& out);

struct CompressedImage {
  uint32_t width = 0;
  uint32_t height = 0;
  Bytes blocks;

  /// None unless the sizes fit each other.
  static std::optional<CompressedImage> of(uint32_t width, uint32_t height, Bytes blocks);
  static std::optional<CompressedImage> read(Bytes text);

  [[nodiscard]] size_t decoded_size() const { return size_t{4} * width * height; }
  /// Writes `decoded_size()` bytes of opaque RGBA.
  void decode(MutableBytes rgba) const;
};

}  // namespace kymo
