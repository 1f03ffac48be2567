#include "runners/loop/doubt.h"

#include "runners/loop/transcript.h"

/* For the answer itself, beside any reasoning. */
#define ANSWER_TOKENS 32

static const char *const answers[] = { "yes", "no", NULL };

void doubt_raise(Agent *agent, const Message *meant)
{
	g_autoptr(Message) masked = g_new0(Message, 1);

	record_copy(&message_record, meant, masked);
	message_mask(masked, agent->call.config->masker);
	agent->state->picking = false;
	text_take(&agent->state->doubted, record_print(&message_record, masked));
}

bool doubt_inaction(Agent *agent)
{
	AgentState *state = agent->state;
	const char *text = transcript_at(agent, transcript_last_reply(agent))->content;
	g_autoptr(Message) no_calls = message_new("assistant", NULL);
	bool tried = state->tried_change || state->had_effect || agent->ran_commands ||
		     g_hash_table_contains(agent->job_context.counts, "shell");

	if (!strv_has(agent->call.tools, "shell") || !text || tried || state->asked_to_act ||
	    state->tally.hurried || (agent->progress->calls == 0 && !strstr(text, "```")))
		return false;
	state->asked_to_act = true;
	doubt_raise(agent, no_calls);
	return true;
}

/* NULL when what was stored cannot be read. */
static Message *load_meant(const Agent *agent)
{
	g_autoptr(Message) meant = g_new0(Message, 1);

	if (!record_parse(&message_record, agent->state->doubted, meant, NULL))
		return NULL;
	return g_steal_pointer(&meant);
}

static char *word_question(const Agent *agent)
{
	g_autoptr(Message) meant = load_meant(agent);
	g_auto(GStrv) names = NULL;
	g_autofree char *list = NULL;

	for (guint i = 0; meant && i < meant->calls->len; i++)
		strv_add(&names, ((ToolCall *)meant->calls->pdata[i])->name);
	if (!names)
		return g_strdup(
			"You have run no command and changed no file, and nobody else will. "
			"Does the task ask you to? Reply only yes or no.");
	list = strv_join((Strings)names, " and ");
	return g_strdup_printf("You wrote a call of %s. Should it run now, as written? Reply only "
			       "yes, or no if it was an example or you took it back.",
			       list);
}

void doubt_ask(Agent *agent, Question *question)
{
	g_autofree char *text = word_question(agent);

	g_clear_pointer(&agent->aside, message_free);
	g_clear_pointer(&agent->with_aside, g_ptr_array_unref);
	agent->aside = message_new("user", text);
	agent->with_aside = g_ptr_array_new();
	g_ptr_array_extend(agent->with_aside, agent->messages, NULL, NULL);
	g_ptr_array_add(agent->with_aside, agent->aside);
	question->messages = agent->with_aside;
	question->printed = NULL;
	question->choices = answers;
	question->max_tokens =
		MIN(question->max_tokens, question->max_reasoning_tokens + ANSWER_TOKENS);
}

static bool is_word(const Reply *answer, const char *word)
{
	g_autofree char *text =
		g_strdup(answer->verdict == REPLY_ANSWER ? answer->message->content : "");

	return g_ascii_strcasecmp(g_strstrip(g_strdelimit(text, "`'\"*.!", ' ')), word) == 0;
}

Doubt doubt_settle(Agent *agent, const Reply *answer)
{
	g_autoptr(Message) meant = load_meant(agent);
	g_autofree char *asked = word_question(agent);
	guint position = transcript_last_reply(agent);
	Message *written = transcript_at(agent, position), swap;

	transcript_log(agent, "asked", asked);
	transcript_log(agent, "says", answer->message->content);
	g_clear_pointer(&agent->state->doubted, g_free);
	if (meant && meant->calls->len == 0)
		return is_word(answer, "yes") ? DOUBT_UNDONE : DOUBT_SHOWN;
	if (!meant || !is_word(answer, "yes"))
		return is_word(answer, "no") ? DOUBT_SHOWN : DOUBT_UNCLEAR;
	swap = *written;
	*written = *meant;
	written->round = swap.round;
	swap.round = meant->round;
	*meant = swap;
	transcript_touch(agent, position);
	return DOUBT_MEANT;
}
