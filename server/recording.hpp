#pragma once

#include "server/encoder.hpp"
#include "server/settings.hpp"

namespace kymo::server {

/// The server's thread is woken when this many pages are full. Fewer would cost the program more system calls.
constexpr uint32_t kPagesWorthWaking = 24;

/// Lets threads of the program wake the server's thread, with a system call only when that is asleep.
class Doorbell {
 public:
  bool open();
  void close() { close_descriptor(descriptor_); }

  void ring();

  // For the server's thread: it says that it will sleep, looks for work once more, polls, and then answers.
  void expect() { asleep_ = true; }
  void answer(bool rung);
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_ = -1;
  std::atomic<bool> asleep_ = false;
};

/// Why events are not being recorded. Any number of these can hold at once.
enum class Hold : uint32_t { stopped = 1, paused = 2, nobody_connected = 4 };

/// All that records, wired together. It lasts as long as the process, because threads point into it.
struct Recording {
  Recording(Arena& memory, const Settings& given);

  void set_hold(Hold hold, bool held);

  Arena& arena;
  Clock clock;
  Sites sites;
  History history;
  Lanes lanes;
  Encoder encoder;
  Doorbell doorbell;
  Sightings& sightings;
  const Settings& settings;
  std::atomic<uint32_t> pauses = 0;  // that the program asked for
  const Nanos unix_start = read_clock(CLOCK_REALTIME);

 private:
  Mutex holds_mutex_;
  uint32_t holds_;
};

}  // namespace kymo::server
