// Opens the sinks: the output file, snapshots and the launcher's socket. Each function returns a descriptor, or -1
// after a line on standard error.
#pragma once

#include "server/api/settings.hpp"

namespace kymo::server {

/// Opens KYMO_OUTPUT. A file that is taken, by an ancestor or by a process that is still writing it, gets the pid added
/// to its name.
int open_output(const Settings& settings);

/// Creates a snapshot's file, with the first number after `number` that is free.
int open_snapshot(const Settings& settings, int& number);

/// Connects to the launcher, says hello, and hands over `mapping` unless that is -1. `interval` is set to how long the
/// launcher can wait.
int connect_to_launcher(const Settings& settings, int mapping, Nanos& interval);

}  // namespace kymo::server
