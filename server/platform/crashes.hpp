// Lets the server send everything before a crash takes its course. A launcher needs none of this.
#pragma once

#include <atomic>

namespace kymo::server {

class Service;

/// Installs handlers for the fatal signals that the program leaves at their default action.
void catch_crashes(const std::atomic<Service*>& service);
/// Restores the default action of the signals that `catch_crashes` handles.
void stop_catching_crashes();

/// Gives the calling thread an alternate signal stack, so that a stack overflow can be caught. Returns null if the
/// thread already has one, or if crashes are not caught.
void* add_signal_stack();
void drop_signal_stack(void* stack);

}  // namespace kymo::server
