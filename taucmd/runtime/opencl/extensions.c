/* The copies and fills of Intel's unified shared memory, which SYCL uses. They are no symbols: a
 * program asks each platform for their addresses. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <string.h>

#include "core/library.h"
#include "opencl/commands.h"

#define MAX_PLATFORMS 16
/* From cl_intel_unified_shared_memory, which older headers lack. */
enum { MEMORY_OF_DEVICE = 0x4198, MEMORY_SHARED = 0x4199, ALLOCATION_TYPE = 0x419a };

typedef cl_int copy_function(cl_command_queue, cl_bool, void *, const void *, size_t, cl_uint,
                             const cl_event *, cl_event *);
typedef cl_int fill_function(cl_command_queue, void *, const void *, size_t, size_t, cl_uint,
                             const cl_event *, cl_event *);
typedef cl_int info_function(cl_context, const void *, cl_uint, size_t, void *, size_t *);

enum extension { COPY, FILL, INFO };
static const char *const names[] = {"clEnqueueMemcpyINTEL", "clEnqueueMemFillINTEL",
                                    "clGetMemAllocInfoINTEL"};

/* That of the queue's platform, or NULL. */
static void *real_function(cl_command_queue queue, enum extension extension) {
  static struct tau_handles platforms;
  static void *_Atomic known[MAX_PLATFORMS][TAU_LENGTH(names)];
  cl_device_id device;
  cl_platform_id platform;
  if (TAU_CL(clGetCommandQueueInfo)(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL) ||
      TAU_CL(clGetDeviceInfo)(device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL))
    return NULL;
  unsigned number = tau_number_among(&platforms, (uintptr_t)platform);
  void *real = number < MAX_PLATFORMS ? known[number][extension] : NULL;
  if (!real) real = TAU_CL(clGetExtensionFunctionAddressForPlatform)(platform, names[extension]);
  if (number < MAX_PLATFORMS) known[number][extension] = real;
  return real;
}

/* Shared memory counts as a device's. */
static bool is_on_device(cl_command_queue queue, const void *address) {
  info_function *info = real_function(queue, INFO);
  cl_context context;
  cl_uint type = 0;
  if (info &&
      !TAU_CL(clGetCommandQueueInfo)(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL))
    info(context, address, ALLOCATION_TYPE, sizeof type, &type, NULL);
  return type == MEMORY_OF_DEVICE || type == MEMORY_SHARED;
}

static cl_int enqueue_copy(cl_command_queue queue, cl_bool blocks, void *to, const void *from,
                           size_t bytes, cl_uint count, const cl_event *awaited, cl_event *event) {
  copy_function *real = real_function(queue, COPY);
  if (!real) return CL_INVALID_COMMAND_QUEUE;
  struct tau_thread *thread =
      tau_library_begin(TAU_LABEL("clEnqueueMemcpyINTEL", "OpenCL"), __builtin_frame_address(0));
  if (!thread) return real(queue, blocks, to, from, bytes, count, awaited, event);
  cl_event own, *given = event ? event : &own;
  enum tau_copy copy = tau_copy_between(is_on_device(queue, from), is_on_device(queue, to));
  cl_int result = real(queue, blocks, to, from, bytes, count, awaited, given);
  if (!result) tau_opencl_enqueued(queue, *given, event, NULL, copy, bytes);
  tau_library_end(thread, __builtin_frame_address(0));
  return result;
}

static cl_int enqueue_fill(cl_command_queue queue, void *to, const void *pattern, size_t size,
                           size_t bytes, cl_uint count, const cl_event *awaited, cl_event *event) {
  fill_function *real = real_function(queue, FILL);
  if (!real) return CL_INVALID_COMMAND_QUEUE;
  struct tau_thread *thread =
      tau_library_begin(TAU_LABEL("clEnqueueMemFillINTEL", "OpenCL"), __builtin_frame_address(0));
  if (!thread) return real(queue, to, pattern, size, bytes, count, awaited, event);
  cl_event own, *given = event ? event : &own;
  cl_int result = real(queue, to, pattern, size, bytes, count, awaited, given);
  if (!result) tau_opencl_enqueued(queue, *given, event, NULL, TAU_FILL, bytes);
  tau_library_end(thread, __builtin_frame_address(0));
  return result;
}

void *tau_opencl_extension(const char *name, void *real) {
  if (real && strcmp(name, names[COPY]) == 0) return enqueue_copy;
  return real && strcmp(name, names[FILL]) == 0 ? enqueue_fill : real;
}
