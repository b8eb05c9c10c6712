/* The driver loads this library from CUDA_INJECTION64_PATH as it starts. So a process without CUDA
 * never has it, and a runtime that is linked statically is seen too. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/store.h"
#include "core/thread.h"
#include "cuda/recording.h"

#define COLLECTION_NS 250000000

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool has_stopped;
static pid_t owner;

bool tau_cuda_check(const char *key, CUptiResult result) {
  if (result == CUPTI_SUCCESS) return true;
  const char *why = "CUPTI failed";
  cuptiGetResultString(result, &why);
  tau_fact(key, why);
  return false;
}

static void CUPTIAPI on_event(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                              const void *data) {
  (void)unused;
  if (domain != CUPTI_CB_DOMAIN_RESOURCE) {
    tau_cuda_on_call(domain, id, data);
    return;
  }
  if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) tau_cuda_watch_unified_memory();
  tau_cuda_on_resource(id, data);
}

/* By itself CUPTI hands over only full buffers, so a kill would lose all that is in the others. */
static void *collect_often(void *unused) {
  for (bool goes_on = true; goes_on;) {
    nanosleep(&(struct timespec){.tv_nsec = COLLECTION_NS}, NULL);
    pthread_mutex_lock(&mutex);
    goes_on = !has_stopped;
    if (goes_on) {
      tau_cuda_collect_work(false);
      tau_cuda_collect_samples();
    }
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

static void start_collecting(void) {
  pthread_t id;
  if (pthread_create(&id, NULL, collect_often, NULL) == 0) pthread_detach(id);
}

/* The child of a fork inherits this, but none of the threads of CUPTI that it would wait for. */
static void stop(void) {
  if (getpid() != owner) return;
  pthread_mutex_lock(&mutex);
  has_stopped = true;
  tau_cuda_collect_work(true);
  tau_cuda_record_lines();
  tau_withdraw_fact("cuda unfinished");
  pthread_mutex_unlock(&mutex);
}

static CUptiResult subscribe(void) {
  CUpti_SubscriberHandle subscriber;
  CUptiResult result = cuptiSubscribe(&subscriber, on_event, NULL);
  if (!result) result = tau_cuda_watch_calls(subscriber);
  if (!result) result = tau_cuda_watch_work();
  if (!result) result = tau_cuda_watch_lines(subscriber);
  return result ? result
                : cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                                      CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
}

TAU_EXPORT int InitializeInjection(void);
int InitializeInjection(void) {
  if (!tau_attach()) return 1;
  owner = getpid();
  tau_ignore_threads_of((uintptr_t)cuptiSubscribe);
  tau_ignore_threads_of((uintptr_t)collect_often);
  if (!tau_cuda_check("cuda error", subscribe())) return 1;
  tau_gpu_is_watched = true;
  tau_fact("cuda unfinished", "");
  start_collecting();
  atexit(stop);
  return 1;
}
