#include "mpi/dispatch.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "core/settings.h"
#include "core/store.h"
#include "core/thread.h"
#include "mpi/bindings.h"

bool tau_mpi_is_measured;

static __typeof__(tau_mpi_bind) *bind_wrapper;

/* A function that the program defines itself goes straight to PMPI, past our forwarder. An
 * executable's stub for a function that it only takes the address of is no definition. */
static void note_if_bypassed(void) {
  for (const char *const *name = tau_mpi_names; *name && **name == 'M'; name++) {
    void *first = dlsym(RTLD_DEFAULT, *name);
    Dl_info owner;
    ElfW(Sym) *symbol = NULL;
    if (!first || first == dlsym(RTLD_NEXT, *name) ||
        !dladdr1(first, &owner, (void **)&symbol, RTLD_DL_SYMENT) || !symbol ||
        symbol->st_shndx == SHN_UNDEF)
      continue;
    char key[100];
    snprintf(key, sizeof key, "own mpi:%s", *name);
    tau_fact(key, owner.dli_fname);
    return;
  }
}

static void load_wrappers(void) {
  if (!tau_attach() || !tau_setting_is_on("TAUCMD_MPI", true)) return;
  void *mpi = dlopen(tau_mpi_soname, RTLD_LAZY | RTLD_NOLOAD),
       *init = tau_library_symbol(NULL, "PMPI_Init");
  Dl_info used;
  if (!mpi || dlsym(mpi, "PMPI_Init") != init) {
    if (init && dladdr(init, &used)) tau_fact("other mpi", used.dli_fname);
    return;
  }
  char path[PATH_MAX];
  void *wrappers = dlopen(tau_beside_runtime("libtaucmd-mpi.so", path), RTLD_NOW);
  if (!wrappers) tau_fact("mpi error", dlerror());
  tau_mpi_is_measured = wrappers && (bind_wrapper = dlsym(wrappers, TAU_MPI_BIND));
  if (tau_mpi_is_measured) note_if_bypassed();
}

/* A library that is loaded later can still reach us by a weak reference, and then asks this. */
static int report_no_mpi(int *flag) { return *flag = 0; }
static int fail_without_mpi(void) { return 1; }

void *tau_mpi_resolve(size_t index) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  const char *name = tau_mpi_names[index];
  void *target = tau_library_symbol(NULL, name);
  if (!target) {
    bool is_query = strcmp(name, "MPI_Initialized") == 0 || strcmp(name, "MPI_Finalized") == 0;
    return is_query ? (void *)report_no_mpi : (void *)fail_without_mpi;
  }
  struct tau_thread *thread = TAU_CLAIM_SELF(); /* What the loader allocates for us is ours. */
  pthread_once(&once, load_wrappers);
  if (thread) tau_release(thread);
  if (bind_wrapper) target = bind_wrapper(index, target);
  dlerror(); /* Our failed lookups are none of the program's business. */
  tau_mpi_targets[index] = target;
  return target;
}

void *tau_pmpi_target(size_t index, size_t wrapper_index) {
  return tau_mpi_target(tau_binding_awaits(tau_mpi_names[wrapper_index]) ? wrapper_index : index);
}
