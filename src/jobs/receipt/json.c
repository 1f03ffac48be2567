/* A receipt for the dashboard. */
#include "jobs/receipt/receipt.h"

static const char *const results[] = { NULL, "passed", "failed" };

static void add_files(json_object *list, const GArray *files)
{
	for (guint i = 0; i < files->len; i++) {
		const ReceiptFile *file = &g_array_index(files, ReceiptFile, i);
		json_object *entry = json_append_object(list);

		json_set_string(entry, "path", file->name);
		json_set_int(entry, "added", file->added);
		json_set_int(entry, "removed", file->removed);
		json_set_string(entry, "fate", file->fate);
	}
}

static void add_check(const Receipt *receipt, json_object *json)
{
	json_set_string(json, "command", receipt->check);
	json_set_string(json, "before", results[receipt->check_before]);
	json_set_string(json, "now", results[receipt->check_now]);
	json_set_string(json, "output",
			receipt->failure     ? receipt->failure
			: receipt->check_now ? NULL
					     : receipt->job->work.check.baseline.lines);
}

static void add_attempts(const Receipt *receipt, json_object *list)
{
	static const char *const outcomes[] = { "open",	  "won",    "failed",	"empty",
						"repeat", "broken", "unearned", "stopped" };
	const Work *work = &receipt->job->work;

	for (int number = 1; number <= receipt->attempts; number++) {
		const Attempt *attempt = work_attempt(work, number);
		const Attempt *next =
			number < receipt->attempts ? work_attempt(work, number + 1) : NULL;
		g_autoptr(GArray) files = receipt_list_files(receipt->job, attempt->changes);
		json_object *entry = json_append_object(list);

		json_set_int(entry, "number", number);
		json_set_string(entry, "strategy", attempt->strategy);
		json_set_string(entry, "slave",
				number > work->escalation.attempts ? work->escalation.slave : NULL);
		json_set_int(entry, "parent", attempt->parent);
		json_set_string(entry, "outcome", outcomes[attempt->outcome]);
		json_set_bool(entry, "progress", attempt->is_progress);
		json_set_bool(entry, "kept", number == receipt->attempt);
		json_set_string(entry, "cause", attempt->detail);
		json_set_string(entry, "check", results[attempt->check.result]);
		json_set_int(entry, "tokens",
			     (next ? next->first_token : receipt->tokens) - attempt->first_token);
		json_set_double(entry, "seconds",
				(next ? next->first_second : receipt->seconds) -
					attempt->first_second);
		add_files(json_add_array(entry, "files"), files);
	}
}

static void add_items(const Receipt *receipt, json_object *list)
{
	static const char *const states[] = { "waiting", "running", "done", "skipped", "failed" };
	const Job *job = receipt->job;

	for (guint i = 0; i < job->work.items->len; i++) {
		const Item *item = job->work.items->pdata[i];
		json_object *entry = json_append_object(list);

		json_set_string(entry, "path", job_shorten(job, item->path));
		json_set_string(entry, "state", states[item->state]);
		json_set_string(entry, "job", item->job);
		json_set_bool(entry, "escalated", item->escalated);
		json_set_string(entry, "problem",
				item->state == ITEM_FAILED ? item->problem : NULL);
		json_set_double(entry, "seconds", item->seconds);
	}
}

static void add_coverage(const Coverage *coverage, json_object *json)
{
	json_set_int(json, "lines", coverage->lines);
	json_set_int(json, "read", coverage->read_lines);
	json_set_int(json, "folded", coverage->folded_lines);
}

static void add_agent(const AgentUse *use, json_object *json)
{
	json_set_string(json, "name", use->name);
	json_set_string(json, "model", use->model);
	json_set_string(json, "substitute_for", progress_has_substitute(use) ? use->wanted : NULL);
	json_set_int(json, "read", use->read);
	json_set_int(json, "written", use->written);
	json_set_int(json, "threads", use->threads);
}

void receipt_add_json(const Receipt *receipt, json_object *json)
{
	const Work *work = &receipt->job->work;

	if (work->progress.agent.name)
		add_agent(&work->progress.agent, json_add_object(json, "agent"));
	json_set_string(json, "escalated_to", work->escalation.slave);
	json_set_string(json, "model", receipt->model);
	json_set_int(json, "rounds", receipt->rounds);
	json_set_int(json, "calls", receipt->calls);
	json_set_int(json, "changes",
		     receipt->applied->len + receipt->by_command->len + receipt->held->len);
	add_files(json_add_array(json, "applied"), receipt->applied);
	add_files(json_add_array(json, "held"), receipt->held);
	json_set_string(json, "answer", job_has_ended(receipt->job) ? receipt->answer : NULL);
	json_set_string(json, "cause", receipt->cause);
	json_set_strings(json, "warnings", (Strings)receipt->warnings);
	if (receipt->check)
		add_check(receipt, json_add_object(json, "check"));
	json_set_double(json, "expected_seconds", receipt->expected_seconds);
	add_items(receipt, json_add_array(json, "items"));
	if (receipt->coverage)
		add_coverage(receipt->coverage, json_add_object(json, "coverage"));
	add_attempts(receipt, json_add_array(json, "attempts"));
}
