/* Telling programs from launchers, and one process from another. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/process.h"
#include "core/settings.h"
#include "core/store.h"

/* The builder defines these lists from taucmd/launchers.py. */
static const char *const passers[] = {TAU_PASSERS};
static const struct launcher {
  const char *name, *mark, *rank, *size; /* all but the name are variables, and may be empty */
} launchers[] = {TAU_LAUNCHERS};

bool tau_is_launcher(const char *executable) {
  const char *name = strrchr(executable, '/') + 1;
  size_t length = strcspn(name, "."); /* mpiexec.hydra */
  for (size_t i = 0; i < TAU_LENGTH(passers); i++)
    if (strlen(passers[i]) == length && strncmp(name, passers[i], length) == 0) return true;
  return false;
}

static void describe_launcher(void) {
  for (const struct launcher *each = launchers; each < launchers + TAU_LENGTH(launchers); each++)
    if (getenv(each->mark)) {
      tau_fact("launcher", each->name);
      return;
    }
}

const char *tau_launcher_rank(const char **size) {
  const char *rank = getenv("TAU_SET_NODE");
  for (size_t i = 0; !rank && i < TAU_LENGTH(launchers); i++)
    if ((rank = getenv(launchers[i].rank)) && size) *size = getenv(launchers[i].size);
  return rank;
}

atomic_int tau_mpi_rank = -1;

void tau_set_mpi_rank(int rank) {
  tau_mpi_rank = rank;
  tau_fact_number("mpi rank", (uint64_t)rank);
}

/* For programs that never call MPI_Init, or call one that we do not wrap. */
static void describe_rank(void) {
  const char *size = NULL, *rank = tau_launcher_rank(&size);
  if (rank) tau_fact("launcher rank", rank);
  if (size) tau_fact("launcher size", size);
}

static void describe_command_line(void) {
  char line[2048];
  size_t length = tau_read_file("/proc/self/cmdline", line, sizeof line);
  for (size_t i = 0; i + 1 < length; i++)
    if (!line[i]) line[i] = ' ';
  tau_fact("command line", line);
}

void tau_describe_process(const char *executable) {
  struct utsname system;
  char folder[PATH_MAX];
  if (uname(&system) == 0) tau_fact("host", system.nodename);
  if (getcwd(folder, sizeof folder)) tau_fact("cwd", folder);
  tau_fact("executable", executable);
  describe_command_line();
  describe_launcher();
  if (tau_built_setting("TAUCMD_BUILT")) tau_fact("built", tau_built_setting("TAUCMD_BUILT"));
  describe_rank();
}
