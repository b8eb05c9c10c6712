/* gcc splits `checked` into a test and checked.part.0, and moves the error of `risky` away. */
#include <stdio.h>
#include <stdlib.h>

volatile int sink;

static int checked(int n) {
  if (__builtin_expect(n < 5, 1))
    return 0;
  for (int i = 0; i < n; i++) {
    printf("%d %d\n", i, sink);
    printf("%d %d\n", sink, n);
    printf("%d %d %d\n", sink, i, n);
  }
  return sink;
}

__attribute__((noinline)) int one(int n) { return checked(n) + 1; }
__attribute__((noinline)) int two(int n) { return checked(n + 2) * checked(n + 3); }

__attribute__((noinline)) int risky(int n) {
  if (n > 100) {
    sink = n;
    abort();
  }
  return n + sink;
}

int main(int argc, char **argv) { return argv && one(argc) + two(argc) + risky(argc) < 0; }
