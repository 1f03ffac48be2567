/*
 * Shares out the connections that a gateway can hold, so that nobody starves the rest.
 *
 * A new connection sits in the lobby, counted by its address. Once a request on it has been let in
 * it moves to the hall, counted by its user. In a full room the party with the most seats gives one
 * up, and so strangers never cost a user anything. Thread-safe.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Seats Seats;
typedef struct Seat Seat;

Seats *seats_new(void);
void seats_free(Seats *seats);

/* Sizes the hall, and the lobby at half that, as far as the limit on descriptors can be raised. */
void seats_resize(Seats *seats, int connections);

/* Seats a connection in the lobby. Losing the seat shuts `socket` down. */
Seat *seats_take(Seats *seats, int socket, const char *address);

/* Moves it to the hall. False when that is full, and the user has only answers under way there. */
bool seat_claim(Seat *seat, const char *user);

/* A seat in the hall is busy from the end of a request to that of its answer. Others go first. */
void seat_set_busy(Seat *seat, bool busy);

/* Before its socket is closed. */
void seat_free(Seat *seat);
