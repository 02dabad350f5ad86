#pragma once

#include <cstdint>
#include <optional>

namespace kymo::hooks {

/// The program or a library, as the loader has mapped it.
struct Loaded {
  const uint8_t* frame_index;  // its .eh_frame_hdr, or null
};

/// The one that has that address, in its code or in its static storage. It allocates nothing, and from glibc 2.35 on it
/// takes no lock.
std::optional<Loaded> loaded_at(uintptr_t address);

}  // namespace kymo::hooks
