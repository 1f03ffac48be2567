#include "jobs/record/table.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"
#include "json/json.h"

#define UNFINISHED "state IN ('queued', 'running')"
#define ENDED "state IN ('done', 'failed', 'cancelled')"

/* Far quicker than parsing the record, and true of all that name a blob. */
#define HAS_CHANGES "instr(work, '_hash')"

/* SQLite fails a whole query at one record that is no JSON, so a damaged one reads as empty. */
#define TERMS "iif(json_valid(terms), terms, '{}')"
#define WORK "iif(json_valid(work), work, '{}')"

/* As the index whole_jobs has it. */
#define IS_WHOLE "json_extract(" TERMS ", '$.parent') IS NULL"

#define HAS_HELD "json_extract(" WORK ", '$.held[0]') IS NOT NULL"

/* Jobs with a change that waits to be applied. An item's has passed to its job. */
#define HOLDING                                                                                    \
	"SELECT id FROM jobs WHERE " HAS_CHANGES " AND " IS_WHOLE " AND " HAS_HELD                 \
	" AND json_extract(" TERMS ", '$.slave_type') IS NOT NULL"

/* Without those that only hold a failed attempt, which nobody has asked to review. */
#define UNDER_REVIEW HOLDING " AND (state = 'done' OR json_extract(" TERMS ", '$.hold'))"

/* Jobs that are being applied or undone, and items that their job may not have taken over yet. */
#define IN_USE                                                                                     \
	"SELECT id FROM jobs WHERE transferring OR instr(terms, '\"parent\"') AND"                 \
	" json_extract(" TERMS ", '$.parent') IN (SELECT id FROM jobs WHERE NOT " ENDED ")"

/* Fewer letters are in many an id by chance. */
#define SHORTEST_ID_PART "3"

/* As the index jobs_by_user has it. */
#define USER_IS "coalesce(json_extract(caller, '$.user'), 'owner') = ?1"

void job_row_clear(JobRow *row)
{
	g_clear_pointer(&row->memory, g_ptr_array_unref);
}

bool table_read(Store *store, const char *id, bool whole, JobRow *row, GError **error)
{
	GStrv cells;

	row->memory =
		store_rows(store, error,
			   "SELECT created, updated, state, fingerprint, source, caller, terms,"
			   " iif(?2 OR NOT json_valid(work), work,"
			   "  json_remove(work, '$.items', '$.changes')),"
			   " priority, paused FROM jobs JOIN configs ON config = hash"
			   " WHERE id = ?1",
			   "si", id, whole);
	if (!row->memory)
		return false;
	if (row->memory->len == 0)
		return error_advise(error, ERR_NOT_FOUND,
				    ADVICE("list_jobs", "job_result or 'geselle jobs' lists them"),
				    "there is no job '%.40s'", id);
	cells = row->memory->pdata[0];
	*row = (JobRow){ .id = id,
			 .created = strtoll(cells[0], NULL, 10),
			 .updated = strtoll(cells[1], NULL, 10),
			 .state = state_parse(cells[2]),
			 .fingerprint = cells[3],
			 .source = cells[4],
			 .caller = cells[5],
			 .terms = cells[6],
			 .work = cells[7],
			 .priority = (int)strtol(cells[8], NULL, 10),
			 .paused = *cells[9] == '1',
			 .memory = row->memory };
	return true;
}

bool table_write(Store *store, const JobRow *row, GError **error)
{
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, row->source, -1);

	return store_run(store, error, "INSERT OR IGNORE INTO configs VALUES (?, ?)", "ss", hash,
			 row->source) &&
	       store_run(
		       store, error,
		       "INSERT INTO jobs (id, created, updated, state, fingerprint, config, caller,"
		       " terms, work, transferring) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, "
		       "?10)"
		       " ON CONFLICT (id) DO UPDATE SET updated = ?3, state = ?4, fingerprint = ?5,"
		       " config = ?6, terms = ?8, work = ?9, transferring = ?10",
		       "sttssssssi", row->id, row->created, row->updated, state_name(row->state),
		       row->fingerprint, hash, row->caller, row->terms, row->work,
		       row->transferring);
}

/* Takes `value`. */
static bool is_found(char *value)
{
	g_autofree char *taken = value;

	return taken;
}

bool table_has(Store *store, const char *id)
{
	return is_found(store_value(store, "SELECT 1 FROM jobs WHERE id = ?", "s", id));
}

bool table_set_paused(Store *store, const char *id, bool paused, GError **error)
{
	return store_run(store, error, "UPDATE jobs SET paused = ? WHERE id = ?", "is", paused, id);
}

bool table_set_priority(Store *store, const char *id, int priority, GError **error)
{
	return store_run(store, error, "UPDATE jobs SET priority = ? WHERE id = ?", "is", priority,
			 id);
}

