/* The jobs of one gateway: what starts, reports and steers them. Thread-safe. */
#pragma once

#include "jobs/record/order.h"
#include "model/profile.h"
#include "toolbox/toolbox.h"

typedef struct Queue Queue;
struct Worker;

/*
 * Opens the database in the state directory, whose lock the caller holds, and resumes the jobs that
 * were unfinished. Sets `services->queue` first; `services` outlives the queue. `direct_step`
 * is the one step of a job without a model.
 */
Queue *queue_open(const Config *config, const Toolbox *toolbox, Services *services,
		  void (*direct_step)(struct Worker *), GError **error);

/* Its database, borrowed. */
struct Store *queue_store(Queue *queue);

/* Whether no job is queued or running. */
bool queue_is_idle(Queue *queue);

/*
 * Stops every job where the next gateway will resume it, and returns when all have stopped. With
 * `finish_rounds`, a round that is being generated ends first. Calls that wait for a job return
 * "job ID: running" at once, and cancelling them no longer harms the job.
 */
void queue_stop(Queue *queue, bool finish_rounds);

/* After queue_stop(), when no call is under way any more. */
void queue_free(Queue *queue);

/* Starts or queues a job, or finds the unfinished one that this repeats. Returns its id. */
char *queue_submit(const Call *call, const Order *order, GError **error);

/*
 * Waits up to `seconds` for the job to end, then appends its receipt. The receipt of a failed or
 * cancelled job comes as ERR_FAILED. If the call is cancelled before anyone got the job's id, so is
 * the job.
 */
bool queue_await(const Call *call, const char *id, int seconds, GString *out, GError **error);

/* The same for a caller who has the id. `show` is "receipt", "answer", "diff", "log" or "journal".
 */
bool queue_report(const Call *call, const char *id, int seconds, const char *show, gsize offset,
		  GString *out, GError **error);

/* Appends a line for each open or recent job that the caller may steer. */
bool queue_list(const Call *call, GString *out, GError **error);

/* Applies one of job_control's actions, and appends the job's receipt. `text` may be NULL. */
bool queue_control(const Call *call, const char *id, const char *action, const char *text,
		   GString *out, GError **error);

/* Measures the model of a slave type, taking a slot for that, and stores its profile. */
bool queue_calibrate(const Call *call, const char *slave_type, GString *out, GError **error);

/* Asks the server which model a slave type would get, and adds what is known of that model. */
bool queue_inspect(const Call *call, const char *slave_type, Target *target, Profile *profile,
		   GError **error);
