/* Each construct has a comment that the tests find it by. */
#include <omp.h>
#include <stdio.h>

#define COUNT (1 << 17) /* doubles in a mebibyte */

static double x[COUNT], y[2 * COUNT];

__attribute__((noinline)) static void add(void) {
#pragma omp target teams distribute parallel for /* add */
  for (int i = 0; i < COUNT; i++) x[i] += 1;
}

__attribute__((noinline)) static void twice(void) {
#pragma omp target map(tofrom : y) /* twice */
  for (int i = 0; i < 2 * COUNT; i++) y[i] += 2;
}

int main(void) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
#pragma omp target enter data map(to : x) /* enter */
  for (int i = 0; i < 7; i++) add();
#pragma omp target update from(x[0 : 1000]) /* update */
  for (int i = 0; i < 3; i++) twice();
#pragma omp target exit data map(from : x) /* exit */
  void *block = omp_target_alloc(4096, device);
  omp_target_memcpy(block, x, 4096, 0, 0, device, host); /* memcpy */
  printf("%g %g on %d\n", x[COUNT - 1], y[0], omp_get_num_devices() > 0);
}
