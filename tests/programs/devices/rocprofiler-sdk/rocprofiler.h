/* The names of rocprofiler-sdk that we use, for machines without ROCm. The numbers and layouts are
 * not AMD's. Where ROCM_PATH has the real headers, the tests are built with those. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef int rocprofiler_status_t, rocprofiler_tracing_operation_t;
typedef uint64_t rocprofiler_timestamp_t, rocprofiler_thread_id_t;
typedef struct { uint64_t handle; } rocprofiler_context_id_t, rocprofiler_agent_id_t, rocprofiler_queue_id_t;
typedef union { uint64_t value; void *ptr; } rocprofiler_user_data_t;

typedef enum {
  ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT,
  ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API,
  ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH,
  ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY,
  ROCPROFILER_CALLBACK_TRACING_LAST,
} rocprofiler_callback_tracing_kind_t;
typedef enum {
  ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_KERNEL_DISPATCH,
  ROCPROFILER_EXTERNAL_CORRELATION_REQUEST_MEMORY_COPY,
} rocprofiler_external_correlation_id_request_kind_t;
enum {
  ROCPROFILER_CALLBACK_PHASE_NONE,
  ROCPROFILER_CALLBACK_PHASE_ENTER,
  ROCPROFILER_CALLBACK_PHASE_EXIT,
  ROCPROFILER_CALLBACK_PHASE_LOAD,
  ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER,
  ROCPROFILER_KERNEL_DISPATCH_ENQUEUE,
  ROCPROFILER_KERNEL_DISPATCH_COMPLETE,
  ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE,
  ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST,
  ROCPROFILER_MEMORY_COPY_DEVICE_TO_DEVICE,
};

typedef struct {
  struct { rocprofiler_user_data_t external; } correlation_id;
  rocprofiler_callback_tracing_kind_t kind;
  int operation, phase;
  void *payload;
} rocprofiler_callback_tracing_record_t;
typedef struct {
  uint64_t kernel_id;
  const char *kernel_name;
} rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;
typedef struct {
  uint64_t start_timestamp, end_timestamp;
  struct { rocprofiler_agent_id_t agent_id; rocprofiler_queue_id_t queue_id; uint64_t kernel_id; } dispatch_info;
} rocprofiler_callback_tracing_kernel_dispatch_data_t;
typedef struct {
  uint64_t start_timestamp, end_timestamp, bytes;
  rocprofiler_agent_id_t src_agent_id, dst_agent_id;
} rocprofiler_callback_tracing_memory_copy_data_t;

typedef struct { const char *name; } rocprofiler_client_id_t;
typedef void (*rocprofiler_client_finalize_t)(rocprofiler_client_id_t);
typedef struct {
  size_t size;
  int (*initialize)(rocprofiler_client_finalize_t, void *);
} rocprofiler_tool_configure_result_t;
typedef void (*rocprofiler_callback_tracing_cb_t)(rocprofiler_callback_tracing_record_t, rocprofiler_user_data_t *, void *);
typedef int (*rocprofiler_external_correlation_id_request_cb_t)(
    rocprofiler_thread_id_t, rocprofiler_context_id_t, rocprofiler_external_correlation_id_request_kind_t,
    rocprofiler_tracing_operation_t, uint64_t, rocprofiler_user_data_t *, void *);

rocprofiler_tool_configure_result_t *rocprofiler_configure(uint32_t, const char *, uint32_t, rocprofiler_client_id_t *);
rocprofiler_status_t rocprofiler_create_context(rocprofiler_context_id_t *);
rocprofiler_status_t rocprofiler_start_context(rocprofiler_context_id_t);
rocprofiler_status_t rocprofiler_get_timestamp(rocprofiler_timestamp_t *);
const char *rocprofiler_get_status_string(rocprofiler_status_t);
rocprofiler_status_t rocprofiler_query_callback_tracing_kind_operation_name(
    rocprofiler_callback_tracing_kind_t, rocprofiler_tracing_operation_t, const char **, uint64_t *);
rocprofiler_status_t rocprofiler_configure_callback_tracing_service(
    rocprofiler_context_id_t, rocprofiler_callback_tracing_kind_t, const rocprofiler_tracing_operation_t *,
    size_t, rocprofiler_callback_tracing_cb_t, void *);
rocprofiler_status_t rocprofiler_configure_external_correlation_id_request_service(
    rocprofiler_context_id_t, const rocprofiler_external_correlation_id_request_kind_t *, size_t,
    rocprofiler_external_correlation_id_request_cb_t, void *);
