#include "common/format/image.hpp"

#include <algorithm>

namespace kymo {
namespace {

using Rgb = std::array<int, 3>;
using Tile = std::array<Rgb, 16>;

constexpr size_t kImageHeadBytes = 2 * sizeof(uint16_t);
constexpr uint64_t kMostTiles = (kMaxTextBytes - kImageHeadBytes) / kImageBlockBytes;

uint16_t to_565(const Rgb& color) {
  return static_cast<uint16_t>((color[0] * 31 + 127) / 255 << 11 | (color[1] * 63 + 127) / 255 << 5 |
                               (color[2] * 31 + 127) / 255);
}

Rgb from_565(int color) {
  return {(color >> 11) * 255 / 31, (color >> 5 & 63) * 255 / 63, (color & 31) * 255 / 31};
}

std::array<Rgb, 4> colors_of_tile(uint16_t first, uint16_t second) {
  std::array<Rgb, 4> colors{from_565(first), from_565(second)};
  for (size_t channel = 0; channel < 3; ++channel) {
    const int one = colors[0][channel];
    const int other = colors[1][channel];
    colors[2][channel] = first > second ? (2 * one + other) / 3 : (one + other) / 2;
    colors[3][channel] = first > second ? (one + 2 * other) / 3 : 0;
  }
  return colors;
}

int squared_distance(const Rgb& left, const Rgb& right) {
  int sum = 0;
  for (size_t channel = 0; channel < 3; ++channel)
    sum += (left[channel] - right[channel]) * (left[channel] - right[channel]);
  return sum;
}

template <size_t Count>
const Rgb& farthest_from(const Rgb& color, const std::array<Rgb, Count>& colors) {
  const Rgb* farthest = colors.data();
  for (const Rgb& each : colors) {
    if (squared_distance(each, color) > squared_distance(*farthest, color)) farthest = &each;
  }
  return *farthest;
}

/// The block's two colours are two of its pixels that lie far apart.
void put_tile(const Tile& tile, ByteWriter& out) {
  const Rgb& one = farthest_from(tile[0], tile);
  const std::array<uint16_t, 2> ends{to_565(one), to_565(farthest_from(one, tile))};
  const uint16_t first = std::max(ends[0], ends[1]);
  const uint16_t second = std::min(ends[0], ends[1]);
  const std::array<Rgb, 4> colors = colors_of_tile(first, second);
  uint32_t indices = 0;
  for (size_t pixel = 0; pixel < tile.size() && first != second; ++pixel) {
    uint32_t best = 0;
    for (uint32_t index = 1; index < colors.size(); ++index) {
      if (squared_distance(colors[index], tile[pixel]) < squared_distance(colors[best], tile[pixel])) best = index;
    }
    indices |= best << (2 * pixel);
  }
  out.put_bytes(bytes_of(first));
  out.put_bytes(bytes_of(second));
  out.put_bytes(bytes_of(indices));
}

/// One pixel of the picture at `width` by `height`. It is the mean of four, so a large picture costs no more.
Rgb scaled_pixel(const Pixels& pixels, uint64_t width, uint64_t height, uint64_t column, uint64_t row) {
  Rgb sum{};
  for (const uint64_t down : {1U, 3U}) {
    const uint8_t* line =
        pixels.top_row + static_cast<ptrdiff_t>((4 * row + down) * pixels.height / (4 * height)) * pixels.stride;
    for (const uint64_t across : {1U, 3U}) {
      const uint8_t* pixel = line + (4 * column + across) * pixels.width / (4 * width) * 4;
      for (size_t channel = 0; channel < 3; ++channel) sum[channel] += pixel[channel];
    }
  }
  return {sum[0] / 4, sum[1] / 4, sum[2] / 4};
}

}  // namespace

void put_image(const Pixels& pixels, ByteWriter& out) {
  const auto rows_for = [&](uint64_t columns) {
    return std::clamp<uint64_t>((columns * pixels.height + pixels.width / 2) / pixels.width, 1, kMostTiles);
  };
  uint64_t columns = std::clamp<uint64_t>(pixels.width / 4, 1, kMostTiles);
  while (columns * rows_for(columns) > kMostTiles) --columns;
  const uint64_t width = 4 * columns;
  const uint64_t height = 4 * rows_for(columns);
  for (const uint64_t size : {width, height}) out.put_bytes(bytes_of(static_cast<uint16_t>(size)));
  for (uint64_t top = 0; top < height; top += 4) {
    for (uint64_t left = 0; left < width; left += 4) {
      Tile tile;
      for (size_t pixel = 0; pixel < tile.size(); ++pixel)
        tile[pixel] = scaled_pixel(pixels, width, height, left + pixel % 4, top + pixel / 4);
      put_tile(tile, out);
    }
  }
}

std::optional<CompressedImage> CompressedImage::of(uint32_t width, uint32_t height, Bytes blocks) {
  const bool fits = width % 4 == 0 && height % 4 == 0 && uint64_t{width} * height / 2 == blocks.size();
  if (!fits || blocks.empty()) return std::nullopt;
  return CompressedImage{width, height, blocks};
}

std::optional<CompressedImage> CompressedImage::read(Bytes text) {
  if (text.size() < kImageHeadBytes) return std::nullopt;
  return of(load<uint16_t>(text.data()), load<uint16_t>(&text[2]), text.subspan(kImageHeadBytes));
}

void CompressedImage::decode(MutableBytes rgba) const {
  const uint8_t* block = blocks.data();
  for (size_t top = 0; top < height; top += 4) {
    for (size_t left = 0; left < width; left += 4, block += kImageBlockBytes) {
      const std::array<Rgb, 4> colors = colors_of_tile(load<uint16_t>(block), load<uint16_t>(block + 2));
      for (size_t pixel = 0; pixel < 16; ++pixel) {
        const Rgb& color = colors[load<uint32_t>(block + 4) >> (2 * pixel) & 3U];
        uint8_t* to = &rgba[4 * ((top + pixel / 4) * width + left + pixel % 4)];
        for (size_t channel = 0; channel < 3; ++channel) to[channel] = static_cast<uint8_t>(color[channel]);
        to[3] = UINT8_MAX;
      }
    }
  }
}

}  // namespace kymo
