#include "setup/markup.h"

#define BLANKS " \t\r"

void markup_replace(GString *text, gsize start, gsize end, const char *with)
{
	const char *first_end = strchr(text->str, '\n');
	g_autoptr(GString) adapted = g_string_new(with);

	if (first_end && first_end > text->str && first_end[-1] == '\r')
		g_string_replace(adapted, "\n", "\r\n", 0);
	g_string_erase(text, start, end - start);
	g_string_insert(text, start, adapted->str);
}

void markup_add_lines(GString *text, gsize at, const char *lines)
{
	if (at > 0 && text->str[at - 1] != '\n') {
		if (!strchr(text->str + at, '\n'))
			markup_replace(text, text->len, text->len, "\n");
		at += strcspn(text->str + at, "\n") + 1;
	}
	markup_replace(text, at, at, lines);
}

void markup_add_member(GString *text, gsize brace, bool alone, const char *member)
{
	g_autofree char *spaced = g_strconcat(" ", member, alone ? " " : ",", NULL);

	markup_replace(text, brace + 1, brace + 1, spaced);
}

static gsize skip_back(const GString *text, gsize at, const char *set)
{
	while (at > 0 && strchr(set, text->str[at - 1]))
		at--;
	return at;
}

void markup_remove(GString *text, gsize start, gsize end, bool in_braces)
{
	gsize before = skip_back(text, start, BLANKS);
	gsize after = end + strspn(text->str + end, BLANKS);

	if (in_braces && text->str[after] == ',')
		end = after += 1 + strspn(text->str + after + 1, " \t");
	else if (in_braces && text->str[before - 1] == ',')
		start = --before;
	after += strspn(text->str + after, BLANKS);
	if ((before == 0 || text->str[before - 1] == '\n') && strchr("\n", text->str[after])) {
		start = before;
		end = MIN(after + 1, text->len);
	}
	g_string_erase(text, start, end - start);
}
