#include "jobs/page.h"

#include "files/pager.h"
#include "jobs/receipt/receipt.h"
#include "jobs/record/journal.h"
#include "jobs/worker/output.h"

static char *load_log(Queue *queue, const char *id)
{
	char *log = store_value(queue->store,
				"SELECT group_concat(text, '') FROM"
				" (SELECT text FROM log WHERE job = ? ORDER BY rowid)",
				"s", id);

	return log ? log : g_strdup("");
}

static void append_diff(const Job *job, const char *heading, const Changes *changes, GString *out)
{
	for (guint i = 0; i < changes->len; i++) {
		const Change *change = changes->pdata[i];

		change_append_diff(job->config, change, job_shorten(job, change->path), 3,
				   g_string_append(out, i == 0 ? heading : ""));
	}
}

static char *print_diff(const Job *job)
{
	g_autoptr(Changes) own = job_list_applied(job, false);
	g_autoptr(Changes) in_place = job_list_applied(job, true);
	GString *diff = g_string_new(NULL);

	append_diff(job, "", own, diff);
	append_diff(job, "changed by commands:\n", in_place, diff);
	append_diff(job, "not applied:\n", receipt_find_unapplied(job), diff);
	return g_string_free(diff->len ? diff : g_string_assign(diff, "(no changes)"), FALSE);
}

static char *load_text(const Call *call, const Job *job, const char *show)
{
	const char *answer = job->work.progress.answer;

	if (g_str_equal(show, "log"))
		return load_log(call->services->queue, job->id);
	if (g_str_equal(show, "journal"))
		return journal_print(call->services->queue->store, job);
	if (g_str_equal(show, "answer"))
		return g_strdup(answer ? answer : "(no answer)");
	return print_diff(job);
}

/* A text in two parts, of which the second may be too large to copy for each page. */
typedef struct {
	char *first;
	GBytes *second;
} JobText;

/* A command's log goes on with its output. */
static JobText open_text(const Call *call, const Job *job, const char *show)
{
	const char *outline = job->work.progress.answer;
	JobText parts;

	if (g_str_equal(show, "output")) {
		parts.second = output_load(call->services->queue, job);
		parts.first = g_strdup(parts.second		       ? ""
				       : job->order.command && outline ? outline
								       : "(no output is kept)");
		return parts;
	}
	parts = (JobText){ load_text(call, job, show) };
	if (!job->order.command || !outline || !g_str_equal(show, "log"))
		return parts;
	parts.second = output_load(call->services->queue, job);
	if (!parts.second)
		text_take(&parts.first, g_strconcat(parts.first,
						    job->work.shell.output_bytes
							    ? "[only this part is still kept]\n"
							    : "",
						    outline, NULL));
	return parts;
}

/* A log's page always says where the next one starts, since the log may grow. */
void page_append(const Call *call, const Job *job, const char *show, gsize offset, GString *out)
{
	JobText parts = open_text(call, job, show);
	g_autofree char *first = parts.first;
	g_autoptr(GBytes) second = parts.second;
	gsize split = strlen(first), total = split + (second ? g_bytes_get_size(second) : 0);
	bool late = second && offset >= split;
	const char *text = late ? g_bytes_get_data(second, NULL) : first;
	gsize base = late ? split : 0, length = late ? total - split : split;
	gsize room = call->output_limit - 100;
	Span page = pager_cut((Span){ text, text + length }, offset - base, room, room);
	gsize end = base + (page.end - text);

	span_append(g_string_append_c(out, '\n'), page);
	if (end < total || g_str_equal(show, "log"))
		g_string_append_printf(out, "%s[%s: offset %zu]",
				       out->str[out->len - 1] == '\n' ? "" : "\n",
				       end < total ? "more" : "end", end);
}

static void add_held(const Job *job, json_object *list)
{
	for (guint i = 0; i < job->work.held->len; i++) {
		const Change *change = job->work.held->pdata[i];
		const char *name = job_shorten(job, change->path);
		g_autoptr(GString) diff = g_string_new(NULL);
		json_object *entry = json_append_object(list);

		change_append_diff(job->config, change, name, 3, diff);
		json_set_string(entry, "name", name);
		json_set_string(entry, "diff", diff->str);
	}
}

void page_add_facts(const Call *call, const Job *job, const char *show, gsize offset)
{
	json_object *facts = call->client->facts;
	JobText parts = open_text(call, job, show);
	g_autofree char *first = parts.first, *rest = NULL;
	g_autoptr(GBytes) second = parts.second;
	g_autoptr(GString) all = g_string_new(first);

	if (second)
		g_string_append_len(all, g_bytes_get_data(second, NULL), g_bytes_get_size(second));
	offset = MIN(offset, all->len);
	rest = g_utf8_make_valid(all->str + offset, all->len - offset);
	json_set_string(facts, "text", rest);
	json_set_int(facts, "end", all->len);
	if (g_str_equal(show, "diff") && job_has_ended(job))
		add_held(job, json_add_array(facts, "held"));
}
