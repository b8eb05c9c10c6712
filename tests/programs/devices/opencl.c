/* Fills 1 MiB, maps 4 KiB, and waits for each of 3,000 kernels that do next to nothing. Its
 * queue has no profiling. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <stdio.h>

int main(void) {
  const char *source = "kernel void count(global int *x) { ++*x; }";
  cl_platform_id platform;
  cl_device_id device;
  size_t one = 1;
  int seven = 7;
  if (clGetPlatformIDs(1, &platform, NULL)) return puts("no platform") < 0;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, NULL, NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "count", NULL);
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 1 << 20, NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  clEnqueueFillBuffer(queue, buffer, &seven, sizeof seven, 0, 1 << 20, 0, NULL, NULL);
  for (int i = 0; i < 3000; i++) {
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL);
    clFinish(queue);
  }
  int *x = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4096, 0, NULL, NULL, NULL);
  cl_event event;
  cl_ulong properties, start;
  clEnqueueUnmapMemObject(queue, buffer, (seven = *x, x), 0, NULL, &event);
  clFinish(queue);
  clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
  int status = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
  printf("%d, properties %d, status %d\n", seven, (int)properties, status);
}
