// As sick.c, in C++.
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <vector>

#define CASE __attribute__((noinline)) void

struct Particle {
  double mass, others[31];
};

std::vector<int> numbers(1024, 7);
std::vector<double> masses(1 << 17, 1);
std::vector<Particle> particles(1 << 17);
std::atomic<long> shared_sum;

CASE scale() {
  for (std::size_t i = 0; i < numbers.size(); i++) numbers[i] = numbers[i] * 3 + 1;  // scale
}

CASE atomics() {
#ifdef CURED
  long own = 0;
  for (int number : numbers) own += number;
  shared_sum += own;
#else
  for (int number : numbers) shared_sum += number;  // atomics
#endif
}

CASE records() {
#ifdef CURED
  for (double &mass : masses) mass += 1;
#else
  for (Particle &each : particles) each.mass += 1;  // records
#endif
}

static double cpu_seconds() { return double(std::clock()) / CLOCKS_PER_SEC; }

int main(int count, char **words) {
  std::string name = words[1];
  void (*run)() = name == "scale" ? scale : name == "atomics" ? atomics : records;
  long done = 0, wanted = count > 2 ? std::atol(words[2]) : 0, batch = run == records ? 10 : 1000;
  double start = cpu_seconds();
  for (; wanted ? done < wanted : cpu_seconds() < start + 1; done += batch)
    for (long i = 0; i < batch; i++) run();
  std::printf("%ld %f\n", done, cpu_seconds() - start);
}
