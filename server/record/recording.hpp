// Recording owns the parts of the server that take events from the program's threads to the history.
#pragma once

#include "server/api/settings.hpp"
#include "server/encode/encoder.hpp"
#include "server/platform/native.hpp"
#include "server/platform/wakeup.hpp"

namespace kymo::server {

/// The server's thread is woken when this many pages are full. Fewer would cost the program more system calls.
constexpr uint32_t kPagesWorthWaking = 24;

/// Why events are not being recorded. Several reasons can apply at once.
enum class PauseReason : uint32_t { stopped = 1, paused = 2, nobody_connected = 4 };

/// All that records, wired together. It lasts as long as the process, because threads point into it.
struct Recording {
  Recording(Arena& memory, const Settings& given, Bytes inherited_sites);

  /// Sets or clears one reason. Events are recorded only while no reason is set.
  void set_paused_for(PauseReason reason, bool is_set);
  /// Puts the latest pause into the history, unless it is there. Returns false when the history has no room for now.
  bool report_pause();

  Arena& arena;
  Clock clock;
  Sites sites;
  History history;
  Lanes lanes;
  Wakeup wakeup;
  Hitches hitches;
  Encoder encoder;
  ObservationQueue& observation_queue;
  const Settings& settings;
  std::atomic<uint32_t> pauses = 0;       // that the program asked for
  std::atomic<bool> wants_round = false;  // a signal handler, which cannot encode, wants its lane read
  const Nanos unix_start = read_unix_clock();

 private:
  Mutex pause_mutex_;
  uint32_t pause_reasons_;
  Nanos unreported_pause_ = 0;
};

}  // namespace kymo::server
