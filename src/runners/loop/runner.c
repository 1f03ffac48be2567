#include "runners/loop/runner.h"

#include "runners/spec.h"
#include "sites/mention.h"

#define CHECK_REMINDER "`%s` must pass afterwards, and is run for you."

/* Files that nobody asked to be shown are, while they come to no more than this. */
#define UNASKED_BYTES 12000

typedef struct {
	Runner runner;
	Agent agent;
} Loop;

static Agent *agent_of(const Runner *runner)
{
	return &((Loop *)runner)->agent;
}

static void refresh(Runner *runner, bool model_changed)
{
	const RunnerHost *host = runner->host;
	Agent *agent = agent_of(runner);

	if (model_changed)
		g_ptr_array_set_size(agent->printed, 0);
	g_clear_pointer(&agent->changed, g_strfreev);
	for (guint i = 0; i < host->changes->len; i++)
		strv_add(&agent->changed,
			 cage_shorten(host->call.cage, ((Change *)host->changes->pdata[i])->path));
	text_take(&agent->disk, changes_digest(host->changes));
	agent->call.config = host->call.config;
	agent->context_tokens = host->context_tokens;
	agent->ran_commands = host->ran_commands;
	agent->must_change = host->brief.scope || host->brief.failure;
	agent->call.cancel = host->call.cancel;
}

static Runner *open_loop(RunnerHost *host, void *state, GPtrArray *messages)
{
	Loop *loop = g_new0(Loop, 1);
	const char *check = host->brief.check;

	loop->runner = (Runner){ &loop_runner, host };
	loop->agent = (Agent){
		.id = host->id,
		.state = state,
		.progress = host->progress,
		.slave = host->slave,
		.profile = host->profile,
		.call = host->call,
		.job_context = host->context,
		.reasoning = host->reasoning,
		.max_tokens = host->max_tokens,
		.timeout_seconds = host->timeout_seconds,
		.log = host->log,
		.rules = host->brief.rules,
		.reminder = check ? g_strdup_printf(CHECK_REMINDER, check) : NULL,
	};
	agent_open(&loop->agent, messages);
	refresh(&loop->runner, false);
	return &loop->runner;
}

static void close_loop(Runner *runner)
{
	agent_close(agent_of(runner));
	g_free(runner);
}

static RunnerStatus tell_status(const Runner *runner)
{
	static const RunnerState states[] = {
		[STEP_ASK] = RUNNER_READY,
		[STEP_CALL] = RUNNER_BUSY,
		[STEP_ANSWERED] = RUNNER_FINISHED,
		[STEP_STOPPED] = RUNNER_STOPPED,
	};
	const AgentState *state = agent_of(runner)->state;

	return (RunnerStatus){ states[state->step], state->reason, state->detail,
			       state->tried_change, state->had_effect };
}

static Conversation lend_conversation(Runner *runner)
{
	return (Conversation){ agent_of(runner)->messages, &agent_of(runner)->stored };
}

static char *attach(Runner *runner, Strings files)
{
	g_auto(GStrv) cut = NULL;
	char *text = agent_attach(agent_of(runner), files, &cut);
	g_autofree char *names = strv_join((Strings)cut, ", ");
	g_autofree char *warning =
		g_strconcat("the model's context did not hold all of ", names, NULL);

	if (cut)
		runner->host->warn(runner->host->data, warning);
	return text;
}

static bool is_listed(const Cage *cage, Strings files, const char *real)
{
	strv_foreach(file, files) {
		g_auto(FileSpec) spec = { 0 };
		g_autofree char *listed = NULL;

		spec_parse(cage, *file, &spec);
		listed = cage_resolve(cage, spec.path, NULL, NULL);
		if (g_strcmp0(listed, real) == 0)
			return true;
	}
	return false;
}

