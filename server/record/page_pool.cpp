#include "server/record/page_pool.hpp"
#include "server/platform/threads.hpp"

namespace kymo::server {

Offset PagePool::take(uint32_t reserve) {
  const uint32_t free = top_.load().count;
  if (free + kPoolPages - mapped_pages_ <= reserve) return 0;
  // Growing before the last pages have gone lets other threads pass without the lock.
  if (free <= spare_pages_ && mapped_pages_ < kPoolPages) {
    if (is_real_time()) {
      note_real_time_thread();
    } else if (growth_mutex_.try_lock()) {
      grow();
      growth_mutex_.unlock();
    }
  }
  if (const Offset page = pop()) return page;
  const Lock lock(growth_mutex_);
  grow();
  return pop();
}

void PagePool::refill() {
  while (spare_pages_ == kSpareForRealTime && top_.load().count < kSpareForRealTime && can_grow_) {
    const Lock lock(growth_mutex_);
    grow();
  }
}

void PagePool::give_back(Offset page) {
  const auto index = static_cast<uint16_t>((page - offsetof(Arena, pool)) / kPoolPageBytes);
  Top top = top_.load();
  do {
    below_[index] = top.page;
  } while (!top_.compare_exchange_weak(top, {index, static_cast<uint16_t>(top.count + 1), top.changes + 1}));
}

Offset PagePool::pop() {
  for (Top top = top_.load(); top.count != 0;) {
    if (top_.compare_exchange_weak(top, {below_[top.page], static_cast<uint16_t>(top.count - 1), top.changes + 1}))
      return arena_.offset_of(&arena_.pool[top.page]);
  }
  return 0;
}

void PagePool::grow() {
  constexpr int kPagesAtOnce = 2;
  for (int added = 0; added < kPagesAtOnce; ++added) {
    can_grow_ =
        mapped_pages_ < kPoolPages && arena_.map_until(Arena::Part::pool, arena_.pool.data() + mapped_pages_ + 1);
    if (!can_grow_) return;
    auto& page = arena_.pool[mapped_pages_];
    for (size_t offset = 0; offset < page.size(); offset += system_page_bytes()) page[offset] = 0;
    give_back(arena_.offset_of(&page));
    ++mapped_pages_;
  }
}

}  // namespace kymo::server
