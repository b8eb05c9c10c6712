/* Directives at lines 7, 17, 21 and 24. `fill` is inlined into main. Also compiled as C++. */
double cells[1000];

static inline __attribute__((always_inline)) void fill(int n) {
  int step = n * 2;

#pragma omp parallel for
  for (int i = 0; i < n; i++)
    cells[i] += i * step;
}

int main(int argc, char **argv) {
  (void)argv;
  fill(argc * 100);
  cells[4] = cells[5];

#pragma omp parallel
  {
    cells[0] += argc;

#pragma omp task
    { cells[1] += argc; }

#pragma omp parallel
    { cells[2] += argc; }
  }
  return cells[3] < 0;
}
