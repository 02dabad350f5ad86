// Translates what Tracy's client has from the operating system into observations: samples, context switches, wake-ups
// and the machine's load.
//
// Samples and switches come from different buffers, and so are sorted before they are written.
#pragma once

#include <set>

#include "client/record/tracy/context.hpp"

namespace kymo::record::tracy {

struct SystemChoice {
  bool is_wanted = true;  // false where Kymo observes the program itself
  bool has_other_processes = false;
  bool is_wall = false;
};

class SystemItems {
 public:
  SystemItems(Context& context, SystemChoice choice, Threads::Send send)
      : context_(context), choice_(choice), send_(std::move(send)) {}

  void take(const Layout& layout, Fields in);
  /// Writes what arrived before the program's events were complete up to `until`, as far as it is in order by now.
  void release(Nanos until);
  void note(const std::string& text, bool is_warning);
  [[nodiscard]] Nanos end() const { return written_until_; }

 private:
  /// An item's kind and its fields after the time, or a sample's thread and stack.
  struct Held {
    Item item;
    std::string fields;
  };
  struct Sample {
    Nanos time = 0;
    uint32_t thread = 0;
    bool is_wait = false;
    std::string stack;
  };

  void write(Nanos time, const Held& held);
  void write_switch(Nanos time, Fields in);
  void write_wakeup(Nanos time, Fields in);
  void take_sample(Sample sample);
  void write_sample();
  void set_up(uint32_t flags, Nanos time);
  /// Announces a thread, and returns its pid. 0 means that it is left out.
  uint32_t pid_of(uint32_t thread, Nanos time);
  uint64_t address_of(Names::Frame& frame, bool is_in_kernel, Nanos time);
  void observe(const Observation& observation);
  void send();

  Context& context_;
  SystemChoice choice_;
  Threads::Send send_;
  RunningTicks ticks_;
  EventQueue arrived_;  // by the time that the program's events had reached; each number is the item's own time
  std::multimap<Nanos, Held> held_;
  size_t held_bytes_ = 0;
  Nanos latest_ = kEarliestTime;
  Nanos written_until_ = kEarliestTime;

  ObservationWriter writer_;
  uint64_t sequence_ = 0;
  uint32_t setup_flags_ = 0;
  bool has_switches_ = false;
  bool has_samples_ = false;
  uint32_t cores_ = 0;
  std::array<uint32_t, 256> running_{};              // the thread on each core
  std::unordered_map<uint32_t, Nanos> switched_in_;  // by announced thread: when it last got a core
  std::optional<Sample> sample_;                     // which may have a second half
  uint32_t frame_count_ = 0;
};

}  // namespace kymo::record::tracy
