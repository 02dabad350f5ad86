// The files of machine code in this process, for sites that the client is to name.
#pragma once

#include <cstdint>

namespace kymo::server {

struct ModuleAddress {
  const char* module = "";  // as observation.hpp has it
  const char* path = "";
  uint64_t address = 0;  // within the module
};

// These two need a SignalGuard.

/// Converts `address` to an address within the module that contains the address `code`.
ModuleAddress to_module_address(uintptr_t address, uintptr_t code);
/// Adds a site for a module address, and returns its id << 8. The calling thread must have a lane.
uint32_t add_site(const ModuleAddress& location, const char* unit = "");

/// Calls `to_module_address` and `add_site`, under a SignalGuard of its own. Returns the site's id.
uint32_t add_address_site(uintptr_t address, uintptr_t code, const char* unit);
void forget_modules();

}  // namespace kymo::server
