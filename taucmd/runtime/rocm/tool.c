/* ROCm through rocprofiler-sdk, which loads this library from ROCP_TOOL_LIBRARIES as HIP starts.
 * It reports each kernel and copy as it ends, so nothing waits in a buffer for a kill to lose. */
#include <pthread.h>
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "core/store.h"
#include "core/thread.h"
#include "device/device.h"

#define MAX_OPERATIONS 2048 /* of HIP's runtime */
#define DESCRIPTOR ".kd"    /* ends the symbol of a kernel */

typedef rocprofiler_callback_tracing_record_t record_t;

struct kernel {
  uint64_t id;
  const char *label;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static void *kernels; /* a tree of tsearch */
static struct tau_handles devices, queues;

static int by_id(const void *a, const void *b) {
  const struct kernel *first = a, *second = b;
  return (first->id > second->id) - (first->id < second->id);
}

static void on_code_object(record_t record, rocprofiler_user_data_t *own, void *unused) {
  (void)own, (void)unused;
  if (record.operation != ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER ||
      record.phase != ROCPROFILER_CALLBACK_PHASE_LOAD)
    return;
  const rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t *symbol =
      record.payload;
  if (!symbol->kernel_name) return;
  const char *ending = strrchr(symbol->kernel_name, '.');
  bool has_ending = ending && strcmp(ending, DESCRIPTOR) == 0;
  char *name = strndup(symbol->kernel_name,
                       strlen(symbol->kernel_name) - (has_ending ? strlen(DESCRIPTOR) : 0));
  struct kernel *kernel = name ? malloc(sizeof *kernel) : NULL;
  if (kernel) {
    *kernel = (struct kernel){symbol->kernel_id, tau_kernel_label(name)};
    pthread_mutex_lock(&mutex);
    tsearch(kernel, &kernels, by_id);
    pthread_mutex_unlock(&mutex);
  }
  free(name);
}

static const char *kernel_label(uint64_t id) {
  pthread_mutex_lock(&mutex);
  struct kernel **found = tfind(&(struct kernel){id, NULL}, &kernels, by_id);
  const char *label = found ? (*found)->label : tau_kernel_label("unknown kernel");
  pthread_mutex_unlock(&mutex);
  return label;
}

static void on_call(record_t record, rocprofiler_user_data_t *own, void *unused) {
  static const char *_Atomic labels[MAX_OPERATIONS];
  (void)own, (void)unused;
  if ((uint32_t)record.operation >= MAX_OPERATIONS) return;
  if (!labels[record.operation]) {
    const char *name = NULL;
    rocprofiler_query_callback_tracing_kind_operation_name(record.kind, record.operation, &name,
                                                           NULL);
    labels[record.operation] = tau_label(name ? name : "unknown HIP call", "HIP", NULL, 0);
  }
  if (record.phase == ROCPROFILER_CALLBACK_PHASE_ENTER)
    tau_start_call(labels[record.operation], __builtin_frame_address(0));
  else
    tau_end_call(labels[record.operation]);
  TAU_IN_ORDER(); /* No tail call: the path is unwound from this frame. */
}

/* In the thread that starts a kernel or a copy. The answer comes back with its record. */
static int give_caller(rocprofiler_thread_id_t thread, rocprofiler_context_id_t context,
                       rocprofiler_external_correlation_id_request_kind_t kind,
                       rocprofiler_tracing_operation_t operation, uint64_t number,
                       rocprofiler_user_data_t *answer, void *unused) {
  (void)thread, (void)context, (void)kind, (void)operation, (void)number, (void)unused;
  uint64_t ticks;
  answer->ptr = (void *)tau_current_call(&ticks);
  return 0;
}

static void record_work(struct tau_device_work work, const record_t *record,
                        rocprofiler_agent_id_t device, uint64_t start, uint64_t end) {
  rocprofiler_timestamp_t now = 0;
  rocprofiler_get_timestamp(&now);
  work.queue.interface = "ROCm";
  work.queue.device = tau_number_among(&devices, device.handle);
  work.call = record->correlation_id.external.ptr;
  work.is_untimed = !start || end < start;
  work.start_ticks = tau_ticks_after(0, work.is_untimed ? 0 : (int64_t)(start - now));
  work.start_ns = start;
  work.ns = work.is_untimed ? 0 : end - start;
  tau_record_device_work(&work);
}

static void on_kernel(record_t record, rocprofiler_user_data_t *own, void *unused) {
  (void)own, (void)unused;
  if (record.operation != ROCPROFILER_KERNEL_DISPATCH_COMPLETE) return;
  const rocprofiler_callback_tracing_kernel_dispatch_data_t *data = record.payload;
  struct tau_device_work work = {.kernel = kernel_label(data->dispatch_info.kernel_id)};
  work.queue.kind = "queue";
  work.queue.number = tau_number_among(&queues, data->dispatch_info.queue_id.handle);
  record_work(work, &record, data->dispatch_info.agent_id, data->start_timestamp,
              data->end_timestamp);
}

static void on_copy(record_t record, rocprofiler_user_data_t *own, void *unused) {
  (void)own, (void)unused;
  const rocprofiler_callback_tracing_memory_copy_data_t *data = record.payload;
  bool is_within = record.operation == ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE;
  bool from_device = is_within || record.operation == ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST;
  bool to_device = is_within || record.operation == ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE;
  if (record.phase != ROCPROFILER_CALLBACK_PHASE_EXIT || !(from_device || to_device)) return;
  struct tau_device_work work = {.copy = tau_copy_between(from_device, to_device),
                                 .bytes = data->bytes};
  if (is_within && data->src_agent_id.handle != data->dst_agent_id.handle) work.copy = TAU_TO_PEER;
  record_work(work, &record, from_device ? data->src_agent_id : data->dst_agent_id,
              data->start_timestamp, data->end_timestamp);
}

static rocprofiler_status_t start_services(void) {
  static const struct {
    rocprofiler_callback_tracing_kind_t kind;
    rocprofiler_callback_tracing_cb_t callback;
  } services[] = {{ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT, on_code_object},
                  {ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API, on_call},
                  {ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH, on_kernel},
                  {ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY, on_copy}};
  static const rocprofiler_external_correlation_id_request_kind_t with_callers[] = {
      ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH,
      ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY};
  rocprofiler_context_id_t context = {0};
  rocprofiler_status_t status = rocprofiler_create_context(&context);
  for (size_t i = 0; i < TAU_LENGTH(services) && !status; i++)
    status = rocprofiler_configure_callback_tracing_service(context, services[i].kind, NULL, 0,
                                                            services[i].callback, NULL);
  if (!status)
    status = rocprofiler_configure_external_correlation_id_request_service(
        context, with_callers, TAU_LENGTH(with_callers), give_caller, NULL);
  return status ? status : rocprofiler_start_context(context);
}

static int initialize(rocprofiler_client_finalize_t finalize, void *unused) {
  (void)finalize, (void)unused;
  rocprofiler_status_t status = start_services();
  if (status)
    tau_fact("rocm error", rocprofiler_get_status_string(status));
  else
    tau_gpu_is_watched = true;
  return 0;
}

TAU_EXPORT rocprofiler_tool_configure_result_t *rocprofiler_configure(uint32_t version,
                                                                      const char *runtime_version,
                                                                      uint32_t priority,
                                                                      rocprofiler_client_id_t *id) {
  static rocprofiler_tool_configure_result_t tool = {.size = sizeof tool, .initialize = initialize};
  (void)version, (void)runtime_version, (void)priority;
  if (!tau_attach()) return NULL;
  id->name = "taucmd";
  tau_ignore_threads_of((uintptr_t)rocprofiler_create_context);
  return &tool;
}
