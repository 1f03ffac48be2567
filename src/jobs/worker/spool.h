/* The output of a job's running command, kept on the disk in case the gateway dies meanwhile. */
#pragma once

#include "jobs/worker/worker.h"

/* Zeroed at first. */
typedef struct {
	gsize seen;	 /* bytes of the output that were dealt with */
	GString *stored; /* the file's text */
} Spool;

/* Stores the whole lines of the output so far, clean and masked, if the storage budget allows. */
void spool_update(Spool *spool, const Worker *worker, const GString *output);

/* Frees its memory, and with `remove` its file. */
void spool_end(Spool *spool, const Worker *worker, bool remove);

/* What the job's last command had printed, which may be nothing. Removes the file. */
GString *spool_take(const Worker *worker);

/* A result for the slave's next call, if that has started its command already; else NULL. */
char *spool_recall(Worker *worker);
