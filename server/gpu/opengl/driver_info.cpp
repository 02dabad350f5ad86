#include "server/gpu/opengl/driver_info.hpp"

#include <algorithm>

namespace kymo::gpu::opengl {
namespace {

// From the OpenGL registry.
constexpr uint32_t kExtensions = 0x1F03;
constexpr uint32_t kExtensionCount = 0x821D;

}  // namespace

std::string_view text_of(Loader loader, uint32_t what) {
  const char* (*get_string)(uint32_t) = nullptr;
  load(get_string, loader, "glGetString");
  const char* text = get_string != nullptr ? get_string(what) : nullptr;
  return text != nullptr ? text : "";
}

int version_in(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  return text.size() >= 3 ? (text[0] - '0') * 10 + (text[2] - '0') : 0;
}

/// A core context takes the old way of asking as an error.
std::string extensions_of(Loader loader, int version) {
  if (version < 30) return " " + std::string(text_of(loader, kExtensions)) + " ";
  void (*get_integer)(uint32_t, int32_t*) = nullptr;
  const char* (*get_string)(uint32_t, uint32_t) = nullptr;
  load(get_integer, loader, "glGetIntegerv");
  load(get_string, loader, "glGetStringi");
  int32_t count = 0;
  if (get_integer != nullptr && get_string != nullptr) get_integer(kExtensionCount, &count);
  std::string all = " ";
  for (int32_t index = 0; index < count; ++index) {
    if (const char* name = get_string(kExtensions, index)) all.append(name).push_back(' ');
  }
  return all;
}

}  // namespace kymo::gpu::opengl
