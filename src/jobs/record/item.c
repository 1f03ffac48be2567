#include "jobs/record/item.h"

/* Each further try at one place costs time in every file, and the last ones cost most. */
#define ITEM_ATTEMPTS 4

/* So much of the task after the file's name is worth keeping in the server's cache. */
#define SHARED_BYTES 200

static char *fill(const char *template, const char *name)
{
	GString *text = g_string_new(template);

	g_string_replace(text, ITEM_PLACEHOLDER, name, 0);
	return g_string_free(text, FALSE);
}

static void fill_list(GStrv list, const char *name)
{
	for (; list && *list; list++)
		text_take(list, fill(*list, name));
}

static char *fill_task(const char *template, const char *name)
{
	const char *first = strstr(template, ITEM_PLACEHOLDER);

	if (first && strlen(first) > SHARED_BYTES)
		return g_strdup_printf("%s\n\n" ITEM_PLACEHOLDER " is %s", template, name);
	return fill(template, name);
}

/* Whether every shell and language takes it as it stands, within quotes or without. */
static bool is_plain(const char *name)
{
	for (; *name; name++) {
		if (!g_ascii_isalnum(*name) && !strchr("_./-", *name) && (guchar)*name < 0x80)
			return false;
	}
	return true;
}

/* The length of the placeholder at `at`, with the quotes that hold nothing else; or 0. */
static gsize measure_word(const char *at)
{
	strv_foreach(form, STRINGS(ITEM_PLACEHOLDER, "'" ITEM_PLACEHOLDER "'",
				   "\"" ITEM_PLACEHOLDER "\"")) {
		if (g_str_has_prefix(at, *form))
			return strlen(*form);
	}
	return 0;
}

/* NULL if a placeholder stands in a longer quoted text, which another program may run as code. */
static char *refer_to_variable(const char *check)
{
	g_autoptr(GString) line = g_string_new(NULL);
	char quote = 0;

	for (const char *at = check; *at;) {
		gsize word = quote ? 0 : measure_word(at);
		gsize length = *at == '\\' && quote != '\'' && at[1] ? 2 : 1;

		if (word) {
			g_string_append(line, "\"$" ITEM_VARIABLE "\"");
			at += word;
			continue;
		}
		if (quote ? *at == quote : *at == '\'' || *at == '"')
			quote = (char)(quote ? 0 : *at);
		g_string_append_len(line, at, (gssize)length);
		at += length;
	}
	if (strstr(line->str, ITEM_PLACEHOLDER) || strstr(check, "<<"))
		return NULL;
	return g_string_free(g_steal_pointer(&line), FALSE);
}

static bool fill_check(Order *order, GError **error)
{
	order->may_skip = order->check && strstr(order->check, ITEM_PLACEHOLDER);
	if (!order->may_skip)
		return true;
	text_take(&order->check, is_plain(order->item) ? fill(order->check, order->item)
						       : refer_to_variable(order->check));
	return order->check ||
	       error_set(error, ERR_INVALID,
			 "its name could act as code within the check's quoted text; "
			 "pass " ITEM_PLACEHOLDER " as an argument of its own");
}

Job *item_draft(const Job *parent, const Item *item, GError **error)
{
	const char *name = job_shorten(parent, item->path);
	g_autoptr(Job) job = job_new(parent->config, parent->caller, &parent->order, error);
	Order *order = job ? &job->order : NULL;

	if (!job)
		return NULL;
	text_set(&job->id, item->job);
	text_set(&job->fingerprint, item->job);
	job->handed_out = job->may_queue = true;
	job->work.questions = parent->work.questions;
	job->work.agent.tools = g_strdupv(parent->work.agent.tools);
	order->kind = KIND_DELEGATION;
	order->parent = g_strdup(parent->id);
	g_clear_pointer(&order->each, g_strfreev);
	/* A name that begins with a sign could be taken for an option, or for the home folder. */
	order->item = g_strconcat(strchr("-+@~!=", *name) ? "./" : "", name, NULL);
	if (!order->edit)
		strv_add(&order->edit, ITEM_PLACEHOLDER);
	if (!order->attempts && order->check)
		order->attempts = MIN(ITEM_ATTEMPTS, parent->config->limits.max_attempts);
	fill_list(order->edit, order->item);
	fill_list(order->files, order->item);
	text_take(&order->task, fill_task(parent->work.progress.task, order->item));
	text_set(&job->work.progress.task, order->task);
	return fill_check(order, error) ? g_steal_pointer(&job) : NULL;
}

GStrv item_list_fixed(Strings list)
{
	GStrv fixed = NULL;

	strv_foreach(entry, list) {
		if (!strstr(*entry, ITEM_PLACEHOLDER))
			strv_add(&fixed, *entry);
	}
	return fixed;
}
