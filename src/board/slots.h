/* For the board's own files: its structures, and the rule that hands out slots. */
#pragma once

#include "base/lock.h"
#include "board/board.h"

struct Board {
	GMutex lock; /* guards the board and every ticket */
	GCond changed;
	GPtrArray *tickets;  /* by priority, then age */
	GHashTable *outages; /* a backend's URL to an Outage */
	gint64 turns;	     /* handed out so far */
	bool stopping;
};

typedef struct {
	gint64 until;
	char *problem;
} Outage;

struct Ticket {
	Board *board;
	char *id, *after, *parent;
	Config *config;
	GPtrArray *backends; /* NULL when it needs no model: then there always is a slot */
	int priority, waiters;
	bool paused, handed_out;
	bool interrupt; /* drop the running request, whatever it has produced */
	bool resting;	/* in ticket_rest() */
	Halt halt;
	GCancellable *cancel;

	const BackendConfig *held; /* whose slot it has */
	const BackendConfig *home; /* which has its conversation in the cache */
	gint64 held_since, held_before;

	gint64 turn; /* its place among those who run or wait to run something heavy; or 0 */

	char *activity, *trouble;
	char *question, *details;
	int number, shown; /* of the last question, and of the last that a person has seen */
	char *denial;	   /* the answer to the last question, if that was no */
	int tokens, alerts;
};

/* All of these want the board locked. */

Ticket *slots_find(const Board *board, const char *id);

/* The ticket of a job or, if one of its items waits for an answer, that item's. */
Ticket *slots_find_asker(const Board *board, const char *id);

/* A ticket that holds a slot of one of `backends`, when all are taken and none by an item. */
const Ticket *slots_find_occupant(const Board *board, const GPtrArray *backends);

/* An even share of the free slots on the backend whose slot the ticket holds. */
int slots_count_spare(const Ticket *ticket);

/* Gives free slots to waiting tickets, in order. */
void slots_assign(Board *board);

/* Frees the ticket's slot, if it has one, and wakes every waiter. */
void slots_release(Ticket *ticket);

/* As Standing has it, of a ticket that wants a slot. */
int slots_find_place(const Ticket *ticket);

/* A phrase on why a ticket that wants a slot has none. */
char *slots_explain(const Ticket *ticket);

/* A ticket whose turn must end before that of `ticket` begins, or NULL. */
const Ticket *slots_find_ahead(const Ticket *ticket);

/* Waits for a change, or until `deadline` on the monotonic clock. */
void slots_wait(Board *board, gint64 deadline);

double slots_seconds(const Ticket *ticket);
