// The rest of TAU's API, with counts that are known. It is valid C++98.
#include <Profile/Profiler.h>
#include <pthread.h>

#define SOLVER TAU_GET_PROFILE_GROUP("SOLVER")
TAU_GLOBAL_TIMER(shared, "global", "", TAU_USER)

template <class T> struct Grid {
  void fill() {
    TAU_TYPE_STRING(type, CT(*this) + " void");
    TAU_PROFILE("fill", type, SOLVER);
  }
};

void sized(long size) {
  TAU_PROFILE("sized", "", TAU_USER1);
  TAU_PROFILE_PARAM1L(size, "size");
  TAU_DYNAMIC_PHASE("inner", "", TAU_USER);
}

void groups() {
  Grid<int>().fill();
  TAU_DISABLE_GROUP_NAME("SOLVER");
  Grid<int>().fill();
  TAU_ENABLE_GROUP_NAME("SOLVER");
  Grid<double>().fill();
  sized(8), sized(8), sized(9);
  TAU_DISABLE_GROUP(TAU_USER1);
  sized(10);
  TAU_ENABLE_GROUP(TAU_USER1);
}

void names() {
  const char *wanted[] = {"left", "right"};
  for (int i = 0; i < 2; i++) {
    void *timer = 0;
    TAU_PROFILER_CREATE(timer, "unnamed", "", TAU_USER);
    TAU_PROFILER_START(timer);
    TAU_PROFILE_TIMER_SET_NAME(timer, wanted[i]);
    TAU_PROFILE_SET_GROUP_NAME("SIDES");
    TAU_PROFILER_STOP(timer);
  }
  TAU_STATIC_PHASE_START("output");
  TAU_PHASE_METADATA("format", "text");
  TAU_GLOBAL_TIMER_START(shared);
  TAU_GLOBAL_TIMER_STOP();
  TAU_STOP("output");
}

int mappings() {
  int done = 0;
  TAU_MAPPING(done++, 7);
  TAU_MAPPING_OBJECT(later)
  TAU_MAPPING_LINK(later, 7);
  TAU_MAPPING_PROFILE_TIMER(timer, later);
  TAU_MAPPING_PROFILE_START(timer, 0);
  TAU_MAPPING_PROFILE_STOP(0);
  return done;
}

void events() {
  TAU_REGISTER_CONTEXT_EVENT(event, "old");
  TAU_CONTEXT_EVENT(event, 1);
  TAU_EVENT_SET_NAME(event, "residual");
  TAU_DISABLE_CONTEXT_EVENT(event);
  TAU_CONTEXT_EVENT(event, 5);
  TAU_TRACK_MEMORY_FOOTPRINT_HERE();
  TAU_TRACK_MEMORY_HERE();
  TAU_DB_PURGE();
  TAU_DB_PURGE();
}

int task;
void *queued;
void *finish_task(void *) {
  TAU_TRIGGER_EVENT_THREAD("on task", 4, task);
  TAU_PROFILER_STOP_TASK(queued, task);
  return 0;
}

void tasks() {
  pthread_t thread;
  TAU_CREATE_TASK(task);
  TAU_PROFILER_CREATE(queued, "queued", "", TAU_USER);
  TAU_PROFILER_START_TASK(queued, task);
  pthread_create(&thread, 0, finish_task, 0);
  pthread_join(thread, 0);
}

void queries() {
  const char *timers[] = {"sized", "left", "none"}, *event[] = {"residual"}, **counters, *name;
  double **own, **whole, *max, *min, *mean, *squares;
  int *calls, *below, *count, counter_count, node;
  long on_task;
  TAU_GET_FUNC_VALS(timers, 3, own, whole, calls, below, counters, counter_count);
  TAU_GET_EVENT_VALS(event, 1, count, max, min, mean, squares);
  TAU_PROFILER_GET_CALLS_TASK(queued, &on_task, task);
  TAU_PROFILE_GET_NODE(node);
  TAU_QUERY_DECLARE_EVENT(place);
  TAU_START("asking");
  TAU_QUERY_GET_CURRENT_EVENT(place);
  TAU_QUERY_GET_PARENT_EVENT(place);
  TAU_QUERY_GET_EVENT_NAME(place, name);
  TAU_STOP("asking");
  printf("calls %d %d %d %ld, below %d, within %d, %s, event %d %g %g, node %d %d, in %s\n",
         calls[0], calls[1], calls[2], on_task, below[0], own[0][0] < whole[0][0], counters[0],
         count[0], max[0], mean[0], node, TAU_PROFILE_GET_NODE(), name ? name : "nothing");
}

int main(int argc, char **argv) {
  TAU_INIT(&argc, &argv);
  TAU_PROFILE("all", "", TAU_DEFAULT);
  TAU_PROFILE_SET_NODE(2);
  groups();
  TAU_PROFILE_SNAPSHOT_1L("part", 1);
  names();
  printf("%d argument, %d statement\n", argc, mappings());
  events();
  tasks();
  queries();
  TAU_DUMP_FUNC_NAMES();
}
