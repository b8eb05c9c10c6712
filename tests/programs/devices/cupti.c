/* Stands in for CUDA's driver and for CUPTI, whose real headers it is built with. As CUPTI's manual
 * allows, it hands records over in no order, and keeps a buffer while any work in it goes on. */
#include <cupti.h>
#include <cupti_pcsampling.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"
#include "pretend.h"

enum { LAUNCH = 1, MEMCPY, MEMSET, QUERY, WAIT, GRAPH, CALLS };
static const char *const names[] = {"", "cudaLaunchKernel", "cudaMemcpy", "cudaMemset",
                                    "cudaGetDevice", "cudaDeviceSynchronize", "cudaGraphLaunch"};

typedef struct {
  union {
    CUpti_ActivityKernel4 kernel;
    CUpti_ActivityMemcpy copy;
    CUpti_ActivityMemcpyPtoP peer;
    CUpti_ActivityMemset fill;
    CUpti_ActivityUnifiedMemoryCounter2 pages;
  };
  uint64_t end;
} record;

#define PER_BUFFER 64
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static record records[1 << 16];
static size_t count, handed_over;
static uint32_t call_number;
static CUpti_CallbackFunc subscriber;
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;
static int is_enabled[CUPTI_ACTIVITY_KIND_COUNT], has_samples;

static void add(record each) {
  pthread_mutex_lock(&mutex);
  if (is_enabled[each.kernel.kind]) records[count++] = each;
  pthread_mutex_unlock(&mutex);
}

static void tell(int id, CUpti_ApiCallbackSite site) {
  static uint64_t kept;
  if (site == CUPTI_API_ENTER) call_number++;
  CUpti_CallbackData data = {.callbackSite = site, .functionName = names[id],
                             .correlationData = &kept, .correlationId = call_number};
  if (subscriber) subscriber(NULL, CUPTI_CB_DOMAIN_RUNTIME_API, id, &data);
}

#define CALL(id, body) (tell(id, CUPTI_API_ENTER), body, tell(id, CUPTI_API_EXIT))
#define WORK(member, its_kind, stream, ns, ...)                                                    \
  ({                                                                                               \
    struct span span = schedule(stream, ns);                                                       \
    add((record){.member = {.kind = CUPTI_ACTIVITY_KIND_##its_kind, .start = span.start,           \
                            .end = span.end, .streamId = stream, __VA_ARGS__}, .end = span.end});  \
  })
#define KERNEL(stream, symbol, ns) \
  WORK(kernel, CONCURRENT_KERNEL, stream, ns, .correlationId = call_number, .name = symbol)
#define COPY(member, kind, ...) \
  WORK(member, kind, 0, bytes, .correlationId = call_number, .bytes = bytes, __VA_ARGS__)

