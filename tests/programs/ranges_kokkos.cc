// Kernels, regions, copies and allocations of Kokkos.
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>
#include <cstdio>

using Vector = Kokkos::View<double *>;

struct Unlabelled {
  Vector x;
  KOKKOS_FUNCTION void operator()(int i) const { x(i) = i % 7; }
};

__attribute__((noinline)) void relax(Vector x, Vector y) {
  Kokkos::parallel_for(
      "relax x", x.size(), KOKKOS_LAMBDA(int i) {
        for (int k = 0; k < 40; k++) x(i) = (x(i) + y(i)) / (1.5 + k);
      });
}

int main(int argc, char **argv) {
  Kokkos::ScopeGuard guard(argc, argv);
  Vector x("x", 50000), y("y", 50000);
  Kokkos::Profiling::ProfilingSection section("set-up");
  section.start();
  Kokkos::parallel_for(y.size(), Unlabelled{y});
  section.stop();
  double sum = 0;
  for (int step = 0; step < 12; step++) {
    Kokkos::Profiling::pushRegion("step");
    relax(x, y);
    Kokkos::parallel_reduce(
        "norm", x.size(), KOKKOS_LAMBDA(int i, double &part) { part += x(i); }, sum);
    if (step % 4 == 0) Kokkos::deep_copy(y, x);
    Kokkos::Profiling::popRegion();
  }
  std::printf("%.3g\n", sum);
}
