#include <pthread.h>
#include <stdlib.h>

#include "core/store.h"
#include "cuda/recording.h"

/* CUPTI keeps a buffer while any of its work goes on, and a kill then loses it. */
#define BUFFER_SIZE ((size_t)256 << 10)

struct activity {
  uint64_t start, end; /* by CUPTI's clock */
  uint32_t device, stream, call;
  const char *kernel;
  enum tau_copy copy;
  uint64_t bytes;
};

/* What CUPTI has handed over since the last collection, in no order. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct activities {
  struct activity *each;
  size_t count, room;
} arrived;

static void note_loss(void) { tau_fact("cuda error", "some records of its work were dropped"); }

static void add(struct activity activity) {
  if (!activity.start || activity.end < activity.start) return; /* It never ended. */
  if (arrived.count == arrived.room) {
    size_t room = 2 * arrived.room + 1024;
    struct activity *grown = realloc(arrived.each, room * sizeof *grown);
    if (!grown) {
      note_loss();
      return;
    }
    arrived = (struct activities){grown, arrived.count, room};
  }
  arrived.each[arrived.count++] = activity;
}

static enum tau_copy copy_of(unsigned kind) {
  switch (kind) {
  case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
  case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA: return TAU_TO_DEVICE;
  case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
  case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH: return TAU_TO_HOST;
  case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return TAU_TO_PEER;
  case CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN:
  case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return TAU_OTHER_COPY;
  default: return TAU_WITHIN_DEVICE;
  }
}

static void add_migration(const CUpti_ActivityUnifiedMemoryCounter2 *pages) {
  struct activity activity = {.start = pages->start,
                              .end = pages->end,
                              .device = pages->dstId,
                              .copy = TAU_PAGES_TO_DEVICE,
                              .bytes = pages->value};
  if (pages->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH) {
    activity.device = pages->srcId;
    activity.copy = TAU_PAGES_TO_HOST;
  } else if (pages->counterKind == CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD) {
    activity.copy = TAU_PAGES_TO_PEER;
  }
  add(activity);
}

#define ADD(record, ...)                                                                           \
  add((struct activity){.start = (record)->start,                                                  \
                        .end = (record)->end,                                                      \
                        .device = (record)->deviceId,                                              \
                        .stream = (record)->streamId,                                              \
                        .call = (record)->correlationId,                                           \
                        __VA_ARGS__})

/* Later versions of these records keep the fields that are read here where they are. */
static void take(const CUpti_Activity *generic) {
  const CUpti_ActivityKernel4 *kernel = (const void *)generic;
  const CUpti_ActivityMemcpy *copy = (const void *)generic;
  const CUpti_ActivityMemcpyPtoP *peer = (const void *)generic;
  const CUpti_ActivityMemset *fill = (const void *)generic;
  switch (generic->kind) {
  case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
    ADD(kernel, .kernel = tau_kernel_label(kernel->name ? kernel->name : "unknown kernel"));
    break;
  case CUPTI_ACTIVITY_KIND_MEMCPY:
    ADD(copy, .copy = copy_of(copy->copyKind), .bytes = copy->bytes);
    break;
  case CUPTI_ACTIVITY_KIND_MEMCPY2: ADD(peer, .copy = TAU_TO_PEER, .bytes = peer->bytes); break;
  case CUPTI_ACTIVITY_KIND_MEMSET: ADD(fill, .copy = TAU_FILL, .bytes = fill->bytes); break;
  case CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER: add_migration((const void *)generic); break;
  default: break;
  }
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
  *buffer = malloc(BUFFER_SIZE);
  *size = *buffer ? BUFFER_SIZE : 0;
  *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used) {
  (void)size;
  pthread_mutex_lock(&mutex);
  for (CUpti_Activity *each = NULL;
       used && cuptiActivityGetNextRecord(buffer, used, &each) == CUPTI_SUCCESS;)
    take(each);
  pthread_mutex_unlock(&mutex);
  size_t dropped = 0;
  cuptiActivityGetNumDroppedRecords(context, stream, &dropped);
  if (dropped) note_loss();
  free(buffer);
}

static void record(const struct activity *activity, uint64_t start_ticks) {
  bool is_migration = activity->copy >= TAU_PAGES_TO_DEVICE;
  tau_record_device_work(&(struct tau_device_work){
      .queue = {"CUDA", activity->device, "stream", activity->stream, false},
      .call = is_migration ? NULL : tau_cuda_caller(activity->call),
      .kernel = activity->kernel,
      .copy = activity->copy,
      .bytes = activity->bytes,
      .start_ticks = start_ticks,
      .start_ns = activity->start,
      .ns = activity->end - activity->start});
}

static int by_start(const void *a, const void *b) {
  const struct activity *first = a, *second = b;
  return (first->start > second->start) - (first->start < second->start);
}

void tau_cuda_collect_work(bool last) {
  cuptiActivityFlushAll(last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  pthread_mutex_lock(&mutex);
  struct activities taken = arrived;
  arrived = (struct activities){NULL, 0, 0};
  pthread_mutex_unlock(&mutex);
  if (!taken.each) return;
  qsort(taken.each, taken.count, sizeof *taken.each, by_start);
  uint64_t now = 0;
  cuptiGetTimestamp(&now);
  uint64_t now_ticks = tau_ticks_after(0, 0);
  for (const struct activity *each = taken.each; each < taken.each + taken.count; each++)
    record(each, tau_ticks_after(now_ticks, (int64_t)(each->start - now)));
  free(taken.each);
}

/* CUPTI takes this only once the driver has started. */
static void start_migrations(void) {
  static const CUpti_ActivityUnifiedMemoryCounterKind kinds[] = {
      CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD,
      CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOH,
      CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_DTOD};
  CUpti_ActivityUnifiedMemoryCounterConfig asked[TAU_LENGTH(kinds)];
  for (size_t i = 0; i < TAU_LENGTH(kinds); i++)
    asked[i] = (CUpti_ActivityUnifiedMemoryCounterConfig){
        .scope = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_SCOPE_PROCESS_ALL_DEVICES,
        .kind = kinds[i],
        .enable = 1};
  CUptiResult result = cuptiActivityConfigureUnifiedMemoryCounter(asked, TAU_LENGTH(asked));
  if (!result) result = cuptiActivityEnable(CUPTI_ACTIVITY_KIND_UNIFIED_MEMORY_COUNTER);
  tau_cuda_check("cuda unified memory error", result);
}

void tau_cuda_watch_unified_memory(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_migrations);
}

CUptiResult tau_cuda_watch_work(void) {
  static const CUpti_ActivityKind kinds[] = {
      CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
      CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
  CUptiResult result = cuptiActivityRegisterCallbacks(give_buffer, take_buffer);
  for (size_t i = 0; i < TAU_LENGTH(kinds) && !result; i++) result = cuptiActivityEnable(kinds[i]);
  return result;
}
