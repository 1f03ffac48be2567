#include "knowledge/front_matter.h"

#define MAX_BYTES 32768
#define MAX_VALUES 200

static const char *next_line(const char *at)
{
	at = strchrnul(at, '\n');
	return *at ? at + 1 : at;
}

static bool is_fence(const char *line, const char *fence)
{
	return strncmp(line, fence, 3) == 0 && strchr("\n", line[3 + strspn(line + 3, " \t")]);
}

static const char *opening_fence(const char *text)
{
	return text + strspn(text, "\n");
}

gsize front_matter_length(const char *text)
{
	const char *fence = opening_fence(text), *line = next_line(fence);

	if (!is_fence(fence, "---") && !is_fence(fence, "+++"))
		return 0;
	for (; *line && line - text < MAX_BYTES; line = next_line(line)) {
		if (is_fence(line, fence) || is_fence(line, "..."))
			return next_line(line) - text;
	}
	return 0;
}

/* Reads a quoted string up to its closing mark. Returns NULL if `at` holds no such thing. */
static const char *read_quoted(const char *at, GString *value)
{
	char quote = *at;

	if (quote != '"' && quote != '\'')
		return NULL;
	for (at++; *at; at++) {
		if (at[0] == (quote == '"' ? '\\' : quote) && (at[1] == quote || at[1] == at[0]))
			at++;
		else if (*at == quote)
			return at + 1;
		g_string_append_c(value, *at);
	}
	return NULL;
}

static void add_items(GStrv *values, const char *at, const char *separators)
{
	for (guint count = 0; *at && count < MAX_VALUES; at += *at != '\0', count++) {
		g_autoptr(GString) value = g_string_new(NULL);
		const char *end;

		at += strspn(at, " \t\n");
		end = read_quoted(at, value);
		/* In `"Heroes" and villains`, the quotes are part of the text. */
		if (!end || !strchr("#,]", end[strspn(end, " \t\n")])) {
			const char *comment = at[0] == '#' ? NULL : strstr(at, " # ");

			end = at + strcspn(at, separators);
			g_string_append_len(g_string_truncate(value, 0), at,
					    (comment ? MIN(comment, end) : end) - at);
		}
		at = end + strcspn(end, separators);
		if (*g_strstrip(g_strdelimit(value->str, "\t\n", ' ')))
			strv_add(values, value->str);
	}
}

static void add_block_list(GStrv *values, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", MAX_VALUES);

	strv_foreach(line, lines) {
		const char *item = *line + strspn(*line, " \t");

		if (item[0] == '-')
			add_items(values, item + 1, "");
	}
}

/* `text` is all that follows a key, with its further lines. */
static void add_value(GStrv *values, char *text, const char *separators)
{
	g_autoptr(GString) folded = g_string_new(NULL);
	bool below = text[strspn(text, " \t")] == '\n';
	char *close = strrchr(g_strstrip(text), ']');

	if (below && text[0] == '-') {
		add_block_list(values, text);
	} else if (text[0] == '[' && close && strchr("#", close[1 + strspn(close + 1, " ")])) {
		*close = '\0';
		add_items(values, text + 1, ",");
	} else if (!strv_has(STRINGS("null", "~"), text)) {
		for (const char *line = strchr("|>", *text) ? next_line(text) : text; *line;
		     line = next_line(line)) {
			line += strspn(line, " \t");
			g_string_append_len(folded, line, next_line(line) - line);
		}
		add_items(values, folded->str, separators);
	}
}

/* What follows the key, if `line` begins with one of `keys`. */
static const char *after_key(const char *line, Strings keys)
{
	strv_foreach(key, keys) {
		const char *rest;

		if (g_ascii_strncasecmp(line, *key, strlen(*key)) != 0)
			continue;
		rest = line + strlen(*key);
		rest += strspn(rest, " \t");
		if (*rest == ':' || *rest == '=')
			return rest + 1;
	}
	return NULL;
}

GStrv front_matter_values(const char *text, Strings keys, const char *separators)
{
	const char *end = text + front_matter_length(text);
	GStrv values = NULL;

	for (const char *line = text, *next; line < end; line = next) {
		const char *start = after_key(line, keys);
		g_autofree char *value = NULL;

		next = next_line(line);
		if (!start)
			continue;
		while (next_line(next) < end && strchr(" \t\n-]", *next))
			next = next_line(next);
		value = g_strndup(start, next - start);
		add_value(&values, value, separators);
	}
	return values;
}
