#include "sites/blocks.h"

#include "base/error.h"
#include "json/json.h"

/* What is meant for a block comment, and what the text between "<!--" and "-->" must then be. */
#define MEANT "^\\s*/?\\s*wp:"
#define NAME "(?:core/)?((?:[a-z][a-z0-9_-]*/)?[a-z][a-z0-9_-]*)"
#define FORM "^\\s+(/?)wp:" NAME "\\s+(?:(\\{.*\\})\\s+)?(/?)\\z"

enum {
	PART_CLOSES = 1,
	PART_NAME,
	PART_ATTRIBUTES,
	PART_ALONE
};

static bool has_part(const GMatchInfo *match, int part)
{
	int start = 0, end = 0;

	return g_match_info_fetch_pos(match, part, &start, &end) && end > start;
}

static bool has_valid_attributes(const GMatchInfo *match)
{
	g_autofree char *text = g_match_info_fetch(match, PART_ATTRIBUTES);
	g_autoptr(json_object) attributes = text_is_blank(text) ? NULL : json_parse(text, -1, NULL);

	return text_is_blank(text) || attributes;
}

static bool close_block(GPtrArray *open, const char *name, GError **error)
{
	const char *innermost = open->len ? open->pdata[open->len - 1] : NULL;

	if (!innermost)
		return error_set(error, ERR_INVALID, "<!-- /wp:%s --> closes no block", name);
	if (!g_str_equal(innermost, name))
		return error_set(error, ERR_INVALID, "<!-- /wp:%s --> comes while wp:%s is open",
				 name, innermost);
	g_ptr_array_set_size(open, (int)open->len - 1);
	return true;
}

static bool take_comment(const GRegex *form, const char *comment, GPtrArray *open, GError **error)
{
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *name = NULL, *shown = NULL;

	if (!g_regex_match(form, comment, 0, &match) || !has_valid_attributes(match)) {
		shown = text_excerpt(comment, 60);
		return error_set(error, ERR_INVALID, "the block comment '%s' is malformed",
				 g_strstrip(shown));
	}
	name = g_match_info_fetch(match, PART_NAME);
	if (has_part(match, PART_CLOSES))
		return close_block(open, name, error);
	if (!has_part(match, PART_ALONE))
		g_ptr_array_add(open, g_steal_pointer(&name));
	return true;
}

bool blocks_check(const char *content, GError **error)
{
	g_autoptr(GRegex) meant = g_regex_new(MEANT, G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) form = g_regex_new(FORM, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
	g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(g_free);

	for (const char *at = strstr(content, "<!--"); at; at = strstr(at, "<!--")) {
		const char *start = at + strlen("<!--"), *end = strstr(start, "-->");
		g_autofree char *comment = end ? g_strndup(start, end - start) : NULL;

		if (!end)
			return error_set(error, ERR_INVALID, "a comment lacks its \"-->\"");
		if (g_regex_match(meant, comment, 0, NULL) &&
		    !take_comment(form, comment, open, error))
			return false;
		at = end;
	}
	return open->len == 0 || error_set(error, ERR_INVALID, "<!-- wp:%s --> is never closed",
					   (char *)open->pdata[open->len - 1]);
}
