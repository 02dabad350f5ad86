// Finds the module that an address belongs to.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace kymo::hooks {

/// A half-open range: it includes `start`, but not `end`.
struct AddressRange {
  uintptr_t start = 0;
  uintptr_t end = 0;

  [[nodiscard]] bool contains(uintptr_t address) const { return address - start < end - start; }

  /// Grows to cover `other` too.
  void include(AddressRange other) {
    *this = start == end ? other : AddressRange{std::min(start, other.start), std::max(end, other.end)};
  }
};

/// The program or a library, as the loader has mapped it.
struct LoadedModule {
  const uint8_t* frame_index;  // its .eh_frame_hdr, or null
};

/// The module that contains `address`, in its code or in its static storage. It allocates nothing, and from glibc 2.35
/// on it takes no lock.
std::optional<LoadedModule> loaded_at(uintptr_t address);

}  // namespace kymo::hooks
