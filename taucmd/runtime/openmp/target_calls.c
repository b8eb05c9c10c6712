/* What OMPT does not say of a target construct, from the calls that clang makes for it. Its debug
 * information gives some of those the first line of their function, so only their own location
 * tells two constructs apart. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/library.h"
#include "device/device.h"
#include "openmp/offload.h"

/* LLVM's record of a construct. Its text is ";file;function;line;column;;". */
struct location {
  int32_t reserved[4];
  const char *text;
};

static TAU_TLS const struct location *location;
TAU_TLS uintptr_t tau_target_call_frame;
TAU_TLS const struct tau_node *tau_target_task_maker;

const char *tau_located_label(const char *name) {
  const char *text = location ? location->text : NULL;
  const char *function = text && *text ? strchr(text + 1, ';') : NULL;
  const char *line = function ? strchr(function + 1, ';') : NULL;
  if (!line || !atoi(line + 1)) return tau_label(name, TAU_TARGET_GROUP, NULL, 0);
  char file[PATH_MAX];
  snprintf(file, sizeof file, "%.*s", (int)(function - text - 1), text + 1);
  return tau_label(name, TAU_TARGET_GROUP, file, atoi(line + 1));
}

#ifndef TAU_STATIC
/* The location comes first, and the rest are at most so many integers and pointers. */
#define REST(X) X(a), X(b), X(c), X(d), X(e), X(f), X(g), X(h), X(i), X(j), X(k), X(l)
#define PARAMETER(name) uintptr_t name
#define ARGUMENT(name) name
#define WRAPPER(name)                                                                              \
  TAU_EXPORT uintptr_t name(const struct location *where, REST(PARAMETER));                        \
  uintptr_t name(const struct location *where, REST(PARAMETER))
#define PASS_ON(name)                                                                              \
  ({                                                                                               \
    static void *_Atomic real;                                                                     \
    ((__typeof__(&name))tau_library_symbol(&real, #name))(where, REST(ARGUMENT));                  \
  })
#define NOTE_LOCATION(name)                                                                        \
  WRAPPER(name) {                                                                                  \
    location = where;                                                                              \
    tau_target_call_frame = (uintptr_t)__builtin_frame_address(0);                                 \
    uintptr_t result = PASS_ON(name);                                                              \
    location = NULL;                                                                               \
    tau_target_call_frame = 0;                                                                     \
    return result;                                                                                 \
  }

NOTE_LOCATION(__tgt_target_kernel)
NOTE_LOCATION(__tgt_target_data_begin_mapper)
NOTE_LOCATION(__tgt_target_data_end_mapper)
NOTE_LOCATION(__tgt_target_data_update_mapper)
NOTE_LOCATION(__tgt_target_data_begin_nowait_mapper)
NOTE_LOCATION(__tgt_target_data_end_nowait_mapper)
NOTE_LOCATION(__tgt_target_data_update_nowait_mapper)

/* A construct with `nowait` becomes a task, which a helper thread runs. */
WRAPPER(__kmpc_omp_target_task_alloc) {
  static const char key[] = TAU_LABEL("target task", TAU_TARGET_GROUP);
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (thread) {
    tau_target_task_maker = tau_called_node(thread, 0, key, __builtin_frame_address(0), 0);
    tau_release(thread);
    tau_become_host();
  }
  return PASS_ON(__kmpc_omp_target_task_alloc);
}
#endif
