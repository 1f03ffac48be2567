#include "runners/edit/runner.h"

#include "base/log.h"
#include "code/merge/blocks.h"
#include "runners/edit/place.h"
#include "runners/reasoning.h"
#include "runners/spec.h"

#define ASSUMED_CONTEXT 16384
#define BYTES_PER_TOKEN 2.5 /* on the dense side */
#define CODE_SHARE 0.45	    /* of the context */
#define MAX_SHRINKS 3

/* A reply may be so much longer than the part that it replaces. */
#define SPARE_TOKENS 400

/* clang-format off */
const Record edit_state_record = RECORD(EditState,
	FIELD(EditState, state, INT, .max = RUNNER_STOPPED),
	FIELD(EditState, rounds, STRINGS),
	FIELD(EditState, round, INT),
	FIELD(EditState, written, STRINGS),
	FIELD(EditState, first_message, INT),
	FIELD(EditState, bad, INT),
	FIELD(EditState, shrunk, INT),
	FIELD(EditState, cut_off, BOOL),
	FIELD(EditState, tried_change, BOOL),
	FIELD(EditState, variants, LIST, .record = &variant_record),
	FIELD(EditState, varied, STRING),
	FIELD(EditState, reason, STRING),
	FIELD(EditState, detail, STRING));
/* clang-format on */

typedef struct {
	Runner runner;
	EditState *state;
	GPtrArray *messages;
	guint stored;

	/* Of the round under way, and made again after a restart: */
	Survey *survey;
	Aim aim;
	EditView view;
	Message *verbatim; /* the latest reply, before masking */
} Editor;

static void forget_round(Editor *editor)
{
	g_clear_pointer(&editor->verbatim, message_free);
	g_clear_pointer(&editor->survey, survey_free);
	view_clear(&editor->view);
	editor->view = (EditView){ 0 };
}

static Runner *open_editor(RunnerHost *host, void *state, GPtrArray *messages)
{
	Editor *editor = g_new0(Editor, 1);

	*editor = (Editor){ { &edit_runner, host }, state, messages, messages->len };
	return &editor->runner;
}

static void close_editor(Runner *runner)
{
	Editor *editor = (Editor *)runner;

	forget_round(editor);
	g_ptr_array_unref(editor->messages);
	g_free(editor);
}

static RunnerStatus tell_status(const Runner *runner)
{
	const EditState *state = ((const Editor *)runner)->state;

	return (RunnerStatus){ state->state, state->reason, state->detail, state->tried_change };
}

static Conversation lend_conversation(Runner *runner)
{
	return (Conversation){ ((Editor *)runner)->messages, &((Editor *)runner)->stored };
}

static void stop(Editor *editor, const char *reason, const char *detail)
{
	editor->state->state = RUNNER_STOPPED;
	text_set(&editor->state->reason, reason);
	text_set(&editor->state->detail, detail);
}

static void add_message(Editor *editor, Message *message)
{
	message_mask(message, editor->runner.host->call.config->masker);
	g_ptr_array_add(editor->messages, message);
}

static int context_of(const Editor *editor)
{
	int told = editor->runner.host->context_tokens;

	return (told ? told : ASSUMED_CONTEXT) >> editor->state->shrunk;
}

/* ---- Before a round ---- */

/* An earlier reply of this attempt has seen to that file already. */
static bool is_settled(const Editor *editor, const char *round)
{
	return strv_has((Strings)editor->state->written, round);
}

static void next_round(Editor *editor)
{
	EditState *state = editor->state;

	forget_round(editor);
	state->bad = 0;
	state->first_message = editor->messages->len;
	do
		state->round++;
	while (state->rounds[state->round] && is_settled(editor, state->rounds[state->round]));
	state->state = state->rounds[state->round] ? RUNNER_READY : RUNNER_FINISHED;
}

/* After a restart the files may have changed, and a reply to the older code would undo that. */
static void drop_stale_round(Editor *editor)
{
	EditState *state = editor->state;
	g_autofree char *now =
		mask_text(editor->runner.host->call.config->masker, editor->view.message);

	for (guint i = state->first_message; i < editor->messages->len; i++) {
		if (g_strcmp0(((Message *)editor->messages->pdata[i])->content, now) == 0)
			return;
	}
	state->first_message = editor->messages->len;
	state->state = RUNNER_READY;
}

