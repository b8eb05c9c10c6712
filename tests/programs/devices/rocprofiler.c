/* Stands in for HIP and rocprofiler-sdk. As the real one does, it reports work from a thread of its
 * own as that ends, and names a kernel by the symbol of its descriptor. A fill is a kernel. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cases.h"
#include "pretend.h"

#define KIND(name) ROCPROFILER_CALLBACK_TRACING_##name
#define PHASE(name) ROCPROFILER_CALLBACK_PHASE_##name

enum { LAUNCH, MEMCPY, MEMSET, QUERY, WAIT };
static const char *const names[] = {"hipLaunchKernel", "hipMemcpy", "hipMemset", "hipGetDevice",
                                    "hipDeviceSynchronize"};
static const rocprofiler_agent_id_t host = {100}, gpu = {101}, peer = {102};

static struct work {
  rocprofiler_callback_tracing_record_t record;
  rocprofiler_callback_tracing_kernel_dispatch_data_t kernel;
  rocprofiler_callback_tracing_memory_copy_data_t copy;
  uint64_t end; /* 0 once it is reported */
} works[1 << 12];
static atomic_size_t count, reported;
static rocprofiler_callback_tracing_cb_t callbacks[KIND(LAST)];
static rocprofiler_external_correlation_id_request_cb_t ask_for_id;

static void tell(rocprofiler_callback_tracing_record_t record) {
  rocprofiler_user_data_t own = {0};
  if (callbacks[record.kind]) callbacks[record.kind](record, &own, NULL);
}

#define TELL(its_kind, its_operation, its_phase, data)                                             \
  tell((rocprofiler_callback_tracing_record_t){                                                    \
      .kind = KIND(its_kind), .operation = its_operation, .phase = PHASE(its_phase), .payload = data})
#define CALL(id, body) (TELL(HIP_RUNTIME_API, id, ENTER, NULL), body, TELL(HIP_RUNTIME_API, id, EXIT, NULL))

static void *report(void *unused) {
  for (;; usleep(500))
    for (struct work *work = works; work < works + count; work++)
      if (work->end && work->end <= now_ns()) work->end = 0, tell(work->record), reported++;
  return unused;
}

static void submit(struct work *work, int kind) {
  if (ask_for_id)
    ask_for_id(0, (rocprofiler_context_id_t){0}, kind, 0, 0, &work->record.correlation_id.external, NULL);
  count++;
}

static void dispatch(int stream, const char *symbol, uint64_t ns) {
  struct work *work = &works[count];
  struct span span = schedule(stream, ns);
  char *name;
  if (asprintf(&name, "%s.kd", symbol) < 0) abort();
  rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t loaded = {
      .kernel_id = count + 1, .kernel_name = name};
  TELL(CODE_OBJECT, ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER, LOAD, &loaded);
  free(name);
  *work = (struct work){
      .record = {.kind = KIND(KERNEL_DISPATCH), .operation = ROCPROFILER_KERNEL_DISPATCH_COMPLETE, .payload = &work->kernel},
      .kernel = {.start_timestamp = span.start, .end_timestamp = span.end,
                 .dispatch_info = {.agent_id = gpu, .queue_id = {stream + 1}, .kernel_id = count + 1}},
      .end = span.end};
  TELL(KERNEL_DISPATCH, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE, ENTER, &work->kernel);
  submit(work, ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH);
}

static void copy(enum way way, size_t bytes) {
  struct work *work = &works[count];
  struct span span = schedule(0, bytes);
  int operation = way == TO_DEVICE ? ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE
                  : way == TO_HOST ? ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST
                                   : ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE;
  *work = (struct work){
      .record = {.kind = KIND(MEMORY_COPY), .operation = operation, .phase = PHASE(EXIT), .payload = &work->copy},
      .copy = {.start_timestamp = span.start, .end_timestamp = span.end, .bytes = bytes,
               .src_agent_id = way == TO_DEVICE ? host : gpu,
               .dst_agent_id = way == TO_HOST ? host : way == TO_PEER ? peer : gpu},
      .end = span.end};
  TELL(MEMORY_COPY, operation, ENTER, &work->copy);
  submit(work, ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY);
}

void device_start(void) {
  char *listed = getenv("ROCP_TOOL_LIBRARIES");
  for (char *end; listed && (end = strchr(listed, ':')); listed = end + 1) {
    __typeof__(&rocprofiler_configure) configure =
        dlsym(dlopen(strndup(listed, end - listed), RTLD_LAZY), "rocprofiler_configure");
    configure(1, "stand-in", 0, &(rocprofiler_client_id_t){0})->initialize(NULL, NULL);
  }
  pthread_t thread;
  pthread_create(&thread, NULL, report, NULL);
}

void device_launch(int stream, const char *symbol, uint64_t ns) { CALL(LAUNCH, dispatch(stream, symbol, ns)); }

void device_copy(enum way way, size_t bytes) {
  if (way == FILL) CALL(MEMSET, dispatch(0, "__amd_rocclr_fillBufferAligned", bytes));
  else CALL(MEMCPY, copy(way, bytes));
}

void device_query(void) { CALL(QUERY, (void)0); }
void device_wait(void) { CALL(WAIT, ({ while (reported < count) usleep(200); })); }

#define ANSWER(function, body) rocprofiler_status_t rocprofiler_##function { body; return 0; }
ANSWER(create_context(rocprofiler_context_id_t *context), context->handle = 1)
ANSWER(start_context(rocprofiler_context_id_t context), )
ANSWER(get_timestamp(rocprofiler_timestamp_t *now), *now = now_ns())
ANSWER(query_callback_tracing_kind_operation_name(rocprofiler_callback_tracing_kind_t kind,
       rocprofiler_tracing_operation_t operation, const char **name, uint64_t *length), *name = names[operation])
ANSWER(configure_callback_tracing_service(rocprofiler_context_id_t context, rocprofiler_callback_tracing_kind_t kind,
       const rocprofiler_tracing_operation_t *operations, size_t n, rocprofiler_callback_tracing_cb_t callback, void *data),
       callbacks[kind] = callback)
ANSWER(configure_external_correlation_id_request_service(rocprofiler_context_id_t context,
       const rocprofiler_external_correlation_id_request_kind_t *kinds, size_t n,
       rocprofiler_external_correlation_id_request_cb_t callback, void *data), ask_for_id = callback)
const char *rocprofiler_get_status_string(rocprofiler_status_t status) { return "refused"; }
