#pragma once

#include <string_view>

#include "client/namespaces.hpp"
#include "common/base/result.hpp"

namespace kymo::analysis {

/// How a timeline is to be printed. It is here so that the command line can check it without loading the printer.
struct PrintOptions {
  enum class Format { png, svg, pdf };

  static constexpr int kLeastSide = 64;
  static constexpr int kGreatestSide = 32'767;
  static constexpr size_t kMostPages = 1000;
  static constexpr float kLeastScale = 0.5F;
  static constexpr float kGreatestScale = 8;

  int width = 1920;
  int height = 1080;
  float scale = 1;  // of text and rows
  bool is_light = false;
  int pages = 1;                // over which the time is divided
  bool has_all_tracks = false;  // those that do not fit go on further pages

  /// By its ending, in either case.
  static std::optional<Format> format_of(std::string_view path);
  /// Takes "WIDTHxHEIGHT".
  Status read_size(std::string_view text);
  [[nodiscard]] Status check() const;
};

}  // namespace kymo::analysis
