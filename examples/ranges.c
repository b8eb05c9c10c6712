/* Cost of one NVTX range. Usage: ranges [DEPTH]; opens 6 million, that many calls below main.
 * Prints the time per range as the program itself sees it. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noinline))
#define STEPS 2000000
static volatile unsigned long sink;

KEEP void step(void) {
  nvtxRangePushA("time step");
  nvtxRangePushA("compute fluxes");
  sink += 1;
  nvtxRangePop();
  nvtxRangePushA("exchange halos");
  sink += 2;
  nvtxRangePop();
  nvtxRangePop();
  sink += 3;
}

KEEP void descend(int depth) {
  if (depth > 2) descend(depth - 1);
  for (int i = 0; depth <= 2 && i < STEPS; i++) step();
  sink += 4;
}

int main(int argc, char **argv) {
  struct timespec t0, t1;
  clock_gettime(CLOCK_MONOTONIC, &t0);
  descend(argc > 1 ? atoi(argv[1]) : 3);
  clock_gettime(CLOCK_MONOTONIC, &t1);
  double ns = (t1.tv_sec - t0.tv_sec) * 1e9 + (t1.tv_nsec - t0.tv_nsec);
  printf("checksum %lu ns_per_op %.2f\n", sink, ns / (3.0 * STEPS));
  return 0;
}
