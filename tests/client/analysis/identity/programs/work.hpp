// What each function of the test program does. The amounts let a test see which function a row stands for.
#pragma once

#include <stdlib.h>
#include <time.h>

#ifdef WITH_MACROS
#include <kymo/kymo.h>
#else
#define KYMO_FUNCTION()
#define KYMO_ZONE(name)
#endif

#define NOINLINE __attribute__((noinline))
#define REPEAT(times, call) \
  for (int turn = 0; turn < (times); ++turn) call

/// Leaks 1,000 bytes, and with SPIN uses 10 ms of CPU time.
__attribute__((always_inline, no_instrument_function)) inline void work() {
  KYMO_ZONE("work");
  void* volatile block = malloc(1000);
  (void)block;
#ifdef SPIN
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 100;) {
    for (volatile int step = 0; step < 100000;) step = step + 1;
  }
#endif
}

/// Each translation unit has a copy, and all copies are one function.
static NOINLINE void shared_helper() {
  KYMO_FUNCTION();
  work();
}
