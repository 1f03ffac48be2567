#include "jobs/receipt/receipt.h"

#include "store/blobs.h"

/* A successful change should cost the master about 200 tokens. */
#define INLINE_DIFF_BYTES 400
#define INLINE_DIFF_LINES 40

/* A receipt is asked for again and again, so it never reads a large file. */
#define INLINE_SOURCE_BYTES (1 << 20)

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
	{ "cage", "have the owner mend that, or delegate again with another check" },
	{ "no_change", "name the place with `edit`, or send a hint with continue_job" },
	{ "syntax", "send a hint with continue_job, or delegate a smaller task" },
	{ "conflict", "job_control retry does the task again on the files as they are now" },
	{ "not_applied", "remove the cause" },
	{ "declined", "say what to do instead with continue_job" },
	{ "model_not_loaded", "load the model, then job_control retry" },
	{ "backend", "see to the model server (`geselle doctor`), then job_control retry" },
	{ "agent", "see to the agent (`geselle doctor`), then job_control retry" },
	{ "login", "have the owner log in, then job_control retry" },
	{ "unknown_model",
	  "have the owner correct the slave type's model, then job_control retry" },
	{ "refused", "word the task differently, or do it yourself" },
	{ "context", "split the task, or load the model with a larger context" },
	{ "dependency", "put the earlier job right, then job_control retry on this one" },
	{ "items_failed", "job_control retry runs the failed files again, with `text` as a hint; "
			  "or do them yourself" },
	{ "items_alike",
	  "mend the task or the check; job_control retry goes on with the other files" },
	{ "unreadable", "name other files, or another command" },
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

static void file_clear(void *file)
{
	g_free(((ReceiptFile *)file)->name);
}

static const char *name_fate(const Change *change, bool is_counted, const DiffCount *count)
{
	if (!change->new_hash)
		return "deleted";
	if (!*change->new_hash)
		return "replaced";
	if (S_ISLNK(change_new_mode(change)))
		return "link";
	if (g_strcmp0(change->old_hash, change->new_hash) == 0)
		return change_is_on_site(change) ? "unchanged" : "mode";
	return !is_counted ? "not compared" : count->binary ? "binary" : NULL;
}

GArray *receipt_list_files(const Job *job, const Changes *changes)
{
	g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
	GArray *files = g_array_new(FALSE, TRUE, sizeof(ReceiptFile));

	g_array_set_clear_func(files, file_clear);
	for (guint i = 0; i < changes->len; i++) {
		const Change *change = changes->pdata[i];
		guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, change->path));
		DiffCount count = { 0 };
		bool is_counted = change_count(job->config, change, &count);
		ReceiptFile *file;

		if (!place) {
			place = g_array_set_size(files, files->len + 1)->len;
			g_hash_table_insert(places, change->path, GUINT_TO_POINTER(place));
		}
		file = &g_array_index(files, ReceiptFile, place - 1);
		text_take(&file->name, text_excerpt(job_shorten(job, change->path), 200));
		file->on_site = change_is_on_site(change);
		file->added += count.added;
		file->removed += count.removed;
		file->fate = name_fate(change, is_counted, &count);
		if (changes_find_origin(changes, change))
			file->fate = "moved here";
	}
	return files;
}

const Changes *receipt_find_unapplied(const Job *job)
{
	const Attempt *running = job_has_ended(job) ? NULL : work_current(&job->work);

	return running && running->outcome != ATTEMPT_WON ? running->changes : job->work.held;
}

static bool is_small(const Config *config, const Changes *changes)
{
	gint64 lines = 0, bytes = 0;

	for (guint i = 0; i < changes->len && lines <= INLINE_DIFF_LINES; i++) {
		const Change *change = changes->pdata[i];

		lines += 3 + change->added + change->removed;
		if (!text_is_blank(change->new_hash))
			bytes += blobs_weigh(config->state_dir, change->new_hash);
		if (!text_is_blank(change->old_hash))
			bytes += blobs_weigh(config->state_dir, change->old_hash);
	}
	return lines <= INLINE_DIFF_LINES && bytes <= INLINE_SOURCE_BYTES;
}

static char *print_short_diff(const Job *job, const Changes *changes)
{
	g_autoptr(GString) diff = g_string_new(NULL);

	for (guint i = 0; i < changes->len && (i > 0 || is_small(job->config, changes)); i++) {
		const Change *change = changes->pdata[i];

		change_append_diff(job->config, change, job_shorten(job, change->path), 1, diff);
	}
	return diff->len > 0 && diff->len <= INLINE_DIFF_BYTES ? g_strdup(g_strchomp(diff->str))
							       : NULL;
}

static void add_changes(const Job *job, Receipt *receipt)
{
	g_autoptr(Changes) own = job_list_applied(job, false);
	g_autoptr(Changes) in_place = job_list_applied(job, true);
	g_autoptr(Changes) none = changes_new();
	const Changes *held = job_has_slave(job) ? receipt_find_unapplied(job) : none;

	receipt->applied = receipt_list_files(job, own);
	receipt->by_command = receipt_list_files(job, in_place);
	receipt->held = receipt_list_files(job, held);
	receipt->undone = job->work.undone;
	/* A master knows what it has written itself. */
	if (job->state == JOB_DONE && !job->work.undone && job_asks_model(job))
		receipt->diff = print_short_diff(job, held->len ? held : own);
	receipt->could_write = job_can_write(job);
}

