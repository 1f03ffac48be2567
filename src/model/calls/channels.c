#include "model/calls/channels.h"

#include "model/calls/formats.h"
#include "json/loose.h"

#define MAX_HEADER 200
#define BODY "<|message|>"

static const struct {
	const char *open, *close;
} thoughts[] = {
	{ "<think>", "</think>" },	     { "<thinking>", "</thinking>" },
	{ "[THINK]", "[/THINK]" },	     { "<|channel>thought", "<channel|>" },
	{ "<seed:think>", "</seed:think>" }, { "<|START_THINKING|>", "<|END_THINKING|>" },
};

/* Tokens that end a message or a turn, which a server should have swallowed. */
static const char *const endings[] = { "<|eom|>",	   "<|eot|>",	 "<|end|>",
				       "<|call|>",	   "<|return|>", "<|im_end|>",
				       "<|eom_id|>",	   "<|eot_id|>", "<end_of_turn>",
				       "<|tool_response>", "<turn|>",	 NULL };

static const char *past_any(const char *at, Strings words)
{
	strv_foreach(word, words) {
		if (strncmp(at, *word, strlen(*word)) == 0)
			return at + strlen(*word);
	}
	return NULL;
}

const char *channels_past_thought(const char *at)
{
	const char *end = NULL;

	for (gsize i = 0; i < G_N_ELEMENTS(thoughts) && !end; i++)
		end = past_any(at, STRINGS(thoughts[i].close));
	return end;
}

/* Muse Glimmer and gpt-oss send a series of messages, each with a header that says to whom. */
static const char *past_header(const char *at)
{
	const char *body;

	at = loose_skip(at);
	if (!past_any(at, STRINGS("to=", "assistant to=", "<|start|>", "<|channel|>", BODY)))
		return NULL;
	body = memmem(at, strnlen(at, MAX_HEADER), BODY, strlen(BODY));
	return body ? body + strlen(BODY) : NULL;
}

static char *recipient_of(const char *header, const char *body)
{
	const char *to = g_strstr_len(header, body - header, "to=");

	if (to)
		return g_strndup(to + 3, strcspn(to + 3, " \n<"));
	return g_strdup(g_strstr_len(header, body - header, "analysis") ? "self" : "user");
}

/* Copies a body, which only the next header or the end of the text ends, and returns its end. */
static const char *copy_body(const char *body, GString *out)
{
	const char *at = body;

	for (; *(at = strchrnul(at, '<')); at++) {
		const char *next = past_any(at, endings);

		if (next && past_header(next))
			break;
	}
	g_string_append_len(g_string_append(out, out->len ? "\n" : ""), body, at - body);
	return at;
}

/* A call is read before its end is looked for, as a file's content may hold any token. */
static const char *read_call(const char *recipient, const char *body, Message *into)
{
	g_autofree char *arguments = NULL;

	body = loose_skip(body);
	if (formats_read(&body, into) == BLOCK_WHOLE)
		return body;
	arguments = formats_read_arguments(&body);
	if (!arguments || !*recipient || into->calls->len >= MAX_CALLS)
		return NULL;
	message_add_call(into, NULL, recipient, arguments);
	return body;
}

/* Returns what follows the messages, or NULL for a call that cannot be read. */
static const char *split_messages(const char *at, GString *thought, GString *said, Message *into)
{
	for (const char *body, *next; (body = past_header(at));) {
		g_autofree char *recipient = recipient_of(at, body);

		if (g_str_equal(recipient, "self"))
			at = copy_body(body, thought);
		else if (g_str_equal(recipient, "user"))
			at = copy_body(body, said);
		else if (!(at = read_call(recipient, body, into))) {
			g_string_append(said, body);
			return NULL;
		}
		if ((next = past_any(loose_skip(at), endings)))
			at = next;
	}
	return at;
}

/* Returns what follows a leading block of reasoning. */
static const char *split_thought(const char *text, GString *thought)
{
	const char *start = loose_skip(text);

	for (gsize i = 0; i < G_N_ELEMENTS(thoughts); i++) {
		const char *body = past_any(start, STRINGS(thoughts[i].open)), *end;

		if (!body)
			continue;
		body = loose_skip(body);
		end = strstr(body, thoughts[i].close);
		g_string_append_len(thought, body, end ? end - body : -1);
		return end ? end + strlen(thoughts[i].close) : "";
	}
	return text;
}

static void strip_ending(char *text)
{
	char *last = strrchr(text, '<');
	const char *end = last ? past_any(last, endings) : NULL;

	if (end && text_is_blank(end))
		*last = '\0';
}

bool channels_split(const char *content, GString *thought, GString *said, Message *into)
{
	g_autofree char *text = g_strdup(content);
	const char *rest;

	strip_ending(text);
	rest = split_messages(split_thought(text, thought), thought, said, into);
	if (rest)
		g_string_append(said, rest);
	return rest != NULL;
}
