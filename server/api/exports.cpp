// The exported functions, and how they find the copy of the library that serves the process.
//
// The first copy to be loaded serves. Later copies pass every call on to it.

#include <charconv>

#include "server/api/api.hpp"
#include "server/api/event_fields.hpp"
#include "server/api/runtime.hpp"
#include "server/platform/loader.hpp"
#include "server/platform/sandbox.hpp"
#include "server/platform/signals.hpp"

namespace kymo::server {

[[gnu::used]] constinit std::atomic<const Api*> serving_api = nullptr;

namespace {

// 101 is the earliest priority that programs may use.
__attribute__((constructor(101))) void at_load() {
  // Changing the loader's tables takes mprotect, as starting a thread does.
  if (&api() == &kOwnApi && !is_switched_off() && may_use(Feature::threads)) bind_wrapped_calls();
}

/// A serving copy without attributes never gives the site an id, and so never gets an event from the inline path.
void pass_attribute(kymo_site* site, uint32_t owner, uint64_t id, const AttributeValue& value) {
  if (api().size > offsetof(Api, attribute)) api().attribute(site, owner, id, value);
}

}  // namespace

const Api& find_serving_api() {
  const LibraryCopies copies = find_library_copies();
  if (copies.serving != nullptr) return *(serving_api = copies.serving);
  // Before the first system call that a filter might forbid.
  if (!is_switched_off()) examine_unknown_filters();
  const SignalGuard signal_guard;
  // What follows may call a malloc that the program has put zones in.
  kymo_lane_v1* const lane = never_record_this_thread();
  serving_api = &kOwnApi;
  prepare_process();
  // The server's thread and handlers would outlive a plugin that is unloaded.
  pin_module(copies.own_path);
  kymo_thread_v1 = lane;
  return kOwnApi;
}

}  // namespace kymo::server

using kymo::AttributeValue;
using kymo::server::api;
using kymo::server::api_with_parameters;
using kymo::server::api_with_tracks;
using kymo::server::pass_attribute;

uint32_t kymo_begin(kymo_site* site, int scoped) {
  return api().begin(site, scoped);
}

uint32_t kymo_begin_named(kymo_site* site, const char* name, size_t size, int scoped) {
  return api().begin_named(site, name, size, scoped);
}

void kymo_end(uint32_t scope) {
  api().end(scope);
}

void kymo_stack() {
  if (api().size > offsetof(kymo::server::Api, stack)) api().stack(KYMO_CALLER);
}

void kymo_allocate_with_stack(kymo_site* site, const void* address, size_t size) {
  if (api().size <= offsetof(kymo::server::Api, allocate_with_stack)) return api().allocate(site, address, size);
  api().allocate_with_stack(site, address, size, KYMO_CALLER);
}

void kymo_zone_text(const char* text, size_t size) {
  api().zone_text(text, size);
}

void kymo_zone_name(const char* name, size_t size) {
  api_with_parameters() != nullptr ? api().zone_name(name, size) : api().zone_text(name, size);
}

kymo_site* kymo_find_site(const kymo_site* like) {
  return api_with_parameters() != nullptr ? api().find_site(like) : api().named_site(like->name, like->unit);
}

void kymo_frame_image(const void* pixels, uint32_t width, uint32_t height, int is_bottom_up, int64_t time) {
  if (const auto* serving = api_with_parameters()) serving->frame_image(pixels, width, height, is_bottom_up, time);
}

int64_t kymo_parameter(const char* name, uint32_t kind, int64_t initial) {
  return api_with_parameters() != nullptr ? api().parameter(name, kind, initial) : initial;
}

uint32_t kymo_parameter_wait(uint32_t seen, int64_t timeout) {
  return (api_with_parameters() != nullptr ? api() : kymo::server::kOwnApi).parameter_wait(seen, timeout);
}

void kymo_discard(kymo_site* site) {
  record_extension(api(), site, kymo::Extension::discard);
}

void kymo_zone_number(int64_t number) {
  api().zone_number(number);
}

void kymo_zone_color(uint32_t color) {
  api().zone_color(color);
}

void kymo_arg_integer(kymo_site* site, uint32_t owner, uint64_t id, int64_t value) {
  pass_attribute(site, owner, id, AttributeValue::of_integer(value));
}

void kymo_arg_unsigned(kymo_site* site, uint32_t owner, uint64_t id, uint64_t value) {
  if (value <= INT64_MAX) return kymo_arg_integer(site, owner, id, static_cast<int64_t>(value));
  std::array<char, 20> digits;
  const char* end = std::to_chars(digits.begin(), digits.end(), value).ptr;
  kymo_arg_text(site, owner, id, digits.data(), static_cast<size_t>(end - digits.data()));
}

void kymo_arg_real(kymo_site* site, uint32_t owner, uint64_t id, double value) {
  pass_attribute(site, owner, id, AttributeValue::of_real(value));
}

void kymo_arg_boolean(kymo_site* site, uint32_t owner, uint64_t id, int value) {
  pass_attribute(site, owner, id, AttributeValue::of_boolean(value != 0));
}

