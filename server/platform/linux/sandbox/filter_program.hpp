// Works out what a seccomp filter would answer, by running its classic BPF program.
#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <span>

#include "server/platform/linux/raw_call.hpp"

namespace kymo::server {

/// Returns the filter's SECCOMP_RET_ value for a call. A filter that the kernel would reject gives
/// SECCOMP_RET_KILL_PROCESS.
uint32_t run_filter(std::span<const sock_filter> program, long number, const CallArguments& arguments);

}  // namespace kymo::server
