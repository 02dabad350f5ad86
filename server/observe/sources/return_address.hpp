// Turns a return address that was read from a stack into a plain code address.
#pragma once

#include <cstdint>

namespace kymo::sources {

/// Removes the signature that AArch64's pointer authentication puts in the upper bits of a saved return address.
inline uint64_t strip_signature(uint64_t address) {
#if defined(__aarch64__)
  // XPACLRI knows how many bits an address has here. A processor without pointer authentication ignores it.
  __asm__("mov x30, %0\n hint #7\n mov %0, x30" : "+r"(address) : : "x30");
#endif
  return address;
}

}  // namespace kymo::sources
