// Unwinds and names the frames of a HotSpot JVM on x86-64: interpreted, compiled and inlined ones, with their lines.
//
// All that is needed is read from the JVM's own structures, so it needs no flag, no agent and no frame pointers. A
// sample has a copy of the stack, and compiled code lasts much longer than it takes to look at it.
#pragma once

#include "client/symbols/runtimes/runtime.hpp"

namespace kymo::symbols::jvm {

bool is_in(const ElfFile& file);

std::unique_ptr<Runtime> open(const ElfFile& file, uint64_t bias, const RuntimeContext& context);
/// `address_of` gives the address of one of the JVM's exported variables.
std::unique_ptr<Runtime> open(std::function<uint64_t(const std::string&)> address_of, const RuntimeContext& context);

}  // namespace kymo::symbols::jvm