/* False when there is nothing to ask, and the state says why. */
static bool prepare(Editor *editor)
{
	EditState *state = editor->state;

	if (editor->survey)
		return true;
	editor->survey = survey_new(editor->runner.host);
	if (!state->rounds)
		state->rounds = aim_list_rounds(editor->survey);
	editor->aim = aim_choose(editor->survey, state->rounds[state->round]);
	if (editor->aim.is_moot) {
		next_round(editor);
		return false;
	}
	if (!editor->aim.source) {
		stop(editor, "no_change", "none of the files that may be changed is text");
		return false;
	}
	view_compose(editor->survey, &editor->aim,
		     context_of(editor) * CODE_SHARE * BYTES_PER_TOKEN, &editor->view);
	drop_stale_round(editor);
	if (editor->view.lacks_room)
		stop(editor, "context", "the code to be changed does not fit the model's context");
	return !editor->view.lacks_room;
}

static void open_round(Editor *editor)
{
	const RunnerHost *host = editor->runner.host;

	if (host->slave->system_prompt)
		add_message(editor, message_new("system", host->slave->system_prompt));
	add_message(editor, message_new("user", editor->view.message));
}

/* ---- Asking ---- */

static bool has_other_file(const Editor *editor)
{
	for (guint i = 0; i < editor->view.shown->len; i++) {
		const Source *source = editor->view.shown->pdata[i];

		if (source->editable && source != editor->aim.source)
			return true;
	}
	return false;
}

static void limit_reply(const Editor *editor, Question *question)
{
	const RunnerHost *host = editor->runner.host;
	const Aim *aim = &editor->aim;
	int read = strlen(editor->view.message) / BYTES_PER_TOKEN;
	int cap = runner_reasoning_cap(host->call.config, host->reasoning);
	int thinking = host->variation.reason
			       ? runner_fit_reasoning(host->profile, cap, runner_seconds_left(host))
			       : cap;

	question->max_reasoning_tokens = thinking;
	question->max_tokens = MIN(host->max_tokens, MAX(context_of(editor) - read, SPARE_TOKENS));
	if (aim->form == FORM_PART && host->brief.failure)
		question->max_tokens =
			MIN(question->max_tokens,
			    thinking + SPARE_TOKENS + (int)span_length(aim->text) / 2);
}

static PatchEndKind choose_end(const Aim *aim)
{
	if (aim->head_of)
		return END_AT_BODY;
	if (aim->given.start)
		return END_AT_DEFINITION;
	if (aim->has_sequel)
		return END_AT_LINES;
	return aim_is_new_test(aim) ? END_AT_REPEAT : END_AT_FENCE;
}

/* A body that the model has not seen whole is of no use, whatever head it stands under. */
static Span choose_asked(const Aim *aim)
{
	if (!aim->head_of)
		return aim->text;
	return aim->has_sequel ? span_of(aim->head_of->name) : aim->head_of->head;
}

/* What follows the code is an explanation, unless more files or places are to come. */
static const PatchEnd *find_end(const Editor *editor, PatchEnd *end)
{
	const Aim *aim = &editor->aim;
	bool is_last_round = !editor->state->rounds[editor->state->round + 1];

	if (aim->form == FORM_BLOCKS ||
	    (aim->form != FORM_PART && is_last_round && has_other_file(editor)))
		return NULL;
	*end = patch_expect_end(choose_end(aim), aim->source->name, choose_asked(aim));
	return end;
}

static bool may_vary(const Editor *editor)
{
	const RunnerHost *host = editor->runner.host;

	return host->brief.failure && editor->aim.form == FORM_PART && editor->aim.is_first &&
	       !editor->aim.head_of && !host->variation.reason && !editor->state->rounds[1];
}

static Question make_question(const Editor *editor, GPtrArray *messages)
{
	const RunnerHost *host = editor->runner.host;
	const Variation *variation = &host->variation;
	bool is_free = (variation->seed && !editor->aim.is_first) || editor->state->bad;
	Question question = {
		.messages = messages,
		.opening = variation->reason ? NULL : editor->view.opening,
		.is_code = true,
		.wants_odds = may_vary(editor),
		.seed = is_free ? variation->seed : 0,
		.reasoning = variation->reason ? host->reasoning : "off",
		.reasoning_switch = host->profile->reasoning_switch,
		.temperature = host->slave->temperature,
		.top_p = host->slave->top_p,
		.extra = host->slave->extra,
		.silence_seconds = host->call.config->limits.silence_seconds,
		.cancel = host->call.cancel,
	};

	if (!variation->reason && (is_free || question.temperature < 0))
		question.temperature = is_free ? RUNNER_FREE_TEMPERATURE : 0;
	limit_reply(editor, &question);
	return question;
}

