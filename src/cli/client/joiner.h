/* Joins the gateway over its Unix socket, as often as needed, and starts it when none runs. */
#pragma once

#include "transport/hello.h"

typedef struct Joiner Joiner;

/* Reads the configuration (NULL: the default one) to learn where its gateway lives. */
Joiner *joiner_new(const char *config_path, const char *endpoint, int wait_seconds, GError **error);

void joiner_free(Joiner *joiner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Joiner, joiner_free)

/*
 * Returns the socket of a connection that was welcomed, or -1. `passed` is as for hello_send().
 * What the gateway writes from now on is to be read through `lines`, which is set up anew.
 */
int joiner_join(Joiner *joiner, const int *passed, Lines *lines, GError **error);
