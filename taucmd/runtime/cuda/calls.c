#include <pthread.h>
#include <string.h>
#include <strings.h>

#include "core/settings.h"
#include "cuda/recording.h"

#define MAX_STARTS ((size_t)1 << 20) /* of those whose work can be waiting at once */
#define MAX_IDS 2048                 /* of the functions in one of CUDA's two interfaces */

enum interface { RUNTIME, DRIVER };

static const CUpti_CallbackDomain domains[] = {CUPTI_CB_DOMAIN_RUNTIME_API,
                                               CUPTI_CB_DOMAIN_DRIVER_API};
static bool is_asked[2];
static struct function {
  const char *_Atomic label;
  bool starts_work;
} functions[2][MAX_IDS];

/* The latest calls that started work, as a ring in the order of their numbers. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct start {
  uint32_t number;
  const struct tau_node *node;
} starts[MAX_STARTS];
static size_t start_count;

static _Thread_local unsigned open_calls;

static struct start *start_at(size_t index) { return &starts[index % MAX_STARTS]; }

static size_t oldest(void) { return start_count > MAX_STARTS ? start_count - MAX_STARTS : 0; }

/* The numbers wrap around. */
static bool is_before(uint32_t a, uint32_t b) { return (int32_t)(a - b) < 0; }

/* Threads can come here in another order than they got their numbers in. */
static void note_start(uint32_t number) {
  uint64_t ticks;
  const struct tau_node *node = tau_current_call(&ticks);
  pthread_mutex_lock(&mutex);
  size_t at = start_count++;
  for (; at > oldest() && is_before(number, start_at(at - 1)->number); at--)
    *start_at(at) = *start_at(at - 1);
  *start_at(at) = (struct start){number, node};
  pthread_mutex_unlock(&mutex);
}

const struct tau_node *tau_cuda_caller(uint32_t number) {
  pthread_mutex_lock(&mutex);
  size_t low = oldest(), high = start_count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (is_before(start_at(middle)->number, number))
      low = middle + 1;
    else
      high = middle;
  }
  bool is_known = low < start_count && start_at(low)->number == number;
  const struct tau_node *node = is_known ? start_at(low)->node : NULL;
  pthread_mutex_unlock(&mutex);
  return node;
}

/* From CUDA 13 on, <<< >>> calls __cudaLaunchKernel. It keeps its old name here. */
static const char *label_of(const char *name) {
  return tau_label(name + strspn(name, "_"), "CUDA", NULL, 0);
}

void tau_cuda_on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const CUpti_CallbackData *call) {
  enum interface interface = domain == domains[RUNTIME] ? RUNTIME : DRIVER;
  if (id >= MAX_IDS) return;
  struct function *function = &functions[interface][id];
  uint64_t *is_timed = call->correlationData; /* CUPTI keeps it from a call's entry to its exit. */
  if (call->callbackSite == CUPTI_API_EXIT) {
    if (!open_calls || !*is_timed) return; /* We may have been loaded inside this call. */
    open_calls--;
    tau_end_call(function->label);
    return;
  }
  /* A program that starts work through the driver itself has that call timed in any case. */
  *is_timed = is_asked[interface] || !open_calls;
  if (*is_timed) {
    if (!function->label) function->label = label_of(call->functionName);
    open_calls++;
    tau_start_call(function->label, __builtin_frame_address(0));
  }
  if (function->starts_work) note_start(call->correlationId);
}

static bool starts_work(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  const char *name;
  if (cuptiGetCallbackName(domain, id, &name) != CUPTI_SUCCESS || !name) return false;
  return strstr(name, "Launch") || strstr(name, "Memcpy") || strstr(name, "Memset");
}

CUptiResult tau_cuda_watch_calls(CUpti_SubscriberHandle subscriber) {
  const char *api = tau_setting("TAU_CUPTI_API");
  is_asked[RUNTIME] = !api || strcasecmp(api, "driver") != 0;
  is_asked[DRIVER] = api && strcasecmp(api, "runtime") != 0;
  CUptiResult result = CUPTI_SUCCESS;
  for (enum interface interface = RUNTIME; interface <= DRIVER && !result; interface++) {
    if (is_asked[interface]) result = cuptiEnableDomain(1, subscriber, domains[interface]);
    for (CUpti_CallbackId id = 1; id < MAX_IDS; id++) {
      functions[interface][id].starts_work = starts_work(domains[interface], id);
      if (interface == DRIVER && functions[interface][id].starts_work)
        cuptiEnableCallback(1, subscriber, domains[interface], id);
    }
  }
  return result;
}
