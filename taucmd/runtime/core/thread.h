/* What the runtime keeps for each thread of the program. */
#ifndef TAU_THREAD_H
#define TAU_THREAD_H

#include "core/trace.h"
#include "core/tree.h"

/* An open timer. Its place on the machine stack pairs it with its exit: once the stack pointer
 * has passed `sp`, an exception, a longjmp or a patched-out exit hook has ended the call. */
struct tau_frame {
  struct tau_node *node;
  struct tau_node *under; /* where its callees hang: `node`, unless they are folded */
  uintptr_t sp;           /* the address of the function's return address; odd if it is loose */
  uint64_t start;
  union {
    uintptr_t call_site; /* known only to hooks that also see inlined calls */
    uintptr_t limit;     /* of a loose timer: where the unwinding of its samples stops */
  };
  uintptr_t anchor; /* whatever else its owner knows it by */
};

/* See core/loose.h. The root counts as loose. */
TAU_INLINE bool tau_is_loose(const struct tau_frame *frame) { return frame->sp & 1; }

struct tau_thread {
  /* The stack pointer of the hook that is changing this state, or 0. A signal handler that
   * finds it set keeps out. */
  volatile uintptr_t busy;
  struct tau_frame *top, *last_frame;
  struct tau_thread_record *record;
  uint64_t long_ticks;  /* a longer gap between two events goes to the features' `long_gap` */
  uint64_t brief_waits; /* ticks; see tau_note_wait */
  struct tau_trace trace;
  struct tau_table timers;
  struct tau_table samples;
  struct tau_frame *frames; /* frames[0] is the root, which never closes */
  uintptr_t stack_low, stack_high;
  uintptr_t stack_base; /* frames beyond this one only started the thread */
  struct tau_unwinder *unwinder;
  struct tau_path_cache *paths;
  struct tau_axis *axis;    /* see axis/axis.h; NULL until it is needed */
  bool samples_brief_calls; /* see tau_brief_begin */
  struct tau_frame first_frames[48];
};

/* NULL until the thread is attached, and again after it has ended. */
extern TAU_HIDDEN TAU_TLS struct tau_thread *tau_self;

/* The calling thread's state, made on first use; NULL if it is not being measured. */
TAU_EXPORT struct tau_thread *tau_attach(void);

/* State for a queue of a device, which no thread of the program has. NULL if the store is full. */
struct tau_thread *tau_thread_of_device(int64_t id, uint64_t start_ticks);

/* For a library that is loaded only to measure, by an address of its code. The threads that start
 * in it are not measured, and take none of the program's signals. */
TAU_EXPORT void tau_ignore_threads_of(uintptr_t code);

/* Prepares for threads. Called once, before any is attached. */
void tau_threads_start(void);

/* In the child of a fork: starts the calling thread afresh, and returns its former state. */
struct tau_thread *tau_reattach(void);

TAU_INLINE bool tau_on_stack(const struct tau_thread *thread, uintptr_t sp) {
  return sp >= thread->stack_low && sp < thread->stack_high;
}

/* Takes the thread's state for a hook at `sp`. A hook that a signal handler left by longjmp
 * never gives it back, so a caller further out on the stack takes it over. */
TAU_INLINE bool tau_claim(struct tau_thread *thread, uintptr_t sp) {
  if (TAU_UNLIKELY(thread->busy) && (sp < thread->busy || !tau_on_stack(thread, sp))) return false;
  thread->busy = sp;
  TAU_IN_ORDER();
  return true;
}

/* The calling thread's state, claimed for the calling function; NULL if it cannot be had. */
#define TAU_OWN_SP() ((uintptr_t)__builtin_frame_address(0) + sizeof(void *))
#define TAU_CLAIM_SELF() tau_claim_self(TAU_OWN_SP())
TAU_INLINE struct tau_thread *tau_claim_self(uintptr_t sp) {
  struct tau_thread *thread = tau_self ? tau_self : tau_attach();
  return thread && tau_claim(thread, sp) ? thread : NULL;
}

TAU_INLINE void tau_release(struct tau_thread *thread) {
  TAU_IN_ORDER();
  thread->busy = 0;
}

#endif
