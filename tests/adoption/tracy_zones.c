/* Code that is instrumented with Tracy's C macros. With ALONE defined, it is a whole program. */
#include <tracy/TracyC.h>

static char blocks[2];

static void use_a_fiber(void) {
  static const char* const walker = "walker";
  TracyCFiberEnter(walker);
  TracyCZoneN(walk, "in a fiber", 1);
  TracyCFiberLeave;
  TracyCFiberEnter(walker);
  TracyCZoneEnd(walk);
  TracyCFiberLeave;
  (void)walker;
}

void record_c_zones(void) {
  TracyCZone(all, 1);
  for (int round = 0; round < 4; ++round) {
    TracyCZoneNC(zone, "c zone", 0xff0000, round != 1) TracyCZoneValue(zone, round) TracyCZoneEnd(zone)
  }
  TracyCPlot("c plot", 0.5);
  TracyCMessageL("c message");
  if (blocks[0] == 0)
    TracyCAlloc(blocks, 48);
  else
    TracyCFree(blocks);
  TracyCAllocN(blocks + 1, 16, "pool");
  TracyCFreeN(blocks + 1, "pool");
  TracyCFrameMark;
  TracyCZoneEnd(all);
  use_a_fiber();
}

#ifdef ALONE
int main(void) {
  record_c_zones();
}
#endif
