/* Teams of gcc's libgomp. It has no tool interface, so the calls that gcc makes to it are wrapped.
 * In a static link this file is in an archive, and so is used only by programs that make them. */
#include "teams/gomp.h"

#include "blocking/blocking.h"
#include "core/label.h"
#include "core/library.h"
#include "teams/team.h"

#define MAX_TEAM 1024

#define MORE_WORDS tau_word d, tau_word e, tau_word f, tau_word g, tau_word h
typedef void body_function(void *data);
typedef tau_word region_function(body_function *body, void *data, unsigned threads, MORE_WORDS);

/* What each thread of the team gets in place of the region's data. */
struct launch {
  void *reductions; /* GOMP_parallel_reductions reads the data's first word */
  body_function *body;
  void *data;
  const struct tau_gomp *gomp;
  struct tau_team team;
};

static const char owner;
static TAU_TLS const struct launch *running;

#ifdef TAU_STATIC
#define DECLARE(name) void real_##name(void) __asm__("__real_" #name);
#define DECLARE_WEAK(name) __attribute__((weak)) DECLARE(name)
#define DECLARE_PLAIN(name) void real_##name(void) __asm__(#name);
#define ADDRESS(name) .name = (void *)real_##name,
TAU_GOMP_REGIONS(DECLARE)
TAU_GOMP_BARRIERS(DECLARE)
TAU_GOMP_TASK_WAITS(DECLARE)
TAU_GOMP_LOCKS(DECLARE)
TAU_GOMP_QUERIES(DECLARE_PLAIN)
TAU_GOMP_NEWER_REGIONS(DECLARE_WEAK)

const struct tau_gomp *tau_gomp_of(const void *caller) {
  (void)caller;
  static const struct tau_gomp linked = {TAU_GOMP_ALL(ADDRESS)};
  return &linked;
}
#endif

static unsigned ask(void *query) { return (unsigned)((int (*)(void))query)(); }

/* In a section of its own, so that its addresses are known. */
__attribute__((noinline, section("tau_run_body"))) static void run_body(void *boxed) {
  struct launch *launch = boxed;
  const struct launch *outer = running;
  unsigned number = launch->team.size > 1 ? ask(launch->gomp->omp_get_thread_num) : 0;
  tau_team_is_starting = false;
  if (number)
    tau_team_join(&launch->team, number);
  else if (launch->team.size > 1)
    tau_team_started();
  running = launch;
  launch->body(launch->data);
  running = outer;
  if (launch->team.size > 1) tau_barrier_begin(NULL, 0, NULL);
}
extern TAU_HIDDEN const char __start_tau_run_body[], __stop_tau_run_body[];

/* A body whose last call is a jump seems to have been made by run_body. */
static const struct tau_gomp *gomp_for(const char *return_address) {
  bool from_body = return_address >= __start_tau_run_body && return_address < __stop_tau_run_body;
  return from_body ? running->gomp : tau_gomp_of(return_address);
}

/* How many threads the team can have; 0 if it need not be followed. */
static unsigned size_to_follow(const struct tau_gomp *gomp, unsigned threads) {
  if (!tau_follows_teams) return 0;
  unsigned size = threads ? threads : ask(gomp->omp_get_max_threads);
  if (size <= 1) return running ? 1 : 0;
  return size < MAX_TEAM ? size : MAX_TEAM;
}

static tau_word run_region(region_function *real, struct launch launch, unsigned threads,
                           void *frame, MORE_WORDS) {
  unsigned size = launch.team.size;
  struct tau_thread_record *_Atomic workers[size];
  for (unsigned i = 0; i < size; i++) atomic_init(&workers[i], NULL);
  launch.team.workers = workers;
  if (real == launch.gomp->GOMP_parallel_reductions) launch.reductions = *(void **)launch.data;
  tau_team_open(&launch.team, launch.body, NULL, frame, (uintptr_t)frame + sizeof(void *));
  tau_team_is_starting = true;
  tau_word result = real(run_body, &launch, threads, d, e, f, g, h);
  tau_team_close(&launch.team);
  return result;
}

