/* Level Zero through the loader's tracing layer: what the files of this folder offer each other.
 * All but start.c run inside the layer's callbacks, where it traces no further calls. */
#ifndef TAU_LEVEL_ZERO_H
#define TAU_LEVEL_ZERO_H

#include <level_zero/layers/zel_tracing_register_cb.h>
#include <level_zero/ze_api.h>

#include "device/device.h"

/* start.c: a function of the program's own loader. */
void *tau_ze_function(void *_Atomic *cache, const char *name);
#define ZE(name)                                                                                   \
  ({                                                                                               \
    static void *_Atomic cache;                                                                    \
    (__typeof__(&name))tau_ze_function(&cache, #name);                                             \
  })

/* calls.c, which is generated: the callbacks for each function, up to one without a name. */
typedef void tau_ze_callback(void *parameters, ze_result_t result, void *unused, void **state);
extern const struct tau_ze_call {
  const char *registrar;
  tau_ze_callback *before, *after;
} tau_ze_calls[];

/* events.c: a command's times are in the event that it signals. Its callers take turns. */

/* One of ours, for a command that has none; NULL if the driver refuses. */
ze_event_handle_t tau_ze_take_event(ze_context_handle_t context);
void tau_ze_give_back_event(ze_context_handle_t context, ze_event_handle_t event);
void tau_ze_destroy_events(ze_context_handle_t context);
/* The description of a pool of the program's, with time stamps where it can have them. */
const ze_event_pool_desc_t *tau_ze_stamped_pool(const ze_event_pool_desc_t *asked);
/* Fills in the times of work whose start is so far that of its submission. */
bool tau_ze_read_times(ze_device_handle_t device, ze_event_handle_t event,
                       struct tau_device_work *work);

/* commands.c: command lists, and the commands in them. */

void tau_ze_list_created(ze_command_list_handle_t list, ze_context_handle_t context,
                         ze_device_handle_t device, bool is_immediate);
void tau_ze_list_emptied(ze_command_list_handle_t list, bool is_destroyed);
void tau_ze_context_ends(ze_context_handle_t context);

/* Before a command is appended. Each gives it an event if it has none, and returns the command for
 * tau_ze_appended, or NULL. A copy with no `from` is a fill. */
void *tau_ze_kernel(ze_command_list_handle_t list, ze_event_handle_t *event,
                    ze_kernel_handle_t kernel);
void *tau_ze_copy(ze_command_list_handle_t list, ze_event_handle_t *event, const void *to,
                  const void *from, uint64_t bytes);
void *tau_ze_image_copy(ze_command_list_handle_t list, ze_event_handle_t *event,
                        enum tau_copy copy);
void tau_ze_appended(void *command, ze_result_t result);

/* Around the execution of lists that were filled before. */
void tau_ze_before_lists(uint32_t count, const ze_command_list_handle_t *lists);
void tau_ze_lists_submitted(void *queue, uint32_t count, const ze_command_list_handle_t *lists);

/* Records all commands that are complete. */
void tau_ze_collect(void);
/* Records the command that signals `event`, whose times are about to go or have just come. */
void tau_ze_collect_event(ze_event_handle_t event);

#endif
