#include <TAU.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void *volatile kept;

__attribute__((noinline)) void step(int file) {
  TAU_START("writing");
  if (write(file, "12345678", 8) != 8) abort();
  TAU_STOP("writing");
  TAU_TRIGGER_EVENT("Cells", 4);
  kept = malloc(1000);
}

int main(void) {
  int file = open("out.dat", O_WRONLY | O_CREAT, 0600);
  for (int i = 0; i < 5; i++) step(file);
  return 0;
}
