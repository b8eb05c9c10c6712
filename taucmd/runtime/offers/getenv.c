#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/feature.h"
#include "offers/offers.h"

TAU_DECLARE_WRAP(getenv);

/* An allocator may read its variables before anything can be looked up. */
char *tau_variable(const char *name) {
  if (real_getenv) return TAU_REAL(getenv)(name);
  for (char **entry = environ; entry && *entry && *name; entry++) {
    size_t same = 0;
    while (name[same] && name[same] == (*entry)[same]) same++;
    if (!name[same] && (*entry)[same] == '=') return *entry + same + 1;
  }
  return NULL;
}

char *TAU_WRAP(getenv)(const char *name) {
  char *value = tau_variable(name);
  int saved_errno = errno;
  TAU_EACH_FEATURE(offer, name, &value);
  errno = saved_errno;
  return value;
}

const struct tau_feature tau_feature_offers = {0};
