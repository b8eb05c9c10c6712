/* TAU's API for C and C++. See docs/api.md.
 *
 * `tau COMPILER` finds this header under every measurement. It defines PROFILING_ON under those
 * that instrument; under the others the macros record nothing, and need no library.
 *
 * Macros that end in a semicolon here do so in TAU too, and programs rely on that. */
#ifndef TAUCMD_TAU_H
#define TAUCMD_TAU_H

#include "taucmd/events.h"
#include "taucmd/groups.h"
#include "taucmd/mappings.h"
#include "taucmd/process.h"
#include "taucmd/queries.h"
#include "taucmd/timers.h"
#include "taucmd/two_forms.h"
#include "taucmd/types.h"

#endif