static void log_reply(const Editor *editor, const Reply *reply)
{
	const RunnerHost *host = editor->runner.host;
	const Aim *aim = &editor->aim;
	const char *name = aim->form == FORM_PART && aim->part->definition
				   ? aim->part->definition->name
				   : NULL;
	g_autofree char *time = text_duration(reply->seconds);
	const Message *kept = editor->messages->pdata[editor->messages->len - 1];
	g_autoptr(GString) code = g_string_new(kept->content);

	g_string_append_printf(host->log, "round %d: code for %s%s%s, %d token%s, %s\n",
			       host->progress->rounds, aim->source->name, name ? "#" : "",
			       name ? name : "", reply->tokens, text_plural(reply->tokens), time);
	g_string_replace(code, "\n", "\n  ", 0);
	if (code->len > 0)
		g_string_append_printf(host->log, "  %s\n", g_strchomp(code->str));
	log_line("job %s round %d: code, %d tokens", host->id, host->progress->rounds,
		 reply->tokens);
}

/* The reply was of no use. Only the last attempt argues: for the others, a new one is cheaper. */
static void reject(Editor *editor, const char *reason, const char *problem)
{
	const RunnerHost *host = editor->runner.host;
	g_autofree char *masked = mask_text(host->call.config->masker, problem);
	g_autofree char *line = text_excerpt(masked, 400);
	g_autofree char *correction = g_strdup_printf(
		"Nothing was changed: %s\nReply again, with only the code.", masked);

	g_string_append_printf(host->log, "  not used: %s\n", line);
	editor->state->state = RUNNER_READY;
	if (!host->variation.last ||
	    ++editor->state->bad >= host->call.config->limits.max_bad_rounds)
		stop(editor, reason, line);
	else
		add_message(editor, message_new("user", correction));
}

static void find_variants(Editor *editor, const GArray *odds)
{
	EditState *state = editor->state;

	if (!state->variants)
		state->variants = g_ptr_array_new();
	text_set(&state->varied, editor->aim.source->file.path);
	variants_find(odds, &editor->aim, editor->survey->asked, state->variants);
}

/*
 * An opening that ends within one of the model's tokens throws it off: it goes on at the wrong
 * depth, or stops. Which of the two usual ends suits a model is learnt from that.
 */
static void learn_opening(const Editor *editor, const char *content)
{
	const RunnerHost *host = editor->runner.host;
	const Aim *aim = &editor->aim;
	const char *opening = editor->view.opening, *line;

	if (!aim->given.start || !content || !aim->is_first || editor->state->bad ||
	    host->variation.reason || !g_str_has_prefix(content, opening))
		return;
	line = content + (strrchr(opening, '\n') + 1 - opening);
	line += strspn(line, "\n");
	if ((int)strspn(line, " ") < aim_count_body_spaces(aim))
		host->profile->joins_indent = !host->profile->joins_indent;
}

static void hear(Editor *editor, const Reply *reply)
{
	Progress *progress = editor->runner.host->progress;
	Message *kept = g_new0(Message, 1);

	progress->rounds++;
	progress->tokens += reply->tokens;
	g_clear_pointer(&editor->verbatim, message_free);
	editor->verbatim = g_new0(Message, 1);
	record_copy(&message_record, reply->message, editor->verbatim);
	record_copy(&message_record, reply->message, kept);
	add_message(editor, kept);
	log_reply(editor, reply);
	learn_opening(editor, reply->message->content);
	if (reply->odds && may_vary(editor) && editor->state->bad == 0)
		find_variants(editor, reply->odds);
	editor->state->cut_off = reply->verdict == REPLY_TRUNCATED;
	if (reply->verdict == REPLY_REPEATING)
		reject(editor, "stalled", "the reply repeated itself without end");
	else if (reply->verdict == REPLY_EMPTY)
		reject(editor, "empty", "the reply was empty");
	else if (!kept->content && kept->calls->len == 0 && kept->reasoning)
		reject(editor, "reasoning_only", "the reply was only reasoning");
	else
		editor->state->state = RUNNER_BUSY;
}

static void shrink(Editor *editor)
{
	forget_round(editor);
	editor->state->first_message = editor->messages->len;
	if (++editor->state->shrunk > MAX_SHRINKS)
		stop(editor, "context", "the server finds even the shortened request too long");
}

/* A call that is not answered would be refused by servers, so only the text of a reply goes back.
 */
static GPtrArray *list_messages(const Editor *editor)
{
	GPtrArray *messages = g_ptr_array_new_with_free_func((GDestroyNotify)message_free);

	for (guint i = editor->state->first_message; i < editor->messages->len; i++) {
		const Message *message = editor->messages->pdata[i];

		g_ptr_array_add(messages, message_new(message->role, message->content));
	}
	return messages;
}

