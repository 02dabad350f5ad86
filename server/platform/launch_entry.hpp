// Finds the launcher of a process that was started with a cleared environment. common/format/rendezvous.hpp has the
// protocol.
#pragma once

#include <string_view>

#include "common/base/plain.hpp"

namespace kymo::server {

/// If `kymo` has launched this process or an ancestor, calls `take` with the values that it gave to KYMO_LAUNCHER and
/// KYMO_SCHEDULING.
void find_launch_entry(Callback<std::string_view, std::string_view> take);

}  // namespace kymo::server
