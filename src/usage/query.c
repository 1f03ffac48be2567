/* The queries of usage.h. */
#include <stdlib.h>

#include "usage/book.h"

/* Every query has the filter's time as ?1 and its user as ?2. */
#define OF_USER "(?2 IS NULL OR user = ?2)"
#define IN_FILTER "time >= ?1 AND " OF_USER

static gint64 number(const char *cell)
{
	return strtoll(cell, NULL, 10);
}

static gint64 first_quarter(const UsageFilter *filter)
{
	return filter->since - filter->since % QUARTER_SECONDS;
}

/* A result that borrows its strings from a row, and owns that. */
typedef struct {
	union {
		ToolUsage tool;
		KindUsage kind;
		CallRow call;
		ErrorRow error;
	};
	GStrv row;
} Result;

static void result_free(void *data)
{
	g_strfreev(((Result *)data)->row);
	g_free(data);
}

/* Takes `rows`, which is NULL after a failure. */
static GPtrArray *convert(GPtrArray *rows, void (*fill)(Result *result, GStrv row))
{
	g_autoptr(GPtrArray) taken = rows;
	GPtrArray *results = rows ? g_ptr_array_new_with_free_func(result_free) : NULL;

	for (guint i = 0; taken && i < taken->len; i++) {
		Result *result = g_new(Result, 1);

		result->row = g_steal_pointer(&taken->pdata[i]);
		fill(result, result->row);
		g_ptr_array_add(results, result);
	}
	return results;
}

static void fill_tool(Result *result, GStrv row)
{
	Spread spread = { 0 };

	spread_merge(&spread, row[4]);
	result->tool = (ToolUsage){ .tool = row[0],
				    .calls = number(row[1]),
				    .errors = number(row[2]),
				    .seconds = (double)number(row[3]) / G_USEC_PER_SEC,
				    .median_seconds = spread_quantile(&spread, 50),
				    .p95_seconds = spread_quantile(&spread, 95) };
}

GPtrArray *usage_tools(Usage *usage, const UsageFilter *filter, GError **error)
{
	Store *store = usage_book(usage, error);

	if (!store)
		return NULL;
	return convert(store_rows(store, error,
				  "SELECT tool, sum(calls), sum(errors), sum(microseconds),"
				  " group_concat(spread, '') FROM tallies WHERE " IN_FILTER
				  " AND (?3 IS NULL OR tool = ?3) GROUP BY tool ORDER BY 2 DESC, 1",
				  "tss", first_quarter(filter), filter->user, filter->tool),
		       fill_tool);
}

static void add_spending(Spending *sum, GStrv cells)
{
	gint64 *members[] = { &sum->rounds,	  &sum->read,	&sum->cached, &sum->written,
			      &sum->milliseconds, &sum->briefs, &sum->waits,  &sum->receipts };

	for (gsize i = 0; i < G_N_ELEMENTS(members); i++)
		*members[i] += number(cells[i]);
}

static void add_endings(Endings *sum, GStrv cells)
{
	sum->done += number(cells[0]);
	sum->failed += number(cells[1]);
	sum->cancelled += number(cells[2]);
}

bool usage_ledger(Usage *usage, const UsageFilter *filter, UsageLedger *ledger, GError **error)
{
	Store *store = usage_book(usage, error);
	g_autoptr(GPtrArray) rows = NULL;

	*ledger = (UsageLedger){ 0 };
	if (!store)
		return false;
	rows = store_rows(store, error,
			  "SELECT fate, sum(done), sum(failed), sum(cancelled), sum(jobs_done),"
			  " sum(jobs_failed), sum(jobs_cancelled), sum(rounds), sum(read),"
			  " sum(cached), sum(written), sum(milliseconds), sum(briefs), sum(waits),"
			  " sum(receipts) FROM accounts WHERE " IN_FILTER
			  " AND (?3 IS NULL OR job = ?3) AND fate != ?4 GROUP BY fate",
			  "tssi", first_quarter(filter), filter->user, filter->job, FATE_COMMAND);
	for (guint i = 0; rows && i < rows->len; i++) {
		GStrv row = rows->pdata[i];

		add_endings(&ledger->endings, row + 1);
		add_endings(&ledger->jobs, row + 4);
		add_spending(&ledger->all, row + 7);
		if (number(row[0]) == FATE_LOST)
			add_spending(&ledger->lost, row + 7);
	}
	return rows;
}

