/* Where a browser's answer to a log-in arrives: at a port on loopback, or pasted into the terminal.
 */
#pragma once

#include <glib.h>

typedef struct Callback Callback;

/* `port` is 0 for any that is free. */
Callback *callback_open(int port, GError **error);
void callback_free(Callback *callback);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Callback, callback_free)

/* The redirect address. */
const char *callback_address(const Callback *callback);

/* The query of the first answer that has this `state`, which lasts as long as `callback`. */
GHashTable *callback_await(Callback *callback, const char *state, int minutes, GError **error);
