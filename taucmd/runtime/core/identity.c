/* Telling programs from launchers, and one process from another. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/process.h"
#include "core/settings.h"
#include "core/store.h"

/* A launcher that is missing here is measured, and then left out when the trial is finished. */
static const char *const launchers[] = {
    "sh",
    "bash",
    "dash",
    "ksh",
    "zsh",
    "csh",
    "tcsh",
    "fish",
    "env",
    "time",
    "timeout",
    "nohup",
    "nice",
    "stdbuf",
    "taskset",
    "numactl",
    "xargs",
    "make",
    "ssh",
    "rsh",
    "mpirun",
    "mpiexec",
    "orterun",
    "orted",
    "prterun",
    "prte",
    "prted",
    "oshrun",
    "srun",
    "salloc",
    "sbatch",
    "aprun",
    "jsrun",
    "ibrun",
    "flux",
    "mpirun_rsh",
    "gdb",
    "strace",
    "valgrind",
    "hwloc-bind",
    "hydra_pmi_proxy",
    "hydra_bstrap_proxy",
};

/* For programs that never call MPI_Init, or call one that we do not wrap. */
static const char *const rank_variables[] = {
    "TAU_SET_NODE", "OMPI_COMM_WORLD_RANK", "PMI_RANK",     "PMIX_RANK",
    "PALS_RANKID",  "ALPS_APP_PE",          "SLURM_PROCID",
};

bool tau_is_launcher(const char *executable) {
  const char *name = strrchr(executable, '/') + 1;
  size_t length = strcspn(name, "."); /* mpiexec.hydra */
  for (size_t i = 0; i < TAU_LENGTH(launchers); i++)
    if (strlen(launchers[i]) == length && strncmp(name, launchers[i], length) == 0) return true;
  return false;
}

/* A variable that each launcher gives its ranks. Slurm's is last: the others can run on top of it.
 */
static const struct {
  const char *variable, *launcher;
} launcher_marks[] = {
    {"OMPI_COMM_WORLD_RANK", "Open MPI"},
    {"MPI_LOCALRANKID", "Hydra"},
    {"PALS_RANKID", "PALS"},
    {"ALPS_APP_PE", "ALPS"},
    {"JSM_NAMESPACE_RANK", "jsrun"},
    {"FLUX_TASK_RANK", "Flux"},
    {"SLURM_STEP_ID", "Slurm"},
};

static void describe_launcher(void) {
  for (size_t i = 0; i < TAU_LENGTH(launcher_marks); i++)
    if (getenv(launcher_marks[i].variable)) {
      tau_fact("launcher", launcher_marks[i].launcher);
      return;
    }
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
  for (size_t i = 0; i < TAU_LENGTH(rank_variables); i++)
    if (getenv(rank_variables[i])) {
      tau_fact("launcher rank", getenv(rank_variables[i]));
      break;
    }
}
