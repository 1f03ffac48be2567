#include "model/ask/opening.h"

#include "model/calls/channels.h"
#include "json/loose.h"

/* A fence that names a language closes none, so where ours is open it begins another reply. */
static bool reopens_fence(const char *opening, const char *said)
{
	return g_str_has_prefix(opening, "```") && g_str_has_prefix(said, "```") &&
	       g_ascii_isalpha(said[strspn(said, "`")]);
}

/* A fence or a tag of which only the start has come. */
static bool is_unfinished_mark(const char *said)
{
	return !said[strspn(said, "`")] || (*said == '<' && !strpbrk(said, ">\n"));
}

static void prepend(const char *opening, GString *content)
{
	/* A template that trims its messages has left the last line end for the model to write. */
	if (g_str_has_suffix(opening, "\n") && content->str[0] == '\n')
		g_string_erase(content, 0, 1);
	g_string_prepend(content, opening);
}

bool opening_join(const char *opening, Draft *draft, bool *prepended)
{
	g_autoptr(GString) thought = g_string_new(NULL), said = g_string_new(NULL);
	g_autoptr(Message) addressed = message_new("assistant", NULL);
	g_autofree char *core = g_strstrip(g_strdup(opening));
	const char *start;

	channels_split(draft->content->str, thought, said, addressed);
	start = loose_skip(said->str);
	if (g_str_has_prefix(start, core)) {
		draft->bytes -= MIN(draft->bytes, strlen(core));
		return true;
	}
	if (!draft->ending && (g_str_has_prefix(core, start) || is_unfinished_mark(start)))
		return false;
	/* A reply that goes on from our words cannot begin with reasoning or a call. */
	*prepended = !draft->reasoning->len && !draft->calls->len && !thought->len &&
		     g_str_has_prefix(draft->content->str, said->str) &&
		     !reopens_fence(core, start);
	if (*prepended)
		prepend(opening, draft->content);
	return true;
}

bool opening_withdraw(const char *opening, GString *content)
{
	gsize ticks = strspn(opening, "`"), length = strlen(opening);
	g_autofree char *mark = g_strdup_printf("\n%.*s", (int)ticks, opening);
	const char *fence = ticks >= 3 ? strstr(content->str + length, mark) : NULL;

	if (!fence || !reopens_fence(opening, fence + 1))
		return false;
	g_string_erase(content, 0, length);
	return true;
}
