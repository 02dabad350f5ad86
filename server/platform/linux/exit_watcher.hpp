// A process whose main thread has called pthread_exit ends with its last thread, and the server's must not count. Nor
// may that be the last: exit would then run without the program's descriptors. So a heir, which has them, waits until
// only the two are left, and calls exit as the C library would have. Callers take turns.
#pragma once

namespace kymo::server {

/// `note_thread_end` will be called for the main thread. It is not where another thread loaded the library.
void note_main_is_watched();
void note_thread_end();
/// For when the server's thread runs, whose id this is. It does nothing while the main thread lives. Returns false if a
/// heir is needed and cannot be had.
bool start_exit_watcher(int server_thread);
/// In a forked child.
void forget_exit_watcher();

}  // namespace kymo::server
