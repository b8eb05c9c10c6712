/* Device times of OpenCL's commands, from their events. Nothing here ever waits for one. */
#define CL_TARGET_OPENCL_VERSION 300
#include "opencl/commands.h"

#include <CL/cl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/feature.h"

#define MAX_QUEUES 256
#define REAL(name)                                                                                 \
  ({                                                                                               \
    static void *_Atomic real;                                                                     \
    (__typeof__(&name))tau_library_symbol(&real, #name);                                           \
  })

struct command {
  struct command *next;
  cl_event event;
  size_t queue;
  struct tau_device_work work; /* its start is that of the call, until it is complete */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct command *first, **last = &first;
static void *queues[MAX_QUEUES];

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

/* The device's clock is tied to ours where the command was queued. */
static void record(struct command *command) {
  static const cl_profiling_info stages[] = {CL_PROFILING_COMMAND_QUEUED,
                                             CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END};
  cl_ulong times[3];
  char name[40];
  for (size_t i = 0; i < 3; i++)
    if (REAL(clGetEventProfilingInfo)(command->event, stages[i], sizeof *times, &times[i], NULL))
      return;
  snprintf(name, sizeof name, "OpenCL queue %zu", command->queue);
  command->work.queue = name;
  command->work.start_ticks = tau_ticks_after(
      command->work.start_ticks, times[1] > times[0] ? (int64_t)(times[1] - times[0]) : 0);
  command->work.start_ns = times[1];
  command->work.ns = times[2] > times[1] ? times[2] - times[1] : 0;
  tau_record_device_work(&command->work);
}

void tau_opencl_collect(bool all) {
  pthread_mutex_lock(&mutex);
  struct command **link = &first;
  for (struct command *command; (command = *link);) {
    cl_int status = CL_COMPLETE;
    REAL(clGetEventInfo)(command->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                         NULL);
    if (status > CL_COMPLETE && !all) break;
    if (status > CL_COMPLETE) {
      link = &command->next;
      continue;
    }
    if (status == CL_COMPLETE) record(command);
    REAL(clReleaseEvent)(command->event);
    if (!(*link = command->next)) last = link;
    free(command);
  }
  pthread_mutex_unlock(&mutex);
}

void tau_opencl_enqueued(void *queue, void *event, bool is_programs, void *kernel,
                         enum tau_copy copy, size_t bytes) {
  char name[512] = "unknown kernel";
  struct command *command = calloc(1, sizeof *command);
  if (!command) return;
  if (is_programs) REAL(clRetainEvent)(event);
  if (kernel) REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
  command->event = event;
  command->work = (struct tau_device_work){
      .kernel = kernel ? tau_kernel_label(name) : NULL, .copy = copy, .bytes = (double)bytes};
  command->work.call = tau_current_call(&command->work.start_ticks);
  pthread_mutex_lock(&mutex);
  while (command->queue < MAX_QUEUES - 1 && queues[command->queue] &&
         queues[command->queue] != queue)
    command->queue++;
  queues[command->queue] = queue;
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
