/* The program of `tau target calibrate`: limits THREADS BYTES...
 *
 * It prints the processor's name, its vector bits, one core's operations a second, and for each
 * size the bytes a second that a triad over so many bytes a thread reaches. Of many short tries it
 * takes the median, as the rates of a trial's loops that are set against it are medians too. */
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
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
#define SECONDS_IN_ALL 0.35
#define FEWEST_TRIES 5
#define MOST_TRIES 256
#define STAGGER 5 /* vectors between the arrays, so that they do not meet in the cache's sets */

typedef double vector __attribute__((vector_size(VECTOR_BYTES)));

static volatile double factor = 0.999999, sink;
static pthread_barrier_t barrier;
static size_t thread_count, vector_count;
static long repeats_a_try; /* 0 once all tries are made */
static struct {
  double rates[MOST_TRIES];
  size_t count;
} tries;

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

static int compare_rates(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* This also forgets the tries. */
static double median_rate(void) {
  qsort(tries.rates, tries.count, sizeof *tries.rates, compare_rates);
  double median = tries.rates[tries.count / 2];
  tries.count = 0;
  return median;
}

static bool has_enough_tries(double end) {
  return tries.count == MOST_TRIES || (tries.count >= FEWEST_TRIES && now() > end);
}

static double peak(void) {
  for (double end = now() + SECONDS_IN_ALL; !has_enough_tries(end);)
    tries.rates[tries.count++] = multiply_and_add(500000);
  return median_rate();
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

static void note_try(double seconds, double end) {
  double bytes = 3.0 * VECTOR_BYTES * (double)(vector_count * thread_count);
  if (seconds < SECONDS_A_TRY)
    repeats_a_try *= 2;
  else
    tries.rates[tries.count++] = bytes * (double)repeats_a_try / seconds;
  if (has_enough_tries(end)) repeats_a_try = 0;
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
  for (;;) {
    pthread_barrier_wait(&barrier);
    long repeats = repeats_a_try;
    if (!repeats) break;
    double start = now();
    for (long i = 0; i < repeats; i++) triad(a, a + each, a + 2 * each, vector_count);
    pthread_barrier_wait(&barrier);
    if (!index) note_try(now() - start, end);
  }
  munmap(a, size);
  return NULL;
}

static double bandwidth(size_t bytes) {
  pthread_t threads[thread_count];
  vector_count = bytes / (12 * sizeof(vector)) * 4;
  repeats_a_try = 1;
  pthread_barrier_init(&barrier, NULL, (unsigned)thread_count);
  for (size_t i = 0; i < thread_count; i++)
    if (pthread_create(&threads[i], NULL, stream, (void *)i) != 0) {
      fputs("cannot start a thread for each CPU\n", stderr);
      exit(1);
    }
  for (size_t i = 0; i < thread_count; i++) pthread_join(threads[i], NULL);
  pthread_barrier_destroy(&barrier);
  return median_rate();
}

int main(int count, char **words) {
  char name[TAU_PROCESSOR_NAME_SIZE];
  tau_processor_name(name);
  thread_count = strtoul(words[1], NULL, 10);
  printf("%s\n%d\n%.0f\n", name, 8 * VECTOR_BYTES, thread_count == 1 ? peak() : 0);
  for (int i = 2; i < count; i++) printf("%.0f\n", bandwidth(strtoul(words[i], NULL, 10)));
}
