/* One OpenMP region. Its first loop is even. In its second, thread 1 has 0.48 s and thread 0 none, or with an argument 1.2 s each. */
#include "spin.h"

int main(int argc, char **argv) {
  for (int step = 0; step < 4; step++) {
#pragma omp parallel num_threads(2)
    {
#pragma omp for
      for (int i = 0; i < 10; i++) SPIN(0.004);
#pragma omp for
      for (int i = 0; i < 10; i++) SPIN(argc > 1 ? 0.06 : i < 5 ? 0 : 0.024);
    }
  }
  return !argv;
}
