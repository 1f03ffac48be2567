#include "jobs/page.h"

#include "jobs/direct/direct.h"
#include "jobs/journal.h"
#include "jobs/ledger.h"

static char *load_log(Queue *queue, const char *id)
{
	char *log = store_value(queue->store,
				"SELECT group_concat(text, '') FROM"
				" (SELECT text FROM log WHERE job = ? ORDER BY rowid)",
				"s", id);

	return log ? log : g_strdup("");
}

static char *load_text(const Call *call, const Job *job, const char *show)
{
	g_autofree char *heading = g_strdup_printf("changed by %s:\n", ledger_name_commands(job));
	GString *diff;
	gsize own;

	if (g_str_equal(show, "log"))
		return load_log(call->services->queue, job->id);
	if (g_str_equal(show, "journal"))
		return journal_print(call->services->queue->store, job);
	if (g_str_equal(show, "answer"))
		return g_strdup(job->work.progress.answer ? job->work.progress.answer
							  : "(no answer)");
	diff = g_string_new(NULL);
	ledger_append_diff(job, false, 3, diff);
	own = diff->len;
	ledger_append_diff(job, true, 3, diff);
	if (diff->len > own)
		g_string_insert(diff, own, heading);
	return g_string_free(diff->len ? diff : g_string_assign(diff, "(no changes)"), FALSE);
}

/* A text in two parts, of which the second may be too large to copy for each page. */
typedef struct {
	char *first;
	GBytes *second;
} Book;

/* A command's log goes on with its output. */
static Book open_book(const Call *call, const Job *job, const char *show)
{
	Book book = { load_text(call, job, show) };
	const char *outline = job->work.progress.answer;

	if (!job->order.command || !outline || !g_str_equal(show, "log"))
		return book;
	book.second = direct_load_output(call->services->queue, job);
	if (!book.second)
		text_take(&book.first, g_strconcat(book.first,
						   job->work.shell.output_bytes
							   ? "[only this part is still kept]\n"
							   : "",
						   outline, NULL));
	return book;
}

/* A log's page always says where the next one starts, since the log may grow. */
void page_append(const Call *call, const Job *job, const char *show, gsize offset, GString *out)
{
	Book book = open_book(call, job, show);
	g_autofree char *first = book.first;
	g_autoptr(GBytes) second = book.second;
	gsize split = strlen(first), total = split + (second ? g_bytes_get_size(second) : 0);
	bool late = second && offset >= split;
	const char *text = late ? g_bytes_get_data(second, NULL) : first;
	gsize base = late ? split : 0, length = late ? total - split : split;
	gsize start = text_fit(text, length, offset - base);
	gsize size = text_fit(text + start, length - start, call->output_limit - 100);
	const char *line_end = start + size < length ? memrchr(text + start, '\n', size) : NULL;
	gsize end = base + (line_end ? (gsize)(line_end + 1 - text) : start + size);

	g_string_append_len(g_string_append_c(out, '\n'), text + start, end - base - start);
	if (end < total || g_str_equal(show, "log"))
		g_string_append_printf(out, "%s[%s: offset %zu]",
				       out->str[out->len - 1] == '\n' ? "" : "\n",
				       end < total ? "more" : "end", end);
}
