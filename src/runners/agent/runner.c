#include "runners/agent/inside.h"

#include "runners/agent/prompts.h"

#define MAX_MISHAPS 3
#define NOTE_BYTES 8000
#define LISTEN_MICROSECONDS (G_USEC_PER_SEC / 4)

/* A turn's last report on its context comes just before its end, which is worth waiting for. */
#define FULL_GRACE_MICROSECONDS (G_USEC_PER_SEC / 2)

/* clang-format off */
const Record acp_state_record = RECORD(AcpState,
	FIELD(AcpState, state, INT, .max = RUNNER_STOPPED),
	FIELD(AcpState, reason, STRING),
	FIELD(AcpState, detail, STRING),
	FIELD(AcpState, tried_change, BOOL),
	FIELD(AcpState, had_effect, BOOL),
	FIELD(AcpState, seen, STRING),
	FIELD(AcpState, counts, STRING),
	FIELD(AcpState, mishaps, INT),
	FIELD(AcpState, news, STRING),
	FIELD(AcpState, findings, STRING),
	FIELD(AcpState, steered, STRING),
	FIELD(AcpState, thread, STRING),
	FIELD(AcpState, is_briefed, BOOL),
	FIELD(AcpState, is_cut, BOOL),
	FIELD(AcpState, has_worked, BOOL),
	FIELD(AcpState, has_note, BOOL),
	FIELD(AcpState, percent, INT),
	FIELD(AcpState, note, STRING));
/* clang-format on */

/* How a turn leaves the step. */
typedef enum {
	NEXT_TURN,
	NEXT_STEP, /* with a new process, if the job goes on */
	NEXT_JUDGE,
} Next;

static AcpState *state_of(const Runner *runner)
{
	return ((const AcpRunner *)runner)->state;
}

static void append_paragraph(char **slot, const char *text)
{
	text_take(slot, g_strconcat(*slot ?: "", text_is_blank(*slot) ? "" : "\n\n", text, NULL));
}

static Next give_up(AcpRunner *runner, const char *reason, const char *detail)
{
	text_set(&runner->state->reason, reason);
	text_set(&runner->state->detail, detail);
	return NEXT_JUDGE;
}

/* ---- The context ---- */

static const AgentConfig *agent_of(const AcpRunner *runner)
{
	return runner->visit.client->setup.launch.agent;
}

static void measure(AcpRunner *runner)
{
	const AcpClient *client = runner->visit.client;

	if (client->size > 0)
		runner->state->percent = (int)MIN(100.0 * client->used / client->size, 100);
	runner->state->has_worked |= client->deeds > 0;
}

static bool is_full(const AcpRunner *runner)
{
	return runner->state->percent >= agent_of(runner)->handover_percent;
}

static bool is_note_due(const AcpRunner *runner)
{
	const AcpState *state = runner->state;

	return state->has_worked &&
	       (is_full(runner) ||
		(!state->has_note && state->percent >= agent_of(runner)->prepare_percent));
}

/* ---- Within a turn ---- */

/* What was sent counts as delivered only now that the agent has shown that it has it. */
static void note_heard(AcpRunner *runner)
{
	AcpState *state = runner->state;
	RunnerHost *host = runner->runner.host;
	bool is_news = runner->sent_count > 0 || !state->is_briefed;

	state->is_briefed = true;
	g_clear_pointer(&state->findings, g_free);
	if (runner->sent_bytes > 0)
		text_take(&state->news, g_strchug(g_strdup(state->news + runner->sent_bytes)));
	host->progress->untold -= runner->sent_count;
	runner->sent_bytes = runner->sent_count = 0;
	if (is_news)
		host->agent->save(host->data);
}