void kymo_arg_text(kymo_site* site, uint32_t owner, uint64_t id, const char* text, size_t size) {
  pass_attribute(site, owner, id, AttributeValue::of_text(kymo::server::text_of(text, size)));
}

void kymo_frame(kymo_site* site) {
  api().frame(site);
}

void kymo_counter_integer(kymo_site* site, int64_t value) {
  api().counter_integer(site, value);
}

void kymo_counter_real(kymo_site* site, double value) {
  api().counter_real(site, value);
}

void kymo_message(const char* text, size_t size, uint32_t color) {
  api().message(text, size, color);
}

kymo_interrupt kymo_interrupt_begin(kymo_site* site) {
  return api().interrupt_begin(site);
}

void kymo_interrupt_end(const kymo_interrupt* interrupt) {
  api().interrupt_end(interrupt);
}

void kymo_thread_name(const char* name) {
  api().thread_name(name);
}

int kymo_start(void) {
  return api().start();
}

void kymo_pause(void) {
  api().pause();
}

void kymo_resume(void) {
  api().resume();
}

void kymo_flush(void) {
  api().flush();
}

void kymo_stop(void) {
  api().stop();
}

int kymo_connections(void) {
  return api().connections();
}

int kymo_snapshot(const char* title) {
  return api().snapshot(title);
}

void kymo_budget(const char* name, int64_t nanoseconds) {
  api().budget(name, nanoseconds);
}

kymo_site* kymo_named_site(const char* name, const char* unit) {
  return api().named_site(name, unit);
}

void kymo_state(kymo_site* site, const char* value, size_t size) {
  api().state(site, value, size);
}

void kymo_digital(kymo_site* site, int level, int64_t time) {
  api().digital(site, level, time);
}

void kymo_analog(kymo_site* site, double value, int64_t time) {
  api().analog(site, value, time);
}

void kymo_packet(kymo_site* site, const void* data, size_t size, int64_t time) {
  api().packet(site, data, size, time);
}

void kymo_span(kymo_site* site, uint64_t id, uint32_t phase) {
  api().span(site, id, phase);
}

void kymo_flow(kymo_site* site, uint64_t id, uint32_t phase) {
  api().flow(site, id, phase);
}

void kymo_lock(kymo_site* site, const volatile void* address, uint32_t step) {
  api().lock(site, address, step);
}

void kymo_lock_wait(kymo_site* site, const volatile void* address, uint32_t flags) {
  api().lock_wait(site, address, flags);
}

void kymo_lock_waited(void) {
  api().lock_waited();
}

void kymo_lock_notify(kymo_site* site, const volatile void* address) {
  api().lock_notify(site, address);
}

void kymo_allocate(kymo_site* site, const void* address, size_t size) {
  api().allocate(site, address, size);
}

void kymo_free(kymo_site* site, const void* address) {
  api().free(site, address);
}

void kymo_task_create(kymo_task* task, const char* name) {
  api().task_create(task, name);
}

void kymo_task_enter(kymo_task* task) {
  api().task_enter(task);
}

void kymo_task_leave(void) {
  api().task_leave();
}

void kymo_task_ready(kymo_task* task) {
  api().task_ready(task);
}

void kymo_task_destroy(kymo_task* task) {
  api().task_destroy(task);
}

void kymo_track_create(kymo_track* track, const char* name, uint32_t kind, double tick, uint32_t bits) {
  if (const auto* serving = api_with_tracks()) serving->track_create(track, name, kind, tick, bits);
}
void kymo_track_calibrate(kymo_track* track, uint64_t ticks, int64_t before, int64_t after) {
  if (const auto* serving = api_with_tracks()) serving->track_calibrate(track, ticks, before, after);
}
uint64_t kymo_track_submit(kymo_track* track) {
  const auto* serving = api_with_tracks();
  return serving != nullptr ? serving->track_submit(track) : 0;
}
void kymo_track_zone(kymo_track* track, kymo_site* site, uint64_t begin, uint64_t end, uint64_t submission,
                     uint32_t level, const char* name, size_t size) {
  if (const auto* serving = api_with_tracks())
    serving->track_zone(track, site, begin, end, submission, level, name, size);
}
void kymo_track_complete(kymo_track* track, int64_t time) {
  if (const auto* serving = api_with_tracks()) serving->track_complete(track, time);
}
void kymo_track_fault(kymo_track* track, uint32_t fault, uint64_t submission) {
  if (const auto* serving = api_with_tracks()) serving->track_fault(track, fault, submission);
}
void kymo_gpu_wait(kymo_site* site, uint32_t what) {
  record_extension(api(), site, kymo::Extension::gpu_wait, what);
}
void kymo_gpu_waited(kymo_site* site) {
  record_extension(api(), site, kymo::Extension::gpu_waited);
}
int64_t kymo_now(void) {
  return kymo::server::read_program_clock();
}

const kymo::server::Api* kymo_api_v1() {
  return &api();
}