void device_start(void) {
  const char *path = getenv("CUDA_INJECTION64_PATH");
  if (!path) return;
  ((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  CUpti_ModuleResourceData module = {.cubinSize = 5, .pCubin = "cubin"};
  CUpti_ResourceData data = {.context = (CUcontext)&count, .resourceDescriptor = &module};
  subscriber(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_CREATED, &data);
  subscriber(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &data);
}

void device_launch(int stream, const char *symbol, uint64_t ns) {
  CALL(LAUNCH, KERNEL(stream, symbol, ns));
}

void device_copy(enum way way, size_t bytes) {
  static const int kinds[] = {CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                              CUPTI_ACTIVITY_MEMCPY_KIND_DTOD};
  if (way == FILL) CALL(MEMSET, COPY(fill, MEMSET));
  else if (way == TO_PEER) CALL(MEMCPY, COPY(peer, MEMCPY2));
  else CALL(MEMCPY, COPY(copy, MEMCPY, .copyKind = kinds[way]));
}

void device_query(void) { CALL(QUERY, (void)0); }
void device_wait(void) { CALL(WAIT, wait_for_all()); }

/* A graph of three kernels, which touch 2 MiB of unified memory. They all have its call's number. */
void device_launch_graph(void) {
  CALL(GRAPH, ({ for (int i = 0; i < 3; i++) KERNEL(0, "node", 1000000); }));
  WORK(pages, UNIFIED_MEMORY_COUNTER, 1, 1000, .value = 2 << 20,
       .counterKind = CUPTI_ACTIVITY_UNIFIED_MEMORY_COUNTER_KIND_BYTES_TRANSFER_HTOD);
  has_samples = 1;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  pthread_mutex_lock(&mutex);
  while (handed_over < count) {
    size_t taken = count - handed_over < PER_BUFFER ? count - handed_over : PER_BUFFER, size, most;
    int goes_on = 0;
    for (size_t i = 0; i < taken; i++) goes_on |= records[handed_over + i].end > now_ns();
    if (goes_on && !flag) break;
    uint8_t *buffer;
    request(&buffer, &size, &most);
    for (size_t i = 0; i < taken; i++) ((record *)buffer)[taken - 1 - i] = records[handed_over++];
    complete(NULL, 0, buffer, size, taken * sizeof(record));
  }
  pthread_mutex_unlock(&mutex);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **each) {
  uint8_t *next = *each ? (uint8_t *)*each + sizeof(record) : buffer;
  *each = (CUpti_Activity *)next;
  return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

/* After a graph, 100 samples are at line 10 of its kernel, and 300 at line 11. */
CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *asked) {
  CUpti_PCSamplingData *data = asked->pcSamplingData;
  data->totalNumPcs = has_samples ? 2 : 0;
  for (size_t i = 0; i < data->totalNumPcs; i++) {
    CUpti_PCSamplingPCData *place = &data->pPcData[i];
    place->cubinCrc = 7, place->pcOffset = i, place->functionName = "node";
    place->stallReasonCount = 1;
    place->stallReason[0] = (CUpti_PCSamplingStallReason){3, i ? 300 : 100};
  }
  has_samples = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetSassToSourceCorrelation(CUpti_GetSassToSourceCorrelationParams *p) {
  p->lineNumber = 10 + p->pcOffset, p->fileName = strdup("node.cu"), p->dirName = strdup("/src");
  return memcmp(p->cubin, "cubin", 5) ? CUPTI_ERROR_INVALID_PARAMETER : CUPTI_SUCCESS;
}

#define ANSWER(function, body) CUptiResult cupti##function { body; return CUPTI_SUCCESS; }
ANSWER(Subscribe(CUpti_SubscriberHandle *h, CUpti_CallbackFunc f, void *u), subscriber = f)
ANSWER(EnableDomain(uint32_t on, CUpti_SubscriberHandle h, CUpti_CallbackDomain d), )
ANSWER(EnableCallback(uint32_t on, CUpti_SubscriberHandle h, CUpti_CallbackDomain d, CUpti_CallbackId id), )
ANSWER(GetCallbackName(CUpti_CallbackDomain d, uint32_t id, const char **name),
       *name = d == CUPTI_CB_DOMAIN_RUNTIME_API && id < CALLS ? names[id] : NULL)
ANSWER(GetResultString(CUptiResult result, const char **text), *text = "refused")
ANSWER(GetTimestamp(uint64_t *now), *now = now_ns())
ANSWER(ActivityEnable(CUpti_ActivityKind kind), is_enabled[kind] = 1)
ANSWER(ActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc r, CUpti_BuffersCallbackCompleteFunc c),
       (request = r, complete = c))
ANSWER(ActivityGetNumDroppedRecords(CUcontext c, uint32_t s, size_t *dropped), *dropped = 0)
ANSWER(ActivityConfigureUnifiedMemoryCounter(CUpti_ActivityUnifiedMemoryCounterConfig *c, uint32_t n), )
ANSWER(GetCubinCrc(CUpti_GetCubinCrcParams *p), p->cubinCrc = 7)
ANSWER(PCSamplingEnable(CUpti_PCSamplingEnableParams *p), )
ANSWER(PCSamplingDisable(CUpti_PCSamplingDisableParams *p), )
ANSWER(PCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *p), )
ANSWER(PCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams *p), *p->numStallReasons = 1)
ANSWER(PCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *p),
       (*p->stallReasonIndex = 3, strcpy(*p->stallReasons, "smsp__pcsamp_sample_count")))
