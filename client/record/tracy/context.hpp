// What the parts that translate Tracy's items have in common.
#pragma once

#include "client/record/tracy/threads.hpp"

namespace kymo::record::tracy {

/// Many items give their time as the distance from that of the previous item of their sort.
class RunningTicks {
 public:
  int64_t advance(uint64_t distance) { return static_cast<int64_t>(ticks_ += distance); }
  /// Reads the time of a zone or a sample, which has several forms.
  int64_t advance(const Layout& layout, Fields& in) {
    if (layout.time_bytes == 2) return advance(in.get<uint16_t>());
    if (layout.time_bytes == 4) return advance(in.get<uint32_t>() + layout.offset);
    const auto distance = in.get<int64_t>();
    return advance(static_cast<uint64_t>(distance) + (distance >= 0 ? layout.offset : 0));
  }

 private:
  uint64_t ticks_ = 0;
};

struct Context {
  Context(const Protocol& its_protocol, Welcome its_welcome, Clock its_clock, size_t queue_bytes,
          const Threads::Send& send)
      : protocol(its_protocol),
        welcome(std::move(its_welcome)),
        clock(its_clock),
        start(clock.time_of(welcome.is_on_demand ? welcome.joined_ticks : welcome.start_ticks)),
        completeness(start),
        storage(queue_bytes),
        threads(names, storage, omissions, send) {}

  /// The thread from whose queue the items now come. Null past the limit on threads.
  Threads::Thread* current_thread() { return thread != nullptr ? thread : thread = threads.find(thread_id); }

  /// These read a time that is relative to the previous one from the same queue.
  Nanos thread_time(Fields& in) { return noted(thread_ticks.advance(in.get<uint64_t>())); }
  Nanos serial_time(Fields& in) {
    const Nanos time = clock.time_of(serial_ticks.advance(in.get<uint64_t>()));
    completeness.note_event(time);
    return time;
  }
  /// Converts the ticks of an event from the current thread's queue.
  Nanos noted(int64_t ticks) {
    const Nanos time = clock.time_of(ticks);
    completeness.note_thread_event(time);
    return time;
  }

  /// The text of an event that has some numbers, and then `rest`. It lasts until the next call.
  std::string_view fields(std::initializer_list<uint64_t> numbers, std::string_view rest = {}) {
    ByteWriter out(field_bytes);
    for (const uint64_t number : numbers) out.put_uint(number);
    out.put_bytes(as_bytes(rest).first(std::min(rest.size(), out.room().size())));
    return as_text(out.written());
  }
  static QueuedEvent extension(Extension kind, uint32_t site, Nanos time) {
    return {time, static_cast<int64_t>(kind), make_symbol(EventKind::extension, site)};
  }

  /// Asks for the frames of a stack, and returns it.
  std::string_view named(std::string_view stack) {
    for (Fields in(as_bytes(stack)); !in.rest().empty();) names.ask_for_frames(in.get_uint(sizeof(uint64_t)));
    return stack;
  }
  /// Reads the source location of a zone's begin. `name` becomes the zone's name, if the site does not have that.
  uint32_t site_of_zone(const Layout& layout, Fields& in, std::string_view& name) {
    if (!layout.has(Layout::kPayload)) return names.site_of_location(in.get<uint64_t>());
    return site_of_payload(name);
  }
  uint32_t site_of_payload(std::string_view& name);

  const Protocol& protocol;
  const Welcome welcome;
  const Clock clock;
  const Nanos start;
  Omissions omissions;
  Completeness completeness;
  Names names{completeness, omissions};
  QueueStorage storage;
  Threads threads;

  uint32_t thread_id = 0;
  Threads::Thread* thread = nullptr;
  RunningTicks thread_ticks;
  RunningTicks serial_ticks;

  // What has come for the next items. A stack has 64-bit addresses, innermost first.
  std::string text;
  std::string location_payload;
  std::string stack_payload;
  std::string serial_stack;

  std::array<uint8_t, kMaxTextBytes> field_bytes{};
};

}  // namespace kymo::record::tracy
