#include "model/ask/verdict.h"

#include "model/calls/channels.h"
#include "model/calls/code.h"
#include "model/calls/formats.h"
#include "model/calls/recover.h"
#include "json/loose.h"

#define ID_LENGTH 9 /* Mistral's templates take no other */
#define MAX_NAME 200

static bool is_text(const GString *text)
{
	return g_utf8_validate_len(text->str, text->len, NULL);
}

/*
 * Several objects in a row are calls that a server ran together, apart from a leading "{}" and an
 * object sent twice.
 */
static bool add_arguments(Message *into, const char *id, const char *name, const char *at)
{
	g_autofree char *last = NULL;

	if (text_is_blank(at))
		at = "{}";
	while (*(at = loose_skip(at))) {
		g_autofree char *arguments = formats_read_arguments(&at);

		if (!arguments || into->calls->len >= MAX_CALLS)
			return false;
		if (g_str_equal(arguments, "{}") && (last || !text_is_blank(at)))
			continue;
		if (g_strcmp0(arguments, last) != 0)
			message_add_call(into, id, name, arguments);
		g_free(last);
		last = g_steal_pointer(&arguments);
	}
	return true;
}

/* The calls that the server recognised. Entries without a name continue the one before. */
static Found take_calls(const Draft *draft, Message *into, Fault *fault)
{
	DraftCall **calls = (DraftCall **)draft->calls->pdata;

	for (guint i = 0; i < draft->calls->len;) {
		const DraftCall *call = calls[i];
		guint whole = into->calls->len;
		g_autoptr(GString) arguments = g_string_new(NULL);
		/* A control token that leaked into the name is no part of it. */
		g_autofree char *name = g_utf8_make_valid(
			call->name->str, MIN(strcspn(call->name->str, "<"), MAX_NAME));

		do
			g_string_append_len(arguments, calls[i]->arguments->str,
					    calls[i]->arguments->len);
		while (++i < draft->calls->len && !calls[i]->name->len && !calls[i]->id);
		if (!call->name->len && text_is_blank(arguments->str))
			continue;
		if (*g_strstrip(name) && is_text(arguments) &&
		    add_arguments(into, call->id, name, arguments->str))
			continue;
		formats_drop_calls(into, whole);
		fault_add_call(fault, whole, name, arguments->str);
	}
	if (into->calls->len)
		return FOUND_CALLS;
	return fault->count ? FOUND_BROKEN : FOUND_NOTHING;
}

static char *copy_unless_blank(const GString *text)
{
	return text_is_blank(text->str) ? NULL : g_strstrip(g_strdup(text->str));
}

/* Moves the calls that `text` holds to `reply`, and reasoning that it begins with to `thought`. */
static Found recover(const Question *question, GString *text, GString *thought, Reply *reply)
{
	g_autoptr(GString) prose = g_string_new(NULL);
	bool is_thought = text == thought;
	Recovery recovery = recover_calls(question, text->str, is_thought, prose, reply->message);

	if (recovery.thought_length && !is_thought) {
		const char *tag = text->str + recovery.thought_length;

		while (!channels_past_thought(--tag))
			;
		g_string_append_len(thought, text->str, tag - text->str);
		g_string_erase(text, 0, recovery.thought_length);
	}
	/* Reasoning is free to try out calls that do not parse. */
	if (is_thought && recovery.found == FOUND_BROKEN)
		return FOUND_NOTHING;
	reply->fault = recovery.fault;
	if (recovery.found == FOUND_CALLS)
		g_string_assign(text, prose->str);
	if (recovery.found == FOUND_DOUBTFUL) {
		reply->doubtful = g_steal_pointer(&reply->message);
		reply->message = message_new("assistant", NULL);
		reply->doubtful->content = is_thought ? NULL : copy_unless_blank(prose);
		reply->doubtful->reasoning = copy_unless_blank(is_thought ? prose : thought);
	}
	return recovery.found;
}

