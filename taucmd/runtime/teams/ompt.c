/* Teams of LLVM's and Intel's runtimes, through the least of OMPT that tells them. */
#include "openmp/ompt.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "core/store.h"
#include "openmp/helpers.h"
#include "teams/team.h"

static const char owner;
static ompt_lookup_t runtime_code;

static void on_parallel_begin(ompt_data_t *task_data, const ompt_frame_t *task_frame,
                              ompt_data_t *data, unsigned size, int flags, const void *code) {
  (void)task_data, (void)flags;
  data->ptr = NULL;
  if (tau_team_is_starting || tau_opens_team_of_helpers(tau_self, (uintptr_t)runtime_code)) return;
  struct tau_team *team = calloc(1, sizeof *team + size * sizeof *team->workers);
  if (!team) return;
  team->size = size;
  team->workers = (void *)(team + 1);
  uintptr_t entered = task_frame ? (uintptr_t)task_frame->enter_frame.ptr : 0;
  tau_team_open(team, NULL, code, __builtin_frame_address(0), entered + sizeof(void *));
  data->ptr = team;
}

static void on_parallel_end(ompt_data_t *data) {
  if (!data->ptr) return;
  tau_team_close(data->ptr);
  free(data->ptr);
  data->ptr = NULL;
}

static void on_implicit_task(int endpoint, ompt_data_t *data, ompt_data_t *task_data, unsigned size,
                             unsigned number, int flags) {
  (void)task_data, (void)size;
  if (endpoint != SCOPE_BEGIN || flags & TASK_INITIAL || !data || !data->ptr) return;
  if (number)
    tau_team_join(data->ptr, number);
  else
    tau_team_started();
}

static void on_wait(int kind, int endpoint, ompt_data_t *data, ompt_data_t *task_data,
                    const void *code) {
  (void)data, (void)task_data, (void)code;
  if (kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP) return;
  if (endpoint == SCOPE_BEGIN)
    tau_barrier_begin(__builtin_frame_address(0), 0, &owner);
  else
    tau_barrier_end(&owner);
  TAU_IN_ORDER(); /* No tail call: the path is unwound from this frame. */
}

static int initialize(ompt_lookup_t lookup, int device, ompt_data_t *tool_data) {
  (void)device, (void)tool_data;
  ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
  runtime_code = lookup;
  set(ON_PARALLEL_BEGIN, (ompt_function_t)on_parallel_begin);
  set(ON_PARALLEL_END, (ompt_function_t)on_parallel_end);
  set(ON_IMPLICIT_TASK, (ompt_function_t)on_implicit_task);
  set(ON_SYNC_REGION_WAIT, (ompt_function_t)on_wait);
  return 1;
}

static void finalize(ompt_data_t *tool_data) { (void)tool_data; }

TAU_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);

/* A runtime takes one tool, and the user's own comes first. With ThreadSanitizer, that is Archer.
 */
static bool finds_other_tool(unsigned version, const char *runtime,
                             ompt_start_tool_result_t **tool) {
  const char *listed = getenv("OMP_TOOL_LIBRARIES");
  bool is_wanted = listed && *listed;
#ifndef TAU_STATIC
  __typeof__(&ompt_start_tool) next = dlsym(RTLD_NEXT, "ompt_start_tool");
  if (next) *tool = next(version, runtime);
  is_wanted = is_wanted || dlsym(RTLD_DEFAULT, "__tsan_init");
  dlerror();
#else
  (void)version, (void)runtime;
#endif
  return *tool || is_wanted;
}

/* Weak: a static program may have a tool of its own. */
__attribute__((weak)) ompt_start_tool_result_t *ompt_start_tool(unsigned version,
                                                                const char *runtime) {
  static ompt_start_tool_result_t ours = {initialize, finalize, {0}};
  ompt_start_tool_result_t *other = NULL;
  if (finds_other_tool(version, runtime, &other)) return other;
  return tau_attach() && tau_follows_teams ? &ours : NULL;
}
