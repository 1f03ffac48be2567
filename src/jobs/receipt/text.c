/* A receipt in few words, since a master pays for each on every turn. */
#include "jobs/receipt/receipt.h"

#include "model/target.h"

#define SUMMARY_BYTES 300
#define FAILURE_BYTES 500
#define LISTED_FILES 12
#define LISTED_WARNINGS 6
#define LISTED_FAILURES 8
#define PROBLEM_BYTES 120

void receipt_append_head(GString *out, const Job *job)
{
	g_string_append_printf(out, "job %s: %s", job->id, state_name(job->state));
	if (job_has_ended(job) && job->work.reason)
		g_string_append_printf(out, " (%s)", job->work.reason);
}

/* Text that is not ours cannot pass for a line of the receipt. */
static void append_foreign(GString *out, const char *text, gsize limit, const char *rest)
{
	gsize length = strlen(text), kept = text_fit(text, length, limit);
	g_autofree char *shown = g_strndup(text, kept);
	g_autoptr(GRegex) ours = g_regex_new(
		"[\\n\\r]\\K(?=job "
		"\\w+:|(check|warning|work|answer|next|cause|now|question|diff|failure|earlier"
		"|revert|secret|scratch|commands|files|failed|read|expected|agent|escalated):|"
		"(changed|applied) (in|by) |not applied|no file changed|(no )?edits )",
		G_REGEX_RAW, 0, NULL);
	g_autofree char *safe = g_regex_replace_literal(ours, shown, -1, 0, "  ", 0, NULL);

	g_string_append(out, safe);
	if (kept < length)
		g_string_append_printf(out, "… (the rest: job_result show=%s)", rest);
}

static void append_check(GString *out, const Receipt *receipt)
{
	static const char *const before[] = { "", " passed before,", " failed before," };
	static const char *const now[] = { "has not run since", "passes now", "fails now" };
	g_autofree char *command = receipt->check ? text_excerpt(receipt->check, 80) : NULL;

	if (!command || (!job_has_ended(receipt->job) && !receipt->check_before))
		return;
	g_string_append_printf(out, "\ncheck: `%s`%s %s", command, before[receipt->check_before],
			       receipt->check_before || receipt->check_now
				       ? now[receipt->check_now]
				       : "has not run on the files as they are");
	if (receipt->attempts < 2 || !job_has_ended(receipt->job))
		return;
	if (receipt->state == JOB_DONE)
		g_string_append_printf(out, " (attempt %d)", receipt->attempt);
	else
		g_string_append_printf(out, " (%d attempts)", receipt->attempts);
}

static void append_list(GString *out, const GArray *files)
{
	for (guint i = 0; i < MIN(files->len, LISTED_FILES); i++) {
		const ReceiptFile *file = &g_array_index(files, ReceiptFile, i);

		g_string_append_printf(out, "%s %s ", i ? "," : "", file->name);
		if (file->fate)
			g_string_append(out, file->fate);
		else
			g_string_append_printf(out, "+%d -%d", file->added, file->removed);
	}
	if (files->len > LISTED_FILES)
		g_string_append_printf(out, " and %u more", files->len - LISTED_FILES);
}

/* The caller has named these files, and need not read their names again. */
static void append_sum(GString *out, const GArray *files)
{
	int added = 0, removed = 0;

	for (guint i = 0; i < files->len; i++) {
		added += g_array_index(files, ReceiptFile, i).added;
		removed += g_array_index(files, ReceiptFile, i).removed;
	}
	g_string_append_printf(out, " %u file%s +%d -%d", files->len, text_plural(files->len),
			       added, removed);
}

static void append_deed(GString *out, const Job *job, const char *deed, const GArray *files)
{
	g_autofree char *where = path_abbreviate(job->order.cwd ? job->order.cwd : "/");
	bool has_file = files->len == 0;

	for (guint i = 0; i < files->len; i++)
		has_file |= !g_array_index(files, ReceiptFile, i).on_site;
	g_string_append_printf(out, "%s in %s:", deed, has_file ? where : "WordPress");
	(job->order.each ? append_sum : append_list)(out, files);
}

void receipt_append_files(GString *out, const Job *job, const char *deed, const Changes *changes)
{
	g_autoptr(GArray) files = receipt_list_files(job, changes);

	append_deed(out, job, deed, files);
}

static bool has_files(const Receipt *receipt)
{
	return receipt->applied->len + receipt->by_command->len + receipt->held->len > 0;
}

