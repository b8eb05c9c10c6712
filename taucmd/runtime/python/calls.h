/* Timing every call of a Python function. The caller of all these holds the interpreter's lock. */
#ifndef TAU_PYTHON_CALLS_H
#define TAU_PYTHON_CALLS_H

#include "python/cpython.h"

/* For a file's list of the interpreter's functions: declares each, or finds it. */
#define TAU_DECLARE_API(result, name, ...) static result (*name)(__VA_ARGS__);
#define TAU_FIND_API(result, name, ...) &&(name = dlsym(RTLD_DEFAULT, #name))

/* Starts timing in the calling thread. `module` is ours, once start_up.py has run in it. */
bool tau_python_calls_start(PyObject *module);

/* Hears every audit event, also before the start. They tell when the program takes our hook. */
void tau_python_calls_audit(const char *event);

/* What `threading` sets as a new thread's profile function. */
PyObject *tau_python_time_this_thread(PyObject *module, PyObject *arguments);

#endif
