// What this machine allows. Each probe makes the system calls itself, so that a fault in Kymo cannot skip its own
// tests.
#pragma once

#include <string>

namespace kymo::test {

// For an ordinary user, even where the tests are root.
bool has_perf_events();
/// Whether those can also tell how many records they have lost, as from Linux 6.0 on.
bool has_perf_loss_counts();
/// Whether a process may trace its own child, as a debugger does.
bool has_ptrace();
/// Whether a process may make a user namespace, and other namespaces within it.
bool has_user_namespaces();
bool has_io_uring();

bool has_two_cores();
/// Whether the signal of a CPU-time timer waits for the end of a system call.
bool has_timer_task_work();

/// Records that a test case, or a part of one, has not run. ctest lists those at its end, and CI fails on any that it
/// does not expect. Cases with `doctest::skip` are recorded without this.
void note_skip(const std::string& what);

}  // namespace kymo::test