void receipt_append_changes(GString *out, const Receipt *receipt)
{
	const Job *job = receipt->job;
	bool is_in_tree = receipt->applied->len + receipt->by_command->len > 0;

	if (receipt->applied->len > 0)
		append_deed(g_string_append_c(out, '\n'), job, "changed", receipt->applied);
	if (receipt->by_command->len > 0)
		append_list(
			g_string_append(out, "\nchanged by commands (undo restores those named):"),
			receipt->by_command);
	if (receipt->held->len > 0)
		append_deed(g_string_append_c(out, '\n'), job,
			    job_has_ended(job) ? "not applied, but held" : "not applied yet",
			    receipt->held);
	if (receipt->undone)
		g_string_append(out, is_in_tree ? "\nundone in part" : "\nundone");
	else if (!is_in_tree && job->work.shell.untracked > 0 && job_has_slave(job))
		g_string_append(out, "\nno file changed through the file tools");
	else if (!is_in_tree && receipt->could_write && job_has_ended(job) &&
		 (receipt->state != JOB_DONE || receipt->held->len == 0))
		g_string_append_printf(out, "\nno file changed%s",
				       job->order.after	    ? " in this step"
				       : receipt->held->len ? " in the project"
							    : "");
}

static void append_failures(GString *out, const Job *job)
{
	int listed = 0;

	for (guint i = 0; i < job->work.items->len; i++) {
		const Item *item = job->work.items->pdata[i];
		g_autofree char *name = NULL, *problem = NULL;

		if (item->state != ITEM_FAILED || ++listed > LISTED_FAILURES)
			continue;
		name = text_excerpt(job_shorten(job, item->path), 200);
		problem = text_excerpt(item->problem, PROBLEM_BYTES);
		g_string_append_printf(out, "\nfailed: %s (%s): %s", name, item->reason, problem);
	}
	if (listed > LISTED_FAILURES)
		g_string_append_printf(out, "\nfailed: and %d more, which the log names",
				       listed - LISTED_FAILURES);
}

static void append_items(GString *out, const Receipt *receipt)
{
	const ItemCount *items = &receipt->items;
	const int *count = items->by_state;

	if (items->all == 0)
		return;
	g_string_append_printf(out, "\nfiles: %d of %d done", count[ITEM_DONE], items->all);
	if (count[ITEM_DONE] && receipt->job->order.check)
		g_string_append(out, " and checked");
	if (count[ITEM_SKIPPED])
		g_string_append_printf(out, ", %d skipped as %s", count[ITEM_SKIPPED],
				       receipt->job->order.check ? "the check passed already"
								 : "empty");
	if (count[ITEM_FAILED])
		g_string_append_printf(out, ", %d failed", count[ITEM_FAILED]);
	if (job_has_ended(receipt->job) && items->ended < items->all)
		g_string_append_printf(out, ", %d not tried", items->all - items->ended);
	if (job_has_ended(receipt->job))
		append_failures(out, receipt->job);
}

static void append_coverage(GString *out, const Receipt *receipt)
{
	const Coverage *coverage = receipt->coverage;

	if (!coverage)
		return;
	if (!coverage->is_whole)
		g_string_append_printf(out, "\nread: only %d of %d lines, %s", coverage->read_lines,
				       coverage->lines,
				       receipt->job->work.reading.plan == READ_BEST
					       ? "the best matches"
					       : "so the answer is not about the whole");
	else
		g_string_append_printf(out, "\nread: all %d line%s", coverage->lines,
				       text_plural(coverage->lines));
	if (coverage->is_whole && coverage->folded_lines)
		g_string_append_printf(out, "; %d that repeat others but for numbers were folded",
				       coverage->folded_lines);
	if (coverage->left_out)
		g_string_append_printf(out, "; %d binary or unreadable file%s left out",
				       coverage->left_out, text_plural(coverage->left_out));
}

static void append_warnings(GString *out, const Receipt *receipt)
{
	guint count = receipt->warnings ? g_strv_length(receipt->warnings) : 0;

	for (guint i = 0; i < MIN(count, LISTED_WARNINGS); i++) {
		g_autofree char *line = text_excerpt(receipt->warnings[i], 300);

		g_string_append_printf(out, "\nwarning: %s", line);
	}
	if (count > LISTED_WARNINGS)
		g_string_append_printf(out, "\nwarning: and %u more", count - LISTED_WARNINGS);
}

