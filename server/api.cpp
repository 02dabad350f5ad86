#include "server/api.hpp"

#include "server/writer.hpp"

namespace kymo::server {

// In function_hooks.cpp.
[[gnu::weak, gnu::visibility("hidden")]] void enter_from_copy(uintptr_t function, uintptr_t caller, uintptr_t place,
                                                              uintptr_t stack);
[[gnu::weak, gnu::visibility("hidden")]] void leave_from_copy(uintptr_t function, uintptr_t caller, uintptr_t place,
                                                              uintptr_t stack);

namespace {

std::string_view text_of(const char* text, size_t size) {
  if (text == nullptr) return {};
  return {text, size == KYMO_C_STRING ? strnlen(text, kMaxTextBytes + 1) : size};
}

void record(EventKind kind, int64_t number, const char* text = nullptr, size_t size = 0) {
  if (Writer writer; writer) writer.put(make_symbol(kind), number, text_of(text, size));
}

void record_at(kymo_site* site, EventKind kind, int64_t number) {
  if (Writer writer; writer) writer.put(writer.id_of(site) | make_symbol(kind), number);
}

uint32_t begin(kymo_site* site, EventKind kind, int scoped, const char* name = nullptr, size_t size = 0) {
  Writer writer;
  if (!writer) return 0;
  const uint32_t id = writer.id_of(site);
  return writer.put(id | make_symbol(kind) | (scoped != 0 ? KYMO_SCOPED_ : 0), 0, text_of(name, size)) ? id : 0;
}

void end(uint32_t scope) {
  record_word(make_symbol(EventKind::end, site_of(scope)) | (scope != 0 ? KYMO_SCOPED_ : 0));
}

// Each step leaves things right for a handler that interrupts this one.

kymo_interrupt begin_interrupt(kymo_site* site) {
  kymo_lane_v1* const interrupted = leave_inline_path();
  keep_store_order();
  ++this_thread.interrupts;
  keep_store_order();
  return {interrupted, begin(site, EventKind::begin, 1)};
}

void end_interrupt(const kymo_interrupt* interrupt) {
  if (this_thread.interrupts == 0) return;  // it began before a fork
  if (interrupt->scope != 0) end(interrupt->scope);
  keep_store_order();
  --this_thread.interrupts;
  keep_store_order();
  kymo_thread_v1 = static_cast<kymo_lane_v1*>(interrupt->lane);
}

void name_thread(const char* name) {
  if (this_thread.lane == nullptr && !attach_thread()) return;
  const Discretion discretion;
  const std::string_view kept = Writer::shorten(text_of(name, KYMO_C_STRING), sizeof(Lane::name) - 1);
  for (Lane* lane : {this_thread.lane, this_thread.interrupt_lane}) {
    if (lane != nullptr) this_thread.recording->encoder.rename(*lane, kept);
  }
}

int take_snapshot(const char* title) {
  Recording* recording = started_recording();
  const std::string_view kept = Writer::shorten(text_of(title, KYMO_C_STRING), sizeof(Hitch::title) - 1);
  if (const Discretion discretion; recording == nullptr || !recording->lanes.recording() ||
                                   !recording->hitches.request(kept.empty() ? "snapshot" : kept))
    return 0;
  flush_server();  // the caller may be about to abort
  return 1;
}

void set_budget(const char* name, int64_t nanoseconds) {
  Recording* recording = started_recording();
  const Discretion discretion;
  if (recording != nullptr) recording->hitches.set_budget(text_of(name, KYMO_C_STRING), nanoseconds);
}

}  // namespace

constinit const Api kOwnApi{
    .size = sizeof(Api),
    .begin = [](kymo_site* site, int scoped) { return begin(site, EventKind::begin, scoped); },
    .begin_named = [](kymo_site* site, const char* name, size_t size,
                      int scoped) { return begin(site, EventKind::begin_named, scoped, name, size); },
    .end = end,
    .zone_text = [](const char* text, size_t size) { record(EventKind::zone_text, 0, text, size); },
    .zone_number = [](int64_t number) { record(EventKind::zone_number, number); },
    .zone_color = [](uint32_t color) { record(EventKind::zone_color, color); },
    .frame = [](kymo_site* site) { record_at(site, EventKind::frame, 0); },
    .counter_integer = [](kymo_site* site, int64_t value) { record_at(site, EventKind::counter_integer, value); },
    .counter_real = [](kymo_site* site, double value) { record_at(site, EventKind::counter_real, pack_real(value)); },
    .message = [](const char* text, size_t size, uint32_t color) { record(EventKind::message, color, text, size); },
    .interrupt_begin = begin_interrupt,
    .interrupt_end = end_interrupt,
    .thread_name = name_thread,
    .start = [] { return start_server() ? 1 : 0; },
    .pause = [] { set_paused(true); },
    .resume = [] { set_paused(false); },
    .flush = flush_server,
    .stop = stop_server,
    .connections = count_receivers,
    .snapshot = take_snapshot,
    .budget = set_budget,
    .enter_function = enter_from_copy,
    .leave_function = leave_from_copy,
};

}  // namespace kymo::server
