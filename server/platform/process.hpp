// The process that the server runs in: its identity, its environment, and its forks and exit.
#pragma once

#include <array>
#include <span>
#include <string_view>

#include "common/base/plain.hpp"

namespace kymo::server {

int process_id();
/// The name that the program was started by, without its folder. The program may write over it.
const char* invocation_name();
std::array<char, 256> host_name();
/// Returns false if the folder is unknown, or does not fit.
bool read_working_folder(std::span<char> folder);

/// Null if the variable is not set. It is always null in a set-user-id program, which must not let its caller choose
/// files and ports.
const char* environment_variable(const char* name);
void set_environment_variable(const char* name, const char* value);

/// Finds the launcher of a process that was started with a cleared environment, by the protocol in
/// common/format/rendezvous.hpp. If `kymo` has launched this process or an ancestor, calls `take` with the values that
/// it gave to KYMO_LAUNCHER and KYMO_SCHEDULING.
void find_launch_entry(Callback<std::string_view, std::string_view> take);

/// Makes each forked child a stream of its own.
void install_fork_handlers();
/// Call this from a library's destructor, to have `finish` called after all other destructors. Returns false where
/// that is not possible.
bool call_after_destructors(void (*finish)());

}  // namespace kymo::server
