#include "jobs/receipt.h"

#include "jobs/audit.h"
#include "jobs/direct/shell.h"
#include "jobs/ledger.h"

/* A successful change should cost the master about 200 tokens. */
#define INLINE_DIFF_BYTES 400
#define SUMMARY_BYTES 300
#define FAILURE_BYTES 500
#define LISTED_FILES 12
#define LISTED_WARNINGS 6

typedef struct {
	const char *reason, *advice;
} NextStep;

static const NextStep next_steps[] = {
	{ "stalled", "send a hint with continue_job, or delegate a smaller task" },
	{ "tool_only", "name what to read in `files`, or send a hint with continue_job" },
	{ "reasoning_only",
	  "delegate a smaller, more concrete task, or lower the slave's reasoning" },
	{ "empty", "delegate again with fewer tool_names, or run `geselle calibrate`" },
	{ "truncated", "use continue_job with a higher max_tokens, or ask for a smaller change" },
	{ "round_limit", "continue_job goes on with new rounds; or split the task" },
	{ "budget", "continue_job goes on with new calls; or split the task" },
	{ "timeout", "continue_job goes on with new time; or split the task" },
	{ "check_failed", "send a hint with continue_job, or delegate a smaller task" },
	{ "model_not_loaded", "load the model, then job_control retry" },
	{ "backend", "see to the model server (`geselle doctor`), then job_control retry" },
	{ "context", "split the task, or load the model with a larger context" },
	{ "dependency", "put the earlier job right, then job_control retry on this one" },
	{ "client_gone", "send the same request again to resume it" },
	{ NULL, "job_control retry goes on with it" },
};

/* The same for a job in which no model works. */
static const NextStep direct_steps[] = {
	{ "exit_status", "correct the cause, and run it again" },
	{ "timeout", "split the work, or have the owner raise shell.timeout_seconds" },
	{ "limit", "have it print or keep less; a file in the project can take its output" },
	{ "interrupted", "it was not run again; look at what it did before you repeat it" },
	{ "declined", "do it another way, or ask the user" },
	{ NULL, "make the call again if it is still wanted" },
};

void receipt_append_head(GString *out, const Job *job)
{
	g_string_append_printf(out, "job %s: %s", job->id, job->state);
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
		"|revert|secret|scratch|commands):|"
		"changed (in|by) |(no )?edits )",
		G_REGEX_RAW, 0, NULL);
	g_autofree char *safe = g_regex_replace_literal(ours, shown, -1, 0, "  ", 0, NULL);

	g_string_append(out, safe);
	if (kept < length)
		g_string_append_printf(out, "… (the rest: job_result show=%s)", rest);
}

static void append_check(GString *out, const Job *job)
{
	static const char *const before[] = { "", " passed before,", " failed before," };
	static const char *const latest[] = { "has not run since", "passes now", "fails now" };
	const CheckState *check = &job->work.check;
	g_autofree char *disk = ledger_digest(job);
	bool current = g_strcmp0(disk, check->disk) == 0;
	g_autofree char *command = job->order.check ? text_excerpt(job->order.check, 80) : NULL;

	if (!command || (!job_has_ended(job) && !check->before))
		return;
	g_string_append_printf(out, "\ncheck: `%s`%s %s", command, before[check->before],
			       check->before || (check->latest && current)
				       ? latest[current ? check->latest : CHECK_UNKNOWN]
				       : "has not run on the files as they are");
}

static void append_count(GString *out, const Job *job, const GArray *spans, const char *path)
{
	DiffCount sum = { 0 };
	const char *fate = NULL;

	for (guint i = 0; i < spans->len; i++) {
		const NetChange *span = &g_array_index(spans, NetChange, i);
		g_autoptr(GBytes) before = NULL;
		g_autoptr(GBytes) after = NULL;
		DiffCount count;

		if (!g_str_equal(span->path, path) ||
		    !ledger_load(job, span, &before, &after, NULL))
			continue;
		count = diff_bytes(path, before, after, 0, NULL);
		sum = (DiffCount){ sum.added + count.added, sum.removed + count.removed,
				   count.binary };
		fate = after ? NULL : span->new_hash ? " replaced" : " deleted";
	}
	if (fate || sum.binary)
		g_string_append(out, fate ? fate : " binary");
	else
		g_string_append_printf(out, " +%d -%d", sum.added, sum.removed);
}

