/* A thread has two hooks that hear of calls: that of sys.setprofile, and that of sys.settrace. We
 * start on the first. When the program is about to take the one that we are on, as cProfile does,
 * we move to the other. The program sees None in either, because a hook in C needs no object. */
#include "python/calls.h"

#include <dlfcn.h>
#include <string.h>

#include "core/label.h"
#include "core/loose.h"
#include "core/store.h"
#include "core/timer.h"

#define MAX_REOPENED 1000
#define STATE_WORDS 16 /* of a thread's state: its hooks are among these in every version */

enum { TRACE_CALL = 0, TRACE_RETURN = 3, TRACE_C_CALL = 4 };
enum hook { PROFILE, TRACE };
typedef int hook_function(PyObject *, PyObject *frame, int event, PyObject *);
typedef void hook_setter(hook_function *, PyObject *);

#define C_API(X)                                                                                   \
  X(void, PyEval_SetProfile, hook_function *, PyObject *)                                          \
  X(void, PyEval_SetTrace, hook_function *, PyObject *)                                            \
  X(PyObject *, PyEval_GetFrame, void)                                                             \
  X(PyObject *, PyFrame_GetCode, PyObject *)                                                       \
  X(PyObject *, PyFrame_GetBack, PyObject *)                                                       \
  X(void *, PyThreadState_Get, void)                                                               \
  X(void *, PyThreadState_Next, void *)                                                            \
  X(void *, PyInterpreterState_Get, void)                                                          \
  X(void *, PyInterpreterState_Main, void)                                                         \
  X(void *, PyInterpreterState_ThreadHead, void *)                                                 \
  X(int, Py_AddPendingCall, int (*)(void *), void *)                                               \
  X(int, Py_IsInitialized, void)                                                                   \
  X(void, Py_DecRef, PyObject *)                                                                   \
  X(PyObject *, Py_BuildValue, const char *, ...)                                                  \
  X(PyObject *, PyTuple_GetItem, PyObject *, long)                                                 \
  X(PyObject *, PyModule_GetDict, PyObject *)                                                      \
  X(PyObject *, PyDict_GetItemString, PyObject *, const char *)
C_API(TAU_DECLARE_API)

static const char uncounted_label[] = TAU_LABEL("[Python calls not counted]", "TAU_USER");

static hook_setter *set_in_all_threads[2]; /* from Python 3.12 on */
static size_t hooks_offset;                /* in words; 0 until timing has started */
static PyObject *threading_names, *our_thread_hook, *start_new_thread;
static bool program_audits; /* It would hear us set a hook, and could raise an exception. */

static TAU_TLS enum { NEW, COUNTED, UNCOUNTED } status;
static TAU_TLS bool is_setting;

static const char *label_of_frame(PyObject *frame) {
  PyObject *code = PyFrame_GetCode(frame);
  const char *label = tau_python_label(code);
  Py_DecRef(code);
  return label;
}

/* Of the function that is running; empty if there is none. */
static const char *current_label(void) {
  PyObject *frame = PyEval_GetFrame();
  const char *label = frame ? label_of_frame(frame) : NULL;
  return label ? label : "";
}

static bool enter(struct tau_thread *thread, PyObject *frame) {
  const char *label = label_of_frame(frame);
  struct tau_node *node = tau_find(&thread->timers, thread->top->under, (uintptr_t)label);
  if (!node && label)
    node = tau_child(&thread->timers, thread->top->under, TAU_NAMED, (uintptr_t)label);
  return label && tau_open_loose(thread, node, (uintptr_t)frame);
}

/* A region that is open across a yield goes on in the generator's caller. */
static void leave(struct tau_thread *thread, PyObject *python_frame) {
  struct tau_frame *frame = thread->top;
  if (frame->anchor == (uintptr_t)python_frame) {
    tau_pop(thread, tau_advance(thread));
  } else if (label_of_frame(python_frame)) {
    while (frame > thread->frames && frame->anchor != (uintptr_t)python_frame) frame--;
    if (frame > thread->frames) tau_close_only(thread, frame);
  }
}

/* Only `threading` gives a new thread our hook. */
static void note_if_raw_thread(void) {
  static bool noted;
  if (noted || strstr(current_label(), "/threading.py")) return;
  noted = true;
  tau_fact("python raw thread", "1");
}

/* Never throttled: the interpreter would go on calling this all the same. */
static int on_event(PyObject *unused, PyObject *frame, int event, PyObject *argument) {
  (void)unused;
  if (event == TRACE_C_CALL && argument == start_new_thread) note_if_raw_thread();
  struct tau_thread *thread =
      event == TRACE_CALL || event == TRACE_RETURN ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return 0;
  if (event == TRACE_CALL)
    enter(thread, frame);
  else
    leave(thread, frame);
  tau_release(thread);
  return 0;
}

/* sys.getprofile cannot tell a free hook from one that another tool holds in C. The state can. */
static hook_function *holder(void *state, enum hook hook) {
  return ((hook_function **)state)[hooks_offset + hook];
}

static bool is_hooked(void) {
  void *state = PyThreadState_Get();
  return holder(state, PROFILE) == on_event || holder(state, TRACE) == on_event;
}

static void set(hook_setter *setter, hook_function *function) {
  is_setting = true;
  setter(function, NULL);
  is_setting = false;
}

static bool times_a_function(const struct tau_frame *frame) {
  return frame->node->kind == TAU_NAMED &&
         strstr((const char *)frame->node->key, TAU_FIELD_END "TAU_PYTHON");
}

