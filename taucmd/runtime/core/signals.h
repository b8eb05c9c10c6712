/* Signals that we handle, while the program sees the handling that it asked for. */
#ifndef TAU_SIGNALS_H
#define TAU_SIGNALS_H

#include "core/base.h"

typedef void tau_handler(int number, siginfo_t *info, void *context);

/* Given the program's action for a signal, gives the one that the kernel is to have. */
typedef struct sigaction tau_signal_policy(const struct sigaction *programs);

/* From now on the program's own action is kept aside, and `policy` is asked whenever it changes. */
void tau_keep_signal(int number, tau_signal_policy *policy);

/* A signal that the calling thread believes it has blocked, though it has not; or 0. */
extern TAU_HIDDEN TAU_TLS int tau_spared_signal;

/* Blocks or unblocks it for the calling thread, and says whether it was blocked. */
bool tau_mask_one_signal(int how, int number);

bool tau_program_handles(int number);

/* Runs the program's handler, if it has one. */
void tau_forward_signal(int number, siginfo_t *info, void *context);

/* Gives the signal back to the kernel's default. */
void tau_reset_signal(int number);

#endif
