// The exported functions, and how they find the copy of the library that serves the process.
//
// A program need not export its symbols to its plugins, so each copy has an ELF note that leads to its `serving_api`.
// Later copies find the first copy by that note, and pass every call on to it.
#include <dlfcn.h>
#include <link.h>

#include "server/api/api.hpp"
#include "server/api/runtime.hpp"
#include "server/platform/linux/sandbox/seccomp.hpp"
#include "server/platform/linux/sandbox/wrapped_calls.hpp"

// A static program has no plugins, and should not get the loader for this.
#pragma weak dlopen

namespace kymo::server {

[[gnu::used]] constinit std::atomic<const Api*> serving_api = nullptr;

namespace {

struct Note {
  ElfW(Nhdr) header;
  char owner[8];
  int32_t distance;  // from this field
};
constexpr Note kNote{{5, sizeof(int32_t), 1}, "Kymo", 0};

__asm__(
    ".pushsection .note.kymo, \"a\", %note\n"
    ".balign 4\n"
    ".long 5, 4, 1\n"
    ".asciz \"Kymo\"\n"
    ".balign 4\n"
    ".long _ZN4kymo6server11serving_apiE - .\n"
    ".popsection");

struct Search {
  const Api* found = nullptr;
  const char* own_path = "";
};

int search_module(dl_phdr_info* module, size_t /*size*/, void* data) {
  Search& search = *static_cast<Search*>(data);
  for (const ElfW(Phdr) & segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto* notes = reinterpret_cast<const uint8_t*>(module->dlpi_addr + segment.p_vaddr);
    for (size_t at = 0; at + sizeof(Note) <= segment.p_memsz; at += alignof(Note)) {
      if (std::memcmp(notes + at, &kNote, offsetof(Note, distance)) != 0) continue;
      const uint8_t* field = notes + at + offsetof(Note, distance);
      const auto* theirs = reinterpret_cast<const std::atomic<const Api*>*>(field + load<int32_t>(field));
      if (theirs == &serving_api) search.own_path = module->dlpi_name;
      if (search.found == nullptr) search.found = theirs->load();
    }
  }
  return 0;
}

// 101 is the earliest priority that programs may use.
__attribute__((constructor(101))) void at_load() {
  // Changing the loader's tables takes mprotect, as starting a thread does.
  if (&api() == &kOwnApi && !is_switched_off() && may_use(Feature::threads)) bind_wrapped_calls();
}

}  // namespace

const Api& find_serving_api() {
  Search search;
  dl_iterate_phdr(search_module, &search);
  if (search.found != nullptr) return *(serving_api = search.found);
  // Before the first system call that a filter might forbid.
  if (!is_switched_off()) examine_unknown_filters();
  const SignalGuard signal_guard;
  // What follows may call a malloc that the program has put zones in.
  kymo_lane_v1* const lane = never_record_this_thread();
  serving_api = &kOwnApi;
  prepare_process();
  // Pins this module in memory: the server's thread and handlers would outlive a plugin that is unloaded.
  if (search.own_path[0] != '\0' && &dlopen != nullptr)
    dlopen(search.own_path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  kymo_thread_v1 = lane;
  return kOwnApi;
}

}  // namespace kymo::server

using kymo::server::api;

uint32_t kymo_begin(kymo_site* site, int scoped) {
  return api().begin(site, scoped);
}

uint32_t kymo_begin_named(kymo_site* site, const char* name, size_t size, int scoped) {
  return api().begin_named(site, name, size, scoped);
}

void kymo_end(uint32_t scope) {
  api().end(scope);
}

void kymo_zone_text(const char* text, size_t size) {
  api().zone_text(text, size);
}

void kymo_zone_number(int64_t number) {
  api().zone_number(number);
}

void kymo_zone_color(uint32_t color) {
  api().zone_color(color);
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

int64_t kymo_now(void) {
  return kymo::read_clock(CLOCK_MONOTONIC_RAW);
}

const kymo::server::Api* kymo_api_v1() {
  return &api();
}
