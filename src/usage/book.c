#include "usage/book.h"

#include <stdlib.h>

#include "usage/usage.h"

#define MAX_ERROR_ROWS 10000

/* At about 100 bytes each, calls take no more than a fiftieth of the budget. */
#define ROWS_PER_MEGABYTE 200

#define SPENDING_COLUMNS                                                                           \
	"rounds, read, cached, written, milliseconds, briefs, waits, receipts, done, failed, "     \
	"cancelled"
#define JOB_COLUMNS "jobs_done, jobs_failed, jobs_cancelled"

/* clang-format off */
#define ADD(column) #column " = " #column " + excluded." #column
#define ADD_TO_ACCOUNT " ON CONFLICT DO UPDATE SET " \
	ADD(rounds) "," ADD(read) "," ADD(cached) "," ADD(written) "," ADD(milliseconds) "," \
	ADD(briefs) "," ADD(waits) "," ADD(receipts) "," ADD(done) "," ADD(failed) "," \
	ADD(cancelled) "," ADD(jobs_done) "," ADD(jobs_failed) "," ADD(jobs_cancelled)
/* clang-format on */

static const char *const migrations[] = {
	"CREATE TABLE calls (id INTEGER PRIMARY KEY, milliseconds INTEGER, microseconds INTEGER,"
	" tool TEXT, user TEXT, endpoint TEXT, client TEXT, session TEXT, job TEXT, error TEXT,"
	" by_slave INTEGER);"
	"CREATE TABLE tallies (time INTEGER, user TEXT, tool TEXT, calls INTEGER, errors INTEGER,"
	" microseconds INTEGER, spread TEXT, PRIMARY KEY (time, user, tool)) WITHOUT ROWID;"
	"CREATE TABLE accounts (time INTEGER, user TEXT, job TEXT, fate INTEGER, " SPENDING_COLUMNS
	", PRIMARY KEY (time, user, job)) WITHOUT ROWID;"
	"CREATE INDEX accounts_by_job ON accounts (job);"
	"CREATE TABLE errors (day INTEGER, user TEXT, source TEXT, job TEXT, kind TEXT, text TEXT,"
	" first INTEGER, last INTEGER, count INTEGER,"
	" PRIMARY KEY (day, user, source, job, kind, text)) WITHOUT ROWID;"
	"CREATE INDEX errors_by_time ON errors (last);",

	"CREATE TABLE outcomes (job TEXT PRIMARY KEY, time INTEGER, user TEXT, kind TEXT,"
	" tried INTEGER, succeeded INTEGER, milliseconds INTEGER, spared INTEGER) WITHOUT ROWID;",

	/* A job counts in the row of its last end. Anonymous rows no longer tell which that was. */
	"ALTER TABLE accounts ADD COLUMN jobs_done DEFAULT 0;"
	"ALTER TABLE accounts ADD COLUMN jobs_failed DEFAULT 0;"
	"ALTER TABLE accounts ADD COLUMN jobs_cancelled DEFAULT 0;"
	"UPDATE accounts SET (" JOB_COLUMNS ") = (done, failed, cancelled) WHERE user = '';"
	"UPDATE accounts SET (" JOB_COLUMNS ") = (fate = 1, fate = 2 AND failed > 0,"
	" fate = 2 AND failed = 0) WHERE user != '' AND done + failed + cancelled > 0 AND time ="
	" (SELECT max(time) FROM accounts AS other WHERE other.job = accounts.job"
	" AND done + failed + cancelled > 0);",
	NULL
};

const Database book_database = { "usage.db", "usage figures", migrations, .lazy = true };

typedef struct {
	const Batch *batch;
	const StorageConfig *limits;
	gint64 now;
} Task;

/* ---- Writing ---- */

static bool write_lines(Store *store, const GArray *lines, GError **error)
{
	for (guint i = 0; i < lines->len; i++) {
		const UsageLine *line = &g_array_index(lines, UsageLine, i);

		if (!store_run(store, error, "INSERT INTO calls VALUES (NULL, ?,?,?,?,?,?,?,?,?,?)",
			       "ttsssssssi", line->milliseconds, line->microseconds, line->tool,
			       line->user, line->endpoint, line->client, line->session, line->job,
			       line->error, line->by_slave))
			return false;
	}
	return true;
}

