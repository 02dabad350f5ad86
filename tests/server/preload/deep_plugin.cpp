// A plugin that is opened with RTLD_DEEPBIND, and so calls its own dependencies in place of what is preloaded.
#include <pthread.h>

#include <cstdlib>

#include "scenarios.hpp"

using unmodified::keep;

// NOLINTBEGIN(clang-analyzer-unix.Malloc, clang-analyzer-cplusplus.NewDeleteLeaks): leaks are what these are for

FRAME __attribute__((constructor)) void start_plugin() {
  keep(std::malloc(300));
}

FRAME void work_in_plugin(void* block) {
  static void (*volatile release)(void*) = std::free;
  release(block);
  keep(std::malloc(100'000));
  delete[] keep(new char[4000]);
  KEEP_FRAME();
}

// NOLINTEND(clang-analyzer-unix.Malloc, clang-analyzer-cplusplus.NewDeleteLeaks)

FRAME void lock_in_plugin(pthread_mutex_t* mutex) {
  pthread_mutex_lock(mutex);
  pthread_mutex_unlock(mutex);
  KEEP_FRAME();
}
