/* The state directory, for its user alone: the lock that makes one process its gateway, and the
 * socket. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct State State;

typedef enum {
	LOCK_GATEWAY, /* held by the running gateway */
	LOCK_SERVE,   /* held by `geselle serve`, for which a gateway started on demand makes way */
} StateLock;

/* Makes the directory if need be, and closes it to other users. Takes no lock. */
State *state_open(const char *folder, GError **error);

/* Releases the locks. */
void state_free(State *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(State, state_free)

/* Returns false when another process holds the lock, unless `wait` is set. */
bool state_lock(State *state, StateLock lock, bool wait);

/* Whether another process holds the lock. */
bool state_is_locked(const State *state, StateLock lock);

/* With LOCK_GATEWAY held: replaces the socket and returns its listening descriptor, or -1. */
int state_listen(const State *state, GError **error);

/* A connection to the gateway, or -1 when none listens. */
int state_connect(const State *state);

/* Opens the log of gateways that are started on demand, or returns -1. */
int state_open_log(const State *state, GError **error);
