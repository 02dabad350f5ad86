// Translates what a thread records in its own order: zones, messages, fibers and the report of a crash.
#pragma once

#include "client/record/tracy/context.hpp"

namespace kymo::record::tracy {

class ZoneItems {
 public:
  struct Crash {
    uint32_t thread = 0;
    uint64_t text = 0;  // its address
  };

  explicit ZoneItems(Context& context) : context_(context) {}

  void begin(const Layout& layout, Fields in);
  void end(const Layout& layout, Fields in);
  /// Takes a zone's text, name, colour or value.
  void describe(Item item, Fields in);
  void take_message(const Layout& layout, Fields in);
  void enter_fiber(Fields in);
  void leave_fiber(Fields in);
  void take_crash(Fields in);
  /// The stack that has just come is for the thread's next item that has one.
  void keep_stack();
  void drop_stack();

  [[nodiscard]] const std::optional<Crash>& crash() const { return crash_; }

 private:
  /// The zones that are open in a thread or in a fiber.
  struct OpenZones {
    struct Begin {
      Threads::Thread* thread;
      uint64_t number;
    };
    std::vector<Begin> begins;
    uint64_t skipped = 0;  // those past the limit
  };
  struct Fiber {
    OpenZones zones;
    uint64_t id = 0;
    uint32_t site = 0;
    uint32_t entries = 0;
  };
  struct ThreadState {
    OpenZones zones;
    Fiber* fiber = nullptr;
    std::string stack;

    OpenZones& open() { return fiber != nullptr ? fiber->zones : zones; }
  };

  ThreadState& state_of(const Threads::Thread& thread);
  void add(Threads::Thread& thread, QueuedEvent event, std::string_view text = {}) {
    context_.threads.add(thread, Lane::own, event, text);
  }
  void add_stack(Threads::Thread& thread, Nanos time);
  void report(Threads::Thread& thread, Problem problem, Nanos time);

  Context& context_;
  std::vector<ThreadState> states_;  // by the thread's number
  std::unordered_map<uint64_t, Fiber> fibers_;
  size_t open_zones_ = 0;
  size_t stack_bytes_ = 0;
  std::optional<Crash> crash_;
};

}  // namespace kymo::record::tracy
