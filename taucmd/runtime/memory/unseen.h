/* Finding the allocators whose calls do not pass through our wrappers. */
#ifndef TAU_UNSEEN_H
#define TAU_UNSEEN_H

/* Records each as a fact: data/facts.py words it, and data/allocations.py knows which of them make
 * leaks untrustworthy. Called as a process starts. */
void tau_note_unseen_allocators(void);

#endif
