// Translates the kernel's events in a Perfetto trace: switches, wake-ups, cores' frequencies, and Android's markers.
#pragma once

#include "client/formats/perfetto/clocks.hpp"
#include "client/formats/perfetto/tracks.hpp"

namespace kymo::formats::perfetto {

class Ftrace {
 public:
  Ftrace(Builder& builder, Tracks& tracks, Clocks& clocks, ImportSchedule& schedule)
      : builder_(builder), tracks_(tracks), clocks_(clocks), schedule_(schedule) {}

  /// Takes an FtraceEventBundle, which has some events of one core.
  void take(const Message& bundle);
  /// Gives the switches to the builder.
  Status finish();

 private:
  Nanos time_of(uint64_t stamp);
  void take_compact(const Message& compact);
  void take_event(const Message& event);
  void take_marker(uint32_t tid, Nanos time, std::string_view text);

  Builder& builder_;
  Tracks& tracks_;
  Clocks& clocks_;
  ImportSchedule& schedule_;
  std::map<uint32_t, Nanos> last_times_;  // by core
  // Of the bundle that is being read.
  uint32_t core_ = 0;
  uint64_t clock_ = kBootClock;
  uint64_t clock_offset_ = 0;
};

}  // namespace kymo::formats::perfetto
