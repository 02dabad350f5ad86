// The modules that are loaded in the process: the program, its libraries and its plugins.
#pragma once

#include <cstdint>

#include "common/format/observation.hpp"

namespace kymo::server {

struct Api;

struct LibraryCopies {
  const Api* serving = nullptr;  // the first `serving_api` that is set in any copy
  const char* own_path = "";     // of the module that holds this copy; empty if that is the program
};
/// Searches all modules for copies of Kymo's library, including those that export no symbols.
LibraryCopies find_library_copies();

/// Keeps a loaded module from ever being unloaded. An empty path is the program, which needs nothing.
void pin_module(const char* path);

/// Observes, as a `mapping`, the range of code that contains `address`. Needs Feature::reading_files, and much stack.
void observe_module_at(uintptr_t address, Observe observe);

}  // namespace kymo::server
