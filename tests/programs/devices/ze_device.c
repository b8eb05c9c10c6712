/* The device of cases.h, through Level Zero's real interface. Stream 1 signals events of the
 * program's own, which have no time stamps. */
#include <level_zero/ze_api.h>
#include <stdio.h>
#include <stdlib.h>

#include "cases.h"

static ze_context_handle_t context;
static ze_device_handle_t devices[2];
static ze_command_queue_handle_t queue;
static ze_command_list_handle_t lists[2];
static ze_event_pool_handle_t pool;
static void *on_device[3];

void device_start(void) {
  ze_driver_handle_t driver;
  if (zeInit(0)) exit(puts("no driver") < 0);
  zeDriverGet(&(uint32_t){1}, &driver);
  zeDeviceGet(driver, &(uint32_t){2}, devices);
  zeContextCreate(driver, &(ze_context_desc_t){0}, &context);
  zeCommandQueueCreate(context, devices[0], &(ze_command_queue_desc_t){0}, &queue);
  for (uint32_t i = 0; i < 2; i++)
    zeCommandListCreateImmediate(context, devices[0], &(ze_command_queue_desc_t){.index = i}, &lists[i]);
  zeEventPoolCreate(context, &(ze_event_pool_desc_t){.count = 100}, 0, NULL, &pool);
  for (int i = 0; i < 3; i++)
    zeMemAllocDevice(context, &(ze_device_mem_alloc_desc_t){0}, 1, 1, devices[i / 2], &on_device[i]);
}

static void append_kernel(ze_command_list_handle_t list, const char *symbol, uint64_t ns, ze_event_handle_t event) {
  ze_kernel_handle_t kernel;
  zeKernelCreate((ze_module_handle_t)&pool, &(ze_kernel_desc_t){.pKernelName = symbol}, &kernel);
  zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){ns, 1, 1}, event, 0, NULL);
}

void device_launch(int stream, const char *symbol, uint64_t ns) {
  ze_event_handle_t event = NULL;
  if (stream) zeEventCreate(pool, &(ze_event_desc_t){0}, &event);
  append_kernel(lists[stream], symbol, ns, event);
}

void device_copy(enum way way, size_t bytes) {
  static char host;
  void *to[] = {on_device[0], &host, on_device[1], on_device[2]};
  if (way == FILL) zeCommandListAppendMemoryFill(lists[0], on_device[0], "", 1, bytes, NULL, 0, NULL);
  else zeCommandListAppendMemoryCopy(lists[0], to[way], way ? on_device[0] : &host, bytes, NULL, 0, NULL);
}

void device_query(void) { zeContextGetStatus(context); }
void device_wait(void) { zeCommandQueueSynchronize(queue, UINT64_MAX); }

/* A list of three kernels of 1 ms, filled once. The second signals an event of the program's. */
void device_launch_graph(void) {
  static ze_command_list_handle_t list;
  static ze_event_handle_t event;
  if (!list) {
    zeEventCreate(pool, &(ze_event_desc_t){0}, &event);
    zeCommandListCreate(context, devices[0], &(ze_command_list_desc_t){0}, &list);
    for (int i = 0; i < 3; i++) append_kernel(list, "node", 1000000, i == 1 ? event : NULL);
    zeCommandListClose(list);
  }
  zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL);
  zeEventHostSynchronize(event, UINT64_MAX);
  zeEventHostReset(event);
}
