// The exported functions: every event that the inline path does not write itself.
#include <kymo/kymo.h>

#include <algorithm>

#include "server/runtime.hpp"

namespace kymo::server {
namespace {

/// Writes events on the calling thread's lane.
class Writer {
 public:
  Writer() : ready_(prepare()) {}

  /// False when nothing is being recorded.
  explicit operator bool() const { return ready_; }

  static uint32_t id_of(kymo_site* site) { return this_thread.recording->sites.id_of(*site); }

  static void put(Symbol symbol, int64_t number = 0, std::string_view text = {}) {
    const size_t fixed = size_beside_text(symbol);
    const size_t wanted = std::min(text.size(), kMaxTextBytes);
    const size_t room = make_room(fixed + wanted);
    const std::string_view kept = shorten(text, std::min(wanted, room - fixed));
    write(symbol, this_thread.recording->clock.read(), number, kept);
    if (kept.size() != text.size()) report(Problem::text_shortened);
  }

  /// Cuts between characters.
  static std::string_view shorten(std::string_view text, size_t size) {
    if (size >= text.size()) return text;
    for (int step = 0; step < 3 && size != 0 && (static_cast<uint8_t>(text[size]) & 0xc0U) == 0x80U; ++step) --size;
    return {text.data(), size};
  }

 private:
  static constexpr size_t size_beside_text(Symbol symbol) {
    return kEventBytes + ((symbol & kHasNumber) != 0 ? sizeof(int64_t) : 0) +
           ((symbol & kHasText) != 0 ? sizeof(uint32_t) : 0);
  }

  static void report(Problem problem) {
    constexpr Symbol kProblem = make_symbol(EventKind::problem);
    make_room(size_beside_text(kProblem));
    write(kProblem, this_thread.recording->clock.read(), static_cast<int64_t>(problem));
  }

  static bool prepare() {
    if (__atomic_load_n(&kymo_thread_v1->limit, __ATOMIC_RELAXED) == 0) return false;
    if (this_thread.lane == nullptr && !attach_thread()) return false;
    Lanes& lanes = this_thread.recording->lanes;
    if (!lanes.recording()) return false;
    if (this_thread.lane->epoch != lanes.epoch()) {
      make_room(kEventBytes);
      write(make_symbol(EventKind::cut), lanes.paused_at());
      lanes.notice_resume(*this_thread.lane);
      const uint32_t pauses = this_thread.recording->pauses;
      if (std::exchange(this_thread.pauses, pauses) != pauses) report(Problem::resumed);
    }
    if (lanes.notes_cores()) note_core();
    return true;
  }

  /// Returns the room that there is. It is less than `size` only for a long text while the pool is dry.
  static size_t make_room(size_t size) {
    Recording& recording = *this_thread.recording;
    Lane& lane = *this_thread.lane;
    if (recording.lanes.room(lane) < size) [[unlikely]] {
      const Discretion discretion;
      const bool turned = recording.lanes.turn_page(lane);
      if (recording.lanes.sealed_pages() >= kPagesWorthWaking) recording.doorbell.ring();
      if (!turned) {
        const Ticks began = recording.clock.read();
        while (!recording.encoder.help(lane) && !recording.lanes.turn_page(lane)) {
        }
        write(make_symbol(EventKind::overhead), recording.clock.read(), static_cast<int64_t>(began));
      }
    }
    return recording.lanes.room(lane);
  }

  static void write(Symbol symbol, Ticks ticks, int64_t number = 0, std::string_view text = {}) {
    uint8_t*& published = this_thread.lane->hot.cursor;
    uint8_t* cursor = __atomic_load_n(&published, __ATOMIC_RELAXED);
    store(cursor, symbol);
    store(cursor + sizeof symbol, ticks);
    cursor += kEventBytes;
    if ((symbol & kHasNumber) != 0) {
      store(cursor, number);
      cursor += sizeof number;
    }
    if ((symbol & kHasText) != 0) {
      store(cursor, static_cast<uint32_t>(text.size()));
      cursor = std::copy(text.begin(), text.end(), cursor + sizeof(uint32_t));
    }
    __atomic_store_n(&published, cursor, __ATOMIC_RELEASE);
  }

  bool ready_;
};

std::string_view text_of(const char* text, size_t size) {
  if (text == nullptr) return {};
  return {text, size == KYMO_C_STRING ? strnlen(text, kMaxTextBytes + 1) : size};
}

void record(EventKind kind, int64_t number, const char* text = nullptr, size_t size = 0) {
  if (Writer()) Writer::put(make_symbol(kind), number, text_of(text, size));
}

void record_at(kymo_site* site, EventKind kind, int64_t number) {
  if (Writer()) Writer::put(Writer::id_of(site) | make_symbol(kind), number);
}

uint32_t begin(kymo_site* site, EventKind kind, int scoped, const char* name, size_t size) {
  if (!Writer()) return 0;
  const uint32_t id = Writer::id_of(site);
  Writer::put(id | make_symbol(kind) | (scoped != 0 ? KYMO_SCOPED_ : 0), 0, text_of(name, size));
  return id;
}

}  // namespace

bool record_word(Symbol word) {
  const Writer writer;
  if (writer) Writer::put(word);
  return static_cast<bool>(writer);
}

}  // namespace kymo::server

using namespace kymo;
using namespace kymo::server;

uint32_t kymo_begin(kymo_site* site, int scoped) {
  return begin(site, EventKind::begin, scoped, nullptr, 0);
}

uint32_t kymo_begin_named(kymo_site* site, const char* name, size_t size, int scoped) {
  return begin(site, EventKind::begin_named, scoped, name, size);
}

void kymo_end(uint32_t scope) {
  if (Writer()) Writer::put(make_symbol(EventKind::end, site_of(scope)) | (scope != 0 ? KYMO_SCOPED_ : 0));
}

void kymo_zone_text(const char* text, size_t size) {
  record(EventKind::zone_text, 0, text, size);
}

void kymo_zone_number(int64_t number) {
  record(EventKind::zone_number, number);
}

void kymo_zone_color(uint32_t color) {
  record(EventKind::zone_color, color);
}

void kymo_frame(kymo_site* site) {
  record_at(site, EventKind::frame, 0);
}

void kymo_counter_integer(kymo_site* site, int64_t value) {
  record_at(site, EventKind::counter_integer, value);
}

void kymo_counter_real(kymo_site* site, double value) {
  record_at(site, EventKind::counter_real, pack_real(value));
}

void kymo_message(const char* text, size_t size, uint32_t color) {
  record(EventKind::message, color, text, size);
}

void kymo_thread_name(const char* name) {
  if (this_thread.lane == nullptr && !attach_thread()) return;
  this_thread.recording->encoder.rename(*this_thread.lane,
                                        Writer::shorten(text_of(name, KYMO_C_STRING), sizeof(Lane::name) - 1));
}

int kymo_start(void) {
  const Discretion discretion;
  return start_server() ? 1 : 0;
}

void kymo_pause(void) {
  set_paused(true);
}

void kymo_resume(void) {
  set_paused(false);
}

void kymo_flush(void) {
  const Discretion discretion;
  flush_server();
}

void kymo_stop(void) {
  const Discretion discretion;
  stop_server();
}

int kymo_connections(void) {
  return count_readers();
}
