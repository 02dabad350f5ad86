// Tests the codec of frame images, and KYMO_FRAME_IMAGE.
#include <doctest/doctest.h>

#include "client/analysis/zones/frame_images.hpp"
#include "common/format/image.hpp"
#include "tests/server/annotations/annotated.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("images");

namespace {

using Rgba = std::array<uint8_t, 4>;

/// Five bits of red and of blue are this far from eight at most.
constexpr int kRoundingError = 5;

FrameImage painted(uint32_t width, uint32_t height, const std::function<Rgba(uint32_t, uint32_t)>& color_at) {
  FrameImage image{width, height, std::vector<uint8_t>(size_t{4} * width * height)};
  for (size_t pixel = 0; pixel < size_t{width} * height; ++pixel) {
    std::ranges::copy(color_at(static_cast<uint32_t>(pixel % width), static_cast<uint32_t>(pixel / width)),
                      &image.rgba[4 * pixel]);
  }
  return image;
}

FrameImage round_trip(const FrameImage& image) {
  std::vector<uint8_t> text(kMaxTextBytes);
  ByteWriter out(text);
  put_image({image.rgba.data(), image.width, image.height, ptrdiff_t{4} * image.width}, out);
  REQUIRE(out.ok());
  const CompressedImage compressed = CompressedImage::read(out.written()).value();
  FrameImage result{compressed.width, compressed.height, std::vector<uint8_t>(compressed.decoded_size())};
  compressed.decode(result.rgba);
  return result;
}

int greatest_error(const FrameImage& one, const FrameImage& other) {
  REQUIRE(one.width == other.width);
  REQUIRE(one.height == other.height);
  int greatest = 0;
  for (size_t index = 0; index < one.rgba.size(); ++index)
    greatest = std::max(greatest, std::abs(one.rgba[index] - other.rgba[index]));
  return greatest;
}

/// The size, and the strongest channel of the first and of the last pixel, as in "16x8 red green".
std::string summary_of(const std::shared_ptr<const FrameImage>& image) {
  if (image == nullptr) return "none";
  constexpr const char* kChannels[] = {" red", " green", " blue"};
  std::string text = std::to_string(image->width) + "x" + std::to_string(image->height);
  for (const uint8_t* pixel : {image->rgba.data(), &image->rgba[image->rgba.size() - 4]})
    text += kChannels[std::max_element(pixel, pixel + 3) - pixel];
  return text;
}

}  // namespace

TEST_CASE("flat colours and sharp edges come back to within the rounding of their channels") {
  const FrameImage flat = painted(64, 64, [](uint32_t x, uint32_t y) {
    const uint32_t tile = y / 4 * 16 + x / 4;
    return Rgba{static_cast<uint8_t>(tile), static_cast<uint8_t>(255 - tile), static_cast<uint8_t>(tile * 7), 255};
  });
  CHECK(greatest_error(round_trip(flat), flat) <= kRoundingError);
  const FrameImage stripes = painted(20, 12, [](uint32_t x, uint32_t y) {
    return (x + 2 * y) % 3 == 0 ? Rgba{250, 10, 30, 255} : Rgba{20, 200, 90, 255};
  });
  CHECK(greatest_error(round_trip(stripes), stripes) <= kRoundingError);
}

TEST_CASE("a gradient comes back to within one step between a block's four colours") {
  const FrameImage gradient = painted(64, 64, [](uint32_t x, uint32_t y) {
    const auto level = static_cast<uint8_t>(2 * (x + y));
    return Rgba{level, level, static_cast<uint8_t>(255 - level), 255};
  });
  // A channel spans 12 in one block.
  CHECK(greatest_error(round_trip(gradient), gradient) <= kRoundingError + 12 / 3);
}

