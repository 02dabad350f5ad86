// Whether events can be timed with the processor's cycle counter.
#pragma once

namespace kymo::server {

/// True if the counter runs at a constant rate, and the system has not caught it misbehaving.
bool cycle_counter_is_trustworthy();

}  // namespace kymo::server
