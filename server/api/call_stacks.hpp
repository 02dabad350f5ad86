// Records the calling thread's native stack: on request, with an allocation, and at a crash.
#pragma once

#include "server/api/api.hpp"

namespace kymo::server {

void record_stack(const unwinding::Registers& caller);
void record_allocation_with_stack(kymo_site* site, const void* address, size_t size,
                                  const unwinding::Registers& caller);

/// For a signal handler, with the ucontext_t that it was given.
void record_crash(int signal, const void* context);

}  // namespace kymo::server
