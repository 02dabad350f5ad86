#include "server/lanes.hpp"

namespace kymo::server {
namespace {

constexpr uintptr_t kNotRecording = 0;
constexpr uintptr_t kCallTheLibrary = 1;
constexpr uint32_t kPagesKeptForInterrupts = 32;

void move_cursor(Lane& lane, uint8_t* cursor) {
  __atomic_store_n(&lane.hot.cursor, cursor, __ATOMIC_RELEASE);
}

void set_limit(Lane& lane, uintptr_t limit) {
  __atomic_store_n(&lane.hot.limit, limit, __ATOMIC_RELAXED);
}

}  // namespace

Lanes::Lanes(Arena& arena, bool inline_events) : arena_(arena), inline_events_(inline_events) {
  for (uint32_t page = kPoolPages; page-- != 0;) free_pages_[free_page_count_++] = arena.offset_of(&arena.pool[page]);
}

Offset Lanes::start_page(uint8_t* memory, size_t size) {
  new (memory) Page{0, 0, static_cast<uint32_t>(size - sizeof(Page))};
  return arena_.offset_of(memory);
}

void Lanes::update_limit(Lane& lane) {
  if (!recording()) {
    set_limit(lane, kNotRecording);
  } else if (!inline_events_ || lane.epoch != epoch() || lane.notes_core) {
    set_limit(lane, kCallTheLibrary);
  } else {
    set_limit(lane, reinterpret_cast<uintptr_t>(arena_.page(lane.write_page).end()) - kEventBytes + 1);
  }
}

Lane* Lanes::claim(bool is_for_interrupts) {
  const Lock lock(mutex_);
  if (free_lane_count_ == 0 && count() == kMaxLanes) return nullptr;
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
  if (arena_.is_in_pool(lane.write_page)) free_pages_[free_page_count_++] = lane.write_page;
  free_lanes_[free_lane_count_++] = static_cast<uint16_t>(index_of(lane));
}

bool Lanes::turn_page(Lane& lane) {
  const Lock lock(mutex_);
  if (free_page_count_ <= (lane.is_for_interrupts ? 0 : kPagesKeptForInterrupts)) return false;
  Page& full = arena_.page(lane.write_page);
  full.used = full.capacity - static_cast<uint32_t>(room(lane));
  lane.write_page = start_page(arena_.base() + free_pages_[--free_page_count_], kPoolPageBytes);
  ++sealed_pages_;
  lane.notes_core = notes_cores();
  full.next.store(lane.write_page, std::memory_order_release);
  move_cursor(lane, arena_.page(lane.write_page).events());
  update_limit(lane);
  return true;
}

void Lanes::rewind(Lane& lane) {
  lane.read_position = 0;
  move_cursor(lane, arena_.page(lane.write_page).events());
}

void Lanes::notice_resume(Lane& lane) {
  const Lock lock(mutex_);
  lane.epoch = epoch();
  update_limit(lane);
}

void Lanes::start_noting_cores() {
  notes_cores_ = true;
  look_at_cores();
}

void Lanes::look_at_cores() {
  if (!notes_cores()) return;
  const Lock lock(mutex_);
  for (Lane& lane : std::span(arena_.lanes).first(count())) {
    lane.notes_core = true;
    update_limit(lane);
  }
}

void Lanes::spare(Lane& lane) {
  const Lock lock(mutex_);
  lane.notes_core = false;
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
  // Left in this core's cache, each line would have to be won back by the next thread to write there. Where the two
  // cores share no cache that makes a zone half as dear again, while lines from memory are prefetched.
  Page& page = arena_.page(finished);
  if (evicts_pages_ && arena_.is_in_pool(finished)) evict_from_caches({page.events(), page.used});
  const Lock lock(mutex_);
  --sealed_pages_;
  if (arena_.is_in_pool(finished)) free_pages_[free_page_count_++] = finished;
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
  for (uint32_t index = 0; index < count(); ++index) update_limit(arena_.lanes[index]);
}

}  // namespace kymo::server
