// Gets the libraries that trace locks and memory, or that sample, into a program, or says why that cannot be done.
#pragma once

#include "client/record/target.hpp"

namespace kymo::record {

/// As the target's program will have it.
std::string variable_of(const Target& target, const std::string& name);

/// One of Kymo's libraries. In the build tree they are in lib beside bin, and in a prefix wherever that system keeps
/// libraries.
Result<std::string> find_library(const std::string& name);

/// Why the target's program might come to harm by a preloaded library, or empty.
std::string obstacle_to_sampler(const Target& target);

/// NAME=value for each that the program needs beyond the target's own. None if the target traces neither.
Result<std::vector<std::string>> variables_for_tracing(const Target& target);

}  // namespace kymo::record
