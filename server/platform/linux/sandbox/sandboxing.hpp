// Lets the program enter namespaces and install seccomp filters while the server runs.
#pragma once

#include "common/base/plain.hpp"
#include "server/platform/features.hpp"

namespace kymo::server {

/// What to do if the server's connections cannot be kept open without its thread.
enum class WhenBusy { stop, give_up };
/// Ends the server's thread, does the work, and starts another. It does nothing where there is no such thread.
void without_server_thread(WhenBusy when_busy, Callback<> work);
/// Gives up whatever a new seccomp filter forbids, and then has `install` called.
void around_new_filter(Features forbidden, bool is_for_all_threads, Callback<> install);

}  // namespace kymo::server
