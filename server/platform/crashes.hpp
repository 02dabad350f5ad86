// Records the stack of a crash, and lets the server send everything before the crash takes its course.
#pragma once

#include <atomic>

namespace kymo::server {

class Service;

/// Installs handlers for the fatal signals that the program leaves at their default action. Without `sends_events`,
/// they only record the stack, which is enough for a launcher, since that reads the events from the dead process's
/// memory.
void catch_crashes(const std::atomic<Service*>& service, bool sends_events);
/// Restores the default action of the signals that `catch_crashes` handles.
void stop_catching_crashes();

/// Gives the calling thread an alternate signal stack, so that a stack overflow can be caught. Returns null if the
/// thread already has one, or if crashes are not caught.
void* add_signal_stack();
void drop_signal_stack(void* stack);

}  // namespace kymo::server
