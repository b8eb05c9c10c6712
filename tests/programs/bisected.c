/* It sleeps, as a busy machine changes that little. pause.h says for how long. */
#include <stdio.h>
#include <unistd.h>

#include "pause.h"

int main(void) {
  FILE *input = fopen("input.txt", "r+");
  if (!input) return perror("input.txt"), 1;
  fputs("overwritten", input);
  usleep(MILLISECONDS * 1000);
  return STATUS;
}
