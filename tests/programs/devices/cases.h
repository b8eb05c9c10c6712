/* What cases.c does with a device. Each stand-in offers it through its maker's interface. A copy or
 * a fill takes a nanosecond for each byte. */
#include <stddef.h>
#include <stdint.h>

enum way { TO_DEVICE, TO_HOST, WITHIN, TO_PEER, FILL };

void device_start(void);
void device_launch(int stream, const char *symbol, uint64_t ns);
void device_copy(enum way way, size_t bytes);
void device_query(void); /* a call that starts nothing */
void device_wait(void);
