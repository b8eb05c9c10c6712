/* A driver for Level Zero's real loader, whose device only lets time pass. A kernel runs for as
 * many nanoseconds as it has groups. Its clock has 32 bits, and wraps just after it starts. With
 * NO_CLOCK set it has none, like the loader's null driver. The test defines the tables that are not here as empty ones. */
#include <level_zero/ze_ddi.h>
#include <stdlib.h>
#include <string.h>

#include "pretend.h"

#define NS_PER_CYCLE 50
#define NEW(type) ((type *)calloc(1, sizeof(type)))
#define OK(body) { body; return ZE_RESULT_SUCCESS; }

struct _ze_device_handle_t { int unused; } devices[2];
struct _ze_kernel_handle_t { char *name; };
struct _ze_event_pool_handle_t { int has_stamps; };
struct _ze_event_handle_t { int has_stamps; struct span span; };
struct _ze_command_list_handle_t {
  int stream; /* -1 if it is not immediate */
  int count;
  struct { uint64_t ns; ze_event_handle_t event; } commands[16];
};
static struct { void *address; ze_device_handle_t device; } blocks[8];
static int block_count;
static uint64_t started;

static uint64_t cycles(uint64_t ns) { return (ns - started) / NS_PER_CYCLE + UINT32_MAX - 400000; }

static void run(int stream, uint64_t ns, ze_event_handle_t event) {
  struct span span = schedule(stream, ns);
  if (event) event->span = span;
}

static ze_result_t append(ze_command_list_handle_t list, uint64_t ns, ze_event_handle_t event) {
  if (list->stream >= 0) OK(run(list->stream, ns, event))
  list->commands[list->count].ns = ns;
  list->commands[list->count++].event = event;
  return ZE_RESULT_SUCCESS;
}

static ze_result_t nothing() { return ZE_RESULT_SUCCESS; }
static ze_result_t wait() OK(wait_for_all())
static ze_result_t init(ze_init_flags_t flags) OK(started = started ?: now_ns())
static ze_result_t get_drivers(uint32_t *n, ze_driver_handle_t *out) OK(*n = 1; if (out) *out = (void *)&started)
static ze_result_t get_devices(ze_driver_handle_t d, uint32_t *n, ze_device_handle_t *out)
  OK(*n = 2; if (out) (out[0] = &devices[0], out[1] = &devices[1]))
static ze_result_t get_properties(ze_device_handle_t d, ze_device_properties_t *p)
  OK(p->kernelTimestampValidBits = getenv("NO_CLOCK") ? 0 : 32;
     p->timerResolution = p->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2 ? 1000000000 / NS_PER_CYCLE : NS_PER_CYCLE)
static ze_result_t get_time(ze_device_handle_t d, uint64_t *host, uint64_t *device) OK(*device = cycles(*host = now_ns()))
static ze_result_t make_context(ze_driver_handle_t d, const ze_context_desc_t *c, ze_context_handle_t *out) OK(*out = malloc(1))
static ze_result_t make_queue(ze_context_handle_t c, ze_device_handle_t d, const ze_command_queue_desc_t *q, ze_command_queue_handle_t *out)
  OK(*out = malloc(1))
static ze_result_t execute(ze_command_queue_handle_t q, uint32_t n, ze_command_list_handle_t *lists, ze_fence_handle_t f)
  OK(for (int i = 0; i < (*lists)->count; i++) run(0, (*lists)->commands[i].ns, (*lists)->commands[i].event))
static ze_result_t make_list(ze_context_handle_t c, ze_device_handle_t d, const ze_command_list_desc_t *l, ze_command_list_handle_t *out)
  OK((*out = NEW(struct _ze_command_list_handle_t))->stream = -1)
static ze_result_t make_immediate(ze_context_handle_t c, ze_device_handle_t d, const ze_command_queue_desc_t *q, ze_command_list_handle_t *out)
  OK((*out = NEW(struct _ze_command_list_handle_t))->stream = q->index)
