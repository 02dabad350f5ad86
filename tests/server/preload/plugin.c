/* A plugin that is built twice, with different names and frames at the same addresses. */
#include <stdlib.h>

void* volatile kept;

void NAME(void) {
  volatile char frame[FRAME_BYTES];
  frame[0] = 0;
  kept = malloc(FRAME_BYTES);
  frame[1] = frame[0];
}
