// One case of CUDA's work for each first argument. What each does is known beforehand.
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>
#include <unistd.h>
#include <utility>

#define CASE __attribute__((noinline)) void

constexpr size_t mebibyte = 1 << 20;

__device__ long long nanoseconds() {
  long long now;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
  return now;
}

__device__ void wait_for(long long microseconds) {
  for (long long end = nanoseconds() + 1000 * microseconds; nanoseconds() < end;) continue;
}

__global__ void brief() {}
__global__ void busy(long long microseconds) { wait_for(microseconds); }
__global__ void add_one(char *bytes) { bytes[blockIdx.x * blockDim.x + threadIdx.x]++; }

// 1,000 kernels end, and a second later the process is killed.
CASE killed() {
  for (int i = 0; i < 1000; i++) brief<<<1, 1>>>();
  cudaDeviceSynchronize();
  sleep(1);
  raise(SIGKILL);
}

// The same, while one more kernel never ends.
CASE hung() {
  for (int i = 0; i < 1000; i++) brief<<<1, 1>>>();
  busy<<<1, 1>>>(6000000);
  sleep(4);
  raise(SIGKILL);
}

// 500 kernels wait behind a long one, while the host makes 200,000 other calls.
CASE queued() {
  int device;
  brief<<<1, 1>>>();
  busy<<<1, 1>>>(1000000);
  for (int i = 0; i < 499; i++) {
    brief<<<1, 1>>>();
    for (int call = 0; call < 400; call++) cudaGetDevice(&device);
  }
  cudaDeviceSynchronize();
}

// Two kernels whose names differ only after 1,500 characters.
template <typename Numbers, int last> __global__ void long_named() {}
CASE long_names() {
  long_named<std::make_integer_sequence<int, 300>, 1><<<1, 1>>>();
  long_named<std::make_integer_sequence<int, 300>, 2><<<1, 1>>>();
  cudaDeviceSynchronize();
}

// 1 MiB goes in, 2 are set, 3 are copied to the device as its own peer, and 4 come out.
CASE copies() {
  static char host[4 * mebibyte];
  char *a, *b;
  cudaMalloc(&a, sizeof host);
  cudaMalloc(&b, sizeof host);
  cudaMemcpy(a, host, mebibyte, cudaMemcpyHostToDevice);
  cudaMemset(a, 7, 2 * mebibyte);
  cudaMemcpyPeer(b, 0, a, 0, 3 * mebibyte);
  cudaMemcpy(host, b, 4 * mebibyte, cudaMemcpyDeviceToHost);
  std::printf("%d\n", host[0]);
}

// A graph of three kernels is launched 20 times.
CASE graph() {
  cudaStream_t stream;
  cudaGraph_t captured;
  cudaGraphExec_t ready;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 3; i++) busy<<<1, 1, 0, stream>>>(1000);
  sleep(1);  // A capture fails if a tool synchronizes meanwhile.
  cudaStreamEndCapture(stream, &captured);
  cudaGraphInstantiateWithFlags(&ready, captured, 0);
  for (int i = 0; i < 20; i++) cudaGraphLaunch(ready, stream);
  std::puts(cudaGetErrorName(cudaStreamSynchronize(stream)));
}

// 16 MiB of managed memory go to the device and back, three times.
CASE managed() {
  char *bytes;
  cudaMallocManaged(&bytes, 16 * mebibyte);
  for (int round = 0; round < 3; round++) {
    std::memset(bytes, round, 16 * mebibyte);
    add_one<<<16 * mebibyte / 256, 256>>>(bytes);
    cudaDeviceSynchronize();
  }
  long sum = 0;
  for (size_t i = 0; i < 16 * mebibyte; i++) sum += bytes[i];
  std::printf("%ld\n", sum / long(mebibyte));
}

// Four threads have a stream each, with 10 kernels of 10 ms. The device works for 0.1 s in all.
CASE one_stream(cudaStream_t stream) {
  for (int i = 0; i < 10; i++) busy<<<1, 1, 0, stream>>>(10000);
  cudaStreamSynchronize(stream);
}

CASE streams() {
  cudaStream_t streams[4];
  std::thread threads[4];
  busy<<<1, 1>>>(0);
  for (auto &stream : streams) cudaStreamCreate(&stream);
  for (int i = 0; i < 4; i++) threads[i] = std::thread(one_stream, streams[i]);
  for (auto &thread : threads) thread.join();
}

// Prints the seconds that CUDA's events give for 50 kernels of 2 ms.
CASE timed() {
  cudaEvent_t start, end;
  float milliseconds;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  busy<<<1, 1>>>(0);
  cudaEventRecord(start);
  for (int i = 0; i < 50; i++) busy<<<1, 1>>>(2000);
  cudaEventRecord(end);
  cudaEventSynchronize(end);
  cudaEventElapsedTime(&milliseconds, start, end);
  std::printf("%f\n", milliseconds / 1000);
}

// The kernels before and after a reset of the device count alike.
CASE reset() {
  for (int round = 0; round < 2; round++) {
    for (int i = 0; i < 5; i++) brief<<<1, 1>>>();
    cudaDeviceSynchronize();
    cudaDeviceReset();
  }
}

// A child, which knows nothing of CUDA, ends between two kernels.
CASE forked() {
  brief<<<1, 1>>>();
  if (fork() == 0) exit(0);
  sleep(1);
  brief<<<1, 1>>>();
  cudaDeviceSynchronize();
}

// The first loop takes a quarter of the kernel's time, and the second the rest.
__global__ void two_loops(float *out, int n) {
  float x = threadIdx.x;
  for (int i = 0; i < n; i++) x = x * 0.999f + 0.5f;      // a quarter
  for (int i = 0; i < 3 * n; i++) x = x * 0.998f + 0.25f; // three quarters
  out[threadIdx.x] = x;
}

CASE lines() {
  float *out;
  cudaMalloc(&out, 32 * sizeof *out);
  for (int i = 0; i < 10; i++) two_loops<<<64, 32>>>(out, 5000000);
  cudaDeviceSynchronize();
}

// 200,000 kernels that do nothing.
CASE many() {
  for (int i = 0; i < 200000; i++) brief<<<1, 1>>>();
  cudaDeviceSynchronize();
}

int main(int, char **words) {
#define RUN(name) if (!std::strcmp(words[1], #name)) name()
  RUN(killed); RUN(hung); RUN(queued); RUN(long_names); RUN(copies); RUN(graph); RUN(managed);
  RUN(streams); RUN(timed); RUN(reset); RUN(forked); RUN(lines); RUN(many);
  return cudaGetLastError();
}
