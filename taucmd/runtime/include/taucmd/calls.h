/* How the macros of TAU.h reach the runtime. */
#ifndef TAUCMD_CALLS_H
#define TAUCMD_CALLS_H

#ifdef __cplusplus
#define TAU_BEGIN_FUNCTIONS _Pragma("GCC visibility push(default)") extern "C" {
#define TAU_END_FUNCTIONS                                                                          \
  }                                                                                                \
  _Pragma("GCC visibility pop")
#else
#define TAU_BEGIN_FUNCTIONS _Pragma("GCC visibility push(default)")
#define TAU_END_FUNCTIONS _Pragma("GCC visibility pop")
#endif

/* Of a function in these headers: it is no row of the profile. */
#define TAU_UNTIMED __attribute__((always_inline, no_instrument_function))

#define TAU_JOINED_(a, b) a##b
#define TAU_JOINED(a, b) TAU_JOINED_(a, b)

#ifdef PROFILING_ON
#define TAU_ONLY(code) code
#define TAU_CALL(call) call
#define TAU_ANSWER(call, otherwise) call
#else
#define TAU_ONLY(code)
/* The arguments still count as used, but are not evaluated. */
#define TAU_CALL(call) (0 ? (void)(call) : (void)0)
#define TAU_ANSWER(call, otherwise) (0 ? call : otherwise)
#endif

#ifdef __cplusplus
/* Names can be C strings or std::string. */
extern "C++" {
TAU_UNTIMED inline const char *Tau_text(const char *text) { return text; }
TAU_UNTIMED inline const char *Tau_text(char *text) { return text; }
template <class String> TAU_UNTIMED inline const char *Tau_text(const String &text) {
  return text.c_str();
}
}
#define TAU_TEXT(text) Tau_text(text)
#define TAU_AS(type, value) static_cast<type>(value)
#else
#define TAU_TEXT(text) (text)
#define TAU_AS(type, value) ((type)(value))
#endif

#ifdef __cplusplus /* This form also works outside a function. */
#define TAU_MAKE_ONCE(handle, make)                                                                \
  static void *handle __attribute__((unused)) = TAU_ANSWER(make, 0);
#else
#define TAU_MAKE_ONCE(handle, make)                                                                \
  static void *handle;                                                                             \
  if (!handle) TAU_CALL(handle = make);
#endif

TAU_BEGIN_FUNCTIONS
/* Gives the trial a note, once. taucmd/features/api.py has the sentence for each key. */
void Tau_note(const char *key);
TAU_END_FUNCTIONS

#define TAU_NOTE(key) TAU_CALL(Tau_note(key))

#endif
