// Holds each thread's events until all earlier ones have come, then merges them by time and writes them as blocks.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "client/record/tracy/event_queue.hpp"
#include "client/record/tracy/names.hpp"
#include "common/format/block_writer.hpp"

namespace kymo::record::tracy {

/// The sequences in which a thread's events arrive. Each is in order of time, and any may be far ahead of the others.
/// Of events with one time, those of an earlier lane go first.
enum class Lane : uint8_t {
  own,      // zones, messages and fibers
  serial,   // locks and memory
  direct,   // plots, sections and OpenGL, which stay in the thread's queue even where fibers move its zones to the
            // serial one
  process,  // frames and other events of no thread
  late,     // GPU zones and frame images, which have their own times
};

/// A queued event is the event of a block, except in these ways:
/// - The text of an `allocate` and of an Extension::stack ends with 64-bit addresses instead of a path.
/// - A `message` whose symbol has site 1 has the 64-bit address of its text instead of the text.
/// - No event has kInTask, and `waited` has no length.
class Threads {
 public:
  static constexpr Symbol kMessageByAddress = make_symbol(EventKind::message, 1);

  struct Thread {
    uint32_t number = 0;  // in the stream
    uint32_t system_id = 0;
    std::array<EventQueue, 5> lanes;
    Thread* stand_in = nullptr;  // see `for_point`
    bool is_waiting = false;     // it has queued events

    // Begins are numbered in each thread, for renaming.
    uint64_t begins_queued = 0;
    uint64_t begins_written = 0;
    std::map<uint64_t, std::string> new_names;

    // What has been written.
    struct OpenZone {
      Symbol symbol;
      uint32_t color;
      Nanos begin;
      std::string name;
    };
    std::vector<OpenZone> stack;
    uint64_t sequence = 0;
    Nanos time = kStartOfTime;
    Nanos waits_since = 0;
    bool is_in_task = false;
  };

  using Send = std::function<void(Bytes)>;

  /// `send` gets whole chunks.
  Threads(Names& names, QueueStorage& storage, Omissions& omissions, Send send);

  /// Finds or adds a thread. Past the limit on threads, it returns null.
  Thread* find(uint32_t system_id);
  /// The thread, or a second one with its id if it has been written past `time`. So a counter's value keeps its time
  /// however late it comes.
  Thread& for_point(Thread& thread, Nanos time);
  /// The thread that gets the events of no thread.
  Thread& host() { return *threads_[0]; }

  void add(Thread& thread, Lane lane, QueuedEvent event, std::string_view text = {}) {
    if (!thread.is_waiting) [[unlikely]] {
      thread.is_waiting = true;
      waiting_.push_back(&thread);
    }
    EventQueue& queue = thread.lanes[static_cast<size_t>(lane)];
    if (event.time < queue.last_time() || event.time <= released_ || text.size() > kMaxTextBytes) [[unlikely]] {
      note_irregular(queue, lane, event, text);
    }
    queue.push(storage_, event, text);
  }
  /// Renames the zone with that begin. Returns false if the begin has been written, or too many names are waiting.
  bool rename(Thread& thread, uint64_t begin, std::string_view name);

  /// Whether the events up to `until` have their names, including those that have come after their time was released.
  [[nodiscard]] bool may_release() const { return names_.settled() >= names_of_stragglers_; }
  /// Writes the events up to some time that is no later than `until`, and returns that time. One call writes no more
  /// than a reader can put in order across threads.
  Nanos release(Nanos until);
  /// The time of the last event that has been written.
  [[nodiscard]] Nanos end() const { return end_; }
  void send_sites();

 private:
  void note_irregular(const EventQueue& queue, Lane lane, const QueuedEvent& event, std::string_view& text);
  void release(Thread& thread, Nanos until);
  void open_block(Thread& thread, Nanos time);
  void close_block(Thread& thread);
  void write(Thread& thread, QueuedEvent event, std::string_view text);
  void write_begin(Thread& thread, QueuedEvent event, std::string_view name);
  std::string_view with_path(std::string_view text, size_t numbers);

  Names& names_;
  QueueStorage& storage_;
  Omissions& omissions_;
  Send send_;
  std::vector<std::unique_ptr<Thread>> threads_;
  std::unordered_map<uint32_t, Thread*> by_system_id_;
  std::vector<Thread*> waiting_;
  size_t new_name_bytes_ = 0;
  uint64_t names_of_stragglers_ = 0;
  Nanos released_ = kStartOfTime;
  Nanos end_ = kStartOfTime;

  // The block that is being written.
  std::unique_ptr<BlockWriter> writer_ = std::make_unique<BlockWriter>();
  std::optional<BlockHeader> header_;
  Buffer checkpoint_;
  Buffer text_;
  std::vector<uint8_t> scratch_;
  std::vector<uint8_t> chunk_;
};

}  // namespace kymo::record::tracy
