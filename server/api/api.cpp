// This copy's implementation of the public API: the functions behind `kOwnApi`. Locks, states, tasks, spans, flows and
// allocations are recorded as plain events on the calling thread's lane, and the client pairs them. Threads share no
// table for them, so tracing adds no contention.
#include "server/api/api.hpp"

#include "common/format/image.hpp"
#include "server/api/attributes.hpp"
#include "server/api/event_fields.hpp"
#include "server/api/named_sites.hpp"
#include "server/api/parameters.hpp"
#include "server/api/tracks.hpp"
#include "server/record/modules.hpp"
#include "server/record/writer.hpp"

namespace kymo::server {

// In function_hooks.cpp.
[[gnu::weak, gnu::visibility("hidden")]] void enter_from_copy(uintptr_t function, uintptr_t caller,
                                                              uintptr_t hook_return, uintptr_t stack);
[[gnu::weak, gnu::visibility("hidden")]] void leave_from_copy(uintptr_t function, uintptr_t caller,
                                                              uintptr_t hook_return, uintptr_t stack);

namespace {

void record(EventKind kind, int64_t number, const char* text = nullptr, size_t size = 0) {
  if (Writer writer; writer) writer.put(make_symbol(kind), number, text_of(text, size));
}

int64_t number_of(const volatile void* address) {
  return reinterpret_cast<int64_t>(address);
}

void record_phase(kymo_site* site, EventKind kind, uint64_t id, uint32_t phase) {
  record_at(site, kind, static_cast<int64_t>(id), Fields({phase}));
}

/// `time` is 0, or on the program's own clock, which a time namespace shifts.
void record_signal(kymo_site* site, EventKind kind, int64_t time, std::string_view value) {
  Writer writer;
  if (!writer) return;
  const auto offset = static_cast<uint64_t>(time != 0 ? clock_offsets.monotonic.load(std::memory_order_relaxed) : 0);
  writer.put(writer.id_of(site) | make_symbol(kind), static_cast<int64_t>(static_cast<uint64_t>(time) - offset), value);
}

void record_level(kymo_site* site, EventKind kind, double level, int64_t time) {
  record_signal(site, kind, time, as_text(bytes_of(level)));
}

void record_image(const void* pixels, uint32_t width, uint32_t height, int is_bottom_up, int64_t time) {
  static constinit kymo_site site{0, 0, 0, 0, kImageName, "", "", kImageUnit};
  if (pixels == nullptr || width == 0 || height == 0 || !Writer()) return;
  const ptrdiff_t row = ptrdiff_t{4} * width;
  std::array<uint8_t, kMaxTextBytes> bytes;
  ByteWriter out(bytes);
  put_image({static_cast<const uint8_t*>(pixels) + (is_bottom_up != 0 ? row * (height - 1) : 0), width, height,
             is_bottom_up != 0 ? -row : row},
            out);
  record_signal(&site, EventKind::packet, time, as_text(out.written()));
}

void rename_zone(const char* name, size_t size) {
  Writer writer;
  if (!writer) return;
  if (std::atomic<bool>& flag = this_thread.recording->encoder.renames_zones; !flag.load(std::memory_order_relaxed))
    flag = true;
  if (const std::string_view text = text_of(name, size); !text.empty())
    writer.put(make_symbol(EventKind::zone_name), 0, text);
}

void record_lock(kymo_site* site, const volatile void* address, uint32_t step) {
  static_assert(KYMO_ACQUIRE == make_symbol(EventKind::acquire) && KYMO_SHARE == make_symbol(EventKind::share) &&
                KYMO_RELEASE == make_symbol(EventKind::release));
  if (step >= KYMO_ACQUIRE && step <= KYMO_RELEASE) record_at(site, kind_of(step), number_of(address));
}

void record_task(const kymo_task& task, Phase phase, uint32_t entries = 0) {
  Writer writer;
  if (!writer || task.site == nullptr) return;
  const uint32_t core = phase == Phase::begin ? std::min(current_core(), kNoCore) : 0;
  writer.put(writer.id_of(task.site) | make_symbol(EventKind::task), static_cast<int64_t>(task.id),
             Fields({static_cast<uint8_t>(phase), entries, core}));
}

void create_task(kymo_task* task, const char* name) {
  static constinit std::atomic<uint64_t> count = 0;
  *task = {named_site(text_of(name, KYMO_C_STRING), ""), count.fetch_add(1, std::memory_order_relaxed) + 1, 0};
  record_task(*task, Phase::ready);
}

void leave_task() {
  if (Writer writer; writer) writer.put(make_symbol(EventKind::task), 0, Fields({static_cast<uint8_t>(Phase::step)}));
}

bool may_trace() {
  if (Mutex::held != 0 || this_thread.interrupts != 0) return false;
  if (this_thread.lane == nullptr && (this_thread.has_ended || !attach_thread())) return false;
  return __atomic_load_n(&kymo_thread_v1->limit, __ATOMIC_RELAXED) != 0;
}

void begin_wait(kymo_site* site, const volatile void* address, uint32_t flags) {
  record_at(site, EventKind::wait, number_of(address), Fields({flags, 0, 0}));
  this_thread.is_waiting = true;
}

void end_wait() {
  this_thread.is_waiting = false;
  record(EventKind::waited, 0);
}

bool trace_wait(kymo_site* site, uint32_t lock_site, uintptr_t address, uint32_t flags, uint32_t thread, int64_t least,
                const uint8_t* path, size_t size) {
  Writer writer;
  return writer && !this_thread.is_waiting &&
         writer.put(make_symbol(EventKind::wait, lock_site != 0 ? lock_site : site_of(writer.id_of(site))),
                    static_cast<int64_t>(address),
                    Fields<kMaxPathBytes>({flags, thread, static_cast<uint64_t>(least)}, {path, size}));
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
  if (!may_use(Feature::recording) || (this_thread.lane == nullptr && !attach_thread())) return;
  const SignalGuard signal_guard;
  const std::string_view kept = Writer::shorten(text_of(name, KYMO_C_STRING), sizeof(Lane::name) - 1);
  for (Lane* lane : {this_thread.lane, this_thread.interrupt_lane}) {
    if (lane != nullptr) this_thread.recording->encoder.rename(*lane, kept);
  }
}

int take_snapshot(const char* title) {
  Recording* recording = started_recording();
  const std::string_view kept = Writer::shorten(text_of(title, KYMO_C_STRING), sizeof(Hitch::title) - 1);
  if (const SignalGuard signal_guard; recording == nullptr || !recording->lanes.recording() ||
                                      !recording->hitches.request(kept.empty() ? "snapshot" : kept))
    return 0;
  flush_server();  // the caller may be about to abort
  return 1;
}

void set_budget(const char* name, int64_t nanoseconds) {
  Recording* recording = started_recording();
  const SignalGuard signal_guard;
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
    .named_site =
        [](const char* name, const char* unit) {
          return named_site(text_of(name, KYMO_C_STRING), text_of(unit, KYMO_C_STRING));
        },
    .state = [](kymo_site* site, const char* value,
                size_t size) { record_at(site, EventKind::state, 0, text_of(value, size)); },
    .digital = [](kymo_site* site, int level,
                  int64_t time) { record_level(site, EventKind::digital, level != 0 ? 1 : 0, time); },
    .analog = [](kymo_site* site, double value, int64_t time) { record_level(site, EventKind::analog, value, time); },
    .packet =
        [](kymo_site* site, const void* data, size_t size, int64_t time) {
          record_signal(site, EventKind::packet, time, text_of(static_cast<const char*>(data), size));
        },
    .span = [](kymo_site* site, uint64_t id, uint32_t phase) { record_phase(site, EventKind::span, id, phase); },
    .flow = [](kymo_site* site, uint64_t id, uint32_t phase) { record_phase(site, EventKind::flow, id, phase); },
    .lock = record_lock,
    .lock_wait = begin_wait,
    .lock_waited = end_wait,
    .lock_notify = [](kymo_site* site,
                      const volatile void* address) { record_at(site, EventKind::notify, number_of(address)); },
    .allocate =
        [](kymo_site* site, const void* address, size_t size) {
          if (address != nullptr) record_at(site, EventKind::allocate, number_of(address), Fields({size, 1}));
        },
    .free =
        [](kymo_site* site, const void* address) {
          if (address != nullptr) record_at(site, EventKind::free, number_of(address));
        },
    .task_create = create_task,
    .task_enter =
        [](kymo_task* task) {
          record_task(*task, Phase::begin, __atomic_add_fetch(&task->entries, 1, __ATOMIC_RELAXED));
        },
    .task_leave = leave_task,
    .task_ready = [](kymo_task* task) { record_task(*task, Phase::ready); },
    .task_destroy = [](kymo_task* task) { record_task(*task, Phase::end); },
    .may_trace = may_trace,
    .is_recording = is_recording,
    .add_address_site = [](uintptr_t address, uintptr_t code,
                           const char* unit) { return Writer() ? add_address_site(address, code, unit) : 0; },
    .forget_modules = forget_modules,
    .trace_wait = trace_wait,
    .trace_allocation =
        [](kymo_site* site, uintptr_t address, uint64_t bytes, uint64_t count, const uint8_t* path, size_t size) {
          record_at(site, EventKind::allocate, static_cast<int64_t>(address),
                    Fields<kMaxPathBytes>({bytes, count}, {path, size}));
        },
    .system_call = call_for_program,
    .prepare_recording = [] { return started_recording() != nullptr; },
    .extension =
        [](kymo_site* site, Extension extension, uint64_t first, uint64_t second, uint64_t third) {
          record_at(site, EventKind::extension, static_cast<int64_t>(extension), Fields({first, second, third}));
        },

    .track_create = create_track,
    .track_calibrate = calibrate_track,
    .track_submit = submit_to_track,
    .track_zone = add_track_zone,
    .track_complete = complete_track,
    .track_fault = report_track_fault,

    .stack = record_stack,
    .allocate_with_stack = record_allocation_with_stack,

    .attribute = record_attribute,

    .zone_name = rename_zone,
    .find_site = find_site,
    .frame_image = record_image,
    .parameter = read_parameter,
    .parameter_wait = wait_for_parameter,
};

}  // namespace kymo::server
