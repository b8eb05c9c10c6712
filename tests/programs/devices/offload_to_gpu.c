/* Stands in for OpenMP's runtime with a GPU: five target constructs, each with 1,000 bytes. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stddef.h>

enum { INITIALIZE = 12, TARGET = 33, DATA_OP, SUBMIT, BEGIN = 1, END = 2, GPU = 0, HOST = 1 };

static void (*callbacks[64])();
static int set_callback(int event, void (*callback)()) { return callbacks[event] = callback, 5; }
static void *look_up(const char *name) { return set_callback; }

int main(void) {
  struct { int (*initialize)(); } *(*start)() = dlsym(RTLD_DEFAULT, "ompt_start_tool");
  start(201611, "stand-in")->initialize(look_up, HOST, NULL);
  callbacks[INITIALIZE](GPU, "sm_90");
  for (int i = 0; i < 5; i++) {
    callbacks[TARGET](1, BEGIN, GPU);
    for (int end = BEGIN; end <= END; end++)
      callbacks[DATA_OP](end, NULL, NULL, NULL, 2, NULL, HOST, NULL, GPU, (size_t)1000);
    callbacks[SUBMIT](BEGIN | END);
    callbacks[TARGET](1, END, GPU);
  }
}
