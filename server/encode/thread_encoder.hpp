// The part of encoding that follows one thread's events and stack. Encoder has one ThreadEncoder for each lane.
#pragma once

#include "common/format/block_writer.hpp"
#include "server/encode/summary/thread_locks.hpp"
#include "server/record/clock/clock.hpp"

namespace kymo::server {

/// Gives `visit` the ticks of each of a lane's whole `events`, in turn. `previous` carries over to the lane's next
/// page.
void visit_ticks(Bytes events, std::optional<Ticks>& previous, VisitTicks visit);

/// Turns one thread's raw events into block events: it maps ticks to time, follows the stack, and repairs the nesting.
class ThreadEncoder {
 public:
  /// A frame's boundary, or a zone that has lasted `least_budget` or more.
  struct Timing {
    Symbol symbol;
    std::string_view name;  // of a begin_named
    Nanos begin;            // for a frame's boundary, when the thread's recording was last paused
    Nanos end;
  };

  /// What a block is being encoded with.
  struct Tools {
    BlockWriter& writer;
    Clock& clock;
    Nanos min_duration;
    Nanos least_budget;  // kEndOfTime when there is none
    Callback<const Timing&> on_timing;
    /// Gets the events for the block's digest, except for counters and `locks()`. Null if there is no summary.
    const Callback<const SummaryRecord&>* on_lasting;
    /// Set once the process has renamed a zone, since the new name must be in one block with the zone's begin. A block
    /// then has no begin among its last events. Nor does it take a begin after this time that is the thread's last
    /// word.
    std::optional<Nanos> names_due_after;
  };

  /// Takes the memory for an ordinary stack now, in case there is none later.
  void prepare() { [[maybe_unused]] const bool has_room = stack_.reserve(1); }

  /// Adds events to the block until it is full, and returns how many bytes of `events` that used.
  size_t encode(Bytes events, const Tools& tools);

  /// Whether the raw events only describe the innermost zone, without naming it.
  static bool has_only_details(Bytes events);
  /// The raw events up to and with a name, if only details come before that. Otherwise none.
  static Bytes up_to_name(Bytes events);
  /// Whether `encode` has stopped at a begin whose zone may be about to get its name.
  [[nodiscard]] bool awaits_name() const { return awaits_name_; }

  /// A tentative zone's begin is held back until it has lasted long enough, or something else happens inside it.
  [[nodiscard]] bool is_holding() const { return first_held_ != held_count_; }
  /// Writes the held-back begins of zones that began no later than `time`, as far as there is room.
  void release_until(Nanos time, BlockWriter& writer);

  /// Stops all open zones as unfinished, because recording was paused: ends are not recorded during a pause, so the
  /// true lengths cannot be known. Their ends may still come, and are then no mistake.
  void cut(Nanos time, BlockWriter& writer);

  /// Tolerates ends without a begin, for a thread that was inside zones before this stream began.
  void expect_stray_ends() { expects_stray_ends_ = has_been_cut_ = true; }

  /// Continues from the EncodePosition that another encoder has left. The zones that were open there are not known, so
  /// any end fits them.
  bool adopt(uint32_t depth, uint32_t held, bool is_in_task);
  [[nodiscard]] bool is_in_task() const { return is_in_task_; }
  [[nodiscard]] uint32_t held() const { return held_count_ - first_held_; }

  [[nodiscard]] size_t checkpoint_bound() const { return depth_ * StackRecord::kMaxBytesBesideName + name_bytes_; }
  void put_stack(ByteWriter& out) const;

  [[nodiscard]] uint32_t depth() const { return depth_; }

  [[nodiscard]] ThreadLocks& locks() { return locks_; }

  /// Program events since the last call.
  uint32_t take_program_events() { return std::exchange(program_events_, 0); }

  /// Readies this encoder for another thread. Only memory beyond the usual is freed.
  void reset();
  void release();

 private:
  struct OpenZone {
    Symbol symbol;     // as in the page
    Symbol plain_end;  // the event that ends it, unless there is a name to drop too
    Nanos begin;
    uint32_t color;
    uint32_t names_before;  // its run-time name starts here in `names_`, and ends where the next zone's starts
  };

  struct Event {
    Symbol symbol = 0;
    Nanos time = 0;
    int64_t number = 0;
    std::string_view text;
  };

  const uint8_t* encode_plain_zones(const uint8_t* next, const uint8_t* end, const Tools& tools);
  const uint8_t* encode_numbers(const uint8_t* next, const uint8_t* end, const Tools& tools);
  Nanos time_of(Symbol symbol, Ticks ticks, const Tools& tools);
  bool must_put_off(const Event& event, Bytes rest, const Tools& tools);
  void rename(const Event& event, BlockWriter& writer);
  bool encode_or_hold(Event event, const Tools& tools);
  bool encode_one(const Event& event, const Tools& tools);
  void pass_on(Event event, const Tools& tools);
  void summarize_address(Symbol symbol, Nanos time, int64_t address, const Tools& tools);
  void summarize(const Event& event, const Tools& tools);
  [[nodiscard]] bool is_over_limit(const Event& begin) const;
  bool shed_leaked_zones(const Event& begin, BlockWriter& writer);
  void begin(const Event& event, BlockWriter& writer);
  bool end(const Event& event, const Tools& tools);
  [[nodiscard]] bool fits(uint32_t level, Symbol end) const;
  void pop(Nanos time, const Tools& tools);

  Storage<OpenZone> stack_;
  Storage<char> names_;
  Storage<Event> held_;
  uint32_t first_held_ = 0;
  uint32_t held_count_ = 0;
  uint32_t depth_ = 0;
  uint32_t name_bytes_ = 0;
  uint64_t skipped_depth_ = 0;  // open zones that are beyond the limit
  uint32_t unwinding_ = 0;      // zones that a scope's end has yet to close above its own
  uint32_t adopted_depth_ = 0;
  uint32_t adopted_held_ = 0;  // held-back begins above the adopted zones, which were never written
  uint32_t program_events_ = 0;
  bool expects_stray_ends_ = false;
  Nanos cut_time_ = 0;
  bool has_been_cut_ = false;  // and no event has been passed on since
  bool is_in_task_ = false;
  bool awaits_name_ = false;
  bool is_idle_ = false;  // the thread's current wait has KYMO_WAIT_IDLE
  Nanos waits_since_ = kEndOfTime;
  ClockSegment segment_;
  ThreadLocks locks_;
};

}  // namespace kymo::server
