/* MPI_T: sets control variables before MPI starts, and reads performance variables while the
 * program is in MPI calls, where that is safe. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/floats.h"
#include "core/label.h"
#include "core/settings.h"
#include "core/store.h"
#include "mpi/ranks.h"

#define MAX_VARIABLES 256
#define MAX_ELEMENTS 65536
#define INTERVAL_NS 100000000

bool tau_mpi_reads_variables;

static bool initialized;
static MPI_T_pvar_session session;
static struct variable {
  MPI_T_pvar_handle handle;
  MPI_Datatype type;
  int elements;
  const char *label;
} variables[MAX_VARIABLES];
static size_t count;

static bool initialize(void) {
  int level;
  return initialized ||
         (initialized = PMPI_T_init_thread(MPI_THREAD_SERIALIZED, &level) == MPI_SUCCESS);
}

static bool is_narrow(MPI_Datatype type) { return type == MPI_INT || type == MPI_UNSIGNED; }

static bool is_wide(MPI_Datatype type) {
  return type == MPI_UNSIGNED_LONG || type == MPI_UNSIGNED_LONG_LONG || type == MPI_COUNT;
}

static const char *set_control(const char *name, const char *text) {
  int index, verbosity, binding, scope, elements, none = 0;
  MPI_Datatype type;
  MPI_T_enum choices;
  MPI_T_cvar_handle handle;
  char *end;
  if (!initialize() || PMPI_T_cvar_get_index(name, &index) != MPI_SUCCESS)
    return "this MPI has no such variable";
  if (PMPI_T_cvar_get_info(index, NULL, &none, &verbosity, &type, &choices, NULL, &none, &binding,
                           &scope) ||
      binding != MPI_T_BIND_NO_OBJECT || PMPI_T_cvar_handle_alloc(index, NULL, &handle, &elements))
    return "it belongs to an object";
  double number = strtod(text, &end);
  union {
    int narrow;
    long long wide;
    double real;
    bool truth;
  } value = {.wide = (long long)number};
  if (is_narrow(type)) value.narrow = (int)number;
  if (type == MPI_DOUBLE) value.real = number;
  if (type == MPI_C_BOOL) value.truth = number != 0;
  bool fits =
      type == MPI_CHAR ? strlen(text) < (size_t)elements : elements == 1 && end != text && !*end;
  bool set = fits && PMPI_T_cvar_write(handle, type == MPI_CHAR ? (const void *)text : &value) ==
                         MPI_SUCCESS;
  PMPI_T_cvar_handle_free(&handle);
  return set ? NULL : fits ? "MPI does not let it be changed" : "the value does not fit it";
}

void tau_mpi_set_controls(void) {
  const char *listed = tau_setting("TAU_MPI_T_CVAR_METRICS"),
             *given = tau_setting("TAU_MPI_T_CVAR_VALUES");
  char names[2048], values[2048], key[2100], *more_names = names, *more_values = values, *name;
  if (!listed) return;
  TAU_KEEP_FLOAT_STATE();
  snprintf(names, sizeof names, "%s", listed);
  snprintf(values, sizeof values, "%s", given ? given : "");
  while ((name = strsep(&more_names, ","))) {
    const char *value = strsep(&more_values, ",");
    const char *why =
        value ? set_control(name, value) : "TAU_MPI_T_CVAR_VALUES has no value for it";
    snprintf(key, sizeof key, why ? "control error:%s" : "metadata:MPI_T CVAR: %s", name);
    tau_fact(key, why ? why : value);
  }
}

/* Open MPI offers PSM2's where it has not started PSM2, and crashes on them. Its monitoring would
 * be turned on by being read. */
static void add_variable(int index) {
  struct variable *variable = &variables[count];
  char name[256];
  int length = sizeof name, none = 0, verbosity, class, binding, read_only, continuous, atomic;
  MPI_T_enum choices;
  MPI_Comm world = MPI_COMM_WORLD;
  if (PMPI_T_pvar_get_info(index, name, &length, &verbosity, &class, &variable->type, &choices,
                           NULL, &none, &binding, &read_only, &continuous, &atomic) ||
      strstr(name, "psm2") || strstr(name, "monitoring") ||
      (binding != MPI_T_BIND_NO_OBJECT && binding != MPI_T_BIND_MPI_COMM) ||
      !(is_narrow(variable->type) || is_wide(variable->type) || variable->type == MPI_DOUBLE) ||
      PMPI_T_pvar_handle_alloc(session, index, &world, &variable->handle, &variable->elements) ||
      variable->elements < 1 || variable->elements > MAX_ELEMENTS ||
      (!continuous && PMPI_T_pvar_start(session, variable->handle)))
    return;
  variable->label = tau_label(name, "", NULL, 0);
  count++;
}

void tau_mpi_start_variables(void) {
  int offered = 0;
  if (!tau_setting_is_on("TAU_TRACK_MPI_T_PVARS", false) || !initialize() ||
      PMPI_T_pvar_session_create(&session))
    return;
  PMPI_T_pvar_get_num(&offered);
  for (int index = 0; index < offered && count < MAX_VARIABLES; index++) add_variable(index);
  tau_mpi_reads_variables = count > 0;
}

/* One with an element for each peer is added up. */
static void read_all(tau_t thread) {
  TAU_KEEP_FLOAT_STATE();
  static union {
    unsigned narrow[MAX_ELEMENTS];
    unsigned long long wide[MAX_ELEMENTS];
    double real[MAX_ELEMENTS];
  } values;
  for (const struct variable *each = variables; each < variables + count; each++) {
    double sum = 0;
    if (PMPI_T_pvar_read(session, each->handle, &values) != MPI_SUCCESS) continue;
    for (int i = 0; i < each->elements; i++)
      sum += is_narrow(each->type) ? values.narrow[i]
             : is_wide(each->type) ? (double)values.wide[i]
                                   : values.real[i];
    tau_record_event(thread, each->label, sum);
  }
}

void tau_mpi_read_variables(tau_t thread) {
  static _Atomic uint64_t last_ns;
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  uint64_t now = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec, last = last_ns;
  if (now > last + INTERVAL_NS && atomic_compare_exchange_strong(&last_ns, &last, UINT64_MAX / 2)) {
    read_all(thread);
    last_ns = now;
  }
}

void tau_mpi_stop_variables(tau_t thread) {
  if (tau_mpi_reads_variables) read_all(thread);
  tau_mpi_reads_variables = false;
  if (count) PMPI_T_pvar_session_free(&session);
  if (initialized) PMPI_T_finalize();
  count = 0;
  initialized = false;
}
