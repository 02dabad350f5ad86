// Gets the libraries that trace locks, memory and the GPU, or that sample, into a program, or says why that cannot be
// done.
#pragma once

#include "client/record/target.hpp"

namespace kymo::record {

/// The value that an environment variable will have in the target's program.
std::string variable_of(const Target& target, const std::string& name);

/// The path of one of Kymo's libraries. In the build tree they are in lib beside bin, and in an installed prefix they
/// are in the system's folder for libraries.
Result<std::string> find_library(const std::string& name);

/// Why preloading the sampler might fail or harm the target's program, or empty.
std::string obstacle_to_sampler(const Target& target);

/// The file of the target's program, or for a script that of its interpreter. Empty if there is none.
std::string file_of_program(const Target& target);

/// The environment variables (NAME=value) that --locks, --memory and --gpu need. Empty if the target has none of them.
Result<std::vector<std::string>> variables_for_tracing(const Target& target);

}  // namespace kymo::record
