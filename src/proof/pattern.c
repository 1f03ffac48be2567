#include "proof/pattern.h"

#include "base/lock.h"

GRegex *pattern_get(const char *pattern)
{
	static GMutex lock;
	static GHashTable *compiled;
	LOCK_MUTEX(&lock);
	GRegex *regex;

	if (!compiled)
		compiled = g_hash_table_new(NULL, NULL);
	regex = g_hash_table_lookup(compiled, pattern);
	if (!regex) {
		regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
		g_assert(regex);
		g_hash_table_insert(compiled, (void *)pattern, regex);
	}
	return regex;
}

GMatchInfo *pattern_match(const char *pattern, const char *text)
{
	GMatchInfo *match = NULL;

	g_regex_match(pattern_get(pattern), text, 0, &match);
	return match;
}

bool pattern_occurs(const char *pattern, const char *text)
{
	return g_regex_match(pattern_get(pattern), text, 0, NULL);
}

int pattern_count(const char *pattern, const char *text)
{
	int count = 0;

	pattern_foreach(match, pattern, text)
		count++;
	return count;
}

char *pattern_replace(const char *pattern, const char *text, const char *replacement)
{
	char *result = g_regex_replace(pattern_get(pattern), text, -1, 0, replacement, 0, NULL);

	return result ? result : g_strdup(text);
}

static bool is_word_byte(char byte)
{
	return g_ascii_isalnum(byte) || byte == '_';
}

bool text_has_word(const char *text, const char *word)
{
	for (const char *at = text; *word && (at = strstr(at, word)); at++) {
		if ((at == text || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(word)]))
			return true;
	}
	return false;
}
