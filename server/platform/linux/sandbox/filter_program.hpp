// Works out what a seccomp filter would answer, by running its classic BPF program.
#pragma once

#include <linux/filter.h>

#include <cstdint>
#include <span>

#include "server/platform/linux/raw_call.hpp"

namespace kymo::server {

/// One of the SECCOMP_RET_ values. A program that the kernel would reject kills.
uint32_t run_filter(std::span<const sock_filter> program, long number, const CallArguments& arguments);

}  // namespace kymo::server
