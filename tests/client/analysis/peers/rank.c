/* Stands for a rank of an unmodified MPI program: it computes for as many milliseconds of CPU time as its first
 * argument says, and spins in a barrier for as many as its second says. With a third, it first waits for a line of
 * input. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

#define SPIN(milliseconds)                                                                     \
  for (const clock_t end = clock() + (milliseconds) * (CLOCKS_PER_SEC / 1000); clock() < end;) \
    for (int turn = 0; turn < 200000; ++turn) sink = sink + __LINE__

__attribute__((noinline)) static void relax(long milliseconds) {
  SPIN(milliseconds);
}

__attribute__((noinline)) static void MPI_Barrier(long milliseconds) {
  SPIN(milliseconds);
}

int main(int count, char** arguments) {
  if (count < 3) return 2;
  if (count > 3 && (puts("ready") < 0 || fflush(stdout) != 0 || getchar() == EOF)) return 1;
  relax(strtol(arguments[1], NULL, 10));
  MPI_Barrier(strtol(arguments[2], NULL, 10));
  return 0;
}