bool table_set_delivered(Store *store, const char *id)
{
	return store_run(store, NULL, "UPDATE jobs SET delivered = 1 WHERE id = ?", "s", id);
}

bool table_admit(Store *store, const char *id, GError **error)
{
	return store_run(store, error,
			 "UPDATE jobs SET paused = 0, priority = 0, delivered = 0 WHERE id = ?",
			 "s", id);
}

bool table_is_delivered(Store *store, const char *id)
{
	return is_found(
		store_value(store, "SELECT 1 FROM jobs WHERE id = ? AND delivered", "s", id));
}

int table_find_top_priority(Store *store)
{
	g_autofree char *top = store_value(store, "SELECT max(priority) FROM jobs", "");

	return top ? (int)strtol(top, NULL, 10) : 0;
}

char *table_find_twin(Store *store, const char *fingerprint, bool or_recent)
{
	/* The plus keeps SQLite off the index of fingerprints, which a frequent command fills. */
	return store_value(store,
			   or_recent ? "SELECT id FROM jobs WHERE fingerprint = ? AND (" UNFINISHED
				       " OR updated > strftime('%s', 'now') - 86400)"
				       " ORDER BY rowid DESC LIMIT 1"
				     : "SELECT id FROM jobs WHERE " UNFINISHED
				       " AND +fingerprint = ?",
			   "s", fingerprint);
}

double table_find_usual_seconds(Store *store, const JobLikeness *like)
{
	g_autofree char *median = store_value(
		store,
		"WITH alike AS (SELECT json_extract(" WORK ", '$.progress.seconds') AS seconds"
		" FROM (SELECT terms, work FROM jobs WHERE state IN ('done', 'failed')"
		"  AND rowid > (SELECT max(rowid) FROM jobs) - 300 ORDER BY rowid DESC)"
		" WHERE json_extract(" TERMS ", '$.kind') = ?"
		" AND json_extract(" TERMS ", '$.slave_type') = ?"
		" AND (json_extract(" TERMS ", '$.edit') IS NOT NULL) = ?"
		" AND (NOT " IS_WHOLE ") = ?"
		" AND json_extract(" WORK ", '$.progress.rounds') > 0 LIMIT 15)"
		" SELECT seconds FROM alike ORDER BY 1 LIMIT 1"
		" OFFSET (SELECT count(*) / 2 FROM alike)",
		"isii", like->kind, like->slave_type, like->has_edit, like->is_item);

	return median ? g_ascii_strtod(median, NULL) : 0;
}

static GStrv list_ids(Store *store, const char *sql, GError **error)
{
	g_autoptr(GPtrArray) rows = store_rows(store, error, sql, "");
	GStrv ids = rows ? g_new0(char *, rows->len + 1) : NULL;

	for (guint i = 0; rows && i < rows->len; i++)
		ids[i] = g_strdup(*(GStrv)rows->pdata[i]);
	return ids;
}

GStrv table_list_unfinished(Store *store, GError **error)
{
	return list_ids(store,
			"SELECT id FROM jobs WHERE " UNFINISHED
			" ORDER BY state = 'queued', priority DESC, rowid",
			error);
}

GStrv table_list_recent(Store *store, GError **error)
{
	return list_ids(store,
			"SELECT * FROM (SELECT id FROM jobs WHERE " UNFINISHED " AND " IS_WHOLE
			" ORDER BY rowid DESC)"
			" UNION ALL SELECT * FROM (SELECT id FROM jobs WHERE NOT +" UNFINISHED
			" AND " IS_WHOLE " AND json_extract(" WORK ", '$.shell.brief') IS NOT 1"
			" ORDER BY rowid DESC LIMIT 1200)",
			error);
}

GStrv table_list_transferring(Store *store)
{
	return list_ids(store, "SELECT id FROM jobs WHERE transferring", NULL);
}

static const char *user_clause(const char *user)
{
	return user ? USER_IS : "?1 IS NULL";
}

/* A clause of its own for each case lets SQLite use the index. */
static const char *state_clause(const char *state)
{
	if (!state)
		return "?2 IS NULL";
	return g_str_equal(state, "open") ? UNFINISHED : "state = ?2";
}

/* A JSON array of the words of `text`, as SQLite's lower() would have them. */
static char *print_words(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autofree char *lower = g_ascii_strdown(valid, -1);
	g_auto(GStrv) words = g_regex_split_simple("\\s+", g_strstrip(lower), 0, 0);
	g_autoptr(json_object) list = json_object_new_array();

	strv_foreach(word, words)
		json_object_array_add(list, json_object_new_string(*word));
	return g_strdup(json_text(list));
}