/* We will not hear the running functions return, so their timers end here. */
static void stop_counting(void) {
  struct tau_thread *thread = status == UNCOUNTED ? NULL : TAU_CLAIM_SELF();
  if (!thread) return;
  for (ptrdiff_t depth = thread->top - thread->frames; depth > 0; depth--)
    if (times_a_function(&thread->frames[depth])) tau_close_only(thread, &thread->frames[depth]);
  tau_release(thread);
  tau_start_loose(uncounted_label, 0);
  tau_fact("python hooks taken", "1");
  status = UNCOUNTED;
}

/* Opens timers for the running functions, outermost first, without counting their calls. */
static void reopen(PyObject *frame, int room) {
  PyObject *caller = room ? PyFrame_GetBack(frame) : NULL;
  if (caller) {
    reopen(caller, room - 1);
    Py_DecRef(caller);
  }
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  if (enter(thread, frame)) {
    thread->top->node->calls--;
    if (thread->trace.at) tau_trace_verb(&thread->trace, TAU_VERB_RESUMED, 0);
  }
  tau_release(thread);
}

static void go_on_counting(void) {
  if (status == UNCOUNTED) {
    tau_stop_loose(uncounted_label);
    if (PyEval_GetFrame()) reopen(PyEval_GetFrame(), MAX_REOPENED);
  }
  status = COUNTED;
}

static bool take_if_free(enum hook hook) {
  if (program_audits || holder(PyThreadState_Get(), hook)) return false;
  set(hook == PROFILE ? PyEval_SetProfile : PyEval_SetTrace, on_event);
  go_on_counting();
  return true;
}

/* Notices a hook that was taken unannounced, and comes back to one that has been let go. */
static int check_hooks(void *unused) {
  (void)unused;
  if (status == NEW || !Py_IsInitialized()) return 0;
  if (is_hooked()) {
    go_on_counting();
  } else {
    stop_counting();
    if (!take_if_free(PROFILE)) take_if_free(TRACE);
  }
  return 0;
}

/* The other threads get no audit event of their own. */
static void move_all_threads(enum hook from, enum hook to) {
  bool is_needed = false, is_free = !program_audits;
  for (void *state = PyInterpreterState_ThreadHead(PyInterpreterState_Get()); state;
       state = PyThreadState_Next(state)) {
    is_needed |= holder(state, from) == on_event && holder(state, to) != on_event;
    is_free &= !holder(state, to) || holder(state, to) == on_event;
  }
  if (is_needed && is_free) set(set_in_all_threads[to], on_event);
  if (is_needed && !is_free) tau_fact("python hooks taken everywhere", "1");
}

static PyObject *hook_for_new_threads(void) {
  return PyDict_GetItemString(threading_names, "_profile_hook");
}

static void before_change(enum hook hook) {
  static const char *const for_all[] = {"setprofile_all_threads" TAU_FIELD_END,
                                        "settrace_all_threads" TAU_FIELD_END};
  enum hook other = hook == PROFILE ? TRACE : PROFILE;
  /* `threading` is setting up a new thread, and gives it our hook last. */
  if (status == NEW && (hook == TRACE || hook_for_new_threads() == our_thread_hook)) return;
  if (set_in_all_threads[other] &&
      strncmp(current_label(), for_all[hook], strlen(for_all[hook])) == 0)
    move_all_threads(hook, other);
  if (holder(PyThreadState_Get(), other) == on_event || take_if_free(other)) return;
  stop_counting();
  /* The change may be one that lets the hook go. Only the main thread runs pending calls. */
  if (!program_audits) Py_AddPendingCall(check_hooks, NULL);
}

void tau_python_calls_audit(const char *event) {
  if (strcmp(event, "sys.addaudithook") == 0) program_audits = true;
  if (!hooks_offset || is_setting || !Py_IsInitialized() ||
      PyInterpreterState_Get() != PyInterpreterState_Main())
    return;
  if (strcmp(event, "sys.setprofile") == 0)
    before_change(PROFILE);
  else if (strcmp(event, "sys.settrace") == 0)
    before_change(TRACE);
  else
    check_hooks(NULL);
}

/* A new thread's first event comes here, as Python's arguments: frame, event, argument. */
PyObject *tau_python_time_this_thread(PyObject *module, PyObject *arguments) {
  (void)module;
  if (!hooks_offset || is_hooked()) {
    set(PyEval_SetProfile, NULL);
  } else {
    set(PyEval_SetProfile, on_event);
    on_event(NULL, PyTuple_GetItem(arguments, 0), TRACE_CALL, NULL);
  }
  status = COUNTED;
  return Py_BuildValue("");
}

bool tau_python_calls_start(PyObject *module) {
  if (!(true C_API(TAU_FIND_API))) return false;
  set_in_all_threads[PROFILE] = dlsym(RTLD_DEFAULT, "PyEval_SetProfileAllThreads");
  set_in_all_threads[TRACE] = dlsym(RTLD_DEFAULT, "PyEval_SetTraceAllThreads");
  PyObject *names = PyModule_GetDict(module);
  threading_names = PyModule_GetDict(PyDict_GetItemString(names, "threading"));
  our_thread_hook = PyDict_GetItemString(names, "time_this_thread");
  start_new_thread = PyDict_GetItemString(names, "start_new_thread");
  set(PyEval_SetProfile, on_event);
  status = COUNTED;
  /* Wherever the state has the first hook, the second follows it. */
  hook_function **words = PyThreadState_Get();
  for (size_t i = 1; i < STATE_WORDS && !hooks_offset; i++)
    if (words[i] == on_event) hooks_offset = i;
  return hooks_offset != 0;
}
