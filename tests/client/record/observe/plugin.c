/* A library that kymo-busy loads as it runs. */
#include <stdint.h>

void plugin_work(uint64_t steps) {
  for (volatile uint64_t left = steps; left != 0;) left = left - 1;
}