static void steer(AcpRunner *runner)
{
	const RunnerHost *host = runner->runner.host;
	const char *news = runner->state->news ?: "";
	g_autofree char *text = g_strchug(g_strdup(news + runner->sent_bytes));

	if (text_is_blank(text) || !runner->visit.client->can_steer ||
	    !acp_turn_steer(runner->visit.client, text))
		return;
	runner->sent_bytes = strlen(news);
	runner->sent_count = host->progress->untold;
	append_paragraph(&runner->state->steered, text);
	acp_keep_message(runner, message_new("user", text));
	acp_visit_log(&runner->visit, "steered in mid-turn");
	note_heard(runner);
}

static bool tend(void *visit)
{
	AcpRunner *runner = (AcpRunner *)((char *)visit - offsetof(AcpRunner, visit));
	const RunnerHost *host = runner->runner.host;
	gint64 now = g_get_monotonic_time();

	if (runner->wants_note)
		return true;
	if (runner->visit.client->has_stirred)
		note_heard(runner);
	if (now >= runner->next_listen) {
		runner->next_listen = now + LISTEN_MICROSECONDS;
		host->agent->listen(host->data);
		/* A message that came after a pause must find the job paused. */
		if (!runner->visit.client->setup.may_go_on(visit))
			return false;
		steer(runner);
		if (host->log->len > 0)
			host->agent->save(host->data);
	}
	measure(runner);
	runner->full_since = is_note_due(runner) ? runner->full_since ?: now : 0;
	return !runner->full_since || now < runner->full_since + FULL_GRACE_MICROSECONDS;
}

/* ---- Threads ---- */

static bool open_thread(AcpRunner *runner, GError **error)
{
	AcpState *state = runner->state;
	const RunnerHost *host = runner->runner.host;

	if (!acp_thread_open(runner->visit.client, error))
		return false;
	/* A first thread may hand over at once. A later one that did so would go round in circles.
	 */
	state->has_worked = !state->note;
	host->progress->agent.threads += state->is_briefed || !host->progress->agent.threads;
	text_set(&state->thread, runner->visit.client->thread);
	state->is_briefed = state->is_cut = state->has_note = false;
	state->percent = runner->visit.client->deeds = 0;
	/* What the thread before was shown, this one has not seen. */
	g_clear_pointer(&state->seen, g_free);
	g_clear_pointer(&state->steered, g_free);
	acp_calls_close(runner);
	acp_calls_open(runner);
	return acp_visit_configure(&runner->visit, error);
}

static bool enter_thread(AcpRunner *runner, GError **error)
{
	const AcpState *state = runner->state;

	if (!state->is_briefed)
		return open_thread(runner, error);
	if (acp_thread_resume(runner->visit.client, state->thread, error))
		return acp_visit_configure(&runner->visit, error);
	if (*error)
		return false;
	acp_visit_log(&runner->visit, "the agent cannot resume its thread, so a new one goes on");
	return open_thread(runner, error);
}

/* ---- Turns ---- */

static bool converse(AcpRunner *runner, const char *prompt, AcpTurn *turn, GError **error)
{
	const RunnerHost *host = runner->runner.host;
	g_autofree char *line = NULL;
	Message *reply;

	acp_keep_message(runner, message_new("user", prompt));
	runner->state->is_cut = true;
	runner->full_since = 0;
	host->agent->save(host->data);
	if (!acp_visit_prompt(&runner->visit, prompt, turn, error))
		return false;
	reply = acp_visit_make_reply(&runner->visit, turn);
	acp_keep_message(runner, reply);
	line = g_strconcat("says: ", reply->content, NULL);
	if (!text_is_blank(reply->content))
		acp_visit_log(&runner->visit, line);
	return true;
}

static const char *last_words(const AcpRunner *runner)
{
	return ((Message *)runner->messages->pdata[runner->messages->len - 1])->content;
}

