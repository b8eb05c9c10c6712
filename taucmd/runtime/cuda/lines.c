/* The device samples its warps' instructions. CUPTI says which kernel a sample fell in, though not
 * which launch, and the kernel's cubin says which line. */
#include <cupti_pcsampling.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/settings.h"
#include "core/store.h"
#include "cuda/recording.h"

#define FAILURE "cuda lines error"
#define BUFFER_PLACES 4096
#define PERIOD_BITS 16 /* A multiprocessor takes a sample every 2 to this power cycles. */
#define DEVICE_BUFFER_SIZE ((size_t)64 << 20)

struct cubin {
  struct cubin *next;
  uint64_t crc;
  size_t size;
  char bytes[];
};

struct context {
  struct context *next;
  CUcontext handle;
  uint32_t total_reason; /* the "stall reason" that counts every sample */
  CUpti_PCSamplingData cuptis, ours;
};

struct instruction {
  uint64_t cubin_crc, offset;
  const char *kernel; /* a label */
  const char *symbol;
  uint64_t samples;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool is_asked;
static struct cubin *cubins;
static struct context *contexts;
static void *instructions; /* a tree of tsearch */

static int by_place(const void *a, const void *b) {
  return memcmp(a, b, offsetof(struct instruction, symbol));
}

static void count(const CUpti_PCSamplingPCData *place, uint32_t total_reason) {
  if (!place->functionName) return;
  struct instruction key = {place->cubinCrc, place->pcOffset, tau_kernel_label(place->functionName),
                            place->functionName, 0};
  struct instruction **found = tfind(&key, &instructions, by_place), *fresh;
  if (!found && (fresh = malloc(sizeof *fresh))) {
    *fresh = key;
    found = tsearch(fresh, &instructions, by_place);
  }
  for (size_t i = 0; found && i < place->stallReasonCount; i++)
    if (place->stallReason[i].pcSamplingStallReasonIndex == total_reason)
      (*found)->samples += place->stallReason[i].samples;
}

static void count_all(const struct context *context, const CUpti_PCSamplingData *data) {
  for (size_t i = 0; i < data->totalNumPcs; i++) count(&data->pPcData[i], context->total_reason);
  if (data->hardwareBufferFull)
    tau_fact(FAILURE, "the device took more samples than it could keep");
}

static void collect(struct context *context) {
  CUpti_PCSamplingGetDataParams request = {.size = CUpti_PCSamplingGetDataParamsSize,
                                           .ctx = context->handle,
                                           .pcSamplingData = &context->ours};
  do {
    if (!tau_cuda_check(FAILURE, cuptiPCSamplingGetData(&request))) return;
    count_all(context, &context->ours);
  } while (context->ours.remainingNumPcs);
}

static bool make_buffer(CUpti_PCSamplingData *data) {
  CUpti_PCSamplingPCData *places = calloc(BUFFER_PLACES, sizeof *places);
  CUpti_PCSamplingStallReason *reasons = calloc(BUFFER_PLACES, sizeof *reasons);
  for (size_t i = 0; places && reasons && i < BUFFER_PLACES; i++)
    places[i] = (CUpti_PCSamplingPCData){.size = sizeof *places, .stallReason = &reasons[i]};
  *data = (CUpti_PCSamplingData){
      .size = sizeof *data, .collectNumPcs = BUFFER_PLACES, .pPcData = places};
  return places && reasons;
}

static CUptiResult find_total_reason(struct context *context) {
  size_t count = 0;
  CUptiResult result =
      cuptiPCSamplingGetNumStallReasons(&(CUpti_PCSamplingGetNumStallReasonsParams){
          .size = CUpti_PCSamplingGetNumStallReasonsParamsSize,
          .ctx = context->handle,
          .numStallReasons = &count});
  if (result || !count) return result ? result : CUPTI_ERROR_NOT_SUPPORTED;
  char texts[count][CUPTI_STALL_REASON_STRING_SIZE], *names[count];
  uint32_t numbers[count];
  for (size_t i = 0; i < count; i++) names[i] = texts[i];
  result = cuptiPCSamplingGetStallReasons(
      &(CUpti_PCSamplingGetStallReasonsParams){.size = CUpti_PCSamplingGetStallReasonsParamsSize,
                                               .ctx = context->handle,
                                               .numStallReasons = count,
                                               .stallReasonIndex = numbers,
                                               .stallReasons = names});
  for (size_t i = 0; i < count && !result; i++) {
    context->total_reason = numbers[i];
    if (strcmp(names[i], "smsp__pcsamp_sample_count") == 0) return CUPTI_SUCCESS;
  }
  return result ? result : CUPTI_ERROR_NOT_SUPPORTED;
}

static CUptiResult configure(struct context *context) {
  CUpti_PCSamplingConfigurationInfo settings[] = {
      {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD,
       .attributeData.samplingPeriodData = {PERIOD_BITS}},
      {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON,
       .attributeData.stallReasonData = {1, &context->total_reason}},
      {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE,
       .attributeData.hardwareBufferSizeData = {DEVICE_BUFFER_SIZE}},
      {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE,
       .attributeData.collectionModeData = {CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS}},
      {.attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER,
       .attributeData.samplingDataBufferData = {&context->cuptis}}};
  return cuptiPCSamplingSetConfigurationAttribute(&(CUpti_PCSamplingConfigurationInfoParams){
      .size = CUpti_PCSamplingConfigurationInfoParamsSize,
      .ctx = context->handle,
      .numAttributes = TAU_LENGTH(settings),
      .pPCSamplingConfigurationInfo = settings});
}

static void start_sampling(CUcontext handle) {
  struct context *context = calloc(1, sizeof *context);
  if (!context || !make_buffer(&context->cuptis) || !make_buffer(&context->ours)) return;
  context->handle = handle;
  CUptiResult result = cuptiPCSamplingEnable(
      &(CUpti_PCSamplingEnableParams){.size = CUpti_PCSamplingEnableParamsSize, .ctx = handle});
  if (!result) result = find_total_reason(context);
  if (!result) result = configure(context);
  if (!tau_cuda_check(FAILURE, result)) return;
  pthread_mutex_lock(&mutex);
  context->next = contexts;
  contexts = context;
  pthread_mutex_unlock(&mutex);
}

/* For all contexts, if `handle` is NULL. CUPTI leaves the last samples in its own buffer. */
static void stop_sampling(CUcontext handle) {
  pthread_mutex_lock(&mutex);
  for (struct context **link = &contexts, *context; (context = *link);) {
    if (handle && context->handle != handle) {
      link = &context->next;
      continue;
    }
    collect(context);
    CUpti_PCSamplingDisableParams request = {.size = CUpti_PCSamplingDisableParamsSize,
                                             .ctx = context->handle};
    if (cuptiPCSamplingDisable(&request) == CUPTI_SUCCESS) count_all(context, &context->cuptis);
    *link = context->next;
  }
  pthread_mutex_unlock(&mutex);
}

static void keep_cubin(const CUpti_ModuleResourceData *module) {
  CUpti_GetCubinCrcParams request = {
      .size = CUpti_GetCubinCrcParamsSize, .cubinSize = module->cubinSize, .cubin = module->pCubin};
  struct cubin *cubin = cuptiGetCubinCrc(&request) == CUPTI_SUCCESS
                            ? malloc(sizeof *cubin + module->cubinSize)
                            : NULL;
  if (!cubin) return;
  memcpy(cubin->bytes, module->pCubin, module->cubinSize);
  cubin->crc = request.cubinCrc;
  cubin->size = module->cubinSize;
  pthread_mutex_lock(&mutex);
  cubin->next = cubins;
  cubins = cubin;
  pthread_mutex_unlock(&mutex);
}

void tau_cuda_collect_samples(void) {
  pthread_mutex_lock(&mutex);
  for (struct context *context = contexts; context; context = context->next) collect(context);
  pthread_mutex_unlock(&mutex);
}

void tau_cuda_on_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource) {
  if (!is_asked) return;
  switch (id) {
  case CUPTI_CBID_RESOURCE_CONTEXT_CREATED: start_sampling(resource->context); break;
  case CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING: stop_sampling(resource->context); break;
  case CUPTI_CBID_RESOURCE_MODULE_LOADED: keep_cubin(resource->resourceDescriptor); break;
  /* Another module may take its addresses. */
  case CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING: tau_cuda_collect_samples(); break;
  default: break;
  }
}

