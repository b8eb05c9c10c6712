/* The names of C++ types, by which each instance of a template gets a timer of its own. */
#ifndef TAUCMD_TYPES_H
#define TAUCMD_TYPES_H

#include "calls.h"

#ifdef __cplusplus
extern "C++" {
#include <string>

/* The compiler ends this with "T = TYPE]". That needs no run-time type information. */
template <class T> TAU_UNTIMED inline const char *Tau_signature() { return __PRETTY_FUNCTION__; }

namespace taucmd_types {
template <class T> TAU_UNTIMED inline std::string CT(const T &) {
  const std::string signature = Tau_signature<T>();
  const std::string::size_type start = signature.find("T = ") + 4;
  return signature.substr(start, signature.size() - start - 1);
}
} /* namespace taucmd_types */

/* CT is no macro, so that a program's own functions, macros and local variables can have the name.
 */
#ifndef TAU_NO_CT
using namespace taucmd_types;
#endif
}

#define TAU_CT(object) (taucmd_types::CT)(object)
#ifdef PROFILING_ON
#define TAU_TYPE_STRING(variable, text) static const std::string variable(text);
#else
/* The text may name variables that TAU_PROFILE_STMT declares, and those are not there. */
#define TAU_TYPE_STRING(variable, text) const char *const variable __attribute__((unused)) = "";
#endif
#endif

#endif
