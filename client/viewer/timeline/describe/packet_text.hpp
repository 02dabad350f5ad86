// A packet's payload, safe to print: as text where it is that, and otherwise in hexadecimal.
#pragma once

#include <string>

#include "client/namespaces.hpp"

namespace kymo::viewer {

/// The start of the payload, on one line.
std::string brief_packet(std::string_view payload);
std::string whole_packet(std::string_view payload);

}  // namespace kymo::viewer
