/* Ten times, a helper thread runs a kernel, and the device then idles during `prepare`. */
#include <stdio.h>

#include "../spin.h"

static int x;

KEEP static void prepare(void) { SPIN(0.05); }

KEEP static void step(void) {
#pragma omp target nowait map(x) /* nowait */
  x += 1;
#pragma omp taskwait
}

int main(void) {
#pragma omp target data map(tofrom : x) /* data */
  for (int i = 0; i < 10; i++) {
    step();
    prepare();
  }
  printf("%d\n", x);
}
