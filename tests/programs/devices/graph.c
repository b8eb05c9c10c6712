/* Launches the graph of cupti.c, or the list of ze_device.c, 20 times. */
#include "cases.h"

void device_launch_graph(void);

int main(void) {
  device_start();
  for (int i = 0; i < 20; i++) device_launch_graph();
  device_wait();
}
