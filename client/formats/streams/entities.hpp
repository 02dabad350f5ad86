#pragma once

#include <string>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::formats {

/// Escapes text for HTML, XML and SVG, also for use within an attribute's double quotes.
inline std::string escape_markup(std::string_view text) {
  std::string markup;
  for (const char letter : text) {
    switch (letter) {
      case '&': markup += "&amp;"; break;
      case '<': markup += "&lt;"; break;
      case '>': markup += "&gt;"; break;
      case '"': markup += "&quot;"; break;
      default: markup += letter;
    }
  }
  return markup;
}

}  // namespace kymo::formats
