/* PETSc's events, through the callbacks that its log calls, and its stages, through their calls.
 * No log is started, so PETSc and the program behave as they do without one. Only the thread that
 * initialized PETSc is followed. */
#include <errno.h>
#include <link.h>
#include <string.h>

#include "core/store.h"
#include "ranges/wrapping.h"

#define MAX_STAGES 1024
#define MAX_OPEN 128

#define WORDS void *a, void *b, void *c, void *d, void *e, void *f
typedef int callback(int event, int thread, void *a, void *b, void *c, void *d);
typedef int handler_callback(void *handler, int event);

/* From 3.20 on, PETSc calls a table of four. A place without a `handler` counts as free, and is the
 * last one to be given away. */
struct handler {
  void *handler;
  handler_callback *begin, *end;
  void *others[3];
};
#define HANDLERS 4

/* Until then it has one pair of callbacks, which ours go in front of. */
struct old_log {
  int stage_count, stage_room;
  void *stack;
  int stage;
  void *stages;
  struct {
    int count, room;
    const char *entries; /* Each starts with its name and its class. */
  } *events;
};

static int (*name_of_event)(int event, const char **name);
static struct {
  callback **begin, **end, *next_begin, *next_end;
  struct old_log **log;
  size_t entry_size;
} old;

static TAU_TLS bool is_followed;
static const char stage_owner, event_owner;
static const char *stage_labels[MAX_STAGES];
static int stages[MAX_OPEN];
static unsigned stage_count;
static struct open_event {
  int event, stage;
  const char *label; /* NULL if it does not count */
} events[MAX_OPEN];
static unsigned event_count;

TAU_EXPORT int PetscFinalize(void);

static void *petsc_symbol(const char *name) {
  return tau_symbol_beside(TAU_WRAPPED(PetscFinalize), name);
}

static const char *label_of_event(int event) {
  const char *name = NULL;
  if (name_of_event)
    name_of_event(event, &name);
  else if (*old.log && event >= 0 && event < (*old.log)->events->count)
    memcpy(&name, (*old.log)->events->entries + (size_t)event * old.entry_size, sizeof name);
  return tau_range_label(name, TAU_PETSC_EVENT);
}

/* As in PETSc's own log, an event does not count inside itself, unless it is in another stage.
 * Without a `frame`, this one does not count either. */
static void begin_event(int event, void *frame) {
  if (!is_followed || event_count == MAX_OPEN) return;
  int stage = stage_count && stage_count <= MAX_OPEN ? stages[stage_count - 1] : 0;
  bool counts = frame;
  for (unsigned i = 0; i < event_count; i++)
    if (events[i].event == event && events[i].stage == stage) counts = false;
  const char *label = counts ? label_of_event(event) : NULL;
  events[event_count++] = (struct open_event){event, stage, label};
  if (label) tau_range_begin(label, &event_owner, frame);
}

static void end_event(int event) {
  unsigned after = is_followed ? event_count : 0;
  while (after && events[after - 1].event != event) after--;
  if (!after) return;
  if (events[after - 1].label) tau_range_end(&event_owner, events[after - 1].label);
  memmove(&events[after - 1], &events[after], (event_count-- - after) * sizeof *events);
}

static int on_begin(void *handler, int event) {
  (void)handler;
  begin_event(event, __builtin_frame_address(0));
  return 0;
}

static int on_end(void *handler, int event) {
  (void)handler;
  end_event(event);
  return 0;
}

static int on_old_begin(int event, int thread, void *a, void *b, void *c, void *d) {
  int error = old.next_begin ? old.next_begin(event, thread, a, b, c, d) : 0;
  if (!error) begin_event(event, __builtin_frame_address(0));
  return error;
}

static int on_old_end(int event, int thread, void *a, void *b, void *c, void *d) {
  end_event(event);
  return old.next_end ? old.next_end(event, thread, a, b, c, d) : 0;
}

static void step_in(void) {
  if (!old.entry_size || *old.begin == on_old_begin) return;
  old.next_begin = *old.begin, *old.begin = on_old_begin;
  old.next_end = *old.end, *old.end = on_old_end;
}

static void step_aside(void) {
  if (!old.entry_size || *old.begin != on_old_begin) return;
  *old.begin = old.next_begin;
  *old.end = old.next_end;
}

/* The size depends on how PETSc was configured. Its first two events are of the same class. */
static size_t old_entry_size(const struct old_log *log) {
  if (!log || !log->events || log->events->count < 3) return 0;
  const char *class = log->events->entries + sizeof(char *);
  for (size_t size = 16; size <= 32; size += 8)
    if (memcmp(class, class + size, sizeof(int)) == 0) return size;
  return 0;
}