static ze_result_t launch(ze_command_list_handle_t l, ze_kernel_handle_t k, const ze_group_count_t *groups, ze_event_handle_t e, uint32_t n, ze_event_handle_t *w) {
  return append(l, groups->groupCountX, e);
}
static ze_result_t copy(ze_command_list_handle_t l, void *to, const void *from, size_t bytes, ze_event_handle_t e, uint32_t n, ze_event_handle_t *w) {
  return append(l, bytes, e);
}
static ze_result_t fill(ze_command_list_handle_t l, void *to, const void *p, size_t size, size_t bytes, ze_event_handle_t e, uint32_t n, ze_event_handle_t *w) {
  return append(l, bytes, e);
}
static ze_result_t make_pool(ze_context_handle_t c, const ze_event_pool_desc_t *p, uint32_t n, ze_device_handle_t *d, ze_event_pool_handle_t *out)
  OK((*out = NEW(struct _ze_event_pool_handle_t))->has_stamps = p->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP)
static ze_result_t make_event(ze_event_pool_handle_t pool, const ze_event_desc_t *e, ze_event_handle_t *out)
  OK((*out = NEW(struct _ze_event_handle_t))->has_stamps = pool->has_stamps)
static ze_result_t status(ze_event_handle_t e) { return e->span.end && e->span.end <= now_ns() ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY; }
static ze_result_t reset(ze_event_handle_t e) OK(e->span = (struct span){0})
static ze_result_t stamps(ze_event_handle_t e, ze_kernel_timestamp_result_t *out) {
  if (!e->has_stamps || status(e)) return ZE_RESULT_NOT_READY;
  OK(out->global.kernelStart = (uint32_t)cycles(e->span.start); out->global.kernelEnd = (uint32_t)cycles(e->span.end))
}
static ze_result_t make_kernel(ze_module_handle_t m, const ze_kernel_desc_t *k, ze_kernel_handle_t *out)
  OK((*out = NEW(struct _ze_kernel_handle_t))->name = strdup(k->pKernelName))
static ze_result_t get_name(ze_kernel_handle_t k, size_t *size, char *out) OK(*size = strlen(k->name) + 1; if (out) strcpy(out, k->name))
static ze_result_t allocate(ze_context_handle_t c, const ze_device_mem_alloc_desc_t *m, size_t size, size_t alignment, ze_device_handle_t d, void **out)
  OK(*out = blocks[block_count].address = malloc(1); blocks[block_count++].device = d)
static ze_result_t describe(ze_context_handle_t c, const void *address, ze_memory_allocation_properties_t *p, ze_device_handle_t *d) {
  p->type = ZE_MEMORY_TYPE_UNKNOWN;
  OK(for (int i = 0; i < block_count; i++) if (blocks[i].address == address) (p->type = ZE_MEMORY_TYPE_DEVICE, *d = blocks[i].device))
}

#define TABLE(Name, name, ...) \
  ze_result_t zeGet##Name##ProcAddrTable(ze_api_version_t v, ze_##name##_dditable_t *t) OK(*t = ((ze_##name##_dditable_t){__VA_ARGS__}))
TABLE(Global, global, .pfnInit = init)
TABLE(Driver, driver, .pfnGet = get_drivers, .pfnGetProperties = nothing, .pfnGetExtensionProperties = nothing)
TABLE(Device, device, .pfnGet = get_devices, .pfnGetProperties = get_properties, .pfnGetGlobalTimestamps = get_time)
TABLE(Context, context, .pfnCreate = make_context, .pfnDestroy = nothing, .pfnGetStatus = nothing)
TABLE(CommandQueue, command_queue, .pfnCreate = make_queue, .pfnExecuteCommandLists = execute, .pfnSynchronize = wait)
TABLE(CommandList, command_list, .pfnCreate = make_list, .pfnCreateImmediate = make_immediate, .pfnClose = nothing,
      .pfnDestroy = nothing, .pfnAppendLaunchKernel = launch, .pfnAppendMemoryCopy = copy, .pfnAppendMemoryFill = fill)
TABLE(EventPool, event_pool, .pfnCreate = make_pool, .pfnDestroy = nothing)
TABLE(Event, event, .pfnCreate = make_event, .pfnDestroy = nothing, .pfnQueryStatus = status, .pfnHostReset = reset,
      .pfnHostSynchronize = wait, .pfnQueryKernelTimestamp = stamps)
TABLE(Kernel, kernel, .pfnCreate = make_kernel, .pfnGetName = get_name)
TABLE(Mem, mem, .pfnAllocDevice = allocate, .pfnGetAllocProperties = describe)
