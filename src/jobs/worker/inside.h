/* What a Queue is made of: all that its jobs share. */
#pragma once

#include "base/lock.h"
#include "board/board.h"
#include "commands/scratch.h"
#include "jobs/record/delivery.h"
#include "jobs/record/job.h"
#include "toolbox/toolbox.h"

struct Worker;

typedef struct Queue {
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
} Queue;

/* Reserves the room for one more job's records. Not under the queue's lock. */
bool queue_reserve(Queue *queue, Room *room, GError **error);

/* Publishes news of a job; `event` gets its id and user. */
void queue_announce(Queue *queue, const Job *job, Event event);
