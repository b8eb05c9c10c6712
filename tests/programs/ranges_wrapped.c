/* Ranges through ROCTx and PerfStubs. With -DSTAND_IN it is a library that stands in for both, as
 * each behaves without a tool. */
#include <stdint.h>
#include <stdio.h>

int roctxRangePushA(const char *name), roctxRangePop(void);
uint64_t roctxRangeStartA(const char *name);
void roctxRangeStop(uint64_t id);
extern int perfstubs_initialized;
void ps_initialize_(void), *ps_timer_create_(const char *name), ps_stop_current_(void);
void ps_timer_start_(void *timer), ps_timer_stop_(void *timer), ps_start_string_(const char *name);

#ifdef STAND_IN
static int depth, ids;
int perfstubs_initialized;
int roctxRangePushA(const char *name) { return depth++; }
int roctxRangePop(void) { return --depth; }
uint64_t roctxRangeStartA(const char *name) { return ++ids; }
void roctxRangeStop(uint64_t id) {}
void ps_initialize_(void) { perfstubs_initialized = 2; }
void *ps_timer_create_(const char *name) { return NULL; }
void ps_timer_start_(void *timer) {}
void ps_timer_stop_(void *timer) {}
void ps_start_string_(const char *name) {}
void ps_stop_current_(void) {}
#else
int main(void) {
  ps_initialize_();
  void *timer = ps_timer_create_("void Writer::put(int) [{writer.cc} {12}]");
  uint64_t whole = roctxRangeStartA("whole");
  for (int i = 0; i < 3; i++) {
    printf("%d ", roctxRangePushA("pass"));
    if (perfstubs_initialized == 1) {
      ps_timer_start_(timer);
      ps_start_string_("flush");
      ps_stop_current_();
      ps_timer_stop_(timer);
    }
    printf("%d ", roctxRangePop());
  }
  roctxRangeStop(whole);
  return 0;
}
#endif
