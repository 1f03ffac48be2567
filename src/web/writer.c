#include "web/writer.h"

#define SPACES " \t\n\r\f"
#define NO_BREAK_SPACE "\xc2\xa0"
#define SOFT_HYPHEN "\xc2\xad"

/* Characters that may need a backslash within a line, and those that may at its start. */
#define INLINE_MARKS "\\`*_~[]<&|(:"
#define LINE_MARKS "#>-+=*"

void writer_init(Writer *writer, const Masker *masker)
{
	*writer = (Writer){ .out = g_string_new(NULL),
			    .masker = masker,
			    .margin = g_string_new(NULL),
			    .opening = g_string_new(NULL),
			    .line_ends = 1 };
}

void writer_clear(Writer *writer)
{
	if (writer->out)
		g_string_free(writer->out, TRUE);
	g_string_free(writer->margin, TRUE);
	g_string_free(writer->opening, TRUE);
}

static char last_written(const Writer *writer)
{
	return writer->out->len ? writer->out->str[writer->out->len - 1] : '\n';
}

static void start_line(Writer *writer)
{
	GString *out = writer->out, *margin = writer->margin;

	for (int i = 1; out->len && i <= writer->line_ends; i++) {
		g_string_append_c(out, '\n');
		if (i < writer->line_ends)
			g_string_append_len(out, margin->str, writer->shared);
		while (last_written(writer) == ' ')
			g_string_truncate(out, out->len - 1);
	}
	g_string_append_len(out, margin->str, margin->len);
	g_strcanon(margin->str, ">", ' ');
	writer->shared = margin->len;
}

/* Writes what was waiting for text. Returns whether that text will stand first in its line. */
static bool settle(Writer *writer)
{
	bool first = writer->line_ends && !writer->opening->len;

	if (writer->line_ends)
		start_line(writer);
	else if (writer->space)
		g_string_append_c(writer->out, ' ');
	if (writer->opening->len) {
		if (writer->opening->str[0] == '[' && last_written(writer) == '!')
			g_string_insert_c(writer->out, writer->out->len - 1, '\\');
		g_string_append(writer->out, writer->opening->str);
		g_string_truncate(writer->opening, 0);
	}
	writer->line_ends = 0;
	writer->space = writer->fresh = false;
	return first;
}

/* What follows the end of a text is unknown, so there the answer errs towards yes. */
static bool would_be_markup(const Writer *writer, const char *at)
{
	char before = last_written(writer), after = at[1];
	bool alone = before == ' ' && after == ' ';

	switch (*at) {
	case '\\':
		return !g_ascii_isalnum(after);
	case '*':
	case '~':
		return !alone;
	case '_':
		return !alone && !(g_ascii_isalnum(before) && g_ascii_isalnum(after));
	case '[':
	case ']':
		return writer->in_link;
	case '(':
	case ':':
		return before == ']';
	case '<':
		return after != ' ' && after != '=';
	case '&':
		return at[1 + strspn(at + 1, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "#")] == ';';
	case '|':
		return writer->in_table || before == '\n';
	default:
		return true;
	}
}

/* Keeps "# ", "- " or "1. " at the start of a line from beginning a block. */
static const char *guard_line(Writer *writer, const char *text)
{
	gsize digits = strspn(text, G_CSET_DIGITS);
	const char *mark = text + digits;
	bool opens =
		digits ? (*mark == '.' || *mark == ')') && (guchar)mark[1] <= ' '
		       : strchr(LINE_MARKS, *mark) && (*mark == '>' || !g_ascii_isalnum(mark[1]));

	if (!opens)
		return text;
	g_string_append_len(writer->out, text, digits);
	g_string_append_c(writer->out, '\\');
	g_string_append_c(writer->out, *mark);
	return mark + 1;
}

