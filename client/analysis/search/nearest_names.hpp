// Suggests what a user may have meant by a name that does not exist.
#pragma once

#include <string>
#include <vector>

#include "client/namespaces.hpp"

namespace kymo::analysis {

/// "; the nearest are 'a', 'b', 'c'", which ends an error's message and is safe to print. Empty without `names`.
std::string nearest_names(std::string_view wanted, const std::vector<std::string_view>& names);

inline std::string nearest_names(std::string_view wanted, const std::vector<std::string>& names) {
  return nearest_names(wanted, std::vector<std::string_view>(names.begin(), names.end()));
}

}  // namespace kymo::analysis
