/* Looks at one part of its own state, which argv[1] names, while it computes. */
#define _GNU_SOURCE
#include <errno.h>
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void compute(long ms) {
  for (long end = cpu_ms() + ms; cpu_ms() < end;)
    for (volatile int i = 0; i < 10000; i++) continue;
}

static void ignore(int number) { (void)number; }

static void waits(int has_handler) {
  sigset_t all;
  sigfillset(&all);
  if (has_handler) signal(SIGURG, ignore);
  sigprocmask(SIG_BLOCK, &all, NULL);
  int fd = signalfd(-1, &all, SFD_NONBLOCK), taken = 0;
  struct signalfd_siginfo info;
  for (int round = 0; round < 10; round++) {
    compute(20);
    taken += read(fd, &info, sizeof info) > 0;
    taken += sigtimedwait(&all, NULL, &(struct timespec){0, 1000}) >= 0 || errno != EAGAIN;
  }
  printf("%d signals came unsent\n", taken);
  kill(getpid(), SIGURG);
  compute(20);
  sigwait(&all, &taken);
  printf("then %s\n", strsignal(taken));
}

static void *print_mask(void *unused) {
  sigset_t now;
  pthread_sigmask(SIG_BLOCK, NULL, &now);
  for (int number = 1; number < 32; number++) printf("%d", sigismember(&now, number));
  puts("");
  return unused;
}

static void masks(void) {
  sigset_t all, before;
  pthread_t thread;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &before);
  print_mask(NULL);
  pthread_create(&thread, NULL, print_mask, NULL);
  pthread_join(thread, NULL);
  sigprocmask(SIG_SETMASK, &before, NULL);
  print_mask(NULL);
}

static void *busy(void *unused) {
  compute(30);
  usleep(20000);
  for (int i = 1; i < 100; i++) {
    char *volatile block = malloc(100000007 / i);
    FILE *file = fopen("scratch", "w");
    fwrite(block, 1, 777, file);
    fclose(file);
    free(block);
  }
  return unused;
}

static void floats(int traps) {
  printf("flags at the start: %d\n", fetestexcept(FE_ALL_EXCEPT));
  fflush(stdout);
  if (traps) feenableexcept(FE_ALL_EXCEPT);
  pthread_t thread;
  pthread_create(&thread, NULL, busy, NULL);
  busy(NULL);
  pthread_join(thread, NULL);
  if (!fork()) exit(fetestexcept(FE_ALL_EXCEPT));
  int status;
  wait(&status);
  printf("flags at the end: %d, and in a child: %d\n", fetestexcept(FE_ALL_EXCEPT), status);
}

static pthread_barrier_t started;

static void *idle(void *unused) {
  pthread_barrier_wait(&started);
  pause();
  return unused;
}

static void memory(void) {
  pthread_t thread;
  pthread_barrier_init(&started, NULL, 5);
  for (int i = 0; i < 4; i++) pthread_create(&thread, NULL, idle, NULL);
  pthread_barrier_wait(&started);
  compute(30);
  puts(malloc(900 << 20) ? "got 900 MB" : "refused");
}

int main(int argc, char **argv) {
  if (strcmp(argv[1], "waits") == 0) waits(argc > 2);
  if (strcmp(argv[1], "masks") == 0) masks();
  if (strcmp(argv[1], "floats") == 0) floats(argc > 2);
  if (strcmp(argv[1], "memory") == 0) memory();
}
