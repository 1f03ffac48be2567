#include "json/loose.h"

#include "json/quote.h"
#include "json/raw.h"

#define MAX_DEPTH 32 /* half of what json_parse() takes, since a value is later put into others */
#define WORD G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_+-."
#define GEMMA_QUOTE "<|\"|>"

typedef struct {
	const char *at;
	const char *closer;
	GString *out;
	bool passing; /* only the end is of interest, so the meaning may stay in doubt */
} Scan;

static bool read_value(Scan *scan, int depth);

const char *loose_skip(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

const char *loose_past_comment(const char *text)
{
	const char *end;

	if (text[0] == '/' && text[1] == '/') {
		end = text + strcspn(text, "\n");
		return end - (end[-1] == '\r');
	}
	return text[0] == '/' && text[1] == '*' && (end = strstr(text + 2, "*/")) ? end + 2 : NULL;
}

const char *loose_skip_comments(const char *text)
{
	for (const char *end; (end = loose_past_comment(text = loose_skip(text)));)
		text = end;
	return text;
}

static bool take(Scan *scan, char wanted)
{
	scan->at = loose_skip_comments(scan->at);
	if (*scan->at != wanted)
		return false;
	scan->at++;
	return true;
}

/* The length of the JSON escape at `at`: 0 for none, -1 for half a character. */
static int escape_length(const char *at)
{
	int unit = raw_code_unit(at);

	if (unit < 0)
		return at[1] && strchr("\"\\/bfnrt", at[1]) ? 2 : 0;
	if ((unit & 0xf800) != 0xd800)
		return 6;
	return unit < 0xdc00 && (raw_code_unit(at + 6) & 0xfc00) == 0xdc00 ? 12 : -1;
}

static void append_byte(GString *out, guchar byte)
{
	if (byte == '\n')
		g_string_append(out, "\\n");
	else if (byte < 0x20)
		g_string_append_printf(out, "\\u%04x", byte);
	else if (byte == '"' || byte == '\\')
		g_string_append_c(g_string_append_c(out, '\\'), byte);
	else
		g_string_append_c(out, byte);
}

/*
 * The backslash of an unknown escape, as in "\d+", is meant. Beside one, "\b" is more likely a word
 * boundary than a backspace, and we do not guess.
 */
static bool read_string(Scan *scan, const char *quote)
{
	const char *at = scan->at + strlen(quote);
	bool escapes = !g_str_equal(quote, GEMMA_QUOTE), unknown = false, doubtful = false;

	g_string_append_c(scan->out, '"');
	while (*at && (*at != *quote || strncmp(at, quote, strlen(quote)) != 0)) {
		int length;

		if (*at != '\\' || !escapes) {
			append_byte(scan->out, *at++);
		} else if (scan->passing) {
			at += at[1] ? 2 : 1;
		} else if ((length = escape_length(at)) < 0) {
			return false;
		} else if (length) {
			doubtful |= at[1] == 'b' || at[1] == 'f';
			g_string_append_len(scan->out, at, length);
			at += length;
		} else {
			unknown |= at[1] != '\'';
			at += at[1] == '\'';
			append_byte(scan->out, *at++);
		}
	}
	if (!*at || (unknown && doubtful))
		return false;
	g_string_append_c(scan->out, '"');
	scan->at = at + strlen(quote);
	return true;
}

static const char *quote_at(const char *at)
{
	static const char *const quotes[] = { "\"\"\"", "'''", "\"", "'", GEMMA_QUOTE, NULL };

	strv_foreach(quote, quotes) {
		if (strncmp(at, *quote, strlen(*quote)) == 0)
			return *quote;
	}
	return NULL;
}

/* A constant or a number. One that JSON cannot spell, such as 007 or .5, becomes a string. */
static bool read_word(Scan *scan)
{
	static const char *const constants[][2] = {
		{ "true", "true" }, { "false", "false" }, { "null", "null" }, { "none", "null" }
	};
	const char *word = scan->at;
	gsize length = strspn(word, WORD);

	scan->at += length;
	if (scan->passing)
		return length > 0;
	for (gsize i = 0; i < G_N_ELEMENTS(constants); i++) {
		if (length == strlen(constants[i][0]) &&
		    g_ascii_strncasecmp(word, constants[i][0], length) == 0) {
			g_string_append(scan->out, constants[i][1]);
			return true;
		}
	}
	if (raw_parse(word, length).text)
		g_string_append_len(scan->out, word, length);
	else if (g_ascii_isdigit(word[strspn(word, "+-.")]))
		json_quote(scan->out, word, length);
	else
		return false;
	return true;
}

static bool read_key(Scan *scan)
{
	const char *quote;
	gsize length;

	scan->at = loose_skip_comments(scan->at);
	quote = quote_at(scan->at);
	length = strspn(scan->at, WORD);
	if (length) {
		json_quote(scan->out, scan->at, length);
		scan->at += length;
	} else if (!quote || !read_string(scan, quote)) {
		return false;
	}
	g_string_append_c(scan->out, ':');
	return take(scan, ':');
}

static bool read_brackets(Scan *scan, char open, char close, int depth)
{
	g_string_append_c(scan->out, open);
	for (bool first = true; !take(scan, close); first = false) {
		if (!first) {
			if (scan->closer &&
			    strncmp(scan->at, scan->closer, strlen(scan->closer)) == 0)
				break;
			if (!take(scan, ','))
				return false;
			if (take(scan, close))
				break;
			g_string_append_c(scan->out, ',');
		}
		if ((open == '{' && !read_key(scan)) || !read_value(scan, depth + 1))
			return false;
	}
	g_string_append_c(scan->out, close);
	return true;
}

static bool read_value(Scan *scan, int depth)
{
	const char *quote;

	if (depth > MAX_DEPTH)
		return false;
	if (take(scan, '{'))
		return read_brackets(scan, '{', '}', depth);
	if (take(scan, '['))
		return read_brackets(scan, '[', ']', depth);
	quote = quote_at(scan->at);
	return quote ? read_string(scan, quote) : read_word(scan);
}

bool loose_read(const char **at, const char *closer, GString *out)
{
	Scan scan = { *at, closer, out };

	if (!read_value(&scan, 0))
		return false;
	*at = scan.at;
	return true;
}

const char *loose_past(const char *text)
{
	g_autoptr(GString) passed = g_string_new(NULL);
	Scan scan = { .at = text, .out = passed, .passing = true };

	return read_value(&scan, 0) ? scan.at : NULL;
}

char *loose_copy(const char *text)
{
	GString *out = g_string_new(NULL);

	return g_string_free(out, !text || !loose_read(&text, NULL, out));
}

const char *loose_member(const char *object, const char *key)
{
	g_autoptr(GString) wanted = g_string_new(NULL), found = g_string_new(NULL);
	Scan scan = { .at = object, .out = found };

	if (!object || !take(&scan, '{'))
		return NULL;
	json_quote(wanted, key, -1);
	g_string_append_c(wanted, ':');
	while (read_key(&scan)) {
		if (g_string_equal(found, wanted))
			return loose_skip(scan.at);
		if (!read_value(&scan, 1) || !take(&scan, ','))
			break;
		g_string_truncate(found, 0);
	}
	return NULL;
}

const char *loose_item(const char *array, guint index)
{
	g_autoptr(GString) passed = g_string_new(NULL);
	Scan scan = { .at = array, .out = passed };

	if (!array || !take(&scan, '['))
		return NULL;
	for (; index > 0; index--) {
		if (!read_value(&scan, 1) || !take(&scan, ','))
			return NULL;
	}
	return take(&scan, ']') ? NULL : scan.at;
}

char *loose_string(const char *text)
{
	g_autofree char *strict = loose_copy(text);
	GString *string = raw_decode(raw_of(strict));

	return string ? g_string_free(string, strlen(string->str) != string->len) : NULL;
}
