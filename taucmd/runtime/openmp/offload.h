#ifndef TAU_OFFLOAD_H
#define TAU_OFFLOAD_H

#include "openmp/ompt.h"

void tau_watch_offload(ompt_set_callback_t set);

#endif
