/* One case of a device's work for each first argument. What each does is known beforehand. */
#include "cases.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define CASE __attribute__((noinline)) void
#define MS UINT64_C(1000000)
#define MEBIBYTE (1 << 20)

/* Ten kernels of 10 ms on each of two streams, side by side. */
CASE streams(void) {
  for (int i = 0; i < 20; i++) device_launch(i % 2, i % 2 ? "_Z4lefti" : "_Z5righti", 10 * MS);
  device_wait();
}

/* 1 MiB goes in, 2 come out, 3 stay, 4 go to a peer, and 5 are set. */
CASE copies(void) {
  for (int way = TO_DEVICE; way <= FILL; way++) device_copy(way, (way + 1) * MEBIBYTE);
  device_wait();
}

/* 2,000 kernels wait behind a long one, while the host makes 200,000 other calls. */
CASE queued(void) {
  device_launch(0, "lengthy", 500 * MS);
  for (int i = 0; i < 2000; i++) {
    device_launch(0, "brief", 1000);
    for (int call = 0; call < 100; call++) device_query();
  }
  device_wait();
}

/* 1,000 kernels end, and two seconds later the process is killed. */
CASE killed(void) {
  for (int i = 0; i < 1000; i++) device_launch(0, "brief", 1000);
  device_wait();
  sleep(2);
  raise(SIGKILL);
}

/* Two names that differ only after 1,500 characters. */
CASE long_names(void) {
  static char names[2][1502];
  for (int i = 0; i < 2; i++) {
    memset(names[i], 'k', 1500);
    names[i][1500] = (char)('1' + i);
    device_launch(0, names[i], 1000);
  }
  device_wait();
}

CASE prepare(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC / 50; clock() < end;)
    for (volatile int i = 0; i < 100000; i++) continue; /* keeps it waiting */
}

CASE meanwhile(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC / 40; clock() < end;)
    for (volatile int i = 0; i < 99999; i++) continue;
}

/* The device idles during `prepare`. It works during `meanwhile`, which takes longer. */
CASE starved(void) {
  for (int i = 0; i < 15; i++) {
    prepare();
    device_launch(0, "solve", 60 * MS);
    meanwhile();
    device_wait();
  }
}

CASE read_mesh(void) {
  for (int i = 0; i < 25; i++) prepare();
}

CASE update_halo(void) {
  prepare();
  meanwhile();
  __asm__("");
}

/* The host works before the first kernel and between two, both times through helpers. */
CASE helped(void) {
  read_mesh();
  for (int i = 0; i < 10; i++) {
    device_launch(0, "solve", 10 * MS);
    device_wait();
    update_halo();
  }
}

/* The host works for half a second between two kernels that are as long. */
CASE paused(void) {
  for (int i = 0; i < 2; i++) {
    if (i) read_mesh();
    device_launch(0, "lengthy", 500 * MS);
    device_wait();
  }
}

/* More kernels than the time axis can mark, with a pause in the middle. */
CASE crowded(void) {
  for (int i = 0; i < 40000; i++) {
    if (i == 20000) read_mesh();
    device_launch(0, "brief", 100);
  }
  device_wait();
}

CASE look(void) {
  device_query();
  __asm__("");
}

/* More calls than the time axis can mark. The first and the last of a step start no work. */
CASE chatty(void) {
  for (int i = 0; i < 5000; i++) {
    look();
    device_query();
    device_launch(0, "brief", 100000);
    device_wait();
  }
}

/* One stream has gaps, but the other's one kernel, which is reported last, spans them all. */
CASE covered(void) {
  device_launch(1, "lengthy", 2000 * MS);
  for (int i = 0; i < 20; i++) {
    device_launch(0, "brief", 1000);
    usleep(20000);
  }
  device_wait();
}

/* 20 times, 10 MB go in for a kernel of 1 ms. */
CASE shuttling(void) {
  for (int i = 0; i < 20; i++) {
    device_copy(TO_DEVICE, 10000000);
    device_launch(0, "solve", MS);
    device_wait();
  }
}

/* The frames that nvcc puts between a launch and its runtime. */
CASE __device_stub__Z5saxpyv(void) { device_launch(0, "_Z5saxpyv", 1000); }
CASE saxpy(void) { __device_stub__Z5saxpyv(); }

CASE stubs(void) {
  saxpy();
  __device_stub__Z5saxpyv();
  device_wait();
}

int main(int count, char **words) {
  device_start();
#define RUN(name) if (count > 1 && !strcmp(words[1], #name)) name()
  RUN(streams); RUN(copies); RUN(queued); RUN(killed); RUN(long_names); RUN(starved);
  RUN(covered); RUN(shuttling); RUN(stubs); RUN(helped); RUN(paused); RUN(chatty);
  RUN(crowded);
  puts("done");
}
