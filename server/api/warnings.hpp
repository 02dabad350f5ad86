// The server's lines on standard error.
#pragma once

namespace kymo::server {

/// Writes one line, after "kymo: ". `%m` is the text for errno. Nothing is written unless standard error is still the
/// file that it was when the library was loaded: a daemon may have data of its own there. Needs a SignalGuard.
__attribute__((format(printf, 1, 2))) void warn(const char* format, ...);

/// Notes which file standard error is, for the check in `warn`.
void note_standard_error();

/// For the server's thread, which does not have the program's descriptors: its lines wait for `pass_on_warnings`.
void defer_warnings();
/// Writes the deferred lines. Call it on a thread of the program. It costs nothing while there are none.
void pass_on_warnings();
/// Discards the parent's deferred lines, in a forked child.
void forget_warnings();

}  // namespace kymo::server
