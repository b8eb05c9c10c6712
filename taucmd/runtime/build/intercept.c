/* Preloaded into each process of `tau build`. One that is a compiler becomes our wrapper before it
 * starts, however it was named or found. So nothing of ours is written into the build's files. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "core/base.h"

#define MOST_WORDS_OF_INTERPRETER 2

static const char *name_of(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* `patterns` are separated by slashes, which no name has. */
static bool matches(const char *name, const char *patterns) {
  char copy[strlen(patterns) + 1], *rest = strcpy(copy, patterns);
  for (const char *pattern; (pattern = strsep(&rest, "/"));)
    if (fnmatch(pattern, name, 0) == 0) return true;
  return false;
}

/* If the compiler is a script, its arguments follow its interpreter's, and its own path. */
static int first_argument(const char *path, int argc, char **argv) {
  if (strcmp(name_of(argv[0]), name_of(path)) != 0)
    for (int i = 1; i <= MOST_WORDS_OF_INTERPRETER && i < argc; i++)
      if (strcmp(argv[i], path) == 0) return i + 1;
  return 1;
}

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor)) static void wrap_if_compiler(int argc, char **argv) {
  char *patterns = getenv("TAUCMD_BUILD_COMPILERS"), *path = (char *)getauxval(AT_EXECFN);
  char *python = getenv("TAUCMD_BUILD_PYTHON"), *code = getenv("TAUCMD_BUILD_WRAPPER");
  if (!patterns || !path || !python || !code || !argc || !matches(name_of(path), patterns)) return;
  char *start[] = {python, "-I", "-c", code, path};
  int first = first_argument(path, argc, argv);
  char **words = calloc(TAU_LENGTH(start) + (size_t)argc, sizeof *words);
  if (words) {
    memcpy(words, start, sizeof start);
    memcpy(words + TAU_LENGTH(start), argv + first, (size_t)(argc - first) * sizeof *words);
    execv(python, words);
  }
  fprintf(stderr, "tau: cannot run %s in place of %s: %m\n", python, path);
  _exit(127);
}
