#include "client/viewer/timeline/describe/packet_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "client/capture/model/text.hpp"
#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {
namespace {

bool is_text(std::string_view payload) {
  const auto is_binary = [](unsigned char byte) { return byte < ' ' && std::isspace(byte) == 0; };
  return std::none_of(payload.begin(), payload.end(), is_binary) && valid_utf8(payload) == payload;
}

std::string in_hexadecimal(std::string_view payload, size_t most) {
  std::string text;
  for (const char byte : payload.substr(0, most))
    text += fmt::format("{}{:02x}", text.empty() ? "" : " ", static_cast<uint8_t>(byte));
  return payload.size() > most ? text + " …" : text;
}

}  // namespace

std::string brief_packet(std::string_view payload) {
  return payload.empty() ? "(empty)" : is_text(payload) ? one_line(payload) : in_hexadecimal(payload, 32);
}

std::string whole_packet(std::string_view payload) {
  return payload.empty() ? "(empty)" : is_text(payload) ? printable(payload) : in_hexadecimal(payload, SIZE_MAX);
}

}  // namespace kymo::viewer
