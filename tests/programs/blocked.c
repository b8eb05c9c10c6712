/* Blocks for 0.1 s in each of seven ways, and computes for 0.2 s. Exits with 1 on any EINTR.
 * With an argument, it blocks for ever ("hang"), or in a way that bypasses libc ("raw"). */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spin.h"

#define TENTH 100000
#define CHECK(condition)                                                                           \
  if (!(condition)) exit(1)

static int ends[2];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t meeting;

/* Each step starts when the main thread is there, and ends 0.1 s later. */
static void dawdle(void) {
  pthread_barrier_wait(&meeting);
  usleep(TENTH);
}

static void *partner(void *unused) {
  for (int i = 0; i < 2; i++) {
    dawdle();
    CHECK(write(ends[1], "\n", 1) == 1);
  }
  pthread_mutex_lock(&mutex);
  dawdle();
  pthread_mutex_unlock(&mutex);
  dawdle();
  pthread_mutex_lock(&mutex);
  pthread_cond_signal(&condition);
  pthread_mutex_unlock(&mutex);
  dawdle();
  return unused;
}

KEEP void sleeps(void) { CHECK(usleep(TENTH) == 0); }
KEEP void polls(void) { CHECK(poll(NULL, 0, 100) == 0); }
KEEP void reads(char *text) { CHECK(read(ends[0], text, 1) == 1); }
KEEP void reads_line(char *text) { CHECK(fgets(text, 8, fdopen(ends[0], "r"))); }
KEEP void locks(void) { CHECK(pthread_mutex_lock(&mutex) == 0); }
KEEP void awaits(void) { CHECK(pthread_cond_wait(&condition, &mutex) == 0); }
KEEP void joins(pthread_t thread) { CHECK(pthread_join(thread, NULL) == 0); }
KEEP void computes(void) { SPIN(0.2); }

KEEP void hangs(void) {
  puts("ready");
  fflush(stdout);
  CHECK(sleep(200) == 0);
}

int main(int argc, char **argv) {
  char text[8];
  pthread_t thread;
  if (argc > 1 && !strcmp(argv[1], "hang")) hangs();
  if (argc > 1) return (int)syscall(SYS_nanosleep, &(struct timespec){0, 300000000}, NULL);
  CHECK(pipe(ends) == 0 && pthread_barrier_init(&meeting, NULL, 2) == 0);
  pthread_create(&thread, NULL, partner, NULL);
  sleeps();
  polls();
  computes();
  pthread_barrier_wait(&meeting), reads(text);
  pthread_barrier_wait(&meeting), reads_line(text);
  pthread_barrier_wait(&meeting), locks();
  pthread_barrier_wait(&meeting), awaits();
  pthread_barrier_wait(&meeting), joins(thread);
}