/* Returns whether there were any. */
static bool append_changes(GString *out, const Job *job, bool by_command)
{
	g_autoptr(GArray) spans = ledger_spans(job, by_command);
	g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
	g_autofree char *where = path_abbreviate(job->order.cwd ? job->order.cwd : "/");

	if (spans->len == 0)
		return false;
	if (by_command)
		g_string_append_printf(out, "\nchanged by %s (undo restores those named):",
				       ledger_name_commands(job));
	else
		g_string_append_printf(out, "\nchanged in %s:", where);
	for (guint i = 0; i < spans->len; i++) {
		const char *path = g_array_index(spans, NetChange, i).path;
		g_autofree char *name = NULL;

		if (!g_hash_table_add(listed, (char *)path) ||
		    g_hash_table_size(listed) > LISTED_FILES)
			continue;
		name = text_excerpt(job_shorten(job, path), 200);
		g_string_append_printf(out, "%s %s", i ? "," : "", name);
		append_count(out, job, spans, path);
	}
	if (g_hash_table_size(listed) > LISTED_FILES)
		g_string_append_printf(out, " and %u more",
				       g_hash_table_size(listed) - LISTED_FILES);
	return true;
}

static void append_warnings(GString *out, const Job *job)
{
	g_auto(GStrv) warnings = audit_warnings(job);
	guint count = warnings ? g_strv_length(warnings) : 0;

	for (guint i = 0; i < MIN(count, LISTED_WARNINGS); i++) {
		g_autofree char *line = text_excerpt(warnings[i], 300);

		g_string_append_printf(out, "\nwarning: %s", line);
	}
	if (count > LISTED_WARNINGS)
		g_string_append_printf(out, "\nwarning: and %u more", count - LISTED_WARNINGS);
}

static void append_work(GString *out, const Job *job, const Standing *standing)
{
	const Progress *agent = &job->work.progress;
	int tokens = agent->tokens + standing->tokens;
	g_autofree char *time = text_duration(MAX(agent->seconds, standing->seconds));
	g_autofree char *model = job->work.model ? text_excerpt(job->work.model, 80) : NULL;

	if (agent->rounds == 0 && tokens == 0)
		return;
	g_string_append_printf(out, "\nwork: %d round%s, %d tool call%s, %d token%s, %s%s%s",
			       agent->rounds, text_plural(agent->rounds), agent->calls,
			       text_plural(agent->calls), tokens, text_plural(tokens), time,
			       model ? ", " : "", model ? model : "");
}

static void append_diff(GString *out, const Job *job)
{
	g_autoptr(GString) diff = g_string_new(NULL);

	ledger_append_diff(job, false, 1, diff);
	if (job->work.shell.count > 0)
		ledger_append_diff(job, true, 1, diff);
	if (diff->len > 0 && diff->len <= INLINE_DIFF_BYTES)
		g_string_append_printf(out, "\ndiff:\n%s", g_strchomp(diff->str));
}

static void append_answer(GString *out, const Job *job, gsize limit)
{
	if (!text_is_blank(job->work.progress.answer))
		append_foreign(g_string_append(out, "\nanswer: "), job->work.progress.answer, limit,
			       "answer");
}

static void append_cause(GString *out, const Job *job)
{
	const CheckState *check = &job->work.check;
	g_autofree char *detail = job->work.detail ? text_excerpt(job->work.detail, 600) : NULL;

	if (detail)
		g_string_append_printf(out, "\ncause: %s", detail);
	if (check->latest == CHECK_FAILED)
		append_foreign(g_string_append(out, "\nfailure: "), check->lines, FAILURE_BYTES,
			       "log");
}

static const char *next_step(const Job *job, const Standing *standing)
{
	const NextStep *step = job_has_slave(job) ? next_steps : direct_steps;

	if (job_is(job, "paused") && !standing->activity)
		return "job_control resume";
	if (!job_has_ended(job))
		return "job_result waits for it";
	while (step->reason && g_strcmp0(step->reason, job->work.reason) != 0)
		step++;
	return step->advice;
}