static bool write_tally(Store *store, const void *entry, GError **error)
{
	const UsageTally *tally = entry;
	const UsageKey *key = &tally->key;
	Spread spread = tally->spread;
	g_autofree char *text = store_value(
		store, "SELECT spread FROM tallies WHERE (time, user, tool) = (?, ?, ?)", "tss",
		key->time, key->user, key->name);

	spread_merge(&spread, text ? text : "");
	text_take(&text, spread_print(&spread));
	return store_run(
		store, error,
		"INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
		" spread = excluded.spread," ADD(calls) "," ADD(errors) "," ADD(microseconds),
		"tssttts", key->time, key->user, key->name, tally->calls, tally->errors,
		tally->microseconds, text);
}

static bool write_outcome(Store *store, const Account *account, GError **error)
{
	const JobWorth *worth = &account->worth;
	const UsageKey *key = &account->key;

	return !worth->kind ||
	       store_run(store, error, "INSERT OR REPLACE INTO outcomes VALUES (?,?,?,?,?,?,?,?)",
			 "stssiitt", key->job, key->time, key->user, worth->kind, worth->tried,
			 worth->succeeded, (gint64)(worth->seconds * 1000), worth->spared);
}

static bool forget_former_end(Store *store, const Account *account, GError **error)
{
	return !(account->last.done || account->last.failed || account->last.cancelled) ||
	       store_run(store, error,
			 "UPDATE accounts SET (" JOB_COLUMNS ") = (0, 0, 0) WHERE job = ?", "s",
			 account->key.job);
}

/* All the rows of a job share its latest fate, those that come after it too. */
static bool write_account(Store *store, const void *entry, GError **error)
{
	const Account *account = entry;
	const Spending *spent = &account->spending;
	const Endings *all = &account->endings, *last = &account->last;
	const UsageKey *key = &account->key;

	return forget_former_end(store, account, error) &&
	       store_run(store, error,
			 "INSERT INTO accounts VALUES (?1, ?2, ?3, coalesce((SELECT fate FROM"
			 " accounts WHERE job = ?3), 0), ?,?,?,?,?,?,?,?, ?,?,?, "
			 "?,?,?)" ADD_TO_ACCOUNT,
			 "tsstttttttttttttt", key->time, key->user, key->job, spent->rounds,
			 spent->read, spent->cached, spent->written, spent->milliseconds,
			 spent->briefs, spent->waits, spent->receipts, all->done, all->failed,
			 all->cancelled, last->done, last->failed, last->cancelled) &&
	       write_outcome(store, account, error) &&
	       (account->fate == FATE_OPEN ||
		store_run(store, error, "UPDATE accounts SET fate = ? WHERE job = ? AND fate != ?",
			  "isi", account->fate, key->job, FATE_COMMAND));
}

static bool write_trouble(Store *store, const void *entry, GError **error)
{
	const Trouble *trouble = entry;
	const UsageKey *key = &trouble->key;

	return store_run(store, error,
			 "INSERT INTO errors VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
			 " ON CONFLICT DO UPDATE SET last = excluded.last," ADD(count),
			 "tsssssttt", key->time, key->user, key->name, key->job, key->kind,
			 trouble->text, trouble->first, trouble->last, trouble->count);
}

static bool write_each(Store *store, GHashTable *set,
		       bool (*write_one)(Store *, const void *, GError **), GError **error)
{
	GHashTableIter iter;
	void *entry;

	g_hash_table_iter_init(&iter, set);
	while (g_hash_table_iter_next(&iter, &entry, NULL)) {
		if (!write_one(store, entry, error))
			return false;
	}
	return true;
}

static bool cap_calls(Store *store, const StorageConfig *limits, GError **error)
{
	return store_run(
		store, error, "DELETE FROM calls WHERE id <= (SELECT max(id) FROM calls) - ?", "t",
		MIN(limits->usage_rows, (gint64)limits->total_megabytes * ROWS_PER_MEGABYTE));
}

