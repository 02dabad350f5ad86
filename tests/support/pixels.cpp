// Image helpers for the tests that compare rendered pictures.
#include "tests/support/pixels.hpp"

#include <png.h>

#include <algorithm>
#include <stdexcept>

namespace kymo::test {

Pixels Pixels::from_png(const std::string& bytes) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_memory(&image, bytes.data(), bytes.size()) == 0)
    throw std::runtime_error(image.message);
  image.format = PNG_FORMAT_BGRA;
  Pixels pixels{static_cast<int>(image.width), std::vector<uint32_t>(size_t{image.width} * image.height)};
  if (png_image_finish_read(&image, nullptr, pixels.colors.data(), 0, nullptr) == 0)
    throw std::runtime_error(image.message);
  for (uint32_t& color : pixels.colors) color &= 0xffffffU;
  return pixels;
}

double Pixels::count(uint32_t color) const {
  return static_cast<double>(std::count(colors.begin(), colors.end(), color));
}

double difference(const Pixels& one, const Pixels& other, int tolerance, int blur) {
  if (one.width != other.width || one.colors.size() != other.colors.size()) return 1;
  size_t different = 0;
  for (size_t first = 0; first + blur <= one.colors.size(); ++first) {
    int greatest = 0;
    for (const unsigned shift : {0U, 8U, 16U}) {
      int sum = 0;
      for (size_t index = first; index < first + blur; ++index)
        sum += static_cast<int>(one.colors[index] >> shift & 0xffU) -
               static_cast<int>(other.colors[index] >> shift & 0xffU);
      greatest = std::max(greatest, std::abs(sum));
    }
    different += greatest > tolerance * blur ? 1 : 0;
  }
  return static_cast<double>(different) / static_cast<double>(one.colors.size());
}

}  // namespace kymo::test
