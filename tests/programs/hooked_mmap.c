/* UCX and Open MPI hook mmap and munmap, in ways that hang a signal handler which calls them. */
#include <pthread.h>
#include <unistd.h>

#include "spin.h"

void *mmap(void) { _exit(8); }
int munmap(void) { _exit(9); }

KEEP void *work(void *unused) {
  SPIN(0.05);
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, work, NULL);
  return pthread_join(thread, NULL);
}
