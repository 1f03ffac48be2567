#include "sandbox/toolchains/settings.h"

#include <sys/stat.h>

#include "base/text.h"

#define MAX_BYTES (16 << 20)
#define BOM "\xef\xbb\xbf"

#define PRIVATE "(?i)token|secret|passw|credential|key\\b|auth\\b"

/* A query, a password with a slash in it, or a part of the path that looks random. */
#define IN_ADDRESS "[^\\s<\"']*"
#define PRIVATE_ADDRESS                                                                            \
	"://" IN_ADDRESS "\\?|://[^/\\s]*:" IN_ADDRESS "[^/\\s]@|"                                 \
	"://[^/\\s]*/" IN_ADDRESS "(?=[a-zA-Z]*\\d|([a-z]*[A-Z]){4})[a-zA-Z\\d]{12}"

static GRegex *compile(const char *pattern)
{
	return g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
}

char *settings_search(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = text ? compile(pattern) : NULL;
	g_autoptr(GMatchInfo) match = NULL;

	return text && g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
}

char *settings_read(const char *path)
{
	g_autofree char *text = NULL;
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_BYTES ||
	    !g_file_get_contents(path, &text, NULL, NULL))
		return NULL;
	return g_strdup(text + (g_str_has_prefix(text, BOM) ? strlen(BOM) : 0));
}

static char *remove_all(const char *text, const char *pattern)
{
	g_autoptr(GRegex) regex = compile(pattern);

	return g_regex_replace_literal(regex, text, -1, 0, "", 0, NULL);
}

char *settings_clean_addresses(const char *text)
{
	g_autofree char *bare = NULL;

	if (!strstr(text, "://"))
		return g_strdup(text);
	bare = remove_all(text, "://\\K[^/\\s]*@");
	return g_regex_match_simple(PRIVATE_ADDRESS, bare, G_REGEX_RAW, 0) ? NULL
									   : g_steal_pointer(&bare);
}

/* Appends a line without the user and password of its addresses, unless it looks private. */
static bool append_public(GString *out, const char *line, const Masker *masker)
{
	g_autofree char *bare = settings_clean_addresses(line);
	bool is_public = bare && !g_regex_match_simple(PRIVATE, bare, G_REGEX_RAW, 0) &&
			 !mask_would_hide(masker, bare, strlen(bare));

	if (is_public)
		g_string_append_printf(out, "%s\n", bare);
	return is_public;
}

bool settings_look_private(const char *text, const Masker *masker)
{
	g_autoptr(GString) kept = g_string_new(NULL);

	return !append_public(kept, text, masker) || !g_str_has_prefix(kept->str, text);
}

static bool begins(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

/* The quotation mark that `text` begins with, or NULL. */
static const char *find_quote(const char *text)
{
	static const char *const marks[] = { "\"\"\"", "'''", "\"", "'", NULL };
	Strings mark = marks;

	while (*mark && !begins(text, *mark))
		mark++;
	return *mark;
}

/* Takes the next line that says something, with those that its open brackets or quotes reach. */
static char *take_entry(const char **at)
{
	GString *entry = g_string_new(NULL);
	const char *quote = NULL;

	*at += strspn(*at, " \t\r\n");
	for (int open = 0; **at && (**at != '\n' || open > 0 || (quote && quote[1]));) {
		gsize length = 1;

		if (quote && begins(*at, quote)) {
			length = strlen(g_steal_pointer(&quote));
		} else if (quote) {
			length += **at == '\\' && *quote == '"' && (*at)[1];
		} else if (strchr("#;", **at) &&
			   (!entry->len || g_ascii_isspace(entry->str[entry->len - 1]))) {
			*at = strchrnul(*at, '\n');
			continue;
		} else {
			quote = find_quote(*at);
			length = quote ? strlen(quote) : 1;
			open += (**at == '[' || **at == '{') - (**at == ']' || **at == '}');
		}
		g_string_append_len(entry, *at, (gssize)length);
		*at += length;
	}
	return g_strchomp(g_string_free(entry, FALSE));
}

char *settings_filter_entries(const char *text, const char *keys, const Masker *masker)
{
	g_autoptr(GRegex) wanted = compile(keys);
	g_autofree char *header = NULL, *table = NULL;
	GString *out = g_string_new(NULL);

	while (*text) {
		g_autofree char *entry = take_entry(&text), *key = NULL;
		g_autoptr(GString) kept = g_string_new(NULL);

		if (*entry == '[') {
			text_set(&header, entry);
			text_take(&table, g_strconcat(entry + strspn(entry, "[ "), ".", NULL));
			text_take(&table, remove_all(table, "[\\]\\s\"']"));
			continue;
		}
		key = g_strdup_printf("%s%.*s", table ?: "", (int)strcspn(entry, "= \t"), entry);
		if (!strchr(entry, '=') || !g_regex_match(wanted, key, 0, NULL) ||
		    (header && !append_public(kept, header, masker)) ||
		    !append_public(kept, entry, masker))
			continue;
		g_string_append(out, kept->str);
		g_clear_pointer(&header, g_free);
	}
	return g_string_free(out, FALSE);
}

char *settings_filter_maven(const char *text, const Masker *masker)
{
	g_autofree char *plain = remove_all(text, "(?s)<!--.*?-->");
	g_autoptr(GString) kept = g_string_new(NULL);

	strv_foreach(name, STRINGS("localRepository", "mirrors", "pluginGroups")) {
		g_autofree char *pattern = g_strdup_printf("(?s)<%s>.*?</%s>", *name, *name);
		g_autofree char *element = settings_search(plain, pattern);

		if (element)
			append_public(kept, element, masker);
	}
	return g_strdup_printf("<settings>\n%s</settings>\n", kept->str);
}
