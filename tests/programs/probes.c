/* Says which libraries it finds: by weak references, and by dlsym for each of its arguments. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#define WEAKLY(name)                                                                               \
  extern void name(void) __attribute__((weak));                                                    \
  static void (*volatile kept_##name)(void) = name;                                                \
  printf("%s: %d %d\n", #name, name != NULL, kept_##name != NULL);

int main(int argc, char **argv) {
  WEAKLY(MPI_Init)
  WEAKLY(mpi_init_)
  WEAKLY(GOMP_parallel)
  for (int i = 1; i < argc; i++) {
    Dl_info found = {.dli_fname = "nowhere"};
    dladdr(dlsym(RTLD_DEFAULT, argv[i]), &found);
    printf("%s: %s\n", argv[i], found.dli_fname);
  }
}