static bool joins_old_log(void) {
  old.begin = petsc_symbol("PetscLogPLB");
  old.end = petsc_symbol("PetscLogPLE");
  old.log = petsc_symbol("petsc_stageLog");
  old.entry_size = old.begin && old.end && old.log ? old_entry_size(*old.log) : 0;
  step_in();
  return old.entry_size;
}

static bool joins_handlers(struct handler *handlers) {
  Dl_info object;
  const ElfW(Sym) *symbol = NULL;
  name_of_event = petsc_symbol("PetscLogEventGetName");
  if (!name_of_event || !dladdr1(handlers, &object, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
      symbol->st_size != HANDLERS * sizeof *handlers || handlers[HANDLERS - 1].handler)
    return false;
  handlers[HANDLERS - 1].begin = on_begin;
  handlers[HANDLERS - 1].end = on_end;
  return true;
}

static void join(void) {
  int saved_errno = errno;
  const bool *is_initialized = petsc_symbol("PetscInitializeCalled");
  if (is_initialized && *is_initialized && tau_follows_ranges()) {
    struct handler *handlers = petsc_symbol("PetscLogHandlers");
    is_followed = handlers ? joins_handlers(handlers) : joins_old_log();
    if (!is_followed) tau_fact("no petsc log", "");
  }
  errno = saved_errno;
}

#define INITIALIZES(name)                                                                          \
  TAU_EXPORT int name(WORDS) {                                                                     \
    int error = TAU_WRAPPED(name)(a, b, c, d, e, f);                                               \
    join();                                                                                        \
    return error;                                                                                  \
  }

INITIALIZES(PetscInitialize)
INITIALIZES(PetscInitializeNoArguments)
INITIALIZES(PetscInitializeNoPointers)
INITIALIZES(petscinitialize_)
INITIALIZES(petscinitializef_)
INITIALIZES(petscinitializenoarguments_)

/* These read or replace the old pair of callbacks, and must not meet ours. */
#define USES_CALLBACKS(name)                                                                       \
  TAU_EXPORT int name(WORDS) {                                                                     \
    bool was_in = old.entry_size && *old.begin == on_old_begin;                                    \
    step_aside();                                                                                  \
    int error = TAU_WRAPPED(name)(a, b, c, d, e, f);                                               \
    if (was_in && *old.log) step_in();                                                             \
    return error;                                                                                  \
  }

USES_CALLBACKS(PetscLogSet)
USES_CALLBACKS(PetscLogIsActive)
USES_CALLBACKS(PetscLogDefaultBegin)
USES_CALLBACKS(PetscLogAllBegin)
USES_CALLBACKS(PetscLogNestedBegin)
USES_CALLBACKS(PetscLogTraceBegin)

/* PETSc hides the solves that set up a preconditioner in this way. */
TAU_EXPORT int PetscLogEventDeactivatePush(int event) {
  begin_event(event, NULL);
  return TAU_WRAPPED(PetscLogEventDeactivatePush)(event);
}

TAU_EXPORT int PetscLogEventDeactivatePop(int event) {
  end_event(event);
  return TAU_WRAPPED(PetscLogEventDeactivatePop)(event);
}

static const char *label_of_stage(int stage) {
  return stage > 0 && stage < MAX_STAGES ? stage_labels[stage] : NULL; /* 0 is all the rest. */
}

static void end_stage(void) {
  if (!is_followed || !stage_count || stage_count-- > MAX_OPEN) return;
  if (label_of_stage(stages[stage_count])) tau_range_end(&stage_owner, NULL);
}

/* PETSc's own log ends here too, and a stage may be left open until then. */
TAU_EXPORT int PetscFinalize(void) {
  while (is_followed && stage_count) end_stage();
  while (is_followed && event_count) end_event(events[event_count - 1].event);
  is_followed = false;
  step_aside();
  return TAU_WRAPPED(PetscFinalize)();
}

TAU_EXPORT int PetscLogStageRegister(const char *name, int *stage) {
  int error = TAU_WRAPPED(PetscLogStageRegister)(name, stage);
  if (!error && *stage > 0 && *stage < MAX_STAGES)
    stage_labels[*stage] = tau_range_label(name, TAU_PETSC_STAGE);
  return error;
}

TAU_EXPORT int PetscLogStagePush(int stage) {
  int error = TAU_WRAPPED(PetscLogStagePush)(stage);
  if (error || !is_followed || ++stage_count > MAX_OPEN) return error;
  stages[stage_count - 1] = stage;
  if (label_of_stage(stage)) TAU_RANGE_BEGIN(label_of_stage(stage), &stage_owner);
  return 0;
}

TAU_EXPORT int PetscLogStagePop(void) {
  end_stage();
  return TAU_WRAPPED(PetscLogStagePop)();
}
