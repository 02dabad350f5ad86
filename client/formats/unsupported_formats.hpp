#pragma once

#include <optional>
#include <string>

#include "client/namespaces.hpp"

namespace kymo::formats {

/// Recognizes the start of a file in a format that Kymo knows but does not read. Returns what the format is, and how to
/// convert it.
std::optional<std::string> advice_on_format(std::string_view head);

}  // namespace kymo::formats
