// Finds the module that an address belongs to.
#pragma once

#include <cstdint>
#include <optional>

#include "server/platform/linux/linkage.hpp"

namespace kymo::unwinding {

using server::AddressRange;

/// The program or a library, as the loader has mapped it.
struct LoadedModule {
  const uint8_t* frame_index;  // its .eh_frame_hdr, or null
};

/// The module that contains `address`, in its code or in its static storage. It allocates nothing, and from glibc 2.35
/// on it takes no lock.
std::optional<LoadedModule> loaded_at(uintptr_t address);

}  // namespace kymo::unwinding
