/* For jobs/ alone: what the thread of one job works with. */
#pragma once

#include "jobs/worker/inside.h"
#include "workspace/workspace.h"

typedef struct Worker {
	Queue *queue;
	Job *job;
	Ticket *ticket;
	Config *config; /* the job's when the worker was made: that of the slave and its backends */
	Cage *cage;	/* shows the user's files as they really are */
	WorkTree tree;
	struct stat secrets;   /* their file, as the job's configuration last read it */
	bool declined;	       /* a person said no to the last question */
	double seconds_before; /* of running time, when this worker took the job */

	/* Of a delegation: */
	Toolbox *toolbox;
	Workspace *workspace;
	Scope *scope;	       /* NULL without `edit` */
	Changes *below;	       /* what the jobs before it hold; NULL until it has begun */
	Changes *none;	       /* an empty list, for the workspace between attempts */
	char *earlier, *rules; /* as in Brief */
	RunnerHost host;       /* likewise */
	Runner *runner;	       /* of the last attempt, while that may go on */
	struct Samples *samples;
	GBytes *input;		 /* of a reading */
	struct Outside *outside; /* while an agent's process runs */
	Caller *master;		 /* as in RunnerHost */

	const BackendConfig *backend; /* whose slot the ticket holds */
	const BackendConfig *probed;  /* which `target` and `profile` describe; may be NULL */
	Target target;
	Profile profile;
	char *remembered;    /* the profile as it was last stored */
	int failures;	     /* of the server, in a row */
	int failed_requests; /* those of them that it answered a probe before */
	gint64 silent_until; /* when the running request still had no token */
	gint64 outage_since; /* on the monotonic clock */
} Worker;

/* It borrows the job, and has no ticket yet. */
Worker *worker_new(Queue *queue, Job *job, GError **error);
void worker_free(Worker *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Worker, worker_free)

/* Stores the job, pausing it for as long as that fails. False when the gateway stops meanwhile. */
bool worker_save(Worker *worker);

/* The same as save_job_lazily() does it. */
bool worker_save_lazily(Worker *worker);

/* One try at either; and the pause before the next, which is false when the gateway stops. */
bool worker_try_save(Worker *worker, bool lazily);
bool worker_await_disk(Worker *worker);

void worker_close_runner(Worker *worker);

/* Brings the job's running time up to date. */
void worker_clock(Worker *worker);

/* job_reread_secrets(), if their file has changed. */
void worker_reread_secrets(Worker *worker);

/* Asks a person. `details` go into the job's log. */
bool worker_ask(Worker *worker, const char *question, const char *details, GError **error);

/* The same, if the job needs leave for all that it does. */
bool worker_confirm(Worker *worker, const char *question, const char *details, GError **error);

/* The same for one or more writes, with their diffs. */
bool worker_confirm_changes(Worker *worker, const Changes *changes, GError **error);
