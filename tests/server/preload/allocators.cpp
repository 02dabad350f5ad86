// Scenarios for jemalloc, tcmalloc and mimalloc, linked or preloaded. Their own functions are weak symbols here, which
// is also how real programs find out which allocator they have.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <vector>

#include "scenarios.hpp"

using namespace unmodified;

#define WEAK extern "C" __attribute__((weak))

WEAK void* mallocx(size_t size, int flags);
WEAK void* rallocx(void* block, size_t size, int flags);
WEAK size_t xallocx(void* block, size_t size, size_t extra, int flags);
WEAK void dallocx(void* block, int flags);
WEAK void sdallocx(void* block, size_t size, int flags);

WEAK void* tc_malloc(size_t size);
WEAK void* tc_calloc(size_t count, size_t size);
WEAK void* tc_realloc(void* block, size_t size);
WEAK void* tc_new(size_t size);
WEAK void tc_free(void* block);
WEAK void tc_free_sized(void* block, size_t size);

WEAK void* mi_malloc(size_t size);
WEAK void* mi_zalloc_aligned(size_t size, size_t alignment);
WEAK void* mi_recalloc(void* block, size_t count, size_t size);
WEAK char* mi_strdup(const char* text);
WEAK void mi_free(void* block);
WEAK void mi_free_size(void* block, size_t size);
WEAK void* mi_heap_new();
WEAK void* mi_heap_calloc_aligned(void* heap, size_t count, size_t size, size_t alignment);
WEAK void mi_heap_destroy(void* heap);

// NOLINTBEGIN(clang-analyzer-unix.Malloc, clang-analyzer-cplusplus.NewDeleteLeaks): leaks are what these are for

namespace {

constexpr std::align_val_t kAligned{64};
constexpr size_t kUnit = 64;
volatile size_t huge = SIZE_MAX / 4;
void* reserve = nullptr;

}  // namespace

/// Each form of `delete` gets a block whose size is another power of two, from each form of `new` in turn.
FRAME void every_new() {
  using std::nothrow;
  operator delete(keep(operator new(kUnit)));
  operator delete(keep(operator new(kUnit << 1U)), kUnit << 1U);
  operator delete(keep(operator new(kUnit << 2U, nothrow)), nothrow);
  operator delete(keep(operator new(kUnit << 3U, kAligned)), kAligned);
  operator delete(keep(operator new(kUnit << 4U, kAligned)), kUnit << 4U, kAligned);
  operator delete(keep(operator new(kUnit << 5U, kAligned, nothrow)), kAligned, nothrow);
  operator delete[](keep(operator new[](kUnit << 6U)));
  operator delete[](keep(operator new[](kUnit << 7U)), kUnit << 7U);
  operator delete[](keep(operator new[](kUnit << 8U, nothrow)), nothrow);
  operator delete[](keep(operator new[](kUnit << 9U, kAligned)), kAligned);
  operator delete[](keep(operator new[](kUnit << 10U, kAligned)), kUnit << 10U, kAligned);
  operator delete[](keep(operator new[](kUnit << 11U, kAligned, nothrow)), kAligned, nothrow);
  KEEP_FRAME();
}

FRAME void leak_arrays() {
  for (int round = 0; round < 100; ++round) keep(new char[2000]);
}

/// With each allocator this makes blocks of 1, 2, 4, 8, 16 and 32 KiB, and leaves only the last.
FRAME void mix_with_free() {
  constexpr size_t kK = 1024;
  if (mallocx != nullptr) {
    std::free(keep(mallocx(kK, 0)));
    sdallocx(keep(std::malloc(2 * kK)), 2 * kK, 0);
    dallocx(keep(rallocx(keep(std::malloc(4 * kK)), 8 * kK, 0)), 0);
    void* block = keep(mallocx(32 * kK, 0));
    std::printf("%d %zu\n", rallocx(block, huge, 0) != nullptr, xallocx(block, huge, 0, 0));
    std::free(keep(std::malloc(16 * kK)));
  } else if (tc_malloc != nullptr) {
    std::free(keep(tc_calloc(4, kK / 4)));
    tc_free_sized(keep(std::malloc(2 * kK)), 2 * kK);
    tc_free(keep(tc_realloc(keep(std::malloc(4 * kK)), 8 * kK)));
    operator delete(keep(tc_new(16 * kK)));
    keep(tc_malloc(32 * kK));
  } else if (mi_malloc != nullptr) {
    static char text[kK];
    std::memset(text, 'x', kK - 1);
    std::free(keep(mi_strdup(text)));
    mi_free_size(keep(std::malloc(2 * kK)), 2 * kK);
    mi_free(keep(mi_recalloc(keep(mi_zalloc_aligned(4 * kK, 256)), 8, kK)));
    void* heap = mi_heap_new();
    keep(mi_heap_calloc_aligned(heap, 16, kK, 4096));
    keep(mi_malloc(32 * kK));
    mi_heap_destroy(heap);
  }
  KEEP_FRAME();
}

FRAME void make_reserve() {
  reserve = keep(std::malloc(size_t{1} << 20U));
}

FRAME void on_no_memory() {
  const size_t before = mallinfo2().hblkhd;
  std::free(reserve);
  std::printf("the handler has given back %zu bytes of glibc's\n", before - mallinfo2().hblkhd);
  keep(std::malloc(77));
  std::set_new_handler(nullptr);
  KEEP_FRAME();
}

