/* Ranges through NVTX. The argument picks a case. */
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "spin.h"

KEEP void work(double seconds) { SPIN(seconds); }
KEEP void begin_phase(const char *name) { nvtxRangePushA(name); }

KEEP void exchange(void) {
  nvtxRangePushW(L"h\u00e4lo");
  nvtxRangePop();
}

KEEP void north(void) { exchange(), exchange(); }
KEEP void south(void) { exchange(), work(0); }

KEEP void solve(void) {
  nvtxRangePushA("solve");
  work(0.008);
  nvtxRangePop();
}

static int balanced(void) {
  begin_phase("set-up");
  work(0.1);
  printf("%d\n", nvtxRangePop());
  nvtxDomainHandle_t domain = nvtxDomainCreateA("mine");
  nvtxEventAttributes_t step = {.version = NVTX_VERSION, .size = sizeof step};
  step.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  step.message.registered = nvtxDomainRegisterStringA(domain, "step");
  for (int i = 0; i < 20; i++) {
    nvtxDomainRangePushEx(domain, &step);
    solve();
    north();
    south();
    nvtxDomainRangePop(domain);
  }
  nvtxRangeId_t first = nvtxRangeStartA("first"), second = nvtxRangeStartA("second");
  nvtxRangeEnd(first);
  nvtxRangeEnd(second);
  for (int i = 0; i < 200000; i++) nvtxMarkA("tick");
  return 0;
}

static void *end_range(void *id) {
  nvtxRangeEnd(*(nvtxRangeId_t *)id);
  return NULL;
}

static int faulty(void) {
  nvtxRangePop();
  nvtxRangeId_t id = nvtxRangeStartA("handed over");
  pthread_t thread;
  pthread_create(&thread, NULL, end_range, &id);
  pthread_join(thread, NULL);
  for (int i = 0; i < 1000; i++) begin_phase("forgotten");
  for (int i = 0; i < 1000000; i++) {
    char name[32];
    snprintf(name, sizeof name, "name %d", i);
    nvtxRangePushA(name);
    if (i % 1000) nvtxRangePop();
  }
  work(0.1);
  return 0;
}

/* Three solves of eight iterations, with long work between them. */
static int nested(void) {
  for (int solve = 0; solve < 3; solve++) {
    work(0.15);
    nvtxRangePushA("linear solve");
    for (int i = 0; i < 8; i++) {
      nvtxRangePushA("iteration");
      work(0.02);
      nvtxRangePop();
    }
    nvtxRangePop();
  }
  return 0;
}

/* A set-up with many names, then steps as uneven as an adaptive solver's, with more calls than the
 * time axis can mark. The ninth is long, and never ends. */
static int adaptive(void) {
  for (int i = 0; i < 3000; i++) {
    char name[32];
    snprintf(name, sizeof name, "table %d", i);
    nvtxMarkA(name);
  }
  for (int step = 1;; step++) {
    nvtxMarkA("before");
    nvtxRangePushA("step");
    for (int i = 0; i < (step == 9 ? 150000 : step % 2 ? 20000 : 3000); i++) {
      nvtxRangePushA("iteration");
      for (volatile int j = 0; j < 3000; j = j + 1) continue;
      nvtxRangePop();
    }
    if (step == 9) raise(SIGKILL);
    nvtxRangePop();
    nvtxMarkA("after");
  }
}

int main(int argc, char **argv) {
  if (argc > 1 && strcmp(argv[1], "adaptive") == 0) return adaptive();
  if (argc > 1 && strcmp(argv[1], "nested") == 0) return nested();
  return argc > 1 && strcmp(argv[1], "faulty") == 0 ? faulty() : balanced();
}
