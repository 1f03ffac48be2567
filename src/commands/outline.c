#include "commands/outline.h"

#include "base/text.h"
#include "commands/digest.h"

#define ERROR_LINE_BYTES 240
#define MARKS_BYTES 120

/* More than any key takes, so that the end of one is never seen without its start. */
#define RECENT_BYTES 16384

#define ERROR_WORDS                                                                                \
	"(?i:\\b(?:err(?:or)?|fatal|fail(?:ed|ure)?|panic|critical|traceback|denied|refused|"      \
	"cannot|not found|no such|segmentation fault|killed|timed out)\\b)|(?:Error|Exception)\\b"

/* A progress bar's every state becomes a line of its own. */
static void unify_line_ends(GString *output)
{
	gsize kept = 0;

	for (gsize i = 0; i < output->len; i++) {
		char byte = output->str[i];

		if (byte != '\r' || output->str[i + 1] != '\n')
			output->str[kept++] = (char)(byte == '\r' || byte == '\0' ? '\n' : byte);
	}
	g_string_truncate(output, kept);
}

/* Masked before and after: colours may split a secret, and a secret may hold what is removed. */
void outline_clean(GString *output, const Masker *masker)
{
	g_autofree char *plain = NULL;
	g_autofree char *valid = NULL;

	mask_apply(masker, output);
	unify_line_ends(output);
	plain = digest_strip(output->str, output->len);
	valid = g_utf8_make_valid(plain, -1);
	mask_apply(masker, g_string_assign(output, valid));
}

/* Where the first `room` bytes end, and where the last begin: at a line's end if one is near. */
static gsize end_of_head(const GString *output, gsize room)
{
	const char *end = memrchr(output->str + room / 2, '\n', room / 2);

	return end ? (gsize)(end + 1 - output->str) : text_fit(output->str, output->len, room);
}

static gsize start_of_tail(const GString *output, gsize room)
{
	const char *end = memchr(output->str + output->len - room, '\n', room / 2);

	return end ? (gsize)(end + 1 - output->str)
		   : text_fit(output->str, output->len, output->len - room);
}

static gsize count_lines(const char *from, const char *to)
{
	gsize count = 0;

	for (; from < to; from++)
		count += *from == '\n';
	return count;
}

static void *compile_error_words(void *unused)
{
	return g_regex_new(ERROR_WORDS, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

/* Sets `line` to the next error line of the text from `*at` to `end`, and moves `*at` past it. */
static bool find_error(const char **at, const char *end, const char **line)
{
	static GOnce once = G_ONCE_INIT;
	g_autoptr(GMatchInfo) match = NULL;
	const char *word, *before, *after;
	int offset;

	if (!g_regex_match_full(g_once(&once, compile_error_words, NULL), *at, end - *at, 0, 0,
				&match, NULL))
		return false;
	g_match_info_fetch_pos(match, 0, &offset, NULL);
	word = *at + offset;
	before = memrchr(*at, '\n', offset);
	after = memchr(word, '\n', end - word);
	*line = before ? before + 1 : *at;
	*at = after ? after : end;
	return true;
}

bool outline_has_trouble(const char *line, gsize length)
{
	const char *found;

	return find_error(&line, line + length, &found);
}

/* Lines that differ only in their numbers are one error, and must not crowd out the others. */
static bool is_new(GHashTable *seen, const char *line)
{
	GString *shape = g_string_new(NULL);

	for (; *line; line++) {
		if (!g_ascii_isdigit(*line))
			g_string_append_c(shape, *line);
	}
	return g_hash_table_add(seen, g_string_free(shape, FALSE));
}

/* The error lines from `at` to `end`, each after its number, within `room` bytes. */
static GString *collect_errors(const char *start, const char *at, const char *end, gsize room)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	GString *errors = g_string_new(NULL);
	gsize number = 1;

	for (const char *line; find_error(&at, end, &line);) {
		g_autofree char *text =
			g_strndup(line, text_fit(line, at - line, ERROR_LINE_BYTES));

		if (!is_new(seen, text))
			continue;
		if (errors->len + strlen(text) > room)
			break;
		number += count_lines(start, line);
		start = line;
		g_string_append_printf(errors, "%zu: %s\n", number, text);
	}
	return errors;
}

char *outline_shorten(const GString *output, gsize limit)
{
	gsize room = MAX(limit, 2 * MARKS_BYTES) - MARKS_BYTES;
	const char *text = output->str, *head, *tail;
	g_autoptr(GString) errors = NULL;
	gsize count;

	if (output->len <= MAX(limit, room))
		return g_strdup(text);
	head = text + end_of_head(output, room / 4);
	tail = text + start_of_tail(output, room * 3 / 8);
	errors = collect_errors(text, head, tail, room * 3 / 8);
	count = MAX(count_lines(head, tail), 1);
	return g_strdup_printf("%.*s%s[%zu line%s left out%s]\n%s%s%s", (int)(head - text), text,
			       head[-1] == '\n' ? "" : "\n", count, text_plural(count),
			       errors->len ? "; errors among them:" : "", errors->str,
			       errors->len ? "[the end:]\n" : "", tail);
}

/* Only whole lines: the rest of a secret may be still to come. */
char *outline_last_line(const GString *output, const Masker *masker)
{
	gsize from = output->len - MIN(output->len, RECENT_BYTES), to = output->len;
	g_autoptr(GString) recent = NULL;
	const char *before;

	while (to > from && output->str[to - 1] != '\n' && output->str[to - 1] != '\r')
		to--;
	recent = g_string_new_len(output->str + from, to - from);
	outline_clean(recent, masker);
	before = strrchr(g_strchomp(recent->str), '\n');
	return text_excerpt(before ? before + 1 : from ? "" : recent->str, 160);
}
