#include "files/needle.h"

#include "base/error.h"
#include "base/text.h"

#define MAX_PATTERN_BYTES 4096
#define MATCH_LIMIT 2000000
#define HEAP_LIMIT_KIB 20000
#define MIN_CLUE 2

/* In UTF mode, the JIT of PCRE2 10.46 skips the start of some matches. 10.42 does not. */
#define UTF_OPTIONS (PCRE2_UTF | (PCRE2_MINOR > 42 ? PCRE2_NO_START_OPTIMIZE : 0))

struct Needle {
	pcre2_code *code;
	pcre2_code *clues; /* NULL when there are none */
	pcre2_match_context *limits;
};

static pcre2_code *compile(const char *pattern, guint32 options, GError **error)
{
	PCRE2_UCHAR reason[120];
	PCRE2_SIZE offset;
	int status;
	pcre2_code *code = pcre2_compile((PCRE2_SPTR)pattern, strlen(pattern), options, &status,
					 &offset, NULL);

	if (code) {
		pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
		return code;
	}
	pcre2_get_error_message(status, reason, sizeof reason);
	error_set(error, ERR_INVALID, "the pattern is no regular expression: %s", (char *)reason);
	return NULL;
}

/* Whether `word` could be found in a mask, or across the edge of one. */
static bool touches_mask(const char *word, GHashTable *secrets)
{
	GHashTableIter iter;
	void *name;

	if (strpbrk(word, "[]") || strcasestr(MASK_PREFIX "key", word))
		return true;
	g_hash_table_iter_init(&iter, secrets);
	while (g_hash_table_iter_next(&iter, &name, NULL)) {
		g_autofree char *mask = g_strconcat(MASK_PREFIX, name, NULL);

		if (strcasestr(mask, word))
			return true;
	}
	return false;
}

/* Collects the longest run of plain characters in each alternative of a pattern. */
typedef struct {
	GHashTable *secrets;
	GString *run, *best, *clues;
	bool lacking; /* some alternative has no clue */
} Reader;

static void end_run(Reader *reader)
{
	if (reader->run->len > reader->best->len &&
	    !touches_mask(reader->run->str, reader->secrets))
		g_string_assign(reader->best, reader->run->str);
	g_string_truncate(reader->run, 0);
}

static void add_character(Reader *reader, char c)
{
	if (g_ascii_isprint(c) && c != '[' && c != ']')
		g_string_append_c(reader->run, c);
	else
		end_run(reader);
}

static void end_alternative(Reader *reader)
{
	end_run(reader);
	reader->lacking |= reader->best->len < MIN_CLUE;
	if (reader->clues->len)
		g_string_append_c(reader->clues, '|');
	for (const char *at = reader->best->str; *at; at++)
		g_string_append_printf(reader->clues, "\\x%02x", *at);
	g_string_truncate(reader->best, 0);
}

/* The last character of the class or group that starts at `at` in a valid pattern. */
static const char *skip_brackets(const char *at)
{
	char closer = *at == '[' ? ']' : ')';

	at++;
	if (closer == ']') {
		at += *at == '^';
		at += *at == ']';
	}
	for (; *at && *at != closer; at++) {
		if (*at == '\\' && at[1])
			at++;
		else if (closer == ')' && (*at == '(' || *at == '['))
			at = skip_brackets(at);
	}
	return *at ? at : at - 1;
}

/* Options, verbs, quoting and escapes with arguments change how the rest reads. */
static bool is_plain_syntax(const char *pattern)
{
	for (const char *at = pattern; *at; at++) {
		if (*at == '\\' && g_ascii_isalnum(*++at) && !strchr("bBdDsSwWhtnrAzZ", *at))
			return false;
		if (!*at ||
		    (*at == '(' && (at[1] == '*' || (at[1] == '?' && !strchr(":=!<", at[2])))))
			return false;
	}
	return !strstr(pattern, "[:");
}

