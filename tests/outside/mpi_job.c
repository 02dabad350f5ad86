/* An MPI job with a planted imbalance. In each of 40 steps, one rank computes three times as long as the others: the
 * one that the argument names, or with "turns", each in turn. With KYMO_DISABLE it is an unmodified program. */
#include <kymo/kymo.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static volatile double sink;

__attribute__((noinline)) static void compute(long cells) {
  KYMO_FUNCTION();
  for (long cell = 0; cell < cells; ++cell) sink = sink * 0.5 + 1;
}

int main(int count, char** arguments) {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int step = 0; step < 40; ++step) {
    KYMO_ZONE("step");
    const long slow = strcmp(arguments[1], "turns") == 0 ? step % ranks : strtol(arguments[1], NULL, 10);
    compute(rank == slow ? 15000000 : 5000000);
    KYMO_BEGIN("MPI_Barrier");
    MPI_Barrier(MPI_COMM_WORLD);
    KYMO_END();
  }
  return MPI_Finalize();
}
