/* A device that only lets time pass, for the stand-ins of the makers' libraries. */
#include <stdint.h>
#include <time.h>

#define STREAMS 8

struct span {
  uint64_t start, end;
};

static inline uint64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint64_t free_from[STREAMS];

/* Each stream does its work in order. */
static inline struct span schedule(int stream, uint64_t ns) {
  uint64_t start = now_ns() > free_from[stream] ? now_ns() : free_from[stream];
  free_from[stream] = start + ns;
  return (struct span){start, start + ns};
}

static inline void wait_for_all(void) {
  for (int stream = 0; stream < STREAMS; stream++)
    while (now_ns() < free_from[stream]) nanosleep(&(struct timespec){0, 200000}, NULL);
}
