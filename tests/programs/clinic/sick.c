/* Loops that are slow for one known reason each: sick CASE [REPEATS]. With -DCURED, those whose
 * cure is a change to the source have it. A comment names each loop's line for the tests. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <xmmintrin.h>

#define CASE __attribute__((noinline)) void
enum { SMALL = 1024, SIDE = 2048, BLOCK = 8192, BLOCKS = 16 };

double a[SMALL], b[SMALL], c[SMALL], *large, total;
volatile double three = 3;
long large_count;

CASE polynomial(void) {
  for (int i = 0; i < SMALL; i++) { /* polynomial */
    double x = b[i];
    a[i] = ((((((x + 1) * x + 2) * x + 3) * x + 4) * x + 5) * x + 6) * x + 7;
  }
}

CASE dot(void) {
  double sum = 0;
  for (int i = 0; i < SMALL; i++) sum += b[i] * c[i]; /* dot */
  total = sum;
}

CASE divide(void) {
  double divisor = three;
#ifdef CURED
  for (int i = 0; i < SMALL; i++) a[i] = b[i] * (1 / divisor);
#else
  for (int i = 0; i < SMALL; i++) a[i] = b[i] / divisor; /* divide */
#endif
}

CASE power(void) {
#ifdef CURED
  for (int i = 0; i < SMALL; i++) a[i] = b[i] * b[i] * b[i];
#else
  for (int i = 0; i < SMALL; i++) a[i] = pow(b[i], 3); /* power */
#endif
}

CASE columns(void) {
  for (long j = 0; j < SIDE; j++)
#ifdef CURED
    for (long i = 0; i < SIDE; i++) large[j * SIDE + i] += 1;
#else
    for (long i = 0; i < SIDE; i++) large[i * SIDE + j] += 1; /* columns */
#endif
}

CASE column_sums(void) {
  for (long j = 0; j < SIDE; j++) {
    double sum = 0;
    for (long i = 0; i < SIDE; i++) sum += b[i % SMALL] * large[i * SIDE + j]; /* column_sums */
    total = sum;
  }
}

/* Many sweeps over an array. The cure makes them all on one block before it goes to the next. */
CASE sweeps(void) {
#ifdef CURED
  long block = SMALL;
#else
  long block = large_count;
#endif
  for (long start = 0; start < large_count; start += block)
    for (int sweep = 0; sweep < 128; sweep++) {
      for (long i = start; i < start + block; i++) large[i] = large[i] * 0.5 + 1; /* sweeps */
      __asm__ volatile("" ::: "memory");
    }
}

CASE tiny(void) {
  for (int i = 0; i < SMALL; i++) a[i] = b[i] * c[i] * c[i]; /* tiny */
}

/* Each pass needs the last one's result, so there is nothing to advise. */
CASE recurrence(void) {
  for (int i = 1; i < SMALL; i++) a[i] = a[i - 1] * 0.5 + b[i]; /* recurrence */
}

CASE triad(void) {
  long third = large_count / 3;
  double *restrict x = large, *restrict y = x + third, *restrict z = y + third;
  for (long i = 0; i < third; i++) x[i] = y[i] + 0.5 * z[i]; /* triad */
}

static void fill(double *block) {
  for (long i = 0; i < BLOCK; i++) block[i] = (double)i; /* reallocate */
  __asm__ volatile("" ::"r"(block) : "memory");
}

/* glibc gives the top of its heap back to the system once enough of it is free. */
CASE reallocate(void) {
  double *blocks[BLOCKS];
  for (int i = 0; i < BLOCKS; i++) fill(blocks[i] = malloc(BLOCK * sizeof(double)));
  for (int i = 0; i < BLOCKS; i++) free(blocks[i]);
}

CASE grow(void) {
  for (int i = 0; i < BLOCKS; i++) fill(malloc(BLOCK * sizeof(double)));
}

static void prepare(const char *name) {
  for (int i = 0; i < SMALL; i++) b[i] = strcmp(name, "tiny") ? 1 + i * 1e-4 : 1e-310, c[i] = 0.9;
#ifdef CURED
  if (!strcmp(name, "tiny")) _mm_setcsr(_mm_getcsr() | 0x8040); /* both kinds of flushing */
#endif
  prctl(PR_SET_THP_DISABLE, !strcmp(name, "grow"), 0, 0, 0);
  if (!strstr("columns column_sums sweeps triad", name)) return;
  large_count = strncmp(name, "column", 6) ? atol(getenv("LARGE_BYTES")) / 8 : SIDE * SIDE;
  large = malloc(large_count * sizeof *large);
  memset(large, 0x3f, large_count * sizeof *large); /* A loop would be diagnosed for its faults. */
}

static double cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

/* Without REPEATS it runs for a second. It prints the repeats and their seconds. */
int main(int count, char **words) {
#define NAMED(name) !strcmp(words[1], #name) ? name:
  void (*run)(void) = NAMED(polynomial) NAMED(dot) NAMED(divide) NAMED(power) NAMED(columns)
      NAMED(sweeps) NAMED(tiny) NAMED(recurrence) NAMED(reallocate) NAMED(grow) NAMED(column_sums) triad;
  prepare(words[1]);
  long done = 0, wanted = count > 2 ? atol(words[2]) : 0, batch = large ? 1 : 2000;
  if (run == reallocate || run == grow) batch = 10;
  double start = cpu_seconds();
  for (; wanted ? done < wanted : cpu_seconds() < start + 1; done += batch)
    for (long i = 0; i < batch; i++) run();
  printf("%ld %f\n", done, cpu_seconds() - start);
}
