// Gets the libraries that trace locks and memory into a program, or says why that cannot be done.
#pragma once

#include "client/ingest/target.hpp"

namespace kymo {

/// As the target's program will have it.
std::string variable_of(const Target& target, const std::string& name);

/// NAME=value for each that the program needs beyond the target's own. None if the target traces neither.
Result<std::vector<std::string>> variables_for_tracing(const Target& target);

}  // namespace kymo