/* A thread that is too full even for that is left with the note that there is. */
static Next take_note(AcpRunner *runner, GError **error)
{
	AcpState *state = runner->state;
	const RunnerHost *host = runner->runner.host;
	const AcpClient *client = runner->visit.client;
	g_autofree char *line = NULL;
	g_auto(AcpTurn) turn = { 0 };
	const char *note;

	runner->wants_note = true;
	note = converse(runner, ACP_ASK_FOR_NOTE, &turn, error) ? last_words(runner) : "";
	runner->wants_note = false;
	if (runner->visit.is_stopped || client->broken ||
	    (*error && client->fault != ACP_FAULT_OTHER))
		return NEXT_STEP;
	g_clear_error(error);
	if (!text_is_blank(note))
		text_take(&state->note, g_strndup(note, text_fit(note, strlen(note), NOTE_BYTES)));
	state->note = state->note ?: g_strdup("(none)");
	state->has_note = true;
	measure(runner);
	line = g_strdup_printf("%s at %d%% of the context: %s",
			       is_full(runner) ? "to a new thread" : "prepared", state->percent,
			       state->note);
	host->agent->record(host->data, "handover", line);
	return !is_full(runner) || open_thread(runner, error) ? NEXT_TURN : NEXT_STEP;
}

static char *compose(AcpRunner *runner)
{
	const AcpState *state = runner->state;
	const RunnerHost *host = runner->runner.host;
	bool has_words = !text_is_blank(state->news) || state->findings;
	char *prompt = NULL;

	if (!state->is_briefed)
		prompt = acp_prompt_brief(host, state->note);
	else if (state->is_cut || !has_words)
		prompt = acp_prompt_go_on(host, state->steered);
	if (state->findings)
		append_paragraph(&prompt, state->findings);
	if (state->is_briefed && !text_is_blank(state->news))
		append_paragraph(&prompt, state->news);
	runner->sent_bytes = state->news ? strlen(state->news) : 0;
	runner->sent_count = host->progress->untold;
	return prompt;
}

static Next take_ending(AcpRunner *runner, const AcpTurn *turn)
{
	AcpState *state = runner->state;
	const RunnerHost *host = runner->runner.host;

	if (g_str_equal(turn->stop_reason, "cancelled") &&
	    (turn->was_cut || ++state->mishaps <= MAX_MISHAPS))
		return runner->visit.is_stopped || runner->visit.client->broken ? NEXT_STEP
										: NEXT_TURN;
	state->is_cut = false;
	g_clear_pointer(&state->steered, g_free);
	text_set(&host->progress->answer, last_words(runner));
	if (g_str_equal(turn->stop_reason, "cancelled"))
		return give_up(runner, "stalled", "the agent broke its turn off again and again");
	if (g_str_equal(turn->stop_reason, "refusal"))
		return give_up(runner, "refused", "the agent's model refused the task");
	if (g_str_equal(turn->stop_reason, "max_tokens"))
		return give_up(runner, "truncated", "the agent's model ran out of tokens");
	if (g_str_equal(turn->stop_reason, "max_turn_requests"))
		return give_up(runner, "round_limit", "the agent reached its limit of requests");
	state->mishaps = 0;
	state->has_worked = true;
	host->agent->listen(host->data);
	return text_is_blank(state->news) ? NEXT_JUDGE : NEXT_TURN;
}

static Next take_turn(AcpRunner *runner, GError **error)
{
	g_autofree char *prompt = compose(runner);
	g_auto(AcpTurn) turn = { 0 };
	bool has_ended;

	runner->visit.client->has_stirred = false;
	has_ended = converse(runner, prompt, &turn, error);
	if (runner->visit.client->has_stirred)
		note_heard(runner);
	measure(runner);
	return has_ended ? take_ending(runner, &turn) : NEXT_STEP;
}

/* ---- Steps ---- */

static bool is_spent(AcpRunner *runner)
{
	const RunnerHost *host = runner->runner.host;
	int rounds = host->call.config->limits.max_rounds;
	g_autofree char *late = g_strdup_printf("it used all %d seconds", host->timeout_seconds);
	g_autofree char *many = g_strdup_printf("it used all %d rounds", rounds);

	if (runner_seconds_left(host) <= 0)
		give_up(runner, "timeout", late);
	else if (host->progress->rounds - host->progress->first_round >= rounds)
		give_up(runner, "round_limit", many);
	return runner->state->reason;
}

