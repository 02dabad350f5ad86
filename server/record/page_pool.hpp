// The pages that threads write their events to, once they have filled their own. The pool has at most 16 MiB, so memory
// is bounded. When it is empty, a thread encodes its own pages. Each thread also has a 4 KiB page of its own, so
// thousands of threads cannot starve each other.
#pragma once

#include "server/platform/mutex.hpp"
#include "server/record/arena.hpp"

namespace kymo::server {

/// Taking a page and giving it back need no lock, so a real-time thread never waits here for one that was preempted.
/// The pool starts empty, and grows to kPoolPages as it is needed.
///
/// Growing and page faults take the kernel's locks on the address space, which inherit no priority. So once the program
/// has a real-time thread, other threads keep spare pages mapped and touched for that thread.
class PagePool {
 public:
  explicit PagePool(Arena& arena) : arena_(arena) {}

  /// Returns 0 unless more than `reserve` pages are left, or if there is no memory for another.
  Offset take(uint32_t reserve);
  void give_back(Offset page);

  void note_real_time_thread() { spare_pages_ = kSpareForRealTime; }
  /// Whether the server's thread should be woken for `refill`.
  [[nodiscard]] bool needs_refill() const {
    return spare_pages_ == kSpareForRealTime && top_.load().count < kSpareForRealTime / 2 && can_grow_;
  }
  /// Grows the pool until a real-time thread has its spare pages. For the server's thread.
  void refill();

 private:
  static constexpr uint32_t kUsualSpare = 2;
  static constexpr uint32_t kSpareForRealTime = 48;

  /// The free pages are a stack, so that the memory which is used again is the memory already in use.
  struct alignas(uint64_t) Top {
    uint16_t page;  // its index
    uint16_t count;
    uint32_t changes;  // so that a thread which was preempted cannot mistake a later state for the one that it saw
  };

  Offset pop();
  void grow();

  Arena& arena_;
  std::atomic<Top> top_{};
  std::array<std::atomic<uint16_t>, kPoolPages> below_{};
  Mutex growth_mutex_;
  std::atomic<uint32_t> mapped_pages_ = 0;
  std::atomic<uint32_t> spare_pages_ = kUsualSpare;
  std::atomic<bool> can_grow_ = true;  // as far as the last try showed
};

}  // namespace kymo::server
