#include <kymo/kymo.h>
#include <unistd.h>

int main(void) {
  for (int step = 0; step < 100; ++step) {
    KYMO_ZONE("step");
    KYMO_COUNTER("steps done", step);
    usleep(10000);
  }
}
