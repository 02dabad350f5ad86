// Gives different functions of one name the shortest names that tell them apart.
//
// A name gains only what it needs, from this list and in this order. Nothing but a script's line depends on line
// numbers, so an edit elsewhere in a file does not change a name.
//
//   Mesh::Impl::load           outer classes and namespaces
//   scale(int)                 parameters
//   clamp [T = int]            template arguments
//   update (audio/util.c)      the end of the file's path, or of the module's if the file is not known
//   init (libaudio.so)         the module
//   run (app.js:12)            the line, for an imported function without a signature
//   main()::<lambda()> #2      its position among the rest, in the order of the source
#pragma once

#include "client/capture/model/function_identity.hpp"

namespace kymo::capture {

/// Whether a function of this name is renamed even when it is the only one, because the name says nothing.
bool is_placeholder_name(std::string_view name);

/// The name to show for each site. All sites must have the same `name`.
std::vector<std::string> distinct_names(std::span<const FunctionSite> sites);

}  // namespace kymo::capture
