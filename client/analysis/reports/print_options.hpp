#pragma once

#include <string_view>

#include "client/namespaces.hpp"
#include "common/base/result.hpp"

namespace kymo::analysis {

/// Options for printing a timeline. They are in this layer so that the command line can check them without loading the
/// printing code.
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
  bool has_all_tracks = false;  // tracks that do not fit go on further pages

  /// The format that the path's extension names, ignoring case.
  static std::optional<Format> format_of(std::string_view path);
  /// Takes "WIDTHxHEIGHT".
  Status read_size(std::string_view text);
  [[nodiscard]] Status check() const;
};

}  // namespace kymo::analysis