static void fill_kind(Result *result, GStrv row)
{
	result->kind = (KindUsage){ row[0],
				    number(row[1]),
				    number(row[2]),
				    number(row[3]),
				    (double)number(row[4]) / 1000,
				    number(row[5]),
				    number(row[6]) };
}

GPtrArray *usage_kinds(Usage *usage, const UsageFilter *filter, GError **error)
{
	Store *store = usage_book(usage, error);

	if (!store)
		return NULL;
	return convert(
		store_rows(store, error,
			   "SELECT kind, count(*), sum(tried), sum(succeeded), sum(milliseconds),"
			   " sum(spared), sum((SELECT sum(?4 * briefs + waits + receipts)"
			   " FROM accounts WHERE accounts.job = outcomes.job)) FROM outcomes"
			   " WHERE " IN_FILTER " AND (?3 IS NULL OR job = ?3)"
			   " GROUP BY kind ORDER BY 2 DESC, 1",
			   "tssi", first_quarter(filter), filter->user, filter->job,
			   USAGE_OUTPUT_WEIGHT),
		fill_kind);
}

bool usage_series(Usage *usage, const UsageFilter *filter, GArray *points, GError **error)
{
	Store *store = usage_book(usage, error);
	UsagePoint *point = (UsagePoint *)points->data, *last = point + points->len - 1;
	g_autoptr(GPtrArray) rows = NULL;

	if (store)
		rows = store_rows(store, error,
				  "SELECT time, sum(calls), sum(errors), 0, 0 FROM tallies"
				  " WHERE " IN_FILTER " GROUP BY time UNION ALL"
				  " SELECT time, 0, 0, sum(read + written),"
				  " sum(briefs + waits + receipts) FROM accounts"
				  " WHERE " IN_FILTER " AND fate != ?3 GROUP BY time ORDER BY 1",
				  "tsi", point->time, filter->user, FATE_COMMAND);
	for (guint i = 0; rows && i < rows->len; i++) {
		GStrv row = rows->pdata[i];

		while (point < last && number(row[0]) >= point[1].time)
			point++;
		point->calls += number(row[1]);
		point->errors += number(row[2]);
		point->local_tokens += number(row[3]);
		point->master_tokens += number(row[4]);
	}
	return rows;
}

static void fill_call(Result *result, GStrv row)
{
	result->call = (CallRow){ .milliseconds = number(row[0]),
				  .microseconds = number(row[1]),
				  .tool = row[2],
				  .user = row[3],
				  .endpoint = row[4],
				  .client = row[5],
				  .session = row[6],
				  .job = row[7],
				  .error = row[8],
				  .by_slave = number(row[9]) };
}

GPtrArray *usage_calls(Usage *usage, const UsageFilter *filter, GError **error)
{
	Store *store = usage_book(usage, error);

	if (!store)
		return NULL;
	return convert(
		store_rows(store, error,
			   "SELECT milliseconds, microseconds, tool, user, endpoint, client,"
			   " session, job, error, by_slave FROM calls WHERE milliseconds >= ?1"
			   " AND " OF_USER " AND (?3 IS NULL OR tool = ?3) AND (?4 IS NULL OR"
			   " session = ?4) AND (?5 IS NULL OR job = ?5) ORDER BY id DESC"
			   " LIMIT ?6",
			   "tssssi", filter->since * 1000, filter->user, filter->tool,
			   filter->session, filter->job, filter->limit),
		fill_call);
}

static void fill_error(Result *result, GStrv row)
{
	result->error = (ErrorRow){ .first = number(row[0]),
				    .last = number(row[1]),
				    .count = number(row[2]),
				    .source = row[3],
				    .user = row[4],
				    .job = row[5],
				    .kind = row[6],
				    .text = row[7] };
}

GPtrArray *usage_errors(Usage *usage, const UsageFilter *filter, GError **error)
{
	Store *store = usage_book(usage, error);

	if (!store)
		return NULL;
	return convert(
		store_rows(store, error,
			   "SELECT first, last, count, source, user, job, kind, text FROM errors"
			   " WHERE last >= ?1 AND " OF_USER " AND (?3 IS NULL OR source = ?3)"
			   " AND (?4 IS NULL OR job = ?4) ORDER BY last DESC LIMIT ?5",
			   "tsssi", filter->since, filter->user, filter->tool, filter->job,
			   filter->limit),
		fill_error);
}
