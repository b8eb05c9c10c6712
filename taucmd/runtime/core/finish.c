/* Outside a trial nobody waits to finish the raw file, so the process has it done as it exits. */
#include <errno.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/process.h"
#include "core/settings.h"

#define MAX_VARIABLES 128
#define STACK_SIZE ((size_t)256 << 10)

/* Only what the finishing step reads: it must not be preloaded, nor look like an MPI rank. */
static void select_environment(char **selected) {
  static const char *const prefixes[] = {
      "TAU_",  "TAUCMD_EXEC=", "PAPI_EVENT=", "TRACEDIR=",
      "PATH=", "LANG=",        "LC_",         "LD_LIBRARY_PATH="};
  size_t count = 0;
  for (char **entry = environ; entry && *entry && count < MAX_VARIABLES; entry++)
    for (size_t i = 0; i < TAU_LENGTH(prefixes); i++)
      if (strncmp(*entry, prefixes[i], strlen(prefixes[i])) == 0) selected[count++] = *entry;
  selected[count] = NULL;
}

struct command {
  char *arguments[8], *environment[MAX_VARIABLES + 1];
  int error;
};

static int run(void *boxed) {
  struct command *command = boxed;
  pid_t child;
  command->error = posix_spawn(&child, command->arguments[0], NULL, NULL, command->arguments,
                               command->environment);
  if (!command->error) syscall(SYS_wait4, child, NULL, 0, NULL);
  return 0;
}

/* The program must not hear of our child. So a go-between starts it, which ends without SIGCHLD. */
static void run_unnoticed(struct command *command) {
  char *stack = tau_map(STACK_SIZE);
  sigset_t all, before;
  sigfillset(&all);
  tau_signal_mask(SIG_BLOCK, &all, &before);
  int helper = stack ? clone(run, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, command) : -1;
  if (helper < 0)
    command->error = errno;
  else
    syscall(SYS_wait4, helper, NULL, __WCLONE, NULL);
  tau_signal_mask(SIG_SETMASK, &before, NULL);
  tau_unmap(stack, STACK_SIZE);
}

void tau_finish_now(const char *raw_path, const char *dump_prefix) {
  char *python = (char *)tau_setting("TAUCMD_PYTHON");
  char *measurement = (char *)tau_setting("TAUCMD_MEASUREMENT");
  struct command command = {.arguments = {python, "-I", "-c", (char *)tau_setting("TAUCMD_FINISH"),
                                          (char *)raw_path, measurement, (char *)dump_prefix}};
  select_environment(command.environment);
  run_unnoticed(&command);
  if (command.error)
    dprintf(STDERR_FILENO, "tau: cannot run %s: %s. The data is in %s; see `tau trial show`.\n",
            python, strerror(command.error), raw_path);
}
