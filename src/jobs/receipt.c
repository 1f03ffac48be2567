#include "jobs/receipt.h"

#include "jobs/audit.h"
#include "jobs/ledger.h"

/* A successful change should cost the master about 200 tokens. */
#define INLINE_DIFF_BYTES 400
#define SUMMARY_BYTES 300
#define FAILURE_BYTES 500
#define LISTED_FILES 12
#define LISTED_WARNINGS 6

static const struct {
	const char *reason, *advice;
} next_steps[] = {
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
		"\\w+:|(check|warning|work|answer|next|cause|now|question|diff|failure|earlier):|"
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
		const Span *span = &g_array_index(spans, Span, i);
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
	g_string_append_printf(out, "\nchanged %s%s:", by_command ? "by the check" : "in ",
			       by_command ? " (undo restores those named)" : where);
	for (guint i = 0; i < spans->len; i++) {
		const char *path = g_array_index(spans, Span, i).path;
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
	const AgentState *agent = &job->work.agent;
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
	if (diff->len <= INLINE_DIFF_BYTES)
		g_string_append_printf(out, "\ndiff:\n%s", g_strchomp(diff->str));
}

static void append_answer(GString *out, const Job *job, gsize limit)
{
	if (job->work.agent.answer)
		append_foreign(g_string_append(out, "\nanswer: "), job->work.agent.answer, limit,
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
	if (standing->question)
		return "a person answers with `geselle jobs confirm JOB yes`, or no";
	if (job_is(job, "paused") && !standing->activity)
		return "job_control resume";
	if (!job_has_ended(job))
		return "job_result waits for it";
	for (guint i = 0; i < G_N_ELEMENTS(next_steps); i++) {
		if (g_strcmp0(next_steps[i].reason, job->work.reason) == 0)
			return next_steps[i].advice;
	}
	return "job_control retry goes on with it";
}

static void append_outlook(GString *out, const Job *job, const Standing *standing, bool changed)
{
	g_autoptr(GString) next = g_string_new(next_step(job, standing));

	if (changed && job_has_ended(job))
		g_string_append(next, "; job_control undo takes the edits back");
	if (job->caller->terminal) {
		g_string_replace(next, "job_control", "geselle jobs", 0);
		g_string_replace(next, "job_result", "geselle jobs follow", 0);
		g_string_replace(next, "continue_job", "geselle run --continue", 0);
	}
	g_string_append_printf(out, "\n%s on disk\nnext: %s", changed ? "edits remain" : "no edits",
			       next->str);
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
	append_check(out, job);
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
	if (job_has_ended(job))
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
	changed = append_changes(out, job, false);
	append_changes(out, job, true);
	append_warnings(out, job);
	if (job_has_ended(job) && !job_is(job, "done"))
		append_cause(out, job);
	append_answer(out, job, changed ? SUMMARY_BYTES : 5 * SUMMARY_BYTES);
}