static void read_regex(Reader *reader, const char *pattern)
{
	for (const char *at = pattern; *at; at++) {
		if (*at == '|') {
			end_alternative(reader);
		} else if (*at == '\\' && !g_ascii_isalnum(at[1])) {
			add_character(reader, *++at);
		} else if (!strchr("\\.^$+*?{([", *at)) {
			add_character(reader, *at);
		} else {
			/* The character before such a quantifier need not occur. */
			if (strchr("*?{", *at) && reader->run->len)
				g_string_truncate(reader->run, reader->run->len - 1);
			end_run(reader);
			if (*at == '(' || *at == '[')
				at = skip_brackets(at);
			else
				at += *at == '{' ? strspn(at + 1, "0123456789, }") : *at == '\\';
		}
	}
}

static pcre2_code *compile_clues(const char *pattern, bool literal, GHashTable *secrets)
{
	g_autoptr(GString) run = g_string_new(NULL), best = g_string_new(NULL);
	g_autoptr(GString) clues = g_string_new(NULL);
	Reader reader = { secrets, run, best, clues };
	bool caseless = !literal && g_str_has_prefix(pattern, "(?i)");

	pattern += caseless ? strlen("(?i)") : 0;
	for (const char *at = pattern; literal && *at; at++)
		add_character(&reader, *at);
	if (!literal && is_plain_syntax(pattern))
		read_regex(&reader, pattern);
	end_alternative(&reader);
	return reader.lacking ? NULL : compile(clues->str, caseless ? PCRE2_CASELESS : 0, NULL);
}

Needle *needle_new(const char *pattern, bool literal, GHashTable *secrets, GError **error)
{
	guint32 options = literal ? PCRE2_LITERAL : PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C;
	g_autoptr(Needle) needle = g_new0(Needle, 1);

	if (strlen(pattern) > MAX_PATTERN_BYTES) {
		error_set(error, ERR_LIMIT, "the pattern is over %d bytes; search for a part of it",
			  MAX_PATTERN_BYTES);
		return NULL;
	}
	needle->code = compile(pattern, options | UTF_OPTIONS, error);
	if (!needle->code)
		return NULL;
	needle->clues = compile_clues(pattern, literal, secrets);
	needle->limits = pcre2_match_context_create(NULL);
	pcre2_set_match_limit(needle->limits, MATCH_LIMIT);
	pcre2_set_heap_limit(needle->limits, HEAP_LIMIT_KIB);
	return g_steal_pointer(&needle);
}

void needle_free(Needle *needle)
{
	pcre2_code_free(needle->code);
	pcre2_code_free(needle->clues);
	pcre2_match_context_free(needle->limits);
	g_free(needle);
}

bool needle_has_clues(const Needle *needle)
{
	return needle->clues;
}

const char *needle_find_clue(const Needle *needle, Span text, pcre2_match_data *scratch)
{
	if (!needle->clues || text.start == text.end)
		return text.start < text.end ? text.start : NULL;
	if (pcre2_match(needle->clues, (PCRE2_SPTR)text.start, span_length(text), 0, 0, scratch,
			NULL) < 0)
		return NULL;
	return text.start + pcre2_get_ovector_pointer(scratch)[0];
}

static int run(const Needle *needle, Span line, guint32 options, pcre2_match_data *scratch)
{
	return pcre2_match(needle->code, (PCRE2_SPTR)line.start, span_length(line), 0,
			   options | PCRE2_NO_UTF_CHECK, scratch, needle->limits);
}

bool needle_match(const Needle *needle, Span line, pcre2_match_data *scratch, const char **at)
{
	int status = run(needle, line, 0, scratch);

	/* Compiled code has a small stack; the interpreter uses the heap. */
	if (status == PCRE2_ERROR_JIT_STACKLIMIT)
		status = run(needle, line, PCRE2_NO_JIT, scratch);
	*at = status < 0 ? NULL : line.start + pcre2_get_ovector_pointer(scratch)[0];
	return status >= 0 || status == PCRE2_ERROR_NOMATCH;
}
