#include "jobs/journal.h"

#include <stdlib.h>

#include "jobs/receipt.h"

#define MAX_RECORDS 200

static gint64 now(void)
{
	return g_get_real_time() / G_TIME_SPAN_MILLISECOND;
}

void journal_note(Job *job, const char *kind, const char *text)
{
	g_ptr_array_add(job->notes, g_strdup(kind));
	g_ptr_array_add(job->notes, g_strdup(text));
}

bool journal_add(Store *store, const Job *job, const char *kind, const char *text, GError **error)
{
	g_autofree char *masked = mask_text(job->config->masker, text);

	return store_run(store, error, "INSERT INTO journal VALUES (?, ?, ?, ?)", "stss", job->id,
			 now(), kind, masked);
}

/* Moves `*text` past the word that names its kind. */
static const char *take_kind(const char **text)
{
	static const char *const kinds[] = { "decision", "commit", "release", NULL };

	strv_foreach(kind, kinds) {
		gsize length = strlen(*kind);
		gsize gap = g_ascii_strncasecmp(*text, *kind, length)
				    ? 0
				    : strspn(*text + length, ": ");

		if (gap > 0 && (*text)[length + gap]) {
			*text += length + gap;
			return *kind;
		}
	}
	return "decision";
}

static bool may_record(Store *store, const Job *job, const char *text, GError **error)
{
	g_autofree char *full = store_value(
		store,
		"SELECT 1 FROM journal WHERE job = ? AND kind IN ('decision', 'commit', 'release')"
		" LIMIT 1 OFFSET ?",
		"si", job->id, MAX_RECORDS - 1);

	if (text_is_blank(text))
		return error_set(error, ERR_INVALID,
				 "'text' is missing; write a decision, \"commit: HASH\" or "
				 "\"release: NAME\"");
	if (strlen(text) > (gsize)job->config->team.message_bytes)
		return error_set(error, ERR_LIMIT, "'text' is longer than %d bytes; shorten it",
				 job->config->team.message_bytes);
	return !full || error_set(error, ERR_LIMIT, "job %s has %d records; use another job",
				  job->id, MAX_RECORDS);
}

bool journal_record(Queue *queue, const Job *job, const char *text, GError **error)
{
	g_autofree char *masked = mask_text(job->config->masker, text);
	const char *rest = masked, *kind;

	if (!may_record(queue->store, job, masked, error))
		return false;
	kind = take_kind(&rest);
	if (!journal_add(queue->store, job, kind, rest, error))
		return false;
	queue_announce(queue, job,
		       (Event){ .kind = EVENT_JOB_RECORD, .text = rest, .outcome = kind });
	return true;
}

/* A message is delivered once the agent has been told it, and done once the job is. */
static bool settle_mail(Store *store, const Job *job, GError **error)
{
	return job->work.amendments == 0 ||
	       store_run(store, error,
			 "UPDATE mail SET delivered = coalesce(delivered, ?1), done = iif(?2, ?1, "
			 "NULL)"
			 " WHERE recipient = ?3 AND done IS NULL AND amendment <= ?4",
			 "tisi", now(), job_is(job, "done"), job->id, job->work.amendments);
}

static bool save_result(Store *store, const Job *job, GError **error)
{
	g_autoptr(GString) gist = g_string_new(NULL);

	receipt_append_brief(gist, job);
	return journal_add(store, job, job->work.undone ? "undo" : "result", gist->str, error);
}

bool journal_save(Store *store, const Job *job, GError **error)
{
	for (guint i = 0; i < job->notes->len; i += 2) {
		if (!journal_add(store, job, job->notes->pdata[i], job->notes->pdata[i + 1], error))
			return false;
	}
	return settle_mail(store, job, error) &&
	       (!job_has_ended(job) || save_result(store, job, error));
}

GPtrArray *journal_load(Store *store, const Job *job, GError **error)
{
	return store_rows(store, error,
			  "SELECT time, kind, text FROM (SELECT ?2 AS time, 'brief' AS kind, ?3 AS "
			  "text, 0 AS place"
			  " UNION ALL SELECT time, kind, text, rowid FROM journal WHERE job = ?1"
			  " UNION ALL SELECT received, 'message', printf('%s to %s: %s', sender, "
			  "recipient, text),"
			  " id FROM mail WHERE job = ?1) ORDER BY time, place",
			  "sts", job->id, job->created * 1000, job->order.task);
}

char *journal_print(Store *store, const Job *job)
{
	g_autoptr(GPtrArray) rows = journal_load(store, job, NULL);
	GString *out = g_string_new(NULL);

	for (guint i = 0; rows && i < rows->len; i++) {
		GStrv row = rows->pdata[i];
		g_autoptr(GDateTime) time =
			g_date_time_new_from_unix_local(strtoll(row[0], NULL, 10) / 1000);
		g_autofree char *stamp = g_date_time_format(time, "%F %T");
		g_autoptr(GString) text = g_string_new(row[2]);

		/* Indented, so that no text can pose as an entry. */
		g_string_replace(text, "\n", "\n  ", 0);
		g_string_append_printf(out, "%s %s: %s\n", stamp, row[1], text->str);
	}
	return g_string_free(out, FALSE);
}