static void add_check(const Job *job, Receipt *receipt)
{
	const Work *work = &job->work;
	const Attempt *running = job_has_ended(job) ? NULL : work_current(work);

	receipt->check = job->order.each ? NULL : job->order.check;
	receipt->check_before = work->check.before;
	receipt->check_now = running && !work->kept ? CHECK_UNKNOWN : work->check.latest;
	receipt->failure = receipt->check_now == CHECK_FAILED ? work->check.lines : NULL;
	receipt->attempts = work->attempts->len;
	receipt->attempt = work->kept;
}

char *receipt_word_advice(const Job *job, const char *advice)
{
	GString *text = g_string_new(advice);

	if (job->caller->terminal) {
		g_string_replace(text, "job_control", "geselle jobs", 0);
		g_string_replace(text, "job_result show=", "geselle jobs ", 0);
		g_string_replace(text, "job_result", "geselle jobs follow", 0);
		g_string_replace(text, "continue_job", "geselle run --continue", 0);
		g_string_replace(text, "`edit`", "--edit", 0);
	}
	return g_string_free(text, FALSE);
}

static const char *next_step(const Job *job, const Standing *standing)
{
	const NextStep *step = job_has_slave(job) ? next_steps : direct_steps;

	if (job->state == JOB_PAUSED && !standing->activity)
		return "job_control resume";
	if (job->state == JOB_PAUSED && job->work.progress.agent.rests_until && !job->paused)
		return "it goes on by itself; job_control resume tries at once";
	if (!job_has_ended(job))
		return "job_result waits for it";
	while (step->reason && g_strcmp0(step->reason, job->work.reason) != 0)
		step++;
	return step->advice;
}

/* Or a master would try for ever what the cage forbids. */
static void explain_cage(GString *out, const Job *job)
{
	g_autofree char *withheld = caller_explain_withheld(job->config, job->caller);

	g_string_append_printf(out,
			       "; it ran in the cage (only the project, .git read-only%s), and %s",
			       job->caller->network ? "" : ", no network",
			       withheld ? withheld : "only the owner can grant more");
}

static char *advise(const Job *job, const Receipt *receipt)
{
	const Standing *standing = receipt->standing;
	bool holds = job_has_ended(job) && receipt->held->len > 0;
	g_autoptr(GString) advice = NULL;

	if (standing->question)
		return g_strdup_printf(
			"a person answers with `geselle jobs confirm %s q%d yes`, or no%s", job->id,
			standing->number,
			job->caller->approve ? "; job_result waits for that" : "");
	if (job->order.parent && job_has_ended(job))
		return g_strdup_printf("see job %s, of which this is one item", job->order.parent);
	if (job->state == JOB_DONE && receipt->items.all > 0 &&
	    receipt->items.by_state[ITEM_SKIPPED] == receipt->items.all)
		return g_strdup(
			"if work is left, give a check that fails until it is done, or none");
	if (job->state == JOB_DONE)
		return holds ? receipt_word_advice(job, "job_control apply, or discard") : NULL;
	advice = g_string_new(next_step(job, standing));
	if (holds && g_strcmp0(job->work.reason, "conflict") != 0)
		g_string_append(advice, "; job_control apply takes the held change as it is");
	if (job_has_ended(job) && receipt->applied->len > 0)
		g_string_append(advice, "; job_control undo takes the edits back");
	if (g_strcmp0(job->work.reason, "exit_status") == 0 &&
	    order_is_caged(&job->order, job->caller))
		explain_cage(advice, job);
	return receipt_word_advice(job, advice->str);
}

static double expect(const Job *job, const Receipt *receipt)
{
	if (job_has_ended(job))
		return 0;
	if (job->order.each)
		return items_estimate_left(&job->work, items_count_abreast(job));
	return MAX(job->work.usual_seconds - (receipt->seconds - job->work.progress.first_second),
		   0);
}

void receipt_make(const Job *job, const Standing *standing, Receipt *receipt)
{
	const Work *work = &job->work;
	const Attempt *kept = work_attempt(work, work->kept);
	bool has_ended = job_has_ended(job);

	*receipt = (Receipt){
		.job = job,
		.state = job->state,
		.reason = has_ended ? work->reason : NULL,
		.cause = has_ended ? work->detail : NULL,
		.standing = standing,
		.warnings = has_ended ? g_strdupv(work->warnings) : NULL,
		.rounds = work->progress.rounds,
		.calls = work->progress.calls,
		.tokens = work->progress.tokens + standing->tokens,
		.seconds = MAX(work->progress.seconds, standing->seconds),
		.model = work->model,
		.answer = has_ended || job->order.command ? work->progress.answer : NULL,
	};
	if (work->held_because && job->state == JOB_DONE && work->held->len > 0)
		strv_add(&receipt->warnings, work->held_because);
	strv_foreach(warning, kept && has_ended ? kept->warnings : NULL)
		strv_add(&receipt->warnings, *warning);
	receipt->items = items_count(work);
	receipt->coverage = work->reading.coverage.read_bytes ? &work->reading.coverage : NULL;
	receipt->expected_seconds = expect(job, receipt);
	add_check(job, receipt);
	add_changes(job, receipt);
	receipt->next = advise(job, receipt);
}

void receipt_clear(Receipt *receipt)
{
	g_clear_pointer(&receipt->applied, g_array_unref);
	g_clear_pointer(&receipt->by_command, g_array_unref);
	g_clear_pointer(&receipt->held, g_array_unref);
	g_free(receipt->diff);
	g_strfreev(receipt->warnings);
	g_free(receipt->next);
}