static void append_work(GString *out, const Receipt *receipt)
{
	g_autofree char *time = text_duration(receipt->seconds);
	g_autofree char *name = receipt->model ? target_shorten_name(receipt->model) : NULL;
	g_autofree char *model = name ? text_excerpt(name, 80) : NULL;

	/* Of a reading that went well, a master needs the answer and how much was read. */
	if ((receipt->rounds == 0 && receipt->tokens == 0) ||
	    (receipt->coverage && receipt->state == JOB_DONE && !receipt->job->caller->terminal))
		return;
	g_string_append_printf(
		out, "\nwork: %d round%s, %d tool call%s, %d %stoken%s, %s%s%s", receipt->rounds,
		text_plural(receipt->rounds), receipt->calls, text_plural(receipt->calls),
		receipt->tokens, receipt->job->work.progress.agent.name ? "local " : "",
		text_plural(receipt->tokens), time, model ? ", " : "", model ? model : "");
}

static void append_escalated_items(GString *out, const Job *job)
{
	int count = 0;

	for (guint i = 0; i < job->work.items->len; i++) {
		const Item *item = job->work.items->pdata[i];
		g_autofree char *name = NULL;

		if (!item->escalated || ++count > LISTED_FAILURES)
			continue;
		name = text_excerpt(job_shorten(job, item->path), 200);
		g_string_append_printf(out, "%s %s", count > 1 ? "," : ":", name);
	}
	if (count > LISTED_FAILURES)
		g_string_append_printf(out, " and %d more", count - LISTED_FAILURES);
}

static void append_escalation(GString *out, const Receipt *receipt)
{
	const Job *job = receipt->job;
	const Escalation *escalation = &job->work.escalation;

	if (!escalation->slave)
		return;
	g_string_append_printf(out, "\nescalated: from %s to %s", job->order.slave_type,
			       escalation->slave);
	if (job->order.each) {
		append_escalated_items(out, job);
		return;
	}
	g_string_append_printf(out, " after %d attempt%s (%s)", escalation->attempts,
			       text_plural(escalation->attempts), escalation->reason);
	if (receipt->attempt && has_files(receipt))
		g_string_append_printf(out, "; the change is by %s",
				       receipt->attempt > escalation->attempts
					       ? escalation->slave
					       : job->order.slave_type);
}

static void append_agent(GString *out, const AgentUse *use)
{
	g_autofree char *model = text_excerpt(use->model ?: "no model confirmed", 80);

	if (!use->name)
		return;
	g_string_append_printf(out, "\nagent: %s, %s", use->name, model);
	if (progress_has_substitute(use))
		g_string_append_printf(out, " as a substitute for %s", use->wanted);
	if (use->read + use->written > 0)
		g_string_append_printf(
			out, ", %" G_GINT64_FORMAT " tokens read, %" G_GINT64_FORMAT " written",
			use->read, use->written);
	if (use->threads > 1)
		g_string_append_printf(out, ", %d threads", use->threads);
}

static void append_answer(GString *out, const Receipt *receipt, gsize limit)
{
	if (!text_is_blank(receipt->answer))
		append_foreign(g_string_append(out, "\nanswer: "), receipt->answer, limit,
			       "answer");
}

static void append_cause(GString *out, const Receipt *receipt)
{
	g_autofree char *cause = receipt->cause ? text_excerpt(receipt->cause, 600) : NULL;

	if (cause)
		g_string_append_printf(out, "\ncause: %s", cause);
	if (receipt->failure && receipt->state != JOB_DONE && job_has_ended(receipt->job))
		append_foreign(g_string_append(out, "\nfailure: "), receipt->failure, FAILURE_BYTES,
			       "log");
}

/* Takes `text`. */
static void append_advice(GString *out, const Job *job, char *text)
{
	g_autofree char *taken = text;
	g_autofree char *advice = receipt_word_advice(job, taken);

	g_string_append(out, advice);
}

static void append_revert(GString *out, const Job *job, const Revert *revert)
{
	gint64 left = revert->due - time(NULL);
	g_autofree char *time = text_duration(ABS(left));
	const char *word = job_needs_leave(job) ? " (text: keep)" : "";

	g_string_append_printf(out, "\nrevert: %s%s%s", revert->host ? "on " : "",
			       revert->host ? revert->host : "", revert->host ? ", " : "");
	if (revert->outcome)
		g_string_append(out, revert->outcome);
	else if (left > 0)
		append_advice(out, job,
			      g_strdup_printf(
				      "armed, and runs in %s unless job_control confirm%s arrives",
				      time, word));
	else
		append_advice(out, job,
			      g_strdup_printf("not confirmed, and due since %s; job_control "
					      "confirm%s tells how it went",
					      time, word));
}

