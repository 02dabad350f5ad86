#include "server/record/lanes.hpp"

#include "server/platform/sanitizer.hpp"

namespace kymo::server {
namespace {

constexpr uintptr_t kNotRecording = 0;
constexpr uintptr_t kCallTheLibrary = 1;
constexpr uint32_t kPagesKeptForInterrupts = 32;
constexpr uint32_t kPagesKeptForRealTime = 16;

void move_cursor(Lane& lane, uint8_t* cursor) {
  __atomic_store_n(&lane.hot.cursor, cursor, __ATOMIC_RELEASE);
}

void set_limit(Lane& lane, uintptr_t limit) {
  __atomic_store_n(&lane.hot.limit, limit, __ATOMIC_SEQ_CST);
}

void set_notes_core(Lane& lane, bool notes_core) {
  __atomic_store_n(&lane.notes_core, notes_core, __ATOMIC_SEQ_CST);
}

}  // namespace

Offset Lanes::start_page(uint8_t* memory, size_t size) {
  new (memory) Page{0, 0, static_cast<uint32_t>(size - sizeof(Page))};
  return arena_.offset_of(memory);
}

/// Only a lane's own thread opens its inline path. If another thread has closed the paths meanwhile, the limit is
/// worked out again.
void Lanes::update_limit(Lane& lane) {
  for (uint32_t closings = closings_;; closings = closings_) {
    if (!recording()) {
      set_limit(lane, kNotRecording);
    } else if (!inline_events_ || lane.epoch != epoch() || __atomic_load_n(&lane.notes_core, __ATOMIC_SEQ_CST)) {
      set_limit(lane, kCallTheLibrary);
    } else {
      set_limit(lane, reinterpret_cast<uintptr_t>(arena_.page(lane.write_page).end()) - kEventBytes + 1);
    }
    if (closings == closings_) return;
  }
}

/// Needs the lock.
void Lanes::close_inline_paths() {
  ++closings_;
  for (Lane& lane : std::span(arena_.lanes).first(count()))
    set_limit(lane, recording() ? kCallTheLibrary : kNotRecording);
}

Lane* Lanes::claim(bool is_for_interrupts) {
  const Lock lock(mutex_);
  const bool has_lane =
      free_lane_count_ != 0 ||
      (count() < kMaxLanes && arena_.map_until(Arena::Part::lanes, arena_.lanes.data() + count() + 1) &&
       arena_.map_until(Arena::Part::own_pages, arena_.own_pages.data() + count() + 1));
  if (!has_lane) return nullptr;
  const uint32_t index = free_lane_count_ != 0 ? free_lanes_[--free_lane_count_] : count();
  Lane& lane = arena_.lanes[index];
  lane.write_page = start_page(arena_.own_pages[index].data(), kOwnPageBytes);
  lane.epoch = epoch();
  lane.notes_core = notes_cores();
  lane.is_for_interrupts = is_for_interrupts;
  move_cursor(lane, arena_.page(lane.write_page).events());
  update_limit(lane);
  if (index == count()) arena_.lane_count.store(index + 1, std::memory_order_release);
  return &lane;
}

void Lanes::release(Lane& lane) {
  const Lock lock(mutex_);
  if (arena_.is_in_pool(lane.write_page)) pool_.give_back(lane.write_page);
  free_lanes_[free_lane_count_++] = static_cast<uint16_t>(index_of(lane));
}

bool Lanes::turn_page(Lane& lane, bool is_real_time) {
  const Offset page =
      pool_.take(lane.is_for_interrupts ? 0 : kPagesKeptForInterrupts + (is_real_time ? 0 : kPagesKeptForRealTime));
  if (page == 0) return false;
  Page& full = arena_.page(lane.write_page);
  // Inline events are written by the program's own code, and a page of the pool passes from thread to thread.
  announce_acquire(arena_.base() + page);
  announce_release(&full);
  full.used = full.capacity - static_cast<uint32_t>(room(lane));
  lane.write_page = start_page(arena_.base() + page, kPoolPageBytes);
  ++sealed_pages_;
  set_notes_core(lane, notes_cores());
  full.next.store(lane.write_page, std::memory_order_release);
  move_cursor(lane, arena_.page(lane.write_page).events());
  update_limit(lane);
  return true;
}

void Lanes::rewind(Lane& lane) {
  lane.read_position = 0;
  move_cursor(lane, arena_.page(lane.write_page).events());
}

void Lanes::put_back(Lane& lane, Bytes events) {
  uint8_t* const first = arena_.page(lane.write_page).events();
  std::memmove(first, events.data(), events.size());
  __atomic_store_n(&lane.hot.cursor, first + events.size(), __ATOMIC_RELEASE);
}

void Lanes::interrupt(Lane& lane) {
  lane.epoch = epoch() - 1;
  update_limit(lane);
}

void Lanes::notice_resume(Lane& lane) {
  lane.epoch = epoch();
  update_limit(lane);
}

void Lanes::start_noting_cores() {
  notes_cores_ = true;
  request_cores();
}

void Lanes::request_cores() {
  if (!notes_cores()) return;
  const Lock lock(mutex_);
  for (Lane& lane : std::span(arena_.lanes).first(count())) set_notes_core(lane, true);
  close_inline_paths();
}

void Lanes::stop_noting_core(Lane& lane) {
  set_notes_core(lane, false);
  update_limit(lane);
}

Lanes::Unread Lanes::unread(const Lane& lane) const {
  Page& page = arena_.page(lane.read_page);
  const uint8_t* const first = page.events() + lane.read_position;
  // The cursor is read first: if it has left this page, `next` is set by then. It may also still be at the end of the
  // page before, when the thread is in the middle of turning that.
  const uint8_t* const cursor = __atomic_load_n(&lane.hot.cursor, __ATOMIC_ACQUIRE);
  if (page.next.load(std::memory_order_acquire) != 0) return {{first, page.events() + page.used}, true};
  return {{first, cursor >= first && cursor <= page.end() ? cursor : first}, false};
}

Offset Lanes::consume(Lane& lane, const Unread& unread, size_t size) {
  lane.read_position += static_cast<uint32_t>(size);
  if (!unread.sealed || size != unread.events.size()) return 0;
  lane.read_position = 0;
  return std::exchange(lane.read_page, arena_.page(lane.read_page).next.load(std::memory_order_relaxed));
}

void Lanes::free_page(Offset finished) {
  // Flushes the page from the caches, on x86-64. Otherwise the next thread to write there would have to take each line
  // back from this core. Where the two cores share no cache, that adds half to the cost of a zone, whereas lines from
  // memory are prefetched.
  Page& page = arena_.page(finished);
  if (evicts_pages_ && arena_.is_in_pool(finished)) evict_from_caches({page.events(), page.used});
  --sealed_pages_;
  if (arena_.is_in_pool(finished)) pool_.give_back(finished);
}

void Lanes::set_recording(bool recording, Ticks when) {
  const Lock lock(mutex_);
  if (recording == this->recording()) return;
  if (recording) {
    ++epoch_;
  } else {
    paused_at_ = when;
  }
  recording_ = recording;
  close_inline_paths();
}

}  // namespace kymo::server