/* Adds those of `more` that exist and are not in `files` yet, while they fit `room`. */
static void add_files(const Cage *cage, Strings more, gsize room, GStrv *files)
{
	strv_foreach(file, more) {
		g_auto(FileSpec) spec = { 0 };
		g_autofree char *real = NULL;
		struct stat status;

		spec_parse(cage, *file, &spec);
		real = cage_resolve(cage, spec.path, &status, NULL);
		if (!real || (gsize)status.st_size > room || is_listed(cage, (Strings)*files, real))
			continue;
		room -= status.st_size;
		strv_add(files, *file);
	}
}

/* Those that `edit` names, or else those that the task does. */
static void add_items(const RunnerHost *host, GStrv *files)
{
	const Call *call = &host->call;
	Strings given = host->brief.scope ? scope_items(host->brief.scope) : NULL;
	g_auto(GStrv) items = NULL;

	strv_foreach(item, given) {
		if (!strchr(*item, '*'))
			strv_add(&items, *item);
	}
	if (!items)
		items = mention_list(call->config, call->caller, host->progress->task,
				     call->cancel);
	strv_foreach(item, items)
		strv_add(files, *item);
}

static GStrv list_files(const RunnerHost *host)
{
	const Cage *cage = host->call.cage;
	GStrv files = g_strdupv((GStrv)host->brief.files);
	bool uses_files = strv_has(host->call.tools, "cat") ||
			  strv_has(host->call.tools, "write") || strv_has(host->call.tools, "edit");
	g_auto(GStrv) named = uses_files ? spec_find_in(cage, host->progress->task) : NULL;

	if (host->brief.scope)
		add_files(cage, scope_named(host->brief.scope), G_MAXSIZE, &files);
	if (strv_has(host->call.tools, "site_read"))
		add_items(host, &files);
	add_files(cage, (Strings)named, UNASKED_BYTES, &files);
	return files;
}

static void begin(Runner *runner)
{
	const Brief *brief = &runner->host->brief;
	g_auto(GStrv) files = list_files(runner->host);
	g_autofree char *attached = attach(runner, (Strings)files);
	g_autoptr(GString) before = g_string_append(g_string_new(brief->earlier), attached);
	g_autoptr(GString) after = g_string_new(NULL);

	if (brief->failure)
		g_string_printf(after, CHECK_REMINDER " Now it fails:\n%s", brief->check,
				brief->summary);
	agent_begin(agent_of(runner), before->str, after->str);
}

static void ask(Runner *runner)
{
	Agent *agent = agent_of(runner);
	g_auto(Reply) reply = { 0 };
	Question question;
	Asked asked;

	if (!agent_ask(agent, &question))
		return;
	asked = runner->host->ask(runner->host->data, &question, NULL, &reply);
	if (asked == ASK_REPLIED)
		agent_hear(agent, &reply);
	else if (asked == ASK_TOO_LONG)
		agent_overflow(agent, reply.context_tokens);
}

static void step(Runner *runner, const char *recalled)
{
	Agent *agent = agent_of(runner);

	if (agent->messages->len == 0)
		begin(runner);
	else if (agent->state->step == STEP_CALL)
		agent_call(agent, recalled);
	else
		ask(runner);
}

static void amend(Runner *runner, const char *text, Strings files)
{
	Agent *agent = agent_of(runner);
	g_autofree char *attached = attach(runner, agent->messages->len ? files : NULL);

	agent_amend(agent, text, attached);
}

static void tell(Runner *runner, const char *text, bool must_act)
{
	agent_tell(agent_of(runner), text, must_act);
}

static void restart(Runner *runner)
{
	agent_restart(agent_of(runner), false);
}

bool loop_check_fit(RunnerHost *host, AgentState *state, const char *extra, GError **error)
{
	Runner *runner = open_loop(host, state, g_ptr_array_new());
	bool fits = agent_check_fit(agent_of(runner), extra, error);

	close_loop(runner);
	return fits;
}

const RunnerType loop_runner = {
	.open = open_loop,
	.close = close_loop,
	.status = tell_status,
	.conversation = lend_conversation,
	.step = step,
	.amend = amend,
	.tell = tell,
	.restart = restart,
	.refresh = refresh,
};
