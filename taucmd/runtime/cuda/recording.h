/* CUDA through CUPTI: what the files of this folder offer each other. */
#ifndef TAU_CUDA_RECORDING_H
#define TAU_CUDA_RECORDING_H

#include <cupti.h>

#include "device/device.h"

/* calls.c: the host's calls, and which of them started what. */
CUptiResult tau_cuda_watch_calls(CUpti_SubscriberHandle subscriber);
void tau_cuda_on_call(CUpti_CallbackDomain domain, CUpti_CallbackId id,
                      const CUpti_CallbackData *call);
/* By the number that CUPTI gives a call and its work. NULL if it is not known. */
const struct tau_node *tau_cuda_caller(uint32_t number);

/* work.c: what the devices did. */
CUptiResult tau_cuda_watch_work(void);
void tau_cuda_watch_unified_memory(void);
/* Records the work that has ended. After the `last` time, CUPTI has given up on the rest. */
void tau_cuda_collect_work(bool last);

/* lines.c: samples of the kernels' instructions, with --cuda-lines. */
CUptiResult tau_cuda_watch_lines(CUpti_SubscriberHandle subscriber);
void tau_cuda_on_resource(CUpti_CallbackId id, const CUpti_ResourceData *resource);
void tau_cuda_collect_samples(void);
/* Once all work is recorded. */
void tau_cuda_record_lines(void);

/* injection.c: notes a failure for the user under the fact `key`. Says whether all went well. */
bool tau_cuda_check(const char *key, CUptiResult result);

#endif
