/* Device times of OpenCL's commands, from their events. Nothing here ever waits for one. */
#define CL_TARGET_OPENCL_VERSION 300
#include "opencl/commands.h"

#include <CL/cl.h>
#include <pthread.h>
#include <stdlib.h>

#include "core/feature.h"

struct command {
  struct command *next;
  cl_event event;
  struct tau_device_work work; /* its start is that of the call, until it is complete */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct command *first, **last = &first;
static struct tau_handles devices, queues;

uint64_t tau_opencl_profiling_bits(uint64_t bits) { return bits | CL_QUEUE_PROFILING_ENABLE; }

const uint64_t *tau_opencl_profiling_list(const uint64_t *list, uint64_t copy[TAU_MAX_PROPERTIES]) {
  size_t count = 2;
  copy[0] = CL_QUEUE_PROPERTIES;
  copy[1] = CL_QUEUE_PROFILING_ENABLE;
  for (const uint64_t *pair = list; pair && *pair; pair += 2) {
    if (count + 3 > TAU_MAX_PROPERTIES) return list;
    if (*pair == CL_QUEUE_PROPERTIES)
      copy[1] |= pair[1];
    else
      copy[count++] = pair[0], copy[count++] = pair[1];
  }
  copy[count] = 0;
  return copy;
}

uint64_t tau_opencl_bits_in(const uint64_t *list) {
  for (; list && *list; list += 2)
    if (*list == CL_QUEUE_PROPERTIES) return list[1];
  return 0;
}

static atomic_bool *hides_profiling(void *queue) {
  static atomic_bool by_number[TAU_LENGTH(queues.each)];
  return &by_number[tau_number_among(&queues, (uintptr_t)queue)];
}

void tau_opencl_queue_created(void *queue, uint64_t asked) {
  /* The last number stands for many queues. */
  if (queue && tau_number_among(&queues, (uintptr_t)queue) < TAU_LENGTH(queues.each) - 1)
    *hides_profiling(queue) = !(asked & CL_QUEUE_PROFILING_ENABLE);
}

void tau_opencl_queue_described(void *queue, unsigned name, void *value) {
  if (name == CL_QUEUE_PROPERTIES && value && *hides_profiling(queue))
    *(cl_command_queue_properties *)value &= ~CL_QUEUE_PROFILING_ENABLE;
}

int tau_opencl_times_read(void *event, int status) {
  cl_command_queue queue = NULL;
  if (!status) TAU_CL(clGetEventInfo)(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL);
  return queue && *hides_profiling(queue) ? CL_PROFILING_INFO_NOT_AVAILABLE : status;
}

/* The device's clock is tied to ours where the command was queued. */
static bool read_times(struct command *command) {
  static const cl_profiling_info stages[] = {CL_PROFILING_COMMAND_QUEUED,
                                             CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END};
  cl_ulong times[3];
  for (size_t i = 0; i < 3; i++)
    if (TAU_CL(clGetEventProfilingInfo)(command->event, stages[i], sizeof *times, &times[i], NULL))
      return false;
  command->work.start_ticks = tau_ticks_after(
      command->work.start_ticks, times[1] > times[0] ? (int64_t)(times[1] - times[0]) : 0);
  command->work.start_ns = times[1];
  command->work.ns = times[2] > times[1] ? times[2] - times[1] : 0;
  return true;
}

static void record(struct command *command) {
  command->work.is_untimed = !read_times(command);
  tau_record_device_work(&command->work);
}

void tau_opencl_collect(bool all) {
  pthread_mutex_lock(&mutex);
  struct command **link = &first;
  for (struct command *command; (command = *link);) {
    cl_int status = CL_COMPLETE;
    TAU_CL(clGetEventInfo)(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                           &status, NULL);
    if (status > CL_COMPLETE && !all) break;
    if (status > CL_COMPLETE) {
      link = &command->next;
      continue;
    }
    if (status == CL_COMPLETE) record(command);
    TAU_CL(clReleaseEvent)(command->event);
    if (!(*link = command->next)) last = link;
    free(command);
  }
  pthread_mutex_unlock(&mutex);
}

static const char *kernel_label(cl_kernel kernel) {
  size_t size = 0;
  TAU_CL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size);
  char *name = calloc(1, size + 1);
  if (name) TAU_CL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, size, name, NULL);
  const char *label = tau_kernel_label(name && *name ? name : "unknown kernel");
  free(name);
  return label;
}

static struct tau_queue queue_of(cl_command_queue queue) {
  cl_device_id device = NULL;
  TAU_CL(clGetCommandQueueInfo)(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
  return (struct tau_queue){"OpenCL", tau_number_among(&devices, (uintptr_t)device), "queue",
                            tau_number_among(&queues, (uintptr_t)queue), true};
}

void tau_opencl_enqueued(void *queue, void *event, bool is_programs, void *kernel,
                         enum tau_copy copy, size_t bytes) {
  struct command *command = calloc(1, sizeof *command);
  if (!command) return;
  if (is_programs) TAU_CL(clRetainEvent)(event);
  command->event = event;
  command->work = (struct tau_device_work){.queue = queue_of(queue),
                                           .kernel = kernel ? kernel_label(kernel) : NULL,
                                           .copy = copy,
                                           .bytes = bytes};
  command->work.call = tau_current_call(&command->work.start_ticks);
  pthread_mutex_lock(&mutex);
  *last = command;
  last = &command->next;
  pthread_mutex_unlock(&mutex);
  tau_opencl_collect(false);
}

static void start_process(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  *(last = &first) = NULL;
}

const struct tau_feature tau_feature_opencl = {.process_start = start_process};
