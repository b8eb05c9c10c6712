/* What requests.select asks for is found by these line numbers. */
#include <stdio.h>
#include <stdlib.h>

static void setup(void) {}
static const char *advance(int step) {
  if (step == 2) return "last";
  return puts("step"), "more";
}

int main(void) {
  setup();
  for (int step = 0; step < 3; step++) {
    const char *kind = advance(step);
    if (step == 1) continue;
    puts(kind);
  }
  if (puts("done"))
    exit(0);
}
