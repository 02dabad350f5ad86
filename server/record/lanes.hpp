// Manages the lanes. A lane is the chain of pages to which one thread writes its raw events.
#pragma once

#include "server/platform/memory.hpp"
#include "server/record/page_pool.hpp"

namespace kymo::server {

/// The lanes and the bounded pool of pages that they share; arena.hpp says who may touch what. Once a thread has
/// its lane, nothing that it does here waits for another thread.
class Lanes {
 public:
  /// With `inline_events` false, every event is sent through the library.
  Lanes(Arena& arena, bool inline_events) : arena_(arena), pool_(arena), inline_events_(inline_events) {}

  /// A free lane, set up to write to its own page, or null.
  Lane* claim(bool is_for_interrupts);
  /// Takes back a lane whose events have all been read.
  void release(Lane& lane);

  [[nodiscard]] uint32_t count() const { return arena_.lane_count.load(std::memory_order_acquire); }
  [[nodiscard]] uint32_t index_of(const Lane& lane) const { return static_cast<uint32_t>(&lane - arena_.lanes.data()); }
  Lane& operator[](uint32_t index) { return arena_.lanes[index]; }

  // For the lane's own thread.

  [[nodiscard]] size_t room(const Lane& lane) const {
    return static_cast<size_t>(arena_.page(lane.write_page).end() -
                               __atomic_load_n(&lane.hot.cursor, __ATOMIC_RELAXED));
  }
  /// Seals the page and moves on to one from the pool. Returns false when the pool is empty. Its last pages are kept
  /// for real-time threads, which should not have to help to encode, and for signal handlers, which cannot.
  bool turn_page(Lane& lane, bool is_real_time = false);
  /// Starts the page again, once all of it has been read. Needs the lane's lock.
  void rewind(Lane& lane);
  /// Follows `rewind`: moves the page's events that had not been read after all to its start.
  void put_back(Lane& lane, Bytes events);
  /// Closes the inline path as a pause does, for a thread that has had to drop an event.
  void interrupt(Lane& lane);
  /// Reopens the inline path, once the thread has noticed that recording has resumed.
  void notice_resume(Lane& lane);
  /// Opens the inline path for a thread that is too busy to note its core at every event, until its next page or
  /// `request_cores`.
  void stop_noting_core(Lane& lane);

  // For whoever holds the lane's lock.

  struct Unread {
    Bytes events;  // published, and all in one page
    bool sealed;   // the page will get no more
  };
  [[nodiscard]] Unread unread(const Lane& lane) const;
  /// Moves past `size` bytes. Returns a sealed page if that has finished it, or else 0.
  Offset consume(Lane& lane, const Unread& unread, size_t size);
  /// Frees a finished page. Call it only once the lane's EncodePosition has left it.
  void free_page(Offset finished);
  [[nodiscard]] static Offset next_event(const Lane& lane) {
    return lane.read_page + Offset{sizeof(Page)} + lane.read_position;
  }

  // For anyone.

  PagePool& pool() { return pool_; }
  void set_recording(bool recording, Ticks when);
  /// Where perf events are refused, threads come through the library, which notes their cores.
  void start_noting_cores();
  /// Makes each thread note its core again at its next event, if cores are being noted.
  void request_cores();
  [[nodiscard]] bool notes_cores() const { return notes_cores_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool recording() const { return recording_.load(std::memory_order_acquire); }
  [[nodiscard]] uint32_t epoch() const { return epoch_.load(std::memory_order_acquire); }
  [[nodiscard]] Ticks paused_at() const { return paused_at_.load(std::memory_order_relaxed); }
  [[nodiscard]] uint32_t sealed_pages() const { return sealed_pages_.load(); }

 private:
  Offset start_page(uint8_t* memory, size_t size);
  void update_limit(Lane& lane);
  void close_inline_paths();

  Arena& arena_;
  PagePool pool_;
  bool inline_events_;
  bool evicts_pages_ = can_evict_from_caches();
  Mutex mutex_;                         // for claiming lanes, and for changing those of other threads
  std::atomic<uint32_t> closings_ = 0;  // counts the calls of `close_inline_paths`
  std::atomic<bool> recording_ = false;
  std::atomic<bool> notes_cores_ = false;
  std::atomic<uint32_t> epoch_ = 0;  // counts the pauses that have ended
  std::atomic<Ticks> paused_at_{};
  std::atomic<uint32_t> sealed_pages_ = 0;
  // A stack, so that the memory which is used again is the memory already in use.
  uint32_t free_lane_count_ = 0;
  std::array<uint16_t, kMaxLanes> free_lanes_{};
};

}  // namespace kymo::server
