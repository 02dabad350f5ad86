// Lets the server run in a program that was built with ThreadSanitizer.
#pragma once

namespace kymo::server {

/// Whether the program was built with ThreadSanitizer.
bool has_thread_sanitizer();
/// ThreadSanitizer cannot see the atomics of a library that was built without it, so it is told to ignore the server's
/// thread.
void hide_from_thread_sanitizer(bool is_hidden);

/// Tell ThreadSanitizer that what a thread did before it released `object` happens before what the next one does after
/// it acquires it. It cannot see a futex, nor the library's atomics.
void announce_release(void* object);
void announce_acquire(void* object);

}  // namespace kymo::server