static Next work(AcpRunner *runner, GError **error)
{
	Next next = NEXT_TURN;

	while (next == NEXT_TURN && !is_spent(runner))
		next = runner->state->is_briefed && is_note_due(runner) ? take_note(runner, error)
									: take_turn(runner, error);
	return next;
}

static void step(Runner *base, const char *recalled)
{
	AcpRunner *runner = (AcpRunner *)base;
	AcpState *state = runner->state;
	RunnerHost *host = base->host;
	const AcpTools tools = { host->call.toolbox, host->call.tools,
				 host->master ? FOR_MASTER : FOR_SLAVE, acp_calls_run, runner };
	g_autoptr(GError) error = NULL;
	Next next = NEXT_STEP;
	bool has_begun;

	if (is_spent(runner)) {
		state->state = RUNNER_STOPPED;
		return;
	}
	has_begun = acp_visit_begin(&runner->visit, host, &tools, tend, &error) &&
		    enter_thread(runner, &error);
	if (has_begun)
		next = work(runner, &error);
	if (error && has_begun && runner->visit.client->fault == ACP_FAULT_DIED &&
	    ++state->mishaps <= MAX_MISHAPS) {
		acp_visit_log(&runner->visit, error->message);
		g_clear_error(&error);
	}
	acp_visit_end(&runner->visit, error);
	/* Only now does the workspace hold all that the agent wrote. */
	if (next == NEXT_JUDGE || state->reason)
		state->state = state->reason ? RUNNER_STOPPED : RUNNER_FINISHED;
}

/* ---- The rest of a runner ---- */

static Runner *open_runner(RunnerHost *host, void *state, GPtrArray *messages)
{
	AcpRunner *runner = g_new(AcpRunner, 1);

	*runner = (AcpRunner){ { &acp_runner, host }, state, messages, messages->len };
	acp_calls_open(runner);
	return &runner->runner;
}

static void close_runner(Runner *runner)
{
	acp_calls_close((AcpRunner *)runner);
	g_ptr_array_unref(((AcpRunner *)runner)->messages);
	g_free(runner);
}

static RunnerStatus tell_status(const Runner *runner)
{
	const AcpState *state = state_of(runner);

	return (RunnerStatus){ state->state, state->reason, state->detail, state->tried_change,
			       state->had_effect };
}

static Conversation lend_conversation(Runner *runner)
{
	return (Conversation){ ((AcpRunner *)runner)->messages, &((AcpRunner *)runner)->stored };
}

static void go_on(Runner *runner)
{
	AcpState *state = state_of(runner);

	state->state = RUNNER_READY;
	g_clear_pointer(&state->reason, g_free);
	g_clear_pointer(&state->detail, g_free);
	g_clear_pointer(&runner->host->progress->answer, g_free);
}

static void amend(Runner *runner, const char *text, Strings files)
{
	g_autoptr(GString) news = g_string_new(text);

	acp_prompt_add_files(runner->host, files, news);
	append_paragraph(&runner->host->progress->task, text);
	append_paragraph(&state_of(runner)->news, news->str);
	go_on(runner);
}

static void tell(Runner *runner, const char *text, bool must_act)
{
	text_set(&state_of(runner)->findings, text);
	go_on(runner);
}

static void restart(Runner *runner)
{
	state_of(runner)->mishaps = 0;
	g_clear_pointer(&state_of(runner)->counts, g_free);
	g_hash_table_remove_all(((AcpRunner *)runner)->context.counts);
	go_on(runner);
}

const RunnerType acp_runner = {
	.open = open_runner,
	.close = close_runner,
	.status = tell_status,
	.conversation = lend_conversation,
	.step = step,
	.amend = amend,
	.tell = tell,
	.restart = restart,
};
