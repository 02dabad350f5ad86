// Lets the server run in a program that was built with ThreadSanitizer.
#pragma once

namespace kymo::server {

/// Whether the program was built with ThreadSanitizer.
bool has_thread_sanitizer();
/// ThreadSanitizer cannot see the atomics of a library that was built without it, so it is told to ignore the server's
/// thread.
void hide_from_thread_sanitizer(bool is_hidden);

}  // namespace kymo::server
