/* Some libraries load a tool, or a layer for tools, if a variable says so. A feature's `offer`
 * answers at the moment that they ask for that variable. The environment stays as it is, a tool
 * that a job script or the program itself has set can come first, and the answer can suit the
 * version that asks. */
#ifndef TAU_OFFERS_H
#define TAU_OFFERS_H

/* What the environment itself has. */
char *tau_variable(const char *name);

#endif
