/*
 * Who runs, and who waits for what. Each unfinished job has a ticket here and a thread that blocks
 * on it; others steer the job through the board, by its id. Knows nothing of the database.
 * Thread-safe.
 */
#pragma once

#include <gio/gio.h>

#include "board/state.h"
#include "config/config.h"

typedef struct Board Board;
typedef struct Ticket Ticket;

typedef enum {
	HALT_NONE,
	HALT_CANCELLED,
	HALT_CLIENT_GONE,
	HALT_SHUTDOWN, /* the next gateway goes on with the job */
} Halt;

typedef struct {
	const char *id;
	const Config *config;
	GPtrArray *backends; /* BackendConfig of `config`, any of which may serve it; or NULL */
	const char *after;   /* it waits while this job is on the board */
	const char *
		parent; /* it is an item of this job, is steered with it, and gives way to others */
	int priority;
	bool paused;
	bool handed_out; /* somebody has its id, so it does not depend on a waiting call */
	bool may_queue;	 /* else it is refused as busy unless a slot is free */
	bool resumed;	 /* it was admitted once, so the queue's bound does not apply */
} Entry;

typedef struct {
	JobState state;	 /* queued, running or paused; JOB_UNKNOWN when not on the board */
	char *activity;	 /* a phrase on what it does or waits for */
	int place;	 /* in the line for a slot that others hold, from 1; else 0 */
	char *question;	 /* that a person must answer */
	char *details;	 /* what the question is about: a whole command, or a diff */
	int number;	 /* of the question, counted through the job */
	int alerts;	 /* how often it has called for whoever waits for it */
	bool handed_out; /* as in Entry */
	char *backend;	 /* the name of the one whose slot it holds, or NULL */
	double seconds;	 /* for which it has held a slot */
	int tokens;	 /* of the round under way */
} Standing;

void standing_clear(Standing *standing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Standing, standing_clear)

Board *board_new(void);
void board_free(Board *board);

/* Whether board_add() would succeed now. The error begins "busy:", or says the queue is full. */
bool board_admits(Board *board, const Entry *entry, GError **error);
Ticket *board_add(Board *board, const Entry *entry, GError **error);

bool board_is_idle(Board *board);
bool board_has(Board *board, const char *id);

/* The ids on the board, but for items, in the order of the queue. May be NULL. */
GStrv board_list(Board *board);

/* Halts every ticket, and returns once all are removed. See queue_stop(). */
void board_stop(Board *board, bool finish_rounds);

/* Fills the zeroed `standing`. */
void board_look(Board *board, const char *id, Standing *standing);

/* Sleeps until something changes, at most for `milliseconds`. False if the job is not on it. */
bool board_nap(Board *board, const char *id, int milliseconds);

/*
 * A call begins or ends waiting for a job. When the last call
 * leaves without the id and nobody else has it, the job is halted as HALT_CLIENT_GONE.
 */
void board_join(Board *board, const char *id);
void board_leave(Board *board, const char *id, bool got_id);

/* Whether the job is halted that way, and has not left the board yet. */
bool board_is_leaving(Board *board, const char *id);

typedef enum {
	STEER_CANCEL,
	STEER_PAUSE, /* after the round that is being generated; a second time, at once */
	STEER_RESUME,
	STEER_RETRY, /* drop the running request and any back-off, and ask again */
	STEER_PRIORITIZE,
	STEER_ALLOW, /* the answers to a question */
	STEER_DENY,
} Steer;

/* A person has been shown the job's question with this number. */
void board_show(Board *board, const char *id, int number);

/*
 * `value` is the new priority, or the number of the question answered; `text` is the reason for a
 * denial. An answer without a number counts only for a job's first question, or one that was shown.
 * ERR_CONFLICT if it does not apply.
 */
bool board_steer(Board *board, const char *id, Steer steer, int value, const char *text,
		 GError **error);

/* The same for the items of a job alone, for what takes no value. */
void board_steer_items(Board *board, const char *id, Steer steer);

/* The rest is for the thread that owns the ticket. */

void ticket_remove(Ticket *ticket);

/* Trips when the ticket is halted, unless its round may finish. */
GCancellable *ticket_cancellable(const Ticket *ticket);
Halt ticket_halt(const Ticket *ticket);
bool ticket_is_handed_out(const Ticket *ticket);

/* For how long it has held a slot, in all. */
double ticket_seconds(const Ticket *ticket);

/* Blocks until the ticket is not paused and holds a slot. Returns its backend, or NULL if halted.
 */
const BackendConfig *ticket_hold(Ticket *ticket);

/* How many more requests it may make at once, of the free slots; -1 when it holds none itself. */
int ticket_count_spare_slots(const Ticket *ticket);

/* Gives up the slot, whose backend nobody gets for `milliseconds`. */
void ticket_report_outage(Ticket *ticket, int milliseconds, const char *problem);

/* Gives up the slot, and shows as paused because of `problem` until the next ticket_hold(). */
void ticket_report_trouble(Ticket *ticket, const char *problem);

/*
 * The same until the Unix time `until`, or until the job is resumed or retried. False if it is
 * halted first.
 */
bool ticket_rest(Ticket *ticket, gint64 until, const char *why);

/* Gives up the slot. From now on it takes one of `backends`, which are as in Entry. */
void ticket_move(Ticket *ticket, GPtrArray *backends);

/* Sleeps; less if halted or asked to retry. */
void ticket_sleep(Ticket *ticket, int milliseconds);

void ticket_say(Ticket *ticket, int tokens, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Whether to drop the running request. `producing` says that this would throw work away. */
bool ticket_interrupts(Ticket *ticket, bool producing);

/* Ends the wait of the calls that are waiting for the job. */
void ticket_alert(Ticket *ticket);

/* Puts a question up for a person. Gives up the slot, unless an agent's process stays in it. */
void ticket_ask(Ticket *ticket, int number, const char *question, const char *details);

/* Waits for the answer. Fails with ERR_DENIED, or ERR_CANCELLED if halted. */
bool ticket_await_answer(Ticket *ticket, GError **error);

/* The reason that the person gave for the last no; may be NULL or empty. */
char *ticket_denial(const Ticket *ticket);

/*
 * Checks and heavy commands take turns, in the order in which they ask. The wait is no running
 * time. Fails if halted; the turn is ended either way, which does no harm without one.
 */
bool ticket_take_turn(Ticket *ticket, GError **error);
void ticket_end_turn(Ticket *ticket);
