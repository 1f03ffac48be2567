#include "jobs/receipt/worth.h"

#include "jobs/record/items.h"
#include "usage/usage.h"

/* A master would have read the lines, and written them as edits, with the old ones quoted. */
static gint64 price_changes(const Job *job, const Changes *changes)
{
	g_autoptr(GString) diff = g_string_new(NULL);
	gint64 read = 0, written = 0;

	for (guint i = 0; i < changes->len; i++) {
		const Change *change = changes->pdata[i];
		const char *name = job_shorten(job, change->path);

		/* Moving and deleting take a command, and not the text. */
		if (!change->new_hash || changes_find_origin(changes, change))
			continue;
		change_append_diff(job->config, change, name, 0, g_string_truncate(diff, 0));
		written += (gint64)diff->len;
		change_append_diff(job->config, change, name, 3, g_string_truncate(diff, 0));
		read += change->old_hash ? (gint64)diff->len : 0;
	}
	return (read + USAGE_OUTPUT_WEIGHT * written) / USAGE_BYTES_PER_TOKEN;
}

static const char *name_kind(const Job *job)
{
	if (job->order.kind == KIND_DELEGATION)
		return job->order.edit ? "edit" : job->order.check ? "check" : "other";
	return job->order.kind == KIND_EACH ? "each" : "reading";
}

JobWorth worth_estimate(const Job *job)
{
	const Work *work = &job->work;
	bool is_done = job->state == JOB_DONE;
	JobWorth worth = { name_kind(job), job->state != JOB_CANCELLED, is_done,
			   work->progress.seconds };
	ItemCount items = items_count(work);
	g_autoptr(Changes) applied = NULL;

	if (!job_has_slave(job))
		return (JobWorth){ 0 };
	if (job->order.kind == KIND_EACH) {
		worth.succeeded = items.by_state[ITEM_DONE];
		worth.tried = worth.succeeded + items.by_state[ITEM_FAILED];
	}
	applied = job_list_applied(job, false);
	worth.spared = price_changes(job, applied);
	if (is_done || job->order.kind == KIND_EACH)
		worth.spared += price_changes(job, work->held) +
				work->reading.coverage.read_bytes / USAGE_BYTES_PER_TOKEN;
	/* An agent's tokens are paid for too. */
	worth.spared = MAX(worth.spared - work->progress.agent.read -
				   USAGE_OUTPUT_WEIGHT * work->progress.agent.written,
			   0);
	return worth;
}
