#include "runners/loop/transcript.h"

#define LOG_EXCERPT 400

void transcript_add(Agent *agent, Message *message)
{
	message_mask(message, agent->call.config->masker);
	g_ptr_array_add(agent->messages, message);
}

void transcript_touch(Agent *agent, guint position)
{
	agent->stored = MIN(agent->stored, position);
	g_array_set_size(agent->loads, MIN(agent->loads->len, position));
	g_ptr_array_set_size(agent->printed, MIN(agent->printed->len, position));
}

void transcript_rewrite(Agent *agent, guint position, const char *content)
{
	Message *message = transcript_at(agent, position);

	text_set(&message->content, content);
	message_mask(message, agent->call.config->masker);
	transcript_touch(agent, position);
}

void transcript_say(Agent *agent, const char *format, ...)
{
	guint last = agent->messages->len - 1;
	g_autofree char *text = TEXT_FORMAT_REST(format);
	g_autofree char *joined = NULL;

	transcript_log(agent, "told", text);
	if (message_is(transcript_at(agent, last), "assistant")) {
		transcript_add(agent, message_new("user", text));
		return;
	}
	joined = g_strconcat(transcript_at(agent, last)->content, "\n\n", text, NULL);
	transcript_rewrite(agent, last, joined);
}

guint transcript_last_reply(const Agent *agent)
{
	for (guint i = agent->messages->len; i-- > 0;) {
		if (message_is(transcript_at(agent, i), "assistant"))
			return i;
	}
	return 0;
}

void transcript_log(Agent *agent, const char *label, const char *text)
{
	g_autofree char *line = mask_excerpt(agent->call.config->masker, text ?: "", LOG_EXCERPT);

	if (!text_is_blank(line))
		g_string_append_printf(agent->log, "  %s: %s\n", label, line);
}

void transcript_stop(Agent *agent, const char *reason, const char *format, ...)
{
	AgentState *state = agent->state;

	if (state->step == STEP_STOPPED)
		return;
	state->step = STEP_STOPPED;
	text_set(&state->reason, reason);
	text_take(&state->detail, TEXT_FORMAT_REST(format));
}

void transcript_forget_files(Agent *agent)
{
	GStrv *rounds = &agent->state->tally.rounds;
	g_auto(GStrv) earlier = g_steal_pointer(rounds);

	/* Reading again what was dropped is no repeat, but the latest results are still there. */
	if (!strv_is_empty((Strings)earlier))
		strv_add(rounds, earlier[g_strv_length(earlier) - 1]);
	g_clear_pointer(&agent->state->tally.results, g_strfreev);
	g_clear_pointer(&agent->state->seen, g_free);
	transcript_load_job_context(agent);
}

static void add_count(void *name, void *count, void *json)
{
	json_set_int(json, name, GPOINTER_TO_INT(count));
}

void transcript_keep_job_context(Agent *agent)
{
	g_autoptr(json_object) counts = json_object_new_object();

	g_hash_table_foreach(agent->job_context.counts, add_count, counts);
	text_set(&agent->state->tally.counts, json_text(counts));
	text_take(&agent->state->seen, seen_print(agent->job_context.seen));
}

void transcript_load_job_context(Agent *agent)
{
	const char *text = agent->state->tally.counts;
	g_autoptr(json_object) counts = json_parse(text ? text : "{}", -1, NULL);

	seen_free(agent->job_context.seen);
	agent->job_context.seen = seen_new(agent->state->seen);
	g_hash_table_remove_all(agent->job_context.counts);
	json_object_object_foreach(counts, name, count)
		g_hash_table_insert(agent->job_context.counts, g_strdup(name),
				    GINT_TO_POINTER(json_object_get_int(count)));
}