GPtrArray *table_search(Store *store, const JobFilter *filter, int limit, GError **error)
{
	g_autofree char *words = filter->words ? print_words(filter->words) : NULL;
	g_autofree char *sql = g_strdup_printf(
		"SELECT id, rowid FROM jobs WHERE %s AND %s AND rowid < ?3 AND " IS_WHOLE
		" AND (?4 IS NULL OR NOT EXISTS (SELECT 1 FROM json_each(?4)"
		"  WHERE NOT instr(lower(json_extract(" TERMS ", '$.task')), value)"
		"  AND NOT (length(value) >= " SHORTEST_ID_PART " AND instr(jobs.id, value))))"
		" AND (?5 IS NULL OR json_extract(" TERMS ", '$.session') = ?5)"
		" ORDER BY rowid DESC LIMIT ?6",
		user_clause(filter->user), state_clause(filter->state));

	return store_rows(store, error, sql, "sstssi", filter->user, filter->state,
			  filter->before ? filter->before : G_MAXINT64, words, filter->session,
			  limit);
}

GPtrArray *table_count(Store *store, const char *user, GError **error)
{
	g_autofree char *sql = g_strdup_printf(
		"SELECT state, count(*) FROM jobs WHERE %s AND " IS_WHOLE " GROUP BY state",
		user_clause(user));

	return store_rows(store, error, sql, "s", user);
}

bool table_is_users(Store *store, const char *id, const char *user)
{
	return is_found(store_value(store, "SELECT 1 FROM jobs WHERE " USER_IS " AND id = ?2", "ss",
				    user, id));
}

GPtrArray *table_list_reverts(Store *store)
{
	return store_rows(store, NULL,
			  "SELECT jobs.id, key FROM jobs, json_each(" WORK ", '$.shell.reverts')"
			  " WHERE instr(work, '\"due\"')",
			  "");
}

char *table_find_newest_undo(Store *store)
{
	return store_value(
		store,
		"SELECT id FROM jobs WHERE " ENDED " AND " HAS_CHANGES " AND EXISTS (SELECT"
		" 1 FROM json_each(" WORK ", '$.changes') WHERE json_extract(value, '$.undone')"
		" IS NOT 1) ORDER BY updated DESC, rowid DESC LIMIT 1",
		"");
}

GPtrArray *table_list_expired(Store *store, const char *except, gint64 jobs_before,
			      gint64 details_before, GError **error)
{
	return store_rows(store, error,
			  "SELECT id FROM jobs WHERE " ENDED " AND id NOT IN (" UNDER_REVIEW
			  " UNION " IN_USE ")"
			  " AND id IS NOT ? AND (updated < ? OR"
			  " updated < ? AND json_extract(" WORK ", '$.shell.brief') AND"
			  " json_extract(" WORK ", '$.changes[0]') IS NULL)",
			  "stt", except, jobs_before, details_before);
}

GPtrArray *table_list_unswept(Store *store, gint64 before, gint64 inherited_before, GError **error)
{
	return store_rows(store, error,
			  "SELECT id FROM jobs WHERE " ENDED " AND updated < iif(inherited, ?, ?)"
			  " AND json_valid(work)"
			  " AND json_extract(" WORK ", '$.details_swept') IS NOT 1",
			  "tt", inherited_before, before);
}

gint64 table_find_end(Store *store, const char *id, gint64 never, gint64 otherwise)
{
	g_autofree char *date =
		store_value(store,
			    "SELECT coalesce((SELECT iif(" ENDED ", updated * 1000000, ?) FROM jobs"
			    " WHERE id = ?), ?)",
			    "tst", never, id, otherwise);

	return date ? strtoll(date, NULL, 10) : never;
}

GPtrArray *table_list_blobs(Store *store, const char *except, bool spare_inherited, gint64 never,
			    GError **error)
{
	return store_rows(store, error,
			  "SELECT atom, max(iif(" ENDED " AND jobs.id IS NOT ?1 AND NOT (inherited"
			  " AND ?2) AND jobs.id NOT IN (" HOLDING " UNION " IN_USE "),"
			  " updated * 1000000 + jobs.rowid % 1000000, ?3)),"
			  " max(inherited AND ?2) FROM jobs, json_tree(" WORK ") WHERE " HAS_CHANGES
			  " AND key IN ('old_hash', 'new_hash') GROUP BY atom",
			  "sit", except, spare_inherited, never);
}

bool table_set_swept(Store *store, const char *id, GError **error)
{
	return store_run(store, error,
			 "UPDATE jobs SET work = json_set(work, '$.details_swept', json('true'))"
			 " WHERE id = ?",
			 "s", id);
}

bool table_delete(Store *store, const char *id, GError **error)
{
	return store_run(store, error, "DELETE FROM jobs WHERE id = ?", "s", id);
}

bool table_delete_unused_configs(Store *store, GError **error)
{
	return store_run(store, error,
			 "DELETE FROM configs WHERE hash NOT IN (SELECT config FROM jobs)", "");
}