FRAME void fail_to_grow() {
  void* block = keep(std::malloc(555));
  std::printf("%d\n", keep(std::realloc(block, huge)) != nullptr);
}

/// Each realloc moves its block, whose address another thread may get at once.
FRAME void grow_and_free() {
  for (int round = 0; round < 20'000; ++round) {
    void* block = keep(std::malloc(2000));
    void* neighbour = keep(std::malloc(2000));
    std::free(keep(std::realloc(block, 9000)));
    std::free(neighbour);
  }
}

FRAME void* take_address() {
  return keep(std::malloc(20'000));
}

/// It needs slow_realloc.c, through which another thread allocates in the middle of the realloc.
FRAME void give_up_address() {
  static std::atomic<int> step = 0;
  static void* taken = nullptr;
  static constexpr auto kWaitFor = [](int wanted) {
    while (step != wanted) sleep_ms(1);
  };
  mallopt(M_ARENA_MAX, 1);
  const std::jthread other([] {
    std::free(keep(std::malloc(1)));
    step = 1;
    kWaitFor(2);
    taken = take_address();
    step = 3;
  });
  kWaitFor(1);
  void* block = keep(std::malloc(20'000));
  const volatile auto address = reinterpret_cast<uintptr_t>(block);
  void* neighbour = keep(std::malloc(20'000));
  auto* after_realloc = static_cast<void (**)()>(dlsym(RTLD_DEFAULT, "after_realloc"));
  *after_realloc = [] {
    step = 2;
    kWaitFor(3);
  };
  std::free(keep(std::realloc(block, 50'000)));
  *after_realloc = nullptr;
  std::free(neighbour);
  std::puts(reinterpret_cast<uintptr_t>(taken) == address ? "same address" : "another address");
}

FRAME void for_late_frees(void** block, char** array) {
  *block = keep(std::malloc(100));
  *array = keep(new char[200]);
}

namespace {

const Scenario news("news", [](int64_t) {
  std::printf("mallocx %d, tc_malloc %d, mi_malloc %d\n", dlsym(RTLD_DEFAULT, "mallocx") != nullptr,
              dlsym(RTLD_DEFAULT, "tc_malloc") != nullptr, dlsym(RTLD_DEFAULT, "mi_malloc") != nullptr);
  every_new();
  leak_arrays();
  mix_with_free();
  fail_to_grow();
});

/// Debian's mimalloc is compiled as C, and aborts where it should throw.
const Scenario no_memory("no-memory", [](int64_t) {
  make_reserve();
  std::printf("%d\n", keep(operator new(huge, std::nothrow)) != nullptr);
  std::set_new_handler(on_no_memory);
  for (const bool is_aligned : {false, true}) {
    try {
      keep(is_aligned ? operator new[](huge, kAligned) : operator new(huge));
    } catch (const std::bad_alloc&) {
      std::puts("bad_alloc");
    }
  }
  leak_arrays();
});

const Scenario overtaken("overtaken", [](int64_t) { give_up_address(); });

const Scenario moves("moves", [](int64_t count) {
  mallopt(M_ARENA_MAX, 1);
  std::vector<std::jthread> threads(static_cast<size_t>(count));
  for (std::jthread& thread : threads) thread = std::jthread(grow_and_free);
});

/// A thread frees blocks in the last round of its keys' destructors, when Kymo has let go of it.
const Scenario late_frees("late-frees", [](int64_t) {
  static pthread_key_t key;
  static void* block;
  static char* array;
  static int rounds;
  pthread_key_create(&key, [](void* value) {
    if (++rounds < PTHREAD_DESTRUCTOR_ITERATIONS) return static_cast<void>(pthread_setspecific(key, value));
    std::free(block);
    operator delete[](array, 200);
  });
  std::thread([] {
    for_late_frees(&block, &array);
    pthread_setspecific(key, &key);
  }).join();
});

/// Opens the plugin that the variable PLUGIN names with RTLD_DEEPBIND, as many times as the number says.
const Scenario deepbind("deepbind", [](int64_t count) {
  for (int64_t round = 0; round < count; ++round) {
    void* plugin = dlopen(std::getenv("PLUGIN"), (round % 2 == 0 ? RTLD_NOW : RTLD_LAZY) | RTLD_DEEPBIND);
    if (plugin == nullptr) std::abort();
    // Only the same allocator can free a block of the program's.
    const bool is_shared = dlsym(plugin, "free") == dlsym(RTLD_DEFAULT, "free");
    if (is_shared) make_reserve();
    reinterpret_cast<void (*)(void*)>(dlsym(plugin, "work_in_plugin"))(is_shared ? reserve : nullptr);
    std::printf("shared %d, closed %d\n", is_shared, dlclose(plugin));
  }
});

const Scenario deepbind_lock("deepbind-lock", [](int64_t) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  void* plugin = dlopen(std::getenv("PLUGIN"), RTLD_LAZY | RTLD_DEEPBIND);
  const auto lock_in_plugin = reinterpret_cast<void (*)(pthread_mutex_t*)>(dlsym(plugin, "lock_in_plugin"));
  pthread_mutex_lock(&mutex);
  wake_after(
      20, [&] { lock_in_plugin(&mutex); }, [] { pthread_mutex_unlock(&mutex); });
});

}  // namespace

// NOLINTEND(clang-analyzer-unix.Malloc, clang-analyzer-cplusplus.NewDeleteLeaks)
