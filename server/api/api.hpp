// A process may have several copies of the library, as in a program and its plugins. The first one serves them all,
// through this table. Copies may be of different releases, so entries are only ever added at its end.
#pragma once

#include <kymo/kymo.h>

#include <atomic>
#include <cstddef>

#include "common/format/attribute.hpp"
#include "server/platform/call_stacks.hpp"
#include "server/platform/sandbox.hpp"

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
  // Null in a static copy if no instrumented function has made the linker include the hooks.
  void (*enter_function)(uintptr_t function, uintptr_t caller, uintptr_t hook_return, uintptr_t stack);
  void (*leave_function)(uintptr_t function, uintptr_t caller, uintptr_t hook_return, uintptr_t stack);
  decltype(&kymo_named_site) named_site;
  decltype(&kymo_state) state;
  decltype(&kymo_digital) digital;
  decltype(&kymo_analog) analog;
  decltype(&kymo_packet) packet;
  decltype(&kymo_span) span;
  decltype(&kymo_flow) flow;
  decltype(&kymo_lock) lock;
  decltype(&kymo_lock_wait) lock_wait;
  decltype(&kymo_lock_waited) lock_waited;
  decltype(&kymo_lock_notify) lock_notify;
  decltype(&kymo_allocate) allocate;
  decltype(&kymo_free) free;
  decltype(&kymo_task_create) task_create;
  decltype(&kymo_task_enter) task_enter;
  decltype(&kymo_task_leave) task_leave;
  decltype(&kymo_task_ready) task_ready;
  decltype(&kymo_task_destroy) task_destroy;

  // For the preloaded libraries. A `path` is that of format.hpp.

  /// False while nothing is recorded, and when it is the library itself that has called for a lock or for memory.
  bool (*may_trace)();
  /// Whether any thread's events are being recorded.
  bool (*is_recording)();
  /// Adds a site for `address`, in the module that contains the address `code`. Returns its id, or 0.
  uint32_t (*add_address_site)(uintptr_t address, uintptr_t code, const char* unit);
  /// Drops the cached address ranges of modules. Call it after a module has been unloaded.
  void (*forget_modules)();
  /// Records the start of a wait. Unless it is 0, the site id `lock_site` names the lock instead of `site`. Returns
  /// false, and then needs no `lock_waited`, within a wait that the program records itself.
  bool (*trace_wait)(kymo_site* site, uint32_t lock_site, uintptr_t address, uint32_t flags, uint32_t thread,
                     int64_t least, const uint8_t* path, size_t size);
  void (*trace_allocation)(kymo_site* site, uintptr_t address, uint64_t bytes, uint64_t count, const uint8_t* path,
                           size_t size);

  // The first release's table ends here. Whoever calls a later entry must first see that `size` covers it.

  /// Makes a call that server/platform/linux/sandbox/wrapped_calls.cpp has caught, and returns the kernel's result.
  long (*system_call)(const ProgramCall& call);
  /// Does what a first event would. Unlike `start`, it takes no thread that the program may need, and is true whenever
  /// events are being kept.
  bool (*prepare_recording)();
  /// Records an EventKind::extension with three fields.
  void (*extension)(kymo_site* site, Extension extension, uint64_t first, uint64_t second, uint64_t third);

  decltype(&kymo_track_create) track_create;
  decltype(&kymo_track_calibrate) track_calibrate;
  decltype(&kymo_track_submit) track_submit;
  decltype(&kymo_track_zone) track_zone;
  decltype(&kymo_track_complete) track_complete;
  decltype(&kymo_track_fault) track_fault;

  void (*stack)(const unwinding::Registers& caller);
  void (*allocate_with_stack)(kymo_site* site, const void* address, size_t size, const unwinding::Registers& caller);

  void (*attribute)(kymo_site* site, uint32_t owner, uint64_t id, const AttributeValue& value);

  decltype(&kymo_zone_name) zone_name;
  decltype(&kymo_find_site) find_site;
  decltype(&kymo_frame_image) frame_image;
  decltype(&kymo_parameter) parameter;
  decltype(&kymo_parameter_wait) parameter_wait;
};

constexpr size_t kFirstApiBytes = offsetof(Api, system_call);

/// The greatest size of a `path`.
constexpr size_t kMaxPathBytes = 1024;

extern const Api kOwnApi;

extern constinit std::atomic<const Api*> serving_api;
const Api& find_serving_api();

inline const Api& api() {
  const Api* known = serving_api.load(std::memory_order_acquire);
  return known != nullptr ? *known : find_serving_api();
}

/// The serving copy's table, or null if that is of a release without `kymo_track`.
inline const Api* api_with_tracks() {
  return api().size > offsetof(Api, track_fault) ? &api() : nullptr;
}

/// The serving copy's table, or null if that is of a release without parameters.
inline const Api* api_with_parameters() {
  return api().size > offsetof(Api, parameter_wait) ? &api() : nullptr;
}

/// Returns false if the copy that serves the process is of a release without extensions.
inline bool record_extension(const Api& serving, kymo_site* site, Extension extension, uint64_t first = 0,
                             uint64_t second = 0, uint64_t third = 0) {
  if (serving.size <= offsetof(Api, extension)) return false;
  serving.extension(site, extension, first, second, third);
  return true;
}

}  // namespace kymo::server

/// `api()`, for the preloaded libraries.
extern "C" KYMO_API_ const kymo::server::Api* kymo_api_v1();