static bool cap_errors(Store *store, GError **error)
{
	return store_run(store, error,
			 "DELETE FROM errors WHERE (day, user, source, job, kind, text) IN (SELECT"
			 " day, user, source, job, kind, text FROM errors ORDER BY last DESC"
			 " LIMIT -1 OFFSET ?)",
			 "i", MAX_ERROR_ROWS);
}

static bool write_batch(Store *store, void *data, GError **error)
{
	const Task *task = data;
	const Batch *batch = task->batch;

	return write_lines(store, batch->lines, error) && cap_calls(store, task->limits, error) &&
	       write_each(store, batch->tallies, write_tally, error) &&
	       write_each(store, batch->accounts, write_account, error) &&
	       write_each(store, batch->troubles, write_trouble, error) &&
	       (g_hash_table_size(batch->troubles) == 0 || cap_errors(store, error));
}

bool book_write(Store *store, const Batch *batch, const StorageConfig *limits, GError **error)
{
	return store_transact(store, write_batch, &(Task){ batch, limits }, error);
}

/* ---- Expiring ---- */

static bool blur_tallies(Store *store, gint64 before, GError **error)
{
	g_autoptr(GPtrArray) rows =
		store_rows(store, error,
			   "SELECT time - time % ? AS day, tool, sum(calls), sum(errors),"
			   " sum(microseconds), group_concat(spread, '') FROM tallies"
			   " WHERE time < ? AND user != '' GROUP BY day, tool",
			   "it", DAY_SECONDS, before);

	for (guint i = 0; rows && i < rows->len; i++) {
		GStrv row = rows->pdata[i];
		UsageTally tally = { { strtoll(row[0], NULL, 10), "", row[1] },
				     strtoll(row[2], NULL, 10),
				     strtoll(row[3], NULL, 10),
				     strtoll(row[4], NULL, 10) };

		spread_merge(&tally.spread, row[5]);
		if (!write_tally(store, &tally, error))
			return false;
	}
	return rows && store_run(store, error, "DELETE FROM tallies WHERE time < ? AND user != ''",
				 "t", before);
}

/* In an anonymous row, the fate stands in for the job. */
static bool blur_accounts(Store *store, gint64 before, GError **error)
{
	return store_run(store, error,
			 "INSERT INTO accounts SELECT time - time % ?, '', fate, "
			 "fate, " SPENDING_COLUMNS ", " JOB_COLUMNS
			 " FROM accounts WHERE time < ? AND user != ''" ADD_TO_ACCOUNT,
			 "it", DAY_SECONDS, before) &&
	       store_run(store, error, "DELETE FROM accounts WHERE time < ? AND user != ''", "t",
			 before);
}

static bool expire(Store *store, void *data, GError **error)
{
	const Task *task = data;
	const StorageConfig *limits = task->limits;
	gint64 named = task->now - (gint64)limits->usage_days * DAY_SECONDS;
	gint64 totals = task->now - (gint64)limits->totals_days * DAY_SECONDS;
	gint64 errors = task->now - (gint64)limits->error_days * DAY_SECONDS;

	return store_run(store, error, "DELETE FROM calls WHERE milliseconds < ?", "t",
			 named * 1000) &&
	       cap_calls(store, limits, error) && blur_tallies(store, named, error) &&
	       blur_accounts(store, named, error) &&
	       store_run(store, error, "DELETE FROM outcomes WHERE time < ?", "t", named) &&
	       store_run(store, error, "DELETE FROM tallies WHERE time < ?", "t", totals) &&
	       store_run(store, error, "DELETE FROM accounts WHERE time < ?", "t", totals) &&
	       store_run(store, error, "DELETE FROM errors WHERE last < ?", "t",
			 MAX(errors, named));
}

bool book_expire(Store *store, const StorageConfig *limits, gint64 now, GError **error)
{
	return store_transact(store, expire, &(Task){ NULL, limits, now }, error) &&
	       store_shrink(store, error);
}
