#include "usage/report.h"

/* ---- Tables ---- */

typedef struct {
	const char *sides; /* a letter for each column: l or r */
	GPtrArray *cells;
} Table;

static void table_clear(Table *table)
{
	g_ptr_array_unref(table->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Table, table_clear)

/* Takes a string for each column. */
static void table_add(Table *table, char *const *cells)
{
	for (gsize i = 0; table->sides[i]; i++)
		g_ptr_array_add(table->cells, cells[i]);
}
#define ROW(table, ...) table_add(table, (char *[]){ __VA_ARGS__ })

static Table table_new(const char *sides, Strings headings)
{
	Table table = { sides, g_ptr_array_new_with_free_func(g_free) };

	strv_foreach(heading, headings)
		g_ptr_array_add(table.cells, g_strdup(*heading));
	return table;
}

static void table_print(const Table *table, GString *out)
{
	gsize columns = strlen(table->sides);
	g_autofree long *widths = g_new0(long, columns);
	char **cells = (char **)table->cells->pdata;

	for (guint i = 0; i < table->cells->len; i++)
		widths[i % columns] = MAX(widths[i % columns], g_utf8_strlen(cells[i], -1));
	for (guint i = 0; i < table->cells->len; i++) {
		gsize column = i % columns;
		int gap = (int)(widths[column] - g_utf8_strlen(cells[i], -1));
		int before = table->sides[column] == 'r' ? gap : 0;

		g_string_append_printf(out, "%*s%s%*s", before, "", cells[i], gap - before + 2, "");
		if (column + 1 == columns) {
			g_string_truncate(out, out->len - (gap - before + 2));
			g_string_append_c(out, '\n');
		}
	}
}

/* ---- Cells ---- */

static char *word(const char *text)
{
	return text_excerpt(*text ? text : "-", 400);
}

static char *count(gint64 number)
{
	g_autofree char *digits = g_strdup_printf("%" G_GINT64_FORMAT, number);
	GString *text = g_string_new(digits);

	for (gssize at = (gssize)text->len - 3; at > (number < 0); at -= 3)
		g_string_insert_c(text, at, ',');
	return g_string_free(text, FALSE);
}

static char *duration(double seconds)
{
	if (seconds >= 10)
		return text_duration(seconds);
	if (seconds >= 1)
		return g_strdup_printf("%.1fs", seconds);
	return g_strdup_printf("%.*fms", seconds < 0.01 ? 2 : 0, seconds * 1000);
}

static char *moment(gint64 unix_time)
{
	g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(unix_time);

	return time ? g_date_time_format(time, "%F %T") : word("");
}

static char *megabytes(gint64 bytes)
{
	return g_strdup_printf("%.1f", (double)bytes / MEGABYTE);
}

/* ---- Reports ---- */

static void append_tools(const GPtrArray *tools, GString *out)
{
	g_auto(Table) table =
		table_new("lrrrr", STRINGS("tool", "calls", "errors", "median", "p95"));

	for (guint i = 0; i < tools->len; i++) {
		const ToolUsage *tool = tools->pdata[i];

		ROW(&table, word(tool->tool), count(tool->calls), count(tool->errors),
		    duration(tool->median_seconds), duration(tool->p95_seconds));
	}
	table_print(&table, out);
}

static void append_ledger(const UsageLedger *ledger, GString *out)
{
	const Spending *all = &ledger->all, *lost = &ledger->lost;
	g_autofree char *time = duration((double)all->milliseconds / 1000);
	g_auto(Table) table =
		table_new("lrr", STRINGS("tokens", "all jobs", "failed or cancelled"));

	g_string_append_printf(out,
			       "jobs: %" G_GINT64_FORMAT " done, %" G_GINT64_FORMAT
			       " failed, %" G_GINT64_FORMAT " cancelled; %" G_GINT64_FORMAT
			       " round%s in %s\n\n",
			       ledger->jobs.done, ledger->jobs.failed, ledger->jobs.cancelled,
			       all->rounds, text_plural(all->rounds), time);
	ROW(&table, word("local models read"), count(all->read), count(lost->read));
	ROW(&table, g_strdup("  of that cached"), count(all->cached), count(lost->cached));
	ROW(&table, word("local models wrote"), count(all->written), count(lost->written));
	ROW(&table, word("masters' briefs"), count(all->briefs), count(lost->briefs));
	ROW(&table, word("masters' waits"), count(all->waits), count(lost->waits));
	ROW(&table, word("masters' receipts"), count(all->receipts), count(lost->receipts));
	table_print(&table, out);
	g_string_append(out, "\nThe masters' tokens are estimates, at four bytes each, and count "
			     "every text once.\nA master also pays for the tool list, for each "
			     "re-reading and for its own review.\n");
}

static void append_kinds(const GPtrArray *kinds, GString *out)
{
	g_auto(Table) table =
		table_new("lrrrrrr", STRINGS("kind", "jobs", "succeeded", "time a job",
					     "by a master", "delegated", "saved"));

	for (guint i = 0; i < kinds->len; i++) {
		const KindUsage *kind = kinds->pdata[i];

		ROW(&table, word(kind->kind), count(kind->jobs),
		    g_strdup_printf("%" G_GINT64_FORMAT " of %" G_GINT64_FORMAT, kind->succeeded,
				    kind->tried),
		    duration(kind->seconds / (double)kind->jobs), count(kind->spared),
		    count(kind->paid), count(kind->spared - kind->paid));
	}
	table_print(&table, g_string_append_c(out, '\n'));
	g_string_append(out,
			"\nThe last three columns estimate a master's tokens, with those that it "
			"writes counted five times.\nFor each, files succeed, not jobs.\n");
}

bool report_totals(Usage *usage, const UsageFilter *filter, GString *out, GError **error)
{
	g_autoptr(GPtrArray) tools = usage_tools(usage, filter, error);
	g_autoptr(GPtrArray) kinds = tools ? usage_kinds(usage, filter, error) : NULL;
	UsageLedger ledger;

	if (!kinds || !usage_ledger(usage, filter, &ledger, error))
		return false;
	if (!filter->job && tools->len == 0)
		g_string_append(out, "no calls\n");
	else if (!filter->job)
		append_tools(tools, out);
	if (!filter->tool)
		append_ledger(&ledger, filter->job ? out : g_string_append_c(out, '\n'));
	if (!filter->tool && kinds->len > 0)
		append_kinds(kinds, out);
	return true;
}

static void append_list(const Table *table, const UsageFilter *filter, guint rows, GString *out)
{
	if (rows == 0)
		g_string_append(out, "none\n");
	else
		table_print(table, out);
	if (rows == (guint)filter->limit)
		g_string_append_printf(out, "the latest %u; --limit shows more\n", rows);
}

bool report_calls(Usage *usage, const UsageFilter *filter, GString *out, GError **error)
{
	g_autoptr(GPtrArray) calls = usage_calls(usage, filter, error);
	g_auto(Table) table =
		table_new("llrllllll", STRINGS("time", "tool", "took", "error", "user", "endpoint",
					       "by", "session", "job"));

	for (guint i = 0; calls && i < calls->len; i++) {
		const CallRow *call = calls->pdata[i];

		ROW(&table, moment(call->milliseconds / 1000), word(call->tool),
		    duration((double)call->microseconds / G_USEC_PER_SEC), word(call->error),
		    word(call->user), word(call->endpoint),
		    word(call->by_slave ? "slave" : call->client), word(call->session),
		    word(call->job));
	}
	if (calls)
		append_list(&table, filter, calls->len, out);
	return calls;
}

bool report_errors(Usage *usage, const UsageFilter *filter, GString *out, GError **error)
{
	g_autoptr(GPtrArray) errors = usage_errors(usage, filter, error);
	g_auto(Table) table = table_new(
		"lrlllll", STRINGS("last", "times", "source", "kind", "user", "job", "text"));

	for (guint i = 0; errors && i < errors->len; i++) {
		const ErrorRow *row = errors->pdata[i];

		ROW(&table, moment(row->last), count(row->count), word(row->source),
		    word(row->kind), word(row->user), word(row->job), word(row->text));
	}
	if (errors)
		append_list(&table, filter, errors->len, out);
	return errors;
}

static void add_figure(Table *table, const Figure *figure)
{
	ROW(table, word(figure->name), megabytes(figure->used), megabytes(figure->reserved),
	    figure->limit ? megabytes(figure->limit) : word(""));
}

void report_storage(Storage *storage, GString *out)
{
	Figures figures = storage_figures(storage);
	g_autofree char *folder = path_abbreviate(storage_folder(storage));
	g_autofree char *large = g_format_size(figures.large_limit);
	g_autofree char *disk = g_format_size(figures.disk_free);
	g_auto(Table) table = table_new("lrrr", STRINGS("MB", "used", "reserved", "limit"));

	for (Share share = 0; share < SHARES; share++)
		add_figure(&table, &figures.shares[share]);
	add_figure(&table, &figures.total);
	table_print(&table, out);
	g_string_append_printf(out,
			       "\nIn %s, whose disk has %s free. Nothing large is added past %s.\n",
			       folder, disk, large);
}
