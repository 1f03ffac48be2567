/* For jobs/ alone: what a Queue is made of. */
#pragma once

#include "base/lock.h"
#include "board/board.h"
#include "commands/scratch.h"
#include "jobs/delivery.h"
#include "jobs/job.h"
#include "jobs/queue.h"

struct Queue {
	Store *store;
	Board *board;
	Deliveries *deliveries;
	Toolbox *toolbox; /* under any configuration: each job rebuilds it under its own */
	const Services *services;
	void (*direct_step)(struct Worker *worker);

	/*
	 * Held while a job is admitted, amended, ended or reopened, or its transfer opens or
	 * closes, so that each of these sees the database and the board agree. Taken before the
	 * board's and the store's locks.
	 */
	GMutex lock;
	GHashTable
		*cut_off; /* fingerprint to id, of the commands that the last gateway left open */
	GThreadPool *workers;
	ScratchCleaner *cleaner;
	struct Reverts *reverts;
};

/* Loads a job that the caller has the rights to see and steer. */
Job *queue_load(const Call *call, const char *id, GError **error);

/* Reserves the room for one more job's records. Not under the queue's lock. */
bool queue_reserve(Queue *queue, Room *room, GError **error);

/*
 * Puts a job, which it takes, on the board, stores it with `amendment` (may be NULL) and starts its
 * worker. Wants the queue's lock.
 */
bool queue_start(Queue *queue, Job *job, const char *amendment, GError **error);

/* The receipt after an action. A question in it does not count as seen. */
bool queue_recount(const Call *call, const char *id, GString *out, GError **error);

/*
 * Makes the job the one that the call has reported on. `report` says what the call's text is: a
 * value of `show`, or a deed such as "applied".
 */
void queue_note_reported(const Call *call, const Job *job, const char *report);

/*
 * Gives a job the state that it has on the board. The board is asked before the job is loaded: one
 * that has left it by then is stored as it ended.
 */
void queue_reconcile(Job *job, Standing *standing);

/* Readies an ended job to run again. `afresh` gives it a new conversation. */
void queue_reopen(Job *job, bool afresh);

/* Publishes news of a job; `event` gets its id and user. */
void queue_announce(Queue *queue, const Job *job, Event event);

/* Stores text for the job's agent, masked. */
bool queue_amend(Store *store, const Job *job, const char *text, GError **error);
