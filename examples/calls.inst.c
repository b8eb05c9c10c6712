#ifdef __cplusplus
extern "C" {
#endif
__attribute__((visibility("default"), nothrow))
char Tau_enter_scope(const char *, void *, void *, void *);
__attribute__((visibility("default"), nothrow)) void Tau_leave_scope(char *);
__attribute__((visibility("default"), nothrow)) int Tau_landed(int, char *);
#ifdef __cplusplus
}
#endif
#define TAU_TIME(guard, label) char guard __attribute__((cleanup(Tau_leave_scope), unused)) = \
  Tau_enter_scope(label, &guard, __builtin_frame_address(0), __builtin_return_address(0));
#line 1 "/work/main/examples/calls.c"
/* Cost of one instrumented call. Usage: calls [N]; makes 5*N calls, three deep.
 * Prints the time per call as the program itself sees it. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noinline))
static volatile unsigned long sink;

KEEP void leaf_a(void) {TAU_TIME(tau_timer_277, "leaf_a\037TAU_USER\037/work/main/examples/calls.c\03710") sink += 1; }
KEEP void leaf_b(void) {TAU_TIME(tau_timer_315, "leaf_b\037TAU_USER\037/work/main/examples/calls.c\03711") sink += 2; }
KEEP void leaf_c(void) {TAU_TIME(tau_timer_353, "leaf_c\037TAU_USER\037/work/main/examples/calls.c\03712") sink += 3; }
KEEP void middle(void) {TAU_TIME(tau_timer_391, "middle\037TAU_USER\037/work/main/examples/calls.c\03713") leaf_b(); leaf_c(); sink += 4; }
KEEP void outer(void) {TAU_TIME(tau_timer_449, "outer\037TAU_USER\037/work/main/examples/calls.c\03714") leaf_a(); middle(); sink += 5; }

int main(int argc, char **argv) {TAU_TIME(tau_timer_507, "main\037TAU_USER\037/work/main/examples/calls.c\03716")
  long n = argc > 1 ? atol(argv[1]) : 2000000;
  struct timespec t0, t1;
  clock_gettime(CLOCK_MONOTONIC, &t0);
  for (long i = 0; i < n; i++) outer();
  clock_gettime(CLOCK_MONOTONIC, &t1);
  double ns = (t1.tv_sec - t0.tv_sec) * 1e9 + (t1.tv_nsec - t0.tv_nsec);
  printf("checksum %lu ns_per_op %.2f\n", sink, ns / (5.0 * n));
  return 0;
}
