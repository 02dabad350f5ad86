// A process may have several copies of the library, as in a program and its plugins. The first one serves them all,
// through this table. Copies may be of different releases, so entries are only ever added at its end.
#pragma once

#include <kymo/kymo.h>

#include <atomic>

namespace kymo::server {

struct Api {
  size_t size;
  decltype(&kymo_begin) begin;
  decltype(&kymo_begin_named) begin_named;
  decltype(&kymo_end) end;
  decltype(&kymo_zone_text) zone_text;
  decltype(&kymo_zone_number) zone_number;
  decltype(&kymo_zone_color) zone_color;
  decltype(&kymo_frame) frame;
  decltype(&kymo_counter_integer) counter_integer;
  decltype(&kymo_counter_real) counter_real;
  decltype(&kymo_message) message;
  decltype(&kymo_interrupt_begin) interrupt_begin;
  decltype(&kymo_interrupt_end) interrupt_end;
  decltype(&kymo_thread_name) thread_name;
  decltype(&kymo_start) start;
  decltype(&kymo_pause) pause;
  decltype(&kymo_resume) resume;
  decltype(&kymo_flush) flush;
  decltype(&kymo_stop) stop;
  decltype(&kymo_connections) connections;
  decltype(&kymo_snapshot) snapshot;
  decltype(&kymo_budget) budget;
  // Null in a static copy that no instrumented function has drawn the hooks into.
  void (*enter_function)(uintptr_t function, uintptr_t caller, uintptr_t place, uintptr_t stack);
  void (*leave_function)(uintptr_t function, uintptr_t caller, uintptr_t place, uintptr_t stack);
};

extern const Api kOwnApi;

extern constinit std::atomic<const Api*> serving_api;
const Api& find_serving_api();

inline const Api& api() {
  const Api* known = serving_api.load(std::memory_order_acquire);
  return known != nullptr ? *known : find_serving_api();
}

}  // namespace kymo::server