static Found find_calls(const Question *question, const Draft *draft, GString *said,
			GString *thought, Reply *reply)
{
	Message *into = reply->message;
	g_autofree char *content = g_utf8_make_valid(draft->content->str, draft->content->len);
	g_autoptr(Message) unused = message_new("assistant", NULL);
	Found found = take_calls(draft, into, &reply->fault);
	bool readable = channels_split(content, thought, said, found ? unused : into);

	if (found || draft->ending == ENDING_NONE || draft->ending == ENDING_CUT)
		return found;
	if (!readable)
		fault_add_call(&reply->fault, into->calls->len, NULL, NULL);
	if (!readable && !into->calls->len)
		return FOUND_BROKEN;
	if (question->is_code && !into->calls->len && !text_is_blank(said->str))
		return code_take_calls(question, said, thought, into);
	found = into->calls->len ? FOUND_CALLS : recover(question, said, thought, reply);
	if (!found && text_is_blank(said->str) && is_text(draft->reasoning))
		found = recover(question, thought, thought, reply);
	/* Mending bytes that are not text would have changed a value. */
	return found && !is_text(draft->content) ? FOUND_BROKEN : found;
}

static void give_ids(Message *message)
{
	g_auto(GStrv) used = NULL;

	for (guint i = 0; i < message->calls->len; i++) {
		ToolCall *call = message->calls->pdata[i];

		if (!call->id || strlen(call->id) > MAX_NAME || !g_str_is_ascii(call->id) ||
		    strv_has((Strings)used, call->id)) {
			g_free(call->id);
			call->id = text_random(ID_LENGTH);
		}
		strv_add(&used, call->id);
	}
}

/* Only blank lines go from the start: the first line's indentation is part of an answer. */
static char *tidy_content(const Question *question, const char *said)
{
	const char *start = loose_skip(said);
	g_autofree char *word = question->choices ? loose_string(start) : NULL;

	if (word && strv_has(question->choices, word))
		return g_steal_pointer(&word);
	if (!*start)
		return NULL;
	if (question->is_code)
		return g_strdup(said);
	while (start - said > 1 && start[-1] != '\n' && !question->choices)
		start--;
	return g_strchomp(g_strdup(start));
}

static Verdict judge(const Draft *draft, Found found, const Message *message)
{
	if (draft->ending == ENDING_CUT)
		return REPLY_TRUNCATED;
	if (found == FOUND_CALLS || found == FOUND_BROKEN)
		return found == FOUND_CALLS ? REPLY_CALLS : REPLY_GARBLED;
	/* The server saw a call and lost it, so the text is only what led up to that. */
	if (message->content)
		return draft->ending == ENDING_CALLS && !found ? REPLY_GARBLED : REPLY_ANSWER;
	return message->reasoning ? REPLY_REASONING : REPLY_EMPTY;
}

void verdict_reach(const Question *question, const Draft *draft, const Verdict *stopped,
		   Reply *reply)
{
	g_autofree char *reasoning =
		g_utf8_make_valid(draft->reasoning->str, draft->reasoning->len);
	g_autoptr(GString) said = g_string_new(NULL), thought = g_string_new(reasoning);
	Message *message;
	Found found;

	reply->message = message_new("assistant", NULL);
	found = find_calls(question, draft, said, thought, reply);
	message = reply->message;
	message->content = tidy_content(question, said->str);
	message->reasoning = text_is_blank(thought->str) ? NULL : g_strdup(thought->str);
	reply->verdict = stopped ? *stopped : judge(draft, found, message);
	if (reply->verdict != REPLY_CALLS)
		formats_drop_calls(message, 0);
	if (reply->verdict != REPLY_ANSWER && reply->verdict != REPLY_REASONING)
		g_clear_pointer(&reply->doubtful, message_free);
	give_ids(reply->doubtful ? reply->doubtful : message);
}
