// The less common ways in which programs use Tracy's C and C++ API, and which Kymo's headers must accept.
#include <tracy/TracyC.h>

#include <atomic>
#include <chrono>
#include <common/TracySystem.hpp>
#include <cstdlib>
#include <mutex>
#include <new>
#include <public/client/TracyLock.hpp>
#include <public/common/TracyColor.hpp>
#include <public/tracy/Tracy.hpp>
#include <thread>

void* operator new(std::size_t size) {
  void* block = std::malloc(size);
  TracySecureAllocN(block, size, "new");
  return block;
}

void operator delete(void* block) noexcept {
  TracySecureFreeN(block, "new");
  std::free(block);
}

#ifdef __cpp_sized_deallocation
void operator delete(void* block, std::size_t /*size*/) noexcept {
  operator delete(block);
}
#endif

#define NUMBERED_ZONE(name) ZoneNamedN(TracyConcat(zone, __LINE__), name, true)
#define ZONES_ON_ONE_LINE(name)     \
  ZoneScopedN("first on its line"); \
  ZoneTransientN(second, name, true)

namespace {

/// Has no try_lock.
struct BasicLock {
  void lock() {}
  void unlock() {}
};

void use_macros() {
  // clang-format off
  ZoneScopedN("no semicolon")
  NUMBERED_ZONE("numbered");
  // clang-format on
  { ZONES_ON_ONE_LINE("second on its line"); }
  TracyLockableN(BasicLock, basic, "basic");
  const std::lock_guard<LockableBase(BasicLock)> guard(basic);
  static std::atomic<int64_t> count(3);
  TracyPlot("atomic", count);
  ++count;
}

/// One try succeeds and one times out. Neither may make the later, uncontended acquisitions look like waits.
void try_a_c_lock() {
  std::timed_mutex mutex;
  TracyCLockCtx context = nullptr;
  TracyCLockAnnounce(context);
  TracyCLockCustomName(context, "tried", 5);
  const auto try_once = [&] {
    TracyCLockBeforeLock(context);
    const bool is_taken = mutex.try_lock_for(std::chrono::milliseconds(1));
    TracyCLockAfterTryLock(context, is_taken);
    return is_taken;
  };
  const auto unlock = [&] {
    mutex.unlock();
    TracyCLockAfterUnlock(context);
  };
  try_once();
  std::thread(try_once).join();
  unlock();
  for (int round = 0; round < 3; ++round) {
    TracyCLockBeforeLock(context);
    mutex.lock();
    TracyCLockAfterLock(context);
    TracyCLockMark(context);
    unlock();
  }
  TracyCLockTerminate(context);
  static_cast<void>(context);
}

/// As in Tracy, these exist only when it is enabled.
void use_classes_and_functions() {
#ifdef TRACY_ENABLE
  static constexpr tracy::SourceLocationData kLocation{"own location", TracyFunction, TracyFile, TracyLine, 0};
  tracy::ScopedZone zone(&kLocation, TRACY_CALLSTACK, true);
  zone.Text("a", 1);
  TracyCZoneEnd(___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc(1, "a.lua", 5, "no colour", 9), 1));
  TracyCZoneEnd(___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc(1, "a.lua", 5, "colour", 6, 0xff), 1));
#endif
}

}  // namespace

int main() {
  tracy::SetThreadName("forms");
  use_macros();
  try_a_c_lock();
  use_classes_and_functions();
}
