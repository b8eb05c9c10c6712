/* The program of `tau target calibrate`: limits THREADS BYTES...
 *
 * It prints the processor's name, its vector bits, one core's operations a second, and for each
 * size the bytes a second that a triad over so many bytes a thread reaches. Of many short tries it
 * takes the best, as other work on the machine can only slow one. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "processor.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif
#define SUMS 12 /* enough to hide the latency, and few enough for 16 registers */
#define SECONDS_A_TRY 0.004
#define SECONDS_IN_ALL 0.25
#define STAGGER 5 /* vectors between the arrays, so that they do not meet in the cache's sets */

typedef double vector __attribute__((vector_size(VECTOR_BYTES)));

static volatile double factor = 0.999999, sink;
static pthread_barrier_t barrier;
static size_t thread_count, vector_count;
static struct {
  long repeats; /* in one try; 0 once all are made */
  double best;
} shared;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double multiply_and_add(long count) {
  vector sums[SUMS], by = (vector){0} + factor;
  for (int i = 0; i < SUMS; i++) sums[i] = by + (double)i;
  double start = now();
  for (long pass = 0; pass < count; pass++) {
#pragma GCC unroll 12
    for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * by + by;
  }
  for (int i = 0; i < SUMS; i++) sink += sums[i][0];
  return 2.0 * SUMS * (VECTOR_BYTES / 8) * (double)count / (now() - start);
}

static double peak(void) {
  double best = 0;
  for (double end = now() + SECONDS_IN_ALL; now() < end;) {
    double rate = multiply_and_add(200000);
    if (rate > best) best = rate;
  }
  return best;
}

__attribute__((noinline)) static void triad(vector *a, const vector *b, const vector *c,
                                            size_t count) {
  vector by = (vector){0} + factor;
  for (size_t i = 0; i < count; i += 4) {
#pragma GCC unroll 4
    for (size_t k = i; k < i + 4; k++) a[k] = b[k] + by * c[k];
  }
}

static void bind_to(size_t index) {
  cpu_set_t allowed, own;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  CPU_ZERO(&own);
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET(cpu, &allowed) && index-- == 0) CPU_SET(cpu, &own);
  sched_setaffinity(0, sizeof own, &own);
}

static void note_try(double seconds, int tries, double end) {
  double bytes = 3.0 * VECTOR_BYTES * (double)(vector_count * thread_count);
  double rate = bytes * (double)shared.repeats / seconds;
  if (rate > shared.best) shared.best = rate;
  if (seconds < SECONDS_A_TRY) shared.repeats *= 2;
  if (now() > end && tries >= 5) shared.repeats = 0;
}

/* Each thread touches its own arrays first, so that they lie near it. */
static void *stream(void *index) {
  bind_to((size_t)index);
  size_t each = vector_count + STAGGER, size = 3 * each * sizeof(vector);
  vector *a = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (a == MAP_FAILED) {
    perror("no memory for the arrays");
    exit(1);
  }
  for (size_t i = 0; i < 3 * each; i++) a[i] = (vector){0} + 1;
  double end = now() + SECONDS_IN_ALL;
  for (int tries = 1;; tries++) {
    pthread_barrier_wait(&barrier);
    long repeats = shared.repeats;
    if (!repeats) break;
    double start = now();
    for (long i = 0; i < repeats; i++) triad(a, a + each, a + 2 * each, vector_count);
    pthread_barrier_wait(&barrier);
    if (!index) note_try(now() - start, tries, end);
  }
  munmap(a, size);
  return NULL;
}

static double bandwidth(size_t bytes) {
  pthread_t threads[thread_count];
  vector_count = bytes / (12 * sizeof(vector)) * 4;
  shared.repeats = 1;
  shared.best = 0;
  pthread_barrier_init(&barrier, NULL, (unsigned)thread_count);
  for (size_t i = 0; i < thread_count; i++)
    if (pthread_create(&threads[i], NULL, stream, (void *)i) != 0) {
      fputs("cannot start a thread for each CPU\n", stderr);
      exit(1);
    }
  for (size_t i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
  pthread_barrier_destroy(&barrier);
  return shared.best;
}

int main(int count, char **words) {
  char name[TAU_PROCESSOR_NAME_SIZE];
  tau_processor_name(name);
  thread_count = strtoul(words[1], NULL, 10);
  printf("%s\n%d\n%.0f\n", name, 8 * VECTOR_BYTES, thread_count == 1 ? peak() : 0);
  for (int i = 2; i < count; i++) printf("%.0f\n", bandwidth(strtoul(words[i], NULL, 10)));
}