static gsize space_at(const char *text)
{
	if (g_ascii_isspace(*text))
		return 1;
	return strncmp(text, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

static const char *write_word(Writer *writer, const char *at)
{
	while (*at && !space_at(at)) {
		gsize plain = strcspn(at, INLINE_MARKS SPACES "\xc2");

		g_string_append_len(writer->out, at, plain);
		at += plain;
		if (strncmp(at, SOFT_HYPHEN, 2) == 0) {
			at += 2;
		} else if (*at && !space_at(at)) {
			if (*at != '\xc2' && would_be_markup(writer, at))
				g_string_append_c(writer->out, '\\');
			g_string_append_c(writer->out, *at++);
		}
	}
	return at;
}

void writer_text(Writer *writer, const char *text)
{
	/* A secret with a backslash put into it would no longer be recognised. */
	g_autofree char *masked =
		strpbrk(text, INLINE_MARKS) ? mask_text(writer->masker, text) : NULL;

	for (const char *at = masked ? masked : text; *at && !writer_is_full(writer);) {
		gsize space = space_at(at);

		if (space) {
			writer->space = true;
			at += space;
		} else {
			at = write_word(writer, settle(writer) ? guard_line(writer, at) : at);
		}
	}
}

void writer_markup(Writer *writer, const char *markup)
{
	if (writer_is_full(writer))
		return;
	settle(writer);
	g_string_append(writer->out, markup);
}

/* A run of backticks that is longer than any in `text`. */
static char *delimiter_for(const char *text, gsize length)
{
	for (gsize run; (text = strchr(text, '`')); text += run) {
		run = strspn(text, "`");
		length = MAX(length, run + 1);
	}
	return g_strnfill(length, '`');
}

void writer_code(Writer *writer, const char *text)
{
	g_autofree char *code = mask_text(writer->masker, text);
	g_autofree char *ticks = delimiter_for(code, 1);
	const char *pad = ticks[1] ? " " : "";

	writer->space |= g_ascii_isspace(*text);
	if (!*g_strstrip(code) || writer_is_full(writer))
		return;
	/* Two spans that touch would read as one with backticks in it. */
	writer->space |= last_written(writer) == '`' && !writer->opening->len;
	writer_markup(writer, ticks);
	g_string_append(writer->out, pad);
	for (const char *at = code; *at; at++) {
		if (*at == '|' && writer->in_table)
			g_string_append_c(writer->out, '\\');
		if (!g_ascii_isspace(*at) || !g_ascii_isspace(at[1]))
			g_string_append_c(writer->out, g_ascii_isspace(*at) ? ' ' : *at);
	}
	g_string_append(g_string_append(writer->out, pad), ticks);
	writer->space = g_ascii_isspace(text[strlen(text) - 1]);
}

void writer_fence(Writer *writer, const char *text, const char *language)
{
	g_autofree char *code = g_strchomp(g_strdup(text + strspn(text, "\n")));
	g_autofree char *fence = delimiter_for(code, 3);

	if (!*code)
		return;
	writer_break(writer, 2);
	writer_markup(writer, fence);
	g_string_append(writer->out, language ? language : "");
	for (char *rest = code; rest;) {
		const char *line = strsep(&rest, "\n");

		writer->line_ends++;
		if (*line)
			writer_markup(writer, line);
	}
	writer_break(writer, 1);
	writer_markup(writer, fence);
	writer_break(writer, 2);
}

void writer_break(Writer *writer, int count)
{
	if (writer->flat)
		writer->space = true;
	else if (!writer->fresh)
		writer->line_ends = MAX(writer->line_ends, count);
}

gsize writer_open(Writer *writer, const char *mark)
{
	gsize opened = writer->opening->len;

	g_string_append(writer->opening, mark);
	return opened;
}

bool writer_close(Writer *writer, gsize opened, const char *mark)
{
	if (writer->opening->len > opened || writer_is_full(writer)) {
		g_string_truncate(writer->opening, opened);
		return false;
	}
	g_string_append(writer->out, mark);
	return true;
}

gsize writer_indent(Writer *writer, const char *marker)
{
	gsize indented = writer->margin->len;

	writer_break(writer, 1);
	if (!writer->flat) {
		g_string_append(writer->margin, marker);
		writer->fresh = true;
	}
	return indented;
}

void writer_outdent(Writer *writer, gsize indented)
{
	g_string_truncate(writer->margin, indented);
	writer->shared = MIN(writer->shared, indented);
	writer->fresh = writer->shared < indented;
	writer_break(writer, 1);
}
