/* paths PROCESSES PATHS [one-rank]: each process calls 256 functions along that many call paths.
 * They are forked one after another, and each takes a rank as if from a launcher. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define FOUR(X, n) X(n##0) X(n##1) X(n##2) X(n##3)
#define SIXTEEN(X, n) FOUR(X, n##0) FOUR(X, n##1) FOUR(X, n##2) FOUR(X, n##3)
#define SIXTY_FOUR(X, n) SIXTEEN(X, n##0) SIXTEEN(X, n##1) SIXTEEN(X, n##2) SIXTEEN(X, n##3)
#define ALL(X) SIXTY_FOUR(X, 0) SIXTY_FOUR(X, 1) SIXTY_FOUR(X, 2) SIXTY_FOUR(X, 3)

typedef void step(long path);
#define DECLARE(n) step step##n;
#define LIST(n) step##n,
ALL(DECLARE)
static step *const steps[] = {ALL(LIST)};
static long path_count;

/* Path n has the paths 3n + 1 to 3n + 3 below it. */
#define DEFINE(n)                                                                        \
  void step##n(long path) {                                                              \
    for (long below = 3 * path + 1; below <= 3 * path + 3 && below < path_count; below++) \
      steps[below % 256](below);                                                         \
  }
ALL(DEFINE)

int main(int argc, char **argv) {
  path_count = atol(argv[2]);
  for (int rank = 0; rank < atoi(argv[1]); rank++) {
    char text[16];
    snprintf(text, sizeof text, "%d", rank);
    if (argc < 4) setenv("TAU_SET_NODE", text, 1);
    if (!fork()) {
      steps[0](0);
      exit(0);
    }
    wait(NULL);
  }
  return 0;
}
