#include "model/calls/code.h"

#include "model/calls/channels.h"
#include "model/calls/formats.h"
#include "json/loose.h"

#define MAX_TRIES 64 /* a try may read all the text */

static const char *next_line(const char *at)
{
	at = strchrnul(at, '\n');
	return at + (*at != '\0');
}

/* The line after the one at `at`, or after the whole fenced block that it opens. */
static const char *pass_line(const char *at)
{
	const char *mark = *at == '~' ? "~" : "`";
	gsize length = strspn(at, mark);

	while (*(at = next_line(at)) && length >= 3) {
		if (strspn(at, mark) >= length && ends_line(at + strspn(at, mark)))
			return next_line(at);
	}
	return at;
}

/* Some templates open the reasoning in the prompt. */
static void take_thought(GString *text, GString *thought)
{
	for (const char *at = text->str; *at; at = pass_line(at)) {
		const char *end = channels_past_thought(at);

		if (end && ends_line(end)) {
			g_string_append_len(thought, text->str, at - text->str);
			g_string_erase(text, 0, next_line(end) - text->str);
			return;
		}
	}
}

static Found take_marked(GString *text, Message *into)
{
	const char *first = loose_skip(text->str);
	int tries = 0;

	for (const char *line = first; *line && tries < MAX_TRIES; line = pass_line(line)) {
		const char *at = line;
		CallBlock block = BLOCK_NONE;

		while (*at && strchr(FORMAT_STARTS, *at) &&
		       (block = formats_read(&at, into)) == BLOCK_WHOLE)
			at = loose_skip(at);
		if (block == BLOCK_WHOLE && !*at) {
			g_string_truncate(text, line - text->str);
			return FOUND_CALLS;
		}
		formats_drop_calls(into, 0);
		if (block == BLOCK_BROKEN && line == first)
			return FOUND_BROKEN;
		tries += block != BLOCK_NONE || at != line;
	}
	return FOUND_NOTHING;
}

static Found take_bare(const Question *question, GString *text, Message *into)
{
	const char *at = loose_skip(text->str);
	bool known = question->is_tool && formats_read_bare(&at, into) && text_is_blank(at);

	for (guint i = 0; known && i < into->calls->len; i++)
		known = question->is_tool(question->data,
					  ((ToolCall *)into->calls->pdata[i])->name);
	if (!known) {
		formats_drop_calls(into, 0);
		return FOUND_NOTHING;
	}
	g_string_truncate(text, 0);
	return FOUND_CALLS;
}

Found code_take_calls(const Question *question, GString *text, GString *thought, Message *into)
{
	Found found;

	if (!thought->len)
		take_thought(text, thought);
	found = take_marked(text, into);
	return found ? found : take_bare(question, text, into);
}
