#include "server/record/recording.hpp"

namespace kymo::server {

Recording::Recording(Arena& memory, const Settings& given, Bytes inherited_sites)
    : arena(memory),
      clock(memory.clock.start(given.system_clock)),
      sites(memory, inherited_sites),
      history(memory, sites, given.summary),
      lanes(memory, clock.uses_cycle_counter()),
      hitches(given, wakeup),
      encoder(lanes, clock, sites, history, hitches, given.min_duration),
      observation_queue(memory.observation_queue),
      settings(given),
      pause_reasons_(static_cast<uint32_t>(PauseReason::stopped) |
                     (given.mode == Mode::on_demand ? static_cast<uint32_t>(PauseReason::nobody_connected) : 0)) {
  arena.min_duration = settings.min_duration;
  if (settings.scheduling == Scheduling::cores) lanes.start_noting_cores();
}

void Recording::set_paused_for(PauseReason reason, bool is_set) {
  {
    const Lock lock(pause_mutex_);
    const bool was_recording = pause_reasons_ == 0;
    if (is_set && reason == PauseReason::paused && was_recording) ++pauses;
    pause_reasons_ =
        is_set ? pause_reasons_ | static_cast<uint32_t>(reason) : pause_reasons_ & ~static_cast<uint32_t>(reason);
    lanes.set_recording(pause_reasons_ == 0, clock.read());
    // A stop ends the stream, so nothing goes on unseen within it.
    if (!is_set || !was_recording || reason == PauseReason::stopped) return;
    // The time comes from ticks, as those of events do, so that it lies after the last of them.
    const Nanos before = now();
    const Ticks ticks = clock.read();
    encoder.update_clock();
    unreported_pause_ = clock.time_of(ticks, before);
  }
  report_pause();
}

bool Recording::report_pause() {
  const Lock lock(pause_mutex_);
  if (unreported_pause_ == 0) return true;
  std::array<uint8_t, sizeof(ChunkHeader) + kMaxVarintBytes> bytes{};
  if (!history.try_reserve(bytes.size())) return false;
  const Nanos time = std::exchange(unreported_pause_, 0);
  ByteWriter chunk(bytes);
  put_chunk(chunk, ChunkKind::pause, [&](ByteWriter& body) { body.put_int(time); });
  history.commit(bytes.size(), chunk.written(), 0, time);
  return true;
}

}  // namespace kymo::server