static void ask(Editor *editor)
{
	RunnerHost *host = editor->runner.host;
	g_autoptr(GPtrArray) messages = NULL;
	g_auto(Reply) reply = { 0 };
	PatchEnd end = { 0 };
	Question question;
	Asked asked;

	if ((int)editor->messages->len == editor->state->first_message)
		open_round(editor);
	messages = list_messages(editor);
	question = make_question(editor, messages);
	asked = host->ask(host->data, &question, find_end(editor, &end), &reply);
	if (asked == ASK_REPLIED)
		hear(editor, &reply);
	else if (asked == ASK_TOO_LONG)
		shrink(editor);
}

/* ---- After a reply ---- */

static bool is_only_words(const Message *reply)
{
	g_autoptr(GArray) blocks = blocks_find(span_of(reply->content ? reply->content : ""), NULL);

	return reply->calls->len == 0 &&
	       (blocks->len == 0 || g_array_index(blocks, Block, 0).kind == BLOCK_BARE);
}

/* Words in place of code may well say why there is none. */
static void take_words(Editor *editor, const char *words)
{
	RunnerHost *host = editor->runner.host;
	const Source *source = editor->aim.source;
	bool is_one_of_many = editor->state->rounds[1];
	g_autofree char *lack = g_strdup_printf("the model wrote no code for '%s'", source->name);

	text_set(&host->progress->answer, words);
	if (is_one_of_many && !source->file.bytes) {
		stop(editor, "no_change", lack);
		return;
	}
	if (is_one_of_many && !host->brief.check)
		host->warn(host->data, lack);
	next_round(editor);
}

static void place(Editor *editor)
{
	RunnerHost *host = editor->runner.host;
	const Message *stored = editor->messages->pdata[editor->messages->len - 1];
	const Message *reply = editor->verbatim ? editor->verbatim : stored;
	bool cut_off = editor->state->cut_off;
	g_autoptr(GError) error = NULL;

	editor->state->tried_change = true;
	if (place_reply(host, &editor->aim, &editor->view, reply, cut_off, &editor->state->written,
			&error)) {
		next_round(editor);
	} else if (g_cancellable_is_cancelled(host->call.cancel)) {
		return;
	} else if (is_only_words(reply) && !cut_off) {
		take_words(editor, stored->content);
	} else {
		reject(editor, cut_off ? "truncated" : "no_change", error->message);
	}
}

static void step(Runner *runner, const char *recalled)
{
	Editor *editor = (Editor *)runner;
	const RunnerHost *host = runner->host;
	bool has_reply = editor->state->state == RUNNER_BUSY;
	g_autofree char *late = g_strdup_printf("it used all %d seconds", host->timeout_seconds);

	if (!has_reply && runner_seconds_left(host) <= 0)
		stop(editor, "timeout", late);
	else if (prepare(editor))
		(editor->state->state == RUNNER_BUSY ? place : ask)(editor);
}

/* What is written stays, and the rounds begin again on it with the longer task. */
static void amend(Runner *runner, const char *text, Strings files)
{
	Editor *editor = (Editor *)runner;
	Progress *progress = runner->host->progress;
	bool tried_change = editor->state->tried_change;

	text_take(&progress->task, g_strconcat(progress->task, "\n\n", text, NULL));
	forget_round(editor);
	record_clear(&edit_state_record, editor->state);
	*editor->state =
		(EditState){ .first_message = editor->messages->len, .tried_change = tried_change };
}

static char *vary(Runner *runner)
{
	EditState *state = ((Editor *)runner)->state;
	char *line = NULL;

	while (!line && state->variants && state->variants->len > 0) {
		const Variant *variant = state->variants->pdata[state->variants->len - 1];

		if (place_variant(runner->host, state->varied, variant))
			line = g_strdup_printf("line %d as `%s`", variant->line,
					       variant->text + strspn(variant->text, " \t"));
		variants_drop_last(state->variants);
	}
	return line;
}

bool edit_has_aim(const RunnerHost *host)
{
	g_autoptr(Survey) survey = survey_new(host);
	Aim aim = aim_choose(survey, "");

	if (survey->may_lack_file && !host->brief.failure)
		return false;
	if (!aim.source || aim.source->is_listed)
		return aim.source;
	/* Among many files, a guess would change one of them and call that done. */
	return aim.part && aim.part->score >= POINTED_TO && aim.source->language;
}

const RunnerType edit_runner = {
	.open = open_editor,
	.close = close_editor,
	.status = tell_status,
	.conversation = lend_conversation,
	.step = step,
	.amend = amend,
	.vary = vary,
};
