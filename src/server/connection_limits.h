/*
 * Shares out the connections that a gateway can hold, so that nobody starves the rest.
 *
 * A new connection is in the anonymous pool, counted by its address. Once a request on it has been
 * let in it moves to the admitted pool, counted by its user. In a full pool the party with the most
 * slots gives one up, and so strangers never cost a user anything. Thread-safe.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct ConnectionLimits ConnectionLimits;
typedef struct ConnectionSlot ConnectionSlot;

ConnectionLimits *connection_limits_new(void);
void connection_limits_free(ConnectionLimits *limits);

/* Sizes the admitted pool, and the anonymous pool at half that, as far as the limit on descriptors
 * can be raised. */
void connection_limits_resize(ConnectionLimits *limits, int connections);

/* Gives a connection an anonymous slot. Losing the slot shuts `socket` down. */
ConnectionSlot *connection_limits_take(ConnectionLimits *limits, int socket, const char *address);

/* Moves it to the admitted pool. False when that is full, and the user has only answers under way
 * there. */
bool connection_slot_claim(ConnectionSlot *slot, const char *user);

/* A slot in the admitted pool is busy from the end of a request to that of its answer. Others go
 * first. */
void connection_slot_set_busy(ConnectionSlot *slot, bool busy);

/* Before its socket is closed. */
void connection_slot_free(ConnectionSlot *slot);
