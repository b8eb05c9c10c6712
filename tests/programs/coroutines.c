/* Two coroutines: heavy has 0.3 s and light 0.1 s, and neither is below the other. One has its
 * stack in the data segment, and the other in main's frame. */
#include <ucontext.h>

#include "spin.h"

#define STACK (1 << 18)

static ucontext_t home, first, second;

KEEP void light(void) {
  for (int i = 0; i < 20; i++) {
    SPIN(0.005);
    swapcontext(&first, &second);
  }
}

KEEP void heavy(void) {
  for (int i = 0; i < 20; i++) {
    SPIN(0.015);
    swapcontext(&second, &first);
  }
}

static void prepare(ucontext_t *context, char *stack, void (*body)(void)) {
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
  context->uc_link = &home;
  makecontext(context, body, 0);
}

KEEP void afterwards(void) { SPIN(0.05); }

int main(void) {
  static char apart[STACK];
  char inside[STACK];
  prepare(&first, apart, light);
  prepare(&second, inside, heavy);
  swapcontext(&home, &first);
  afterwards();
}
