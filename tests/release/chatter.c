/* Says more than its history holds, before a client joins and again while that is stalled. The client's stream so has
 * last values, a gap and lost events. The file named by its argument appears when the client can be stalled. */
#include <kymo/kymo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* LZ4 finds nothing in it, and xz finds its repeats. */
static char noise[8000];
static char dots[sizeof noise];

static void chat(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    KYMO_BEGIN("chat");
    KYMO_MESSAGE(noise);
    KYMO_END();
    kymo_flush();
  }
}

/* NOLINTBEGIN(bugprone-signal-handler): these are made for it. */
static void overflow(int signal_number) {
  (void)signal_number;
  KYMO_INTERRUPT("overflow");
  for (int round = 0; round < 4000; ++round) KYMO_MESSAGE(dots);
}
/* NOLINTEND(bugprone-signal-handler) */

int main(int count, char** arguments) {
  if (count != 2) return 2;
  for (size_t place = 0; place + 1 < sizeof noise; ++place) {
    noise[place] = (char)('!' + random() % 90);
    dots[place] = '.';
  }
  signal(SIGUSR1, overflow);
  KYMO_COUNTER("early", 7);
  KYMO_STATE("phase", "early");
  KYMO_BEGIN("outer");
  chat(300);
  for (int tries = 0; kymo_connections() == 0 && tries < 1000; ++tries) usleep(10000);
  FILE* sign = fopen(arguments[1], "w");
  if (sign == NULL) return 1;
  fclose(sign);
  sleep(1);
  chat(2000);
  raise(SIGUSR1);
  chat(1);
  sleep(4);
  KYMO_END();
  return 0;
}
