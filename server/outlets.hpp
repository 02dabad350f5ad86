// The two readers that the server opens itself. Each returns a descriptor, or -1 after a line on standard error.
#pragma once

#include "server/settings.hpp"

namespace kymo::server {

/// A file that is taken, by an ancestor or by a process that is still writing it, gets the pid added to its name.
int open_output(const Settings& settings);

/// `token` is set to the one that the launcher expects.
int connect_to_launcher(const Settings& settings, std::string_view& token);

}  // namespace kymo::server
