#include "jobs/record/journal.h"

#include <stdlib.h>

#include "jobs/record/outbox.h"

#define MAX_RECORDS 200

void journal_note(Job *job, const char *kind, const char *text)
{
	g_ptr_array_add(job->notes, g_strdup(kind));
	g_ptr_array_add(job->notes, g_strdup(text));
}

bool journal_add(Store *store, const Job *job, const char *kind, const char *text, GError **error)
{
	g_autofree char *masked = mask_text(job->config->masker, text);

	return store_run(store, error, "INSERT INTO journal VALUES (?, ?, ?, ?)", "stss", job->id,
			 store_now(), kind, masked);
}

bool journal_tell_owner(Store *store, const Job *job, const char *news, GError **error)
{
	g_autofree char *task = text_excerpt(job->order.task, 200);
	g_autofree char *masked = mask_text(job->config->masker, news);
	g_autofree char *text = g_strdup_printf("%s\ntask: %s", masked, task);

	return !outbox_is_wanted(job->config) || outbox_post(store, job->id, 0, text, error);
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

bool journal_enter(Store *store, const Job *job, const char *kind, const char *text, GError **error)
{
	g_autofree char *news = g_strdup_printf("job %s: released %s", job->id, text);

	return journal_add(store, job, kind, text, error) &&
	       (!g_str_equal(kind, "release") || journal_tell_owner(store, job, news, error));
}

typedef struct {
	const Job *job;
	const char *kind, *text;
} Recording;

static bool save_record(Store *store, void *data, GError **error)
{
	const Recording *record = data;

	return journal_enter(store, record->job, record->kind, record->text, error);
}

bool journal_record(Store *store, const Job *job, const char *text, GError **error)
{
	Recording record = { job, .text = text };

	if (!may_record(store, job, text, error))
		return false;
	record.kind = take_kind(&record.text);
	return store_transact(store, save_record, &record, error);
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
