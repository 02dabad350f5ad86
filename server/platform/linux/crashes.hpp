// Lets the server send everything before a crash takes its course. A launcher needs none of this.
#pragma once

#include <atomic>

namespace kymo::server {

class Service;

/// Handles those of the fatal signals that the program leaves to their default.
void catch_crashes(const std::atomic<Service*>& service);
/// Gives those back.
void stop_catching_crashes();

/// So that the calling thread's stack may overflow. Null if it has one, or crashes are not caught.
void* add_signal_stack();
void drop_signal_stack(void* stack);

}  // namespace kymo::server
