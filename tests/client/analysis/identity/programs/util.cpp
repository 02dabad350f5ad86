// The tests copy this file to audio/ and to video/. ENTRY names its entry point.
#include "work.hpp"

static NOINLINE void update() {
  KYMO_FUNCTION();
  work();
}

static NOINLINE void reset() {
  KYMO_ZONE("reset");
}

void ENTRY(int times) {
  REPEAT(times, update());
  reset();
  shared_helper();
}
