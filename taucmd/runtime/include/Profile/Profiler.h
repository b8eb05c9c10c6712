/* TAU.h under its older name. Programs that include it often rely on what else TAU's brings in. */
#ifndef TAUCMD_PROFILER_H
#define TAUCMD_PROFILER_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#include "../TAU.h"

#ifdef __cplusplus
using namespace std;
#endif

#endif
