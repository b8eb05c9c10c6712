// 1 MiB is set and 2 go in, a named kernel runs 7 times and a lambda 3, and 2 MiB come out.
#include <cstdio>
#include <sycl/sycl.hpp>
#include <vector>

constexpr size_t count = 1 << 19;

template <typename> class AddOne;  // Its name has over 1,000 characters.

__attribute__((noinline)) void add(sycl::queue &queue, float *x) {
  queue.parallel_for<AddOne<std::make_integer_sequence<int, 300>>>(count, [=](sycl::id<1> i) { x[i] += 1; });
}

__attribute__((noinline)) void twice(sycl::queue &queue, float *x) {
  queue.parallel_for(count, [=](sycl::id<1> i) { x[i] *= 2; }).wait();
}

int main() {
  sycl::queue queue{sycl::property::queue::in_order()};
  std::vector<float> values(count, 1);
  float *x = sycl::malloc_device<float>(count, queue);
  queue.memset(x, 0, 1 << 20);
  queue.memcpy(x, values.data(), count * sizeof *x);
  for (int i = 0; i < 7; i++) add(queue, x);
  for (int i = 0; i < 3; i++) twice(queue, x);
  queue.memcpy(values.data(), x, count * sizeof *x).wait();
  std::printf("%g\n", values[0]);
}
