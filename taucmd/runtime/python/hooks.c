/* Joining the interpreter as it starts the user's program, and its regions. An
 * audit hook tells when: it needs no change to the command, the environment or the module path. */
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/feature.h"
#include "core/label.h"
#include "core/loose.h"
#include "core/settings.h"
#include "core/store.h"
#include "core/timer.h"
#include "python/calls.h"

enum { METH_VARARGS = 1, METH_O = 8, FILE_INPUT = 257 };

struct method {
  const char *name;
  PyObject *(*function)(PyObject *module, PyObject *argument);
  int flags;
  const char *doc;
};

#define C_API(X)                                                                                   \
  X(PyObject *, Py_BuildValue, const char *, ...)                                                  \
  X(const char *, PyUnicode_AsUTF8, PyObject *)                                                    \
  X(PyObject *, PyImport_AddModule, const char *)                                                  \
  X(PyObject *, PyModule_GetDict, PyObject *)                                                      \
  X(int, PyModule_AddFunctions, PyObject *, struct method *)                                       \
  X(int, PyModule_AddStringConstant, PyObject *, const char *, const char *)                       \
  X(int, PyModule_AddIntConstant, PyObject *, const char *, long)                                  \
  X(PyObject *, PyRun_StringFlags, const char *, int, PyObject *, PyObject *, void *)              \
  X(void, PyErr_Clear, void)
C_API(TAU_DECLARE_API)

static bool has_run, joined;

static PyObject *begin_region(PyObject *module, PyObject *name) {
  (void)module;
  const char *text = PyUnicode_AsUTF8(name);
  struct tau_thread *thread = text ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return text ? Py_BuildValue("") : NULL;
  size_t depth = tau_python_depth(), skip = tau_is_loose(thread->top) ? thread->top->anchor : 0;
  struct tau_node *caller = tau_add_python_frames(&thread->timers, thread->top->under, skip, false);
  uintptr_t label = (uintptr_t)tau_label(text, "TAU_USER", NULL, 0);
  tau_open_loose(thread, tau_child(&thread->timers, caller, TAU_NAMED, label), depth - (depth > 0));
  tau_release(thread);
  return Py_BuildValue("");
}

static PyObject *end_region(PyObject *module, PyObject *name) {
  (void)module;
  const char *text = PyUnicode_AsUTF8(name);
  if (text) tau_stop_loose(tau_label(text, "TAU_USER", NULL, 0));
  return text ? Py_BuildValue("") : NULL;
}

static bool run_start_up_script(bool exact) {
  static struct method methods[] = {
      {"begin", begin_region, METH_O, NULL},
      {"end", end_region, METH_O, NULL},
      {"time_this_thread", tau_python_time_this_thread, METH_VARARGS, NULL},
      {0}};
  char path[PATH_MAX];
  PyObject *module = PyImport_AddModule("_taucmd");
  if (!module || PyModule_AddFunctions(module, methods) ||
      PyModule_AddStringConstant(module, "script", tau_beside_runtime("start_up.py", path)) ||
      PyModule_AddIntConstant(module, "exact", exact))
    return false;
  PyObject *names = PyModule_GetDict(module);
  const char *source = "with open(script, 'rb') as file: exec(file.read())";
  return PyRun_StringFlags(source, FILE_INPUT, names, names, NULL) != NULL;
}

static int on_audit(const char *event, PyObject *arguments, void *unused) {
  (void)arguments, (void)unused;
  has_run = true;
  tau_python_calls_audit(event);
  if (joined || strncmp(event, "cpython.run_", strlen("cpython.run_")) != 0) return 0;
  joined = true;
  bool exact = tau_setting_is_on("TAUCMD_EXACT", false);
  if (!(tau_python_frames_start() C_API(TAU_FIND_API))) {
    tau_fact("python error", "it is not an ordinary build of CPython 3.9 to 3.14");
  } else if (!run_start_up_script(exact)) {
    PyErr_Clear();
    tau_fact("python error", "our start-up script failed in it");
  } else {
    tau_fact("interpreter", "Python");
    tau_interpreter_frames = tau_python_path;
    if (exact && !tau_python_calls_start(PyImport_AddModule("_taucmd")))
      tau_fact("python not counted", "1");
  }
  dlerror();
  return 0;
}

/* A program that embeds the interpreter runs code in it without the event that we wait for. */
__attribute__((destructor(102))) static void note_if_never_joined(void) {
  if (has_run && !joined && tau_header)
    tau_fact("python error", "it is embedded in another program");
}

/* Python would free our hook with an allocator that it was not allocated with, and abort. */
static bool changes_its_allocator(void) {
  char line[4096];
  size_t length = tau_read_file("/proc/self/cmdline", line, sizeof line);
  const char *allocator = getenv("PYTHONMALLOC");
  return (allocator && strstr(allocator, "debug")) || getenv("PYTHONDEVMODE") ||
         memmem(line, length, "X\0dev", 6) || memmem(line, length, "Xdev", 5);
}

static void start_process(void) {
  static bool tried; /* The child of a fork has the hook already. */
  if (tried || !tau_setting_is_on("TAUCMD_PYTHON_FRAMES", false)) return;
  tried = true;
  int (*add_hook)(__typeof__(on_audit) *, void *) = dlsym(RTLD_DEFAULT, "PySys_AddAuditHook");
  if (add_hook && changes_its_allocator())
    tau_fact("python error", "it runs with -X dev or a debug allocator");
  else if (add_hook && add_hook(on_audit, NULL) != 0)
    tau_fact("python error", "it refused our audit hook");
  else if (!add_hook && dlsym(RTLD_DEFAULT, "Py_Main"))
    tau_fact("python error", "it is older than 3.9");
  dlerror();
}

const struct tau_feature tau_feature_python = {.process_start = start_process};
