/* Says "ready", and then counts the arrivals of signal argv[1] until a line comes on its input. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile sig_atomic_t count;

static void note(int number) {
  count += number > 0;
  if (write(1, "got\n", 4) < 0) _exit(9);
}

int main(int argc, char **argv) {
  sigaction(atoi(argv[argc - 1]), &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESTART}, 0);
  printf("ready\n");
  fflush(stdout);
  getchar();
  printf("signals %d\n", count);
}
