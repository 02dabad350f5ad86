#include "client/analysis/reports/print_options.hpp"

#include <strings.h>

#include <algorithm>
#include <sstream>

namespace kymo::analysis {

std::optional<PrintOptions::Format> PrintOptions::format_of(std::string_view path) {
  const std::string ending(path.substr(std::min(path.rfind('.'), path.size())));
  for (const auto& [name, format] : {std::pair{".png", Format::png}, {".svg", Format::svg}, {".pdf", Format::pdf}}) {
    if (strcasecmp(ending.c_str(), name) == 0) return format;
  }
  return std::nullopt;
}

Status PrintOptions::read_size(std::string_view text) {
  std::istringstream in{std::string(text)};
  int across = 0;
  int down = 0;
  char cross = 0;
  in >> across >> cross >> down;
  if (in.fail() || in >> cross || (cross != 'x' && cross != 'X') || std::min(across, down) < kLeastSide ||
      std::max(across, down) > kGreatestSide) {
    return Error{"'" + std::string(text) + "' is not WIDTHxHEIGHT with each from 64 to 32767"};
  }
  width = across;
  height = down;
  return {};
}

Status PrintOptions::check() const {
  if (pages < 1 || static_cast<size_t>(pages) > kMostPages) return Error{"the number of pages must be from 1 to 1,000"};
  if (!(scale >= kLeastScale && scale <= kGreatestScale)) return Error{"the scale must be from 0.5 to 8"};
  if (static_cast<float>(std::min(width, height)) < kLeastSide * scale)
    return Error{"the picture is too small for that scale"};
  return {};
}

}  // namespace kymo::analysis