static void record_line(const void *node, VISIT visit, int depth) {
  (void)depth;
  if (visit != postorder && visit != leaf) return;
  const struct instruction *instruction = *(struct instruction *const *)node;
  const struct cubin *cubin = cubins;
  while (cubin && cubin->crc != instruction->cubin_crc) cubin = cubin->next;
  CUpti_GetSassToSourceCorrelationParams place = {.size =
                                                      CUpti_GetSassToSourceCorrelationParamsSize,
                                                  .cubin = cubin ? cubin->bytes : NULL,
                                                  .cubinSize = cubin ? cubin->size : 0,
                                                  .functionName = instruction->symbol,
                                                  .pcOffset = instruction->offset};
  char *path = NULL;
  if (cubin && cuptiGetSassToSourceCorrelation(&place) == CUPTI_SUCCESS && place.fileName) {
    bool is_whole = *place.fileName == '/' || !place.dirName || !*place.dirName;
    if (asprintf(&path, "%s%s%s", is_whole ? "" : place.dirName, is_whole ? "" : "/",
                 place.fileName) < 0)
      path = NULL;
  }
  tau_record_kernel_samples(instruction->kernel, path, (int)place.lineNumber, instruction->samples);
  free(path);
  free(place.fileName);
  free(place.dirName);
}

void tau_cuda_record_lines(void) {
  stop_sampling(NULL);
  twalk(instructions, record_line);
}

CUptiResult tau_cuda_watch_lines(CUpti_SubscriberHandle subscriber) {
  is_asked = tau_setting_is_on("TAU_CUDA_LINES", false);
  return is_asked ? cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE) : CUPTI_SUCCESS;
}
