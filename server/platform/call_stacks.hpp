// Records the calling thread's native stack: on request, with an allocation, and at a crash.
#pragma once

#include <kymo/kymo.h>

namespace kymo::unwinding {

/// The registers of a function while it calls another.
struct Registers {
  uintptr_t resume;  // the address to which the call returns
  uintptr_t stack;
  uintptr_t frame;
};

/// The Registers of the current function's caller. A macro, since inlining would make it unclear which that is.
#define KYMO_CALLER                                                                       \
  (::kymo::unwinding::Registers{reinterpret_cast<uintptr_t>(__builtin_return_address(0)), \
                                reinterpret_cast<uintptr_t>(__builtin_dwarf_cfa()),       \
                                *static_cast<const uintptr_t*>(__builtin_frame_address(0))})

}  // namespace kymo::unwinding

namespace kymo::server {

void record_stack(const unwinding::Registers& caller);
void record_allocation_with_stack(kymo_site* site, const void* address, size_t size,
                                  const unwinding::Registers& caller);

/// For a signal handler, with the ucontext_t that it was given.
void record_crash(int signal, const void* context);

}  // namespace kymo::server