static void append_commands(GString *out, const Job *job)
{
	const ShellState *shell = &job->work.shell;

	if ((job->order.command || job->order.output_of) && shell->ending)
		g_string_append_printf(out, "\n%s", shell->ending);
	if (job_has_slave(job) && shell->count > 0)
		g_string_append_printf(out, "\ncommands: %d", shell->count);
	if (job_has_slave(job) && shell->untracked > 0)
		g_string_append_printf(out, "; what %d of them changed is not tracked",
				       shell->untracked);
	strv_foreach(note, shell->notes)
		g_string_append_printf(out, "\n%s", *note);
	for (guint i = 0; i < shell->reverts->len; i++)
		append_revert(out, job, shell->reverts->pdata[i]);
	if (shell->scratch)
		g_string_append_printf(
			out, "\nscratch: %s%s", shell->scratch,
			job_has_slave(job) && job_has_ended(job) ? " (removed with the job)" : "");
}

static void append_output(GString *out, const Job *job)
{
	g_autofree char *text = g_strconcat("\n", job->work.progress.answer, NULL);

	if (!text_is_blank(text))
		append_foreign(g_string_append(out, "\noutput:"), g_strchomp(text), G_MAXSIZE,
			       "log");
	if (job->work.shell.output_bytes)
		append_advice(out, job,
			      g_strdup_printf("\n[all %d bytes: job_result show=log]",
					      job->work.shell.output_bytes));
}

/* Indented, so that they cannot pass for lines of the receipt. */
static void append_details(GString *out, const char *details, gsize limit)
{
	g_autofree char *start = g_strndup(details, limit + 1);
	g_autoptr(GString) text = g_string_new(g_strchomp(start));

	if (text->len > 0)
		g_string_replace(g_string_prepend_c(text, '\n'), "\n", "\n  ", 0);
	append_foreign(out, text->str, limit, "log");
}

void receipt_append_body(GString *out, const Receipt *receipt, const char *chain, gsize limit)
{
	const Standing *standing = receipt->standing;
	const char *state = standing->activity ? standing->activity : standing->question;
	g_autofree char *line = state ? text_excerpt(state, 300) : NULL;
	g_autofree char *expected = text_duration(receipt->expected_seconds);

	if (line)
		g_string_append_printf(out, "\n%s: %s", standing->activity ? "now" : "question",
				       line);
	if (standing->details)
		append_details(out, standing->details, limit / 2);
	if (receipt->expected_seconds >= 1)
		g_string_append_printf(out, "\nexpected: about %s more", expected);
	append_items(out, receipt);
	append_check(out, receipt);
	append_commands(out, receipt->job);
	append_coverage(out, receipt);
	receipt_append_changes(out, receipt);
	append_warnings(out, receipt);
	append_work(out, receipt);
	append_escalation(out, receipt);
	append_agent(out, &receipt->job->work.progress.agent);
	if (receipt->diff)
		g_string_append_printf(out, "\ndiff:\n%s", receipt->diff);
	append_cause(out, receipt);
	g_string_append(out, chain);
	if (receipt->job->order.command)
		append_output(out, receipt->job);
	else
		append_answer(out, receipt,
			      has_files(receipt)
				      ? SUMMARY_BYTES
				      : MAX((gssize)(limit - out->len) - 300, SUMMARY_BYTES));
	if (receipt->next)
		g_string_append_printf(out, "\nnext: %s", receipt->next);
}

char *receipt_print_gist(const Job *job)
{
	GString *out = g_string_new(NULL);
	g_auto(Receipt) receipt = { 0 };
	const Standing none = { 0 };

	receipt_make(job, &none, &receipt);
	receipt_append_head(out, job);
	append_items(out, &receipt);
	append_check(out, &receipt);
	append_commands(out, job);
	append_coverage(out, &receipt);
	receipt_append_changes(out, &receipt);
	append_warnings(out, &receipt);
	append_cause(out, &receipt);
	append_answer(out, &receipt,
		      has_files(&receipt) || job->order.command ? SUMMARY_BYTES
								: 5 * SUMMARY_BYTES);
	return g_string_free(out, FALSE);
}
