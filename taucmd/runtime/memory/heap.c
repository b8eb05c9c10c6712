/* The malloc family, which `new` and Fortran's `allocate` call too: the size of the heap, and each
 * call path's allocations. What a path allocated and nobody freed is its leak. */
#include "memory/heap.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

#include "core/events.h"
#include "core/feature.h"
#include "core/label.h"
#include "core/library.h"
#include "core/settings.h"
#include "memory/blocks.h"
#include "memory/unseen.h"

#define NOTABLE_CHANGE 64 /* The heap's size is traced when it has changed by this fraction. */

static const char allocate_label[] = TAU_EVENT_OF(TAU_EVENT_ALLOCATED);
static const char heap_label[] = TAU_EVENT_OF(TAU_EVENT_HEAP_SIZE);

static bool records_sites, records_size;
static _Atomic int64_t heap_bytes, peak_bytes, traced_bytes;
static TAU_TLS bool inside;
TAU_TLS void *tau_last_allocated;

static void change_size(struct tau_thread *thread, int64_t change) {
  int64_t now = atomic_fetch_add(&heap_bytes, change) + change, last = traced_bytes;
  bool notable = llabs(now - last) * NOTABLE_CHANGE > last;
  if (!thread || (!notable && now <= peak_bytes)) return;
  if (now > peak_bytes) peak_bytes = now;
  struct tau_event *event =
      tau_add_value(thread, thread->top->node, heap_label, TAU_NO_PEER, (double)now / 1024);
  if (!notable) return;
  traced_bytes = now;
  tau_trace_value(thread, event, (double)now / 1024);
}

/* NULL if the thread is not measured, or the runtime itself is what allocates. */
static struct tau_thread *claim(void *frame) {
  return tau_self && tau_claim(tau_self, (uintptr_t)frame + sizeof(void *)) ? tau_self : NULL;
}

static void count_as_freed(struct tau_heap_block block) {
  if (!block.site) return;
  block.site->freed_count++;
  block.site->freed_bytes += block.size;
}

/* What MPI allocates for itself is part of the heap, but none of the program's leaks. */
void *tau_heap_allocated(void *memory, size_t size, void *frame) {
  struct tau_thread *thread =
      memory && (records_sites || records_size) && !inside ? claim(frame) : NULL;
  if (!thread) return memory;
  int saved_errno = errno;
  struct tau_heap_block block = {(uintptr_t)memory, size, NULL};
  tau_last_allocated = memory;
  inside = true;
  if (records_sites && thread->top->node->kind != TAU_LIBRARY)
    block.site = tau_add_value(thread, tau_called_node(thread, 0, allocate_label, frame, 0),
                               allocate_label, TAU_NO_PEER, (double)size);
  /* An address that comes again was freed, even if we did not see that. */
  struct tau_heap_block former = {0};
  if (tau_add_block(block, &former) && records_size)
    change_size(thread, (int64_t)size - (int64_t)former.size);
  count_as_freed(former);
  inside = false;
  tau_release(thread);
  errno = saved_errno;
  return memory;
}

/* Before the block is given back: after that, another thread may get its address. */
static struct tau_heap_block take(void *memory) {
  if (!memory || !(records_sites || records_size) || inside) return (struct tau_heap_block){0};
  inside = true;
  struct tau_heap_block block = tau_take_block((uintptr_t)memory);
  inside = false;
  return block;
}

static void freed(struct tau_heap_block block, void *frame) {
  count_as_freed(block);
  if (!block.address || !records_size) return;
  int saved_errno = errno;
  struct tau_thread *thread = claim(frame);
  change_size(thread, -(int64_t)block.size);
  if (thread) tau_release(thread);
  errno = saved_errno;
}

void tau_heap_freeing(void *memory, void *frame) { freed(take(memory), frame); }

#define FRAME __builtin_frame_address(0)
/* No tail call: the path is unwound from this frame. */
#define RETURN_ALLOCATED(call, size)                                                               \
  void *memory = tau_heap_allocated(call, size, FRAME);                                            \
  TAU_IN_ORDER();                                                                                  \
  return memory

TAU_DECLARE_WRAP(malloc);
TAU_DECLARE_WRAP(calloc);
TAU_DECLARE_WRAP(realloc);
TAU_DECLARE_WRAP(free);
TAU_DECLARE_WRAP(memalign);
TAU_DECLARE_WRAP(aligned_alloc);
TAU_DECLARE_WRAP(valloc);
TAU_DECLARE_WRAP(posix_memalign);

/* dlerror calls realloc while it holds the error, which a lookup of realloc would then free. The
 * error came from malloc, so realloc is looked up together with that. */
TAU_INLINE __typeof__(&malloc) find_malloc(void) {
  static __typeof__(&malloc) _Atomic found;
  if (TAU_UNLIKELY(!found)) {
    found = TAU_REAL(malloc);
    (void)TAU_REAL(realloc);
  }
  return found;
}

void *TAU_WRAP(malloc)(size_t size) { RETURN_ALLOCATED(find_malloc()(size), size); }
void *TAU_WRAP(valloc)(size_t size) { RETURN_ALLOCATED(TAU_REAL(valloc)(size), size); }

/* dlsym can call calloc and free while it looks for them. It makes do without either. */
#define REAL_UNLESS_FINDING(name)                                                                  \
  ({                                                                                               \
    static TAU_TLS volatile bool finding;                                                          \
    __typeof__(&name) found = NULL;                                                                \
    if (!finding) finding = true, found = TAU_REAL(name), finding = false;                         \
    found;                                                                                         \
  })

void *TAU_WRAP(calloc)(size_t count, size_t size) {
  __typeof__(&calloc) real = REAL_UNLESS_FINDING(calloc);
  RETURN_ALLOCATED(real ? real(count, size) : NULL, count * size);
}

void *TAU_WRAP(memalign)(size_t alignment, size_t size) {
  RETURN_ALLOCATED(TAU_REAL(memalign)(alignment, size), size);
}
void *TAU_WRAP(aligned_alloc)(size_t alignment, size_t size) {
  RETURN_ALLOCATED(TAU_REAL(aligned_alloc)(alignment, size), size);
}

int TAU_WRAP(posix_memalign)(void **result, size_t alignment, size_t size) {
  int error = TAU_REAL(posix_memalign)(result, alignment, size);
  if (!error) tau_heap_allocated(*result, size, FRAME);
  return error;
}

void *TAU_WRAP(realloc)(void *old, size_t size) {
  struct tau_heap_block block = take(old);
  void *moved = TAU_REAL(realloc)(old, size);
  if (moved || !size)
    freed(block, FRAME);
  else if (block.address)
    tau_add_block(block, &(struct tau_heap_block){0});
  RETURN_ALLOCATED(moved, size);
}

void TAU_WRAP(free)(void *memory) {
  __typeof__(&free) real = REAL_UNLESS_FINDING(free);
  if (!real) return;
  tau_heap_freeing(memory, FRAME);
  real(memory);
}

static void start_process(void) {
  tau_forget_blocks();
  heap_bytes = peak_bytes = traced_bytes = 0;
  records_size = tau_setting_is_on("TAU_TRACK_HEAP", false);
  records_sites = tau_setting_is_on("TAU_TRACK_MEMORY_LEAKS", false);
  if (records_sites || records_size) tau_note_unseen_allocators();
}

const struct tau_feature tau_feature_memory = {.process_start = start_process};
