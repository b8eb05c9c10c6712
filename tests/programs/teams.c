/* Each function spends 0.2 s of CPU time in `work`, over two threads. */
#include <omp.h>
#include <stdio.h>

#include "spin.h"

static int done;

KEEP void work(double seconds) {
  SPIN(seconds);
#pragma omp atomic
  done++;
}

KEEP void region(void) {
#pragma omp parallel num_threads(2)
  work(0.1);
  __asm__ volatile("");
}

KEEP void first_caller(void) { region(), done++; }
KEEP void second_caller(void) { region(), done++; }

KEEP void tasks(void) {
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int i = 0; i < 10; i++) {
#pragma omp task
    work(0.02);
  }
  done++;
}

KEEP void critical(void) {
#pragma omp parallel num_threads(2)
  {
#pragma omp barrier
#pragma omp critical
    work(0.1);
  }
  done++;
}

KEEP void nested(void) {
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
  {
#pragma omp parallel for num_threads(2) schedule(dynamic)
    for (int i = 0; i < 2; i++) work(0.05);
  }
  done++;
}

int main(void) {
  first_caller();
  second_caller();
  tasks();
  critical();
  nested();
  printf("%d\n", done);
}
