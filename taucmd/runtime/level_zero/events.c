#include <stdlib.h>

#include "core/clock.h"
#include "level_zero/level_zero.h"

#define POOL_SIZE 256
#define NS_PER_SECOND 1000000000
#define MAPPED_TIMESTAMP ZE_BIT(3) /* a flag of pools that older headers lack */

static struct pool {
  struct pool *next;
  ze_context_handle_t context;
  ze_event_pool_handle_t handle;
  ze_event_handle_t events[POOL_SIZE];
  uint32_t count;
} *pools;

static struct spare {
  struct spare *next;
  ze_context_handle_t context;
  ze_event_handle_t event;
} *spares;

/* The device's clock, read at a known time of ours. A kernel's stamps have fewer bits, and wrap
 * within minutes. */
static struct clock {
  struct clock *next;
  ze_device_handle_t device;
  uint64_t rate, mask;
  uint64_t ticks, cycles; /* These cycles never wrap. */
} *clocks;

static struct pool *pool_with_room(ze_context_handle_t context) {
  for (struct pool *pool = pools; pool; pool = pool->next)
    if (pool->context == context && pool->count < POOL_SIZE) return pool;
  ze_event_pool_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                      .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE |
                                               ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                                      .count = POOL_SIZE};
  struct pool *pool = calloc(1, sizeof *pool);
  if (!pool || ZE(zeEventPoolCreate)(context, &description, 0, NULL, &pool->handle)) {
    free(pool);
    return NULL;
  }
  pool->context = context;
  pool->next = pools;
  return pools = pool;
}

static ze_event_handle_t take_spare(ze_context_handle_t context) {
  for (struct spare **link = &spares, *spare; (spare = *link); link = &spare->next) {
    if (spare->context != context) continue;
    ze_event_handle_t event = spare->event;
    *link = spare->next;
    free(spare);
    return event;
  }
  return NULL;
}

ze_event_handle_t tau_ze_take_event(ze_context_handle_t context) {
  ze_event_handle_t event = take_spare(context);
  struct pool *pool = event ? NULL : pool_with_room(context);
  if (!pool) return event;
  ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
                                 .index = pool->count,
                                 .signal = ZE_EVENT_SCOPE_FLAG_HOST,
                                 .wait = ZE_EVENT_SCOPE_FLAG_HOST};
  if (ZE(zeEventCreate)(pool->handle, &description, &event)) return NULL;
  return pool->events[pool->count++] = event;
}

void tau_ze_give_back_event(ze_context_handle_t context, ze_event_handle_t event) {
  struct spare *spare = ZE(zeEventHostReset)(event) ? NULL : malloc(sizeof *spare);
  if (!spare) return;
  *spare = (struct spare){spares, context, event};
  spares = spare;
}

void tau_ze_destroy_events(ze_context_handle_t context) {
  while (take_spare(context)) continue;
  for (struct pool **link = &pools, *pool; (pool = *link);) {
    if (pool->context != context) {
      link = &pool->next;
      continue;
    }
    for (uint32_t i = 0; i < pool->count; i++) ZE(zeEventDestroy)(pool->events[i]);
    ZE(zeEventPoolDestroy)(pool->handle);
    *link = pool->next;
    free(pool);
  }
}

const ze_event_pool_desc_t *tau_ze_stamped_pool(const ze_event_pool_desc_t *asked) {
  static _Thread_local ze_event_pool_desc_t stamped;
  if (!asked || asked->flags & (ZE_EVENT_POOL_FLAG_IPC | MAPPED_TIMESTAMP)) return asked;
  stamped = *asked;
  stamped.flags |= ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  return &stamped;
}

static struct clock *add_clock(ze_device_handle_t device) {
  /* With this type, the resolution is in cycles a second. */
  ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2};
  struct clock *clock = calloc(1, sizeof *clock);
  if (!clock) return NULL;
  ZE(zeDeviceGetProperties)(device, &properties);
  uint32_t bits = properties.kernelTimestampValidBits;
  clock->device = device;
  clock->rate = bits ? properties.timerResolution : 0;
  clock->mask = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
  clock->next = clocks;
  return clocks = clock;
}

/* Read within the last second; NULL if it cannot be. */
static const struct clock *clock_of(ze_device_handle_t device) {
  struct clock *clock = clocks;
  while (clock && clock->device != device) clock = clock->next;
  if (!clock) clock = add_clock(device);
  if (!clock || !clock->rate) return NULL;
  if (clock->ticks && tau_now() < tau_ticks_after(clock->ticks, NS_PER_SECOND)) return clock;
  uint64_t host, cycles;
  if (ZE(zeDeviceGetGlobalTimestamps)(device, &host, &cycles)) return NULL;
  clock->ticks = tau_now();
  clock->cycles += (cycles - clock->cycles) & clock->mask;
  return clock;
}

static int64_t as_ns(const struct clock *clock, __int128 cycles) {
  return (int64_t)(cycles * NS_PER_SECOND / clock->rate);
}

bool tau_ze_read_times(ze_device_handle_t device, ze_event_handle_t event,
                       struct tau_device_work *work) {
  const struct clock *clock = clock_of(device);
  ze_kernel_timestamp_result_t stamps = {0};
  if (!clock || ZE(zeEventQueryKernelTimestamp)(event, &stamps)) return false;
  uint64_t start = stamps.global.kernelStart, end = stamps.global.kernelEnd;
  if (!start && !end) return false;
  /* The work ended less than a second after the clock was read, and maybe long before. */
  uint64_t length = (end - start) & clock->mask;
  __int128 since_read =
      (__int128)clock->rate * 2 - ((clock->cycles + clock->rate * 2 - end) & clock->mask) - length;
  uint64_t start_ticks = tau_ticks_after(clock->ticks, as_ns(clock, since_read));
  if (start_ticks > work->start_ticks) work->start_ticks = start_ticks;
  /* A first reading may be just after a wrap, so all are taken one wrap later. */
  __int128 start_cycles = since_read + clock->cycles + (uint64_t)(clock->mask + 1);
  work->start_ns = (uint64_t)as_ns(clock, start_cycles);
  work->ns = (uint64_t)as_ns(clock, start_cycles + length) - work->start_ns;
  return true;
}