static bool has_company(void) { return running && running->team.size > 1; }

#define REGION(name)                                                                               \
  TAU_EXPORT region_function wrap_##name __asm__(TAU_WRAPPER_SYMBOL(name));                        \
  tau_word wrap_##name(body_function *body, void *data, unsigned threads, MORE_WORDS) {            \
    const struct tau_gomp *gomp = tau_gomp_of(body);                                               \
    region_function *real = gomp->name;                                                            \
    unsigned size = size_to_follow(gomp, threads);                                                 \
    if (!size) return real(body, data, threads, d, e, f, g, h);                                    \
    struct launch launch = {.body = body, .data = data, .gomp = gomp, .team.size = size};          \
    tau_word result =                                                                              \
        run_region(real, launch, threads, __builtin_frame_address(0), d, e, f, g, h);              \
    TAU_IN_ORDER(); /* No tail call: the path is unwound from this frame. */                       \
    return result;                                                                                 \
  }

#define BARRIER(name)                                                                              \
  TAU_EXPORT tau_word wrap_##name(void) __asm__(TAU_WRAPPER_SYMBOL(name));                         \
  tau_word wrap_##name(void) {                                                                     \
    tau_word (*real)(void) = gomp_for(__builtin_return_address(0))->name;                          \
    if (!has_company()) return real();                                                             \
    void *frame = __builtin_frame_address(0);                                                      \
    bool timed = tau_barrier_begin(frame, (uintptr_t)frame + sizeof(void *), &owner);              \
    tau_word result = real();                                                                      \
    if (timed) tau_barrier_end(&owner);                                                            \
    return result;                                                                                 \
  }

/* Tasks run inside these, to any depth, so they have no timer. Samples see them spin. */
#define TASK_WAIT(name)                                                                            \
  TAU_EXPORT tau_untyped wrap_##name __asm__(TAU_WRAPPER_SYMBOL(name));                            \
  tau_word wrap_##name(TAU_WORDS) {                                                                \
    tau_untyped *real = gomp_for(__builtin_return_address(0))->name;                               \
    if (!has_company() || !tau_watches_blocking()) return real(a, b, c, d, e, f);                  \
    return tau_watch_moving(real, (const tau_word[]){a, b, c, d, e, f},                            \
                            __builtin_frame_address(0));                                           \
  }

#define LOCK(name, label, may_wait)                                                                \
  TAU_EXPORT void wrap_##name(void *lock) __asm__(TAU_WRAPPER_SYMBOL(name));                       \
  void wrap_##name(void *lock) {                                                                   \
    void (*real)(void *) = gomp_for(__builtin_return_address(0))->name;                            \
    struct tau_thread *thread = NULL;                                                              \
    if (has_company() && (may_wait))                                                               \
      thread = tau_brief_begin(TAU_LABEL(label, "OpenMP wait"), __builtin_frame_address(0));       \
    real(lock);                                                                                    \
    if (thread) tau_library_end(thread, __builtin_frame_address(0));                               \
    TAU_IN_ORDER();                                                                                \
  }

/* libgomp's lock is 1 while it is held, and -1 if others wait too. */
__attribute__((no_sanitize("thread"))) static bool is_held(const void *lock) {
  int state = *(const int *)lock;
  return state == 1 || state == -1;
}

TAU_GOMP_REGIONS(REGION)
TAU_GOMP_NEWER_REGIONS(REGION)
TAU_GOMP_BARRIERS(BARRIER)
TAU_GOMP_TASK_WAITS(TASK_WAIT)
LOCK(GOMP_critical_start, "OpenMP critical wait", true)
LOCK(GOMP_critical_name_start, "OpenMP critical wait", true)
LOCK(GOMP_ordered_start, "OpenMP ordered wait", true)
LOCK(omp_set_lock, "OpenMP lock wait", is_held(lock))
LOCK(omp_set_lock_, "OpenMP lock wait", is_held(lock))
