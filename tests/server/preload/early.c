/* A typical library: its constructor allocates, and its fork handlers hold its lock. */
#include <pthread.h>
#include <stdlib.h>

void* early_block;
pthread_mutex_t early_lock = PTHREAD_MUTEX_INITIALIZER;

static void take(void) {
  pthread_mutex_lock(&early_lock);
}

static void give(void) {
  pthread_mutex_unlock(&early_lock);
}

__attribute__((constructor)) static void start_early(void) {
  take();
  early_block = malloc(10);
  give();
  pthread_atfork(take, give, give);
}
