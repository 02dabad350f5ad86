// The exit watcher: a thread that ends the process after the main thread has called pthread_exit. Such a process ends
// with its last thread, so the server's thread would keep it alive. Nor may the server's thread be the last: exit would
// then run without the program's descriptors, which it has to flush. The exit watcher has those descriptors. It waits
// until only it and the server's thread are left, and calls exit as the C library would have. Calls to these functions
// must not overlap.
#pragma once

namespace kymo::server {

/// Promises that `note_thread_end` will be called for the main thread. That cannot be promised where another thread
/// loaded the library.
void note_main_is_watched();
void note_thread_end();
/// Starts the exit watcher if the main thread has ended. `server_thread` is the id of the server's running thread.
/// Returns false if an exit watcher is needed and cannot be started.
bool start_exit_watcher(int server_thread);
/// Resets this state in a forked child, which has no exit watcher.
void forget_exit_watcher();

}  // namespace kymo::server
