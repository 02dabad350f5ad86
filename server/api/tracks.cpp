#include "server/api/tracks.hpp"

#include <bit>

#include "common/format/gpu_events.hpp"
#include "server/api/event_fields.hpp"
#include "server/api/named_sites.hpp"

namespace kymo::server {
namespace {

void record_of_track(const kymo_track& track, Extension extension, std::initializer_list<uint64_t> fields) {
  if (track.site != nullptr)
    record_at(track.site, EventKind::extension, static_cast<int64_t>(extension), Fields(fields));
}

/// Takes a reading of `kymo_now`, which a time namespace shifts, to the machine's clock.
Nanos machine_time_of(int64_t time) {
  return std::clamp(time, kStartOfTime, kEndOfTime) - clock_offsets.monotonic.load(std::memory_order_relaxed);
}

void record_clock(const kymo_track& track, uint64_t ticks, Nanos time, Nanos error) {
  record_of_track(track, Extension::gpu_clock,
                  {std::bit_cast<uint64_t>(track.tick), track.bits, ticks, static_cast<uint64_t>(time),
                   static_cast<uint64_t>(error)});
}

// The lock guards the track's latest calibration point. Nobody waits for it, since that point is only ever repeated.
bool try_lock_track(kymo_track& track) {
  return __atomic_exchange_n(&track.is_locked, 1, __ATOMIC_ACQUIRE) == 0;
}

void unlock_track(kymo_track& track) {
  __atomic_store_n(&track.is_locked, 0, __ATOMIC_RELEASE);
}

/// A reader that joins late needs the clock, also of a track that was calibrated only once.
void repeat_clock(kymo_track& track) {
  const Nanos time = now();
  if (time - __atomic_load_n(&track.sent, __ATOMIC_RELAXED) < kSecond || !try_lock_track(track)) return;
  __atomic_store_n(&track.sent, time, __ATOMIC_RELAXED);
  record_clock(track, track.ticks, track.time, track.error);
  unlock_track(track);
}

/// `Room` is on the stack, so a long name has an instance of its own.
template <size_t Room>
[[gnu::noinline]] void put_track_zone(Writer& writer, kymo_site* site, std::initializer_list<uint64_t> fields,
                                      std::string_view name) {
  writer.put(writer.id_of(site) | make_symbol(EventKind::extension), static_cast<int64_t>(Extension::gpu_zone),
             Fields<Room>(fields, as_bytes(name.substr(0, Room))));
}

}  // namespace

void create_track(kymo_track* track, const char* name, uint32_t kind, double tick, uint32_t bits) {
  *track = {.site = named_site(text_of(name, KYMO_C_STRING), kind == KYMO_TRACK_GPU ? kGpuUnit : kDeviceUnit),
            .tick = tick,
            .bits = bits,
            .sent = now()};
  record_clock(*track, 0, 0, 0);
}

void calibrate_track(kymo_track* track, uint64_t ticks, int64_t before, int64_t after) {
  const Nanos first = machine_time_of(std::min(before, after));
  const Nanos error = (machine_time_of(std::max(before, after)) - first + 1) / 2;
  record_clock(*track, ticks, first + error, error);
  if (!try_lock_track(*track)) return;
  track->ticks = ticks;
  track->time = first + error;
  track->error = error;
  __atomic_store_n(&track->sent, now(), __ATOMIC_RELAXED);
  unlock_track(*track);
}

uint64_t submit_to_track(kymo_track* track) {
  static constinit std::atomic<uint64_t> count = 0;
  const uint64_t submission = count.fetch_add(1, std::memory_order_relaxed) + 1;
  record_of_track(*track, Extension::gpu_submit, {submission});
  return submission;
}

void add_track_zone(kymo_track* track, kymo_site* site, uint64_t begin, uint64_t end, uint64_t submission,
                    uint32_t level, const char* name, size_t size) {
  constexpr size_t kUsualName = 128;
  Writer writer;
  if (!writer || track->site == nullptr) return;
  if (level <= 1) repeat_clock(*track);
  const std::string_view text = text_of(name, size);
  (text.size() <= kUsualName
       ? put_track_zone<kUsualName>
       : put_track_zone<kMaxTextBytes>)(writer, site,
                                        {site_of(writer.id_of(track->site)), begin, end - begin, submission, level},
                                        text);
}

void complete_track(kymo_track* track, int64_t time) {
  record_of_track(*track, Extension::gpu_complete, {static_cast<uint64_t>(std::max<Nanos>(machine_time_of(time), 0))});
}

void report_track_fault(kymo_track* track, uint32_t fault, uint64_t submission) {
  record_of_track(*track, Extension::gpu_fault, {fault, submission});
}

}  // namespace kymo::server