TEST_CASE("the decoder reads both modes of a BC1 block") {
  const auto first_row_of = [](uint16_t first, uint16_t second) {
    const std::array<uint16_t, 4> block{first, second, 0b11'10'01'00, 0};
    std::array<uint8_t, 64> rgba{};
    CompressedImage::of(4, 4, bytes_of(block)).value().decode(rgba);
    return std::vector<int>{rgba[0], rgba[4], rgba[8], rgba[12]};
  };
  CHECK(first_row_of(0xf800, 0) == std::vector<int>{255, 0, 170, 85});
  CHECK(first_row_of(0, 0xf800) == std::vector<int>{0, 255, 127, 0});
}

TEST_CASE("a picture of any size fits one event, keeps its shape, and becomes opaque") {
  struct Sizes {
    uint32_t width, height, stored_width, stored_height;
  };
  const Sizes cases[] = {{1, 1, 4, 4},           {3, 5, 4, 8},         {7, 7, 4, 4},
                         {17, 9, 16, 8},         {180, 180, 180, 180}, {641, 479, 208, 156},
                         {1920, 1080, 240, 136}, {1, 50'000, 4, 8188}, {50'000, 1, 8188, 4}};
  for (const Sizes& sizes : cases) {
    CAPTURE(sizes.width);
    CAPTURE(sizes.height);
    const FrameImage result = round_trip(painted(sizes.width, sizes.height, [](uint32_t, uint32_t) {
      return Rgba{200, 100, 50, 0};
    }));
    const FrameImage expected = painted(sizes.stored_width, sizes.stored_height, [](uint32_t, uint32_t) {
      return Rgba{200, 100, 50, 255};
    });
    CHECK(greatest_error(result, expected) <= kRoundingError);
  }
}

TEST_CASE("a picture that is scaled down has each part in its place") {
  const auto quarters = [](uint32_t width, uint32_t height) {
    return painted(width, height, [=](uint32_t x, uint32_t y) {
      return Rgba{static_cast<uint8_t>(x < width / 2 ? 255 : 0), static_cast<uint8_t>(y < height / 2 ? 255 : 0), 0,
                  255};
    });
  };
  CHECK(greatest_error(round_trip(quarters(1920, 1080)), quarters(240, 136)) == 0);
}

TEST_CASE("an image whose size does not fit its data is refused") {
  const std::vector<uint8_t> blocks(16);
  CHECK(CompressedImage::of(8, 4, blocks));
  CHECK_FALSE(CompressedImage::of(4, 4, blocks));
  CHECK_FALSE(CompressedImage::of(8, 8, blocks));
  CHECK_FALSE(CompressedImage::of(16, 2, blocks));
  CHECK_FALSE(CompressedImage::of(0, 0, {}));
  CHECK_FALSE(CompressedImage::of(0x4000'0008, 4, blocks));  // fits only if the product wraps around
  CHECK_FALSE(CompressedImage::read(Bytes(blocks).first(3)));
}

TEST_CASE("a damaged image in a capture is no image, and without frames the latest image holds") {
  const std::array<uint16_t, 6> red{4, 4, 0xf800, 0xf800, 0, 0};
  StreamBuilder builder(1);
  builder.event(0, EventKind::packet, kImageName, 10, 0, as_text(bytes_of(red)), kImageUnit);
  builder.event(0, EventKind::packet, kImageName, 50, 0, "damaged", kImageUnit);
  builder.finish(100);
  LiveCapture live;
  live.catch_up(builder.bytes());
  Reader reader(live.capture);
  CHECK(summary_of(image_at(reader, *live.capture.snapshot(), 5)) == "none");
  CHECK(summary_of(image_at(reader, *live.capture.snapshot(), 40)) == "4x4 red red");
  CHECK(summary_of(image_at(reader, *live.capture.snapshot(), 60)) == "none");
}

TEST_CASE("a program's images belong to their frames, and a call with no pixels records nothing") {
  const auto recording = Annotated::whole("images");
  CHECK(info(recording->path).warnings == "");
  const std::shared_ptr<Capture> capture = must_open(recording->path);
  Reader reader(*capture);
  Words found;
  const std::vector<Point> boundaries = points_in(reader, series_named(*capture, SeriesKind::frames, "frame"), {}, 6);
  found.reserve(boundaries.size());
  for (const Point& boundary : boundaries)
    found.push_back(summary_of(image_at(reader, *capture->snapshot(), boundary.time)));
  REQUIRE(found.size() == 6);
  CHECK(found[0] == "16x8 red green");
  CHECK(found[1] == "16x8 green red");  // given from the bottom up
  CHECK(found[2] == "8x8 blue green");  // given two frames later, with its own time
  CHECK(found[3] == "none");
  CHECK(found[4] == "none");
  CHECK(found[5] == "240x136 blue green");
  CHECK(series_named(*capture, SeriesKind::images, kImageName).total.count == 4);
}