/* Takes `text`, and words it for the command line if the job came from there. */
static void append_advice(GString *out, const Job *job, char *text)
{
	g_autofree char *taken = text;
	g_autoptr(GString) advice = g_string_new(taken);

	if (job->caller->terminal) {
		g_string_replace(advice, "job_control", "geselle jobs", 0);
		g_string_replace(advice, "job_result show=", "geselle jobs ", 0);
		g_string_replace(advice, "job_result", "geselle jobs follow", 0);
		g_string_replace(advice, "continue_job", "geselle run --continue", 0);
	}
	g_string_append(out, advice->str);
}

/* Or a master would try for ever what the cage forbids. */
static void append_cage(GString *out, const Job *job)
{
	g_autofree char *withheld = shell_explain_withheld(job->config, job->caller);

	g_string_append_printf(out,
			       "; it ran in the cage (only the project, .git read-only%s), and %s",
			       job->caller->network ? "" : ", no network",
			       withheld ? withheld : "only the owner can grant more");
}

static void append_outlook(GString *out, const Job *job, const Standing *standing, bool changed)
{
	const char *none = job->work.shell.untracked ? "no tracked edits" : "no edits";
	g_autoptr(GArray) own = ledger_spans(job, false);
	bool undoable = own->len > 0 && job_has_ended(job);

	if (!job->order.command)
		g_string_append_printf(out, "\n%s on disk", changed ? "edits remain" : none);
	if (standing->question)
		g_string_append_printf(
			out,
			"\nnext: a person answers with `geselle jobs confirm %s q%d yes`, or no%s",
			job->id, standing->number,
			job->caller->approve ? "; job_result waits for that" : "");
	else
		append_advice(out, job,
			      g_strconcat("\nnext: ", next_step(job, standing),
					  undoable ? "; job_control undo takes the edits back" : "",
					  NULL));
	if (g_strcmp0(job->work.reason, "exit_status") == 0 &&
	    shell_is_caged(job->caller, &job->order))
		append_cage(out, job);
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

	if (job->order.command && shell->ending)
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

void receipt_append_body(GString *out, const Job *job, const Standing *standing, const char *chain,
			 gsize limit)
{
	g_autofree char *now = standing->activity ? text_excerpt(standing->activity, 300) : NULL;
	g_autofree char *question =
		standing->question ? text_excerpt(standing->question, 300) : NULL;
	bool changed;

	if (now || question)
		g_string_append_printf(out, "\n%s: %s", now ? "now" : "question",
				       now ? now : question);
	if (standing->details)
		append_details(out, standing->details, limit / 2);
	append_check(out, job);
	append_commands(out, job);
	changed = append_changes(out, job, false);
	if (job_has_ended(job)) {
		changed |= append_changes(out, job, true);
		append_warnings(out, job);
	}
	append_work(out, job, standing);
	if (job->work.undone)
		g_string_append(out, changed ? "\nundone in part" : "\nundone");
	else if (job_is(job, "done") && changed)
		append_diff(out, job);
	if (job_has_ended(job) && !job_is(job, "done"))
		append_cause(out, job);
	g_string_append(out, chain);
	if (job->order.command)
		append_output(out, job);
	else if (job_has_ended(job))
		append_answer(out, job,
			      changed ? SUMMARY_BYTES
				      : MAX((gssize)(limit - out->len) - 300, SUMMARY_BYTES));
	if (!job_is(job, "done"))
		append_outlook(out, job, standing, changed);
}

void receipt_append_brief(GString *out, const Job *job)
{
	bool changed;

	receipt_append_head(out, job);
	append_check(out, job);
	append_commands(out, job);
	changed = append_changes(out, job, false);
	append_changes(out, job, true);
	append_warnings(out, job);
	if (job_has_ended(job) && !job_is(job, "done"))
		append_cause(out, job);
	append_answer(out, job, changed || job->order.command ? SUMMARY_BYTES : 5 * SUMMARY_BYTES);
}
