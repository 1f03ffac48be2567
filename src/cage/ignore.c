#include "cage/ignore.h"

#include <fnmatch.h>

#include "base/text.h"

typedef struct {
	GStrv parts; /* between the slashes */
	gsize base;
	char first, last; /* what a matching name begins and ends with; 0 for anything */
	bool anchored, negated, folders_only;
} Pattern;

struct Ignore {
	GArray *patterns;
};

static void pattern_clear(void *pattern)
{
	g_strfreev(((Pattern *)pattern)->parts);
}

Ignore *ignore_new(void)
{
	Ignore *ignore = g_new(Ignore, 1);

	ignore->patterns = g_array_new(FALSE, FALSE, sizeof(Pattern));
	g_array_set_clear_func(ignore->patterns, pattern_clear);
	return ignore;
}

void ignore_free(Ignore *ignore)
{
	g_array_unref(ignore->patterns);
	g_free(ignore);
}

static char literal(char c)
{
	return strchr("*?[]\\", c) ? '\0' : c;
}

static void push_line(Ignore *ignore, const char *line, gsize length, gsize base)
{
	Pattern pattern = { .base = base, .negated = line[0] == '!' };
	g_autofree char *text = NULL;
	const char *name;

	line += pattern.negated;
	length -= pattern.negated;
	while (length > 0 && line[length - 1] == ' ' && (length < 2 || line[length - 2] != '\\'))
		length--;
	pattern.folders_only = length > 0 && line[length - 1] == '/';
	length -= pattern.folders_only;
	if (length == 0 || line[length - 1] == '/')
		return;
	text = g_strndup(line, length);
	name = strrchr(text, '/');
	pattern.anchored = name;
	pattern.first = literal(name ? name[1] : text[0]);
	pattern.last = literal(text[length - 1]);
	pattern.parts = g_strsplit(text + (text[0] == '/'), "/", -1);
	g_array_append_val(ignore->patterns, pattern);
}

void ignore_push(Ignore *ignore, const char *text, gsize base)
{
	if (text && g_str_has_prefix(text, "\xef\xbb\xbf"))
		text += 3;
	for (gsize length; text && *(text += strspn(text, "\r\n")); text += length) {
		length = strcspn(text, "\r\n");
		if (text[0] != '#')
			push_line(ignore, text, length, base);
	}
}

guint ignore_height(const Ignore *ignore)
{
	return ignore->patterns->len;
}

void ignore_pop(Ignore *ignore, guint height)
{
	g_array_set_size(ignore->patterns, height);
}

static const char *next_name(const char *path)
{
	path = strchrnul(path, '/');
	return path + (*path == '/');
}

static bool part_matches(const char *part, const char *path)
{
	char name[NAME_MAX + 1];

	g_strlcpy(name, path, MIN(strcspn(path, "/") + 1, sizeof name));
	return fnmatch(part, name, 0) == 0;
}

/* Only the latest "**" ever needs to take more, so no pattern takes exponential time. */
static bool parts_match(Strings part, const char *path)
{
	Strings after_stars = NULL;
	const char *resume = NULL;

	while (*path) {
		if (*part && g_str_equal(*part, "**")) {
			after_stars = ++part;
			resume = path;
		} else if (*part && part_matches(*part, path)) {
			part++;
			path = next_name(path);
		} else if (after_stars) {
			part = after_stars;
			path = resume = next_name(resume);
		} else {
			return false;
		}
	}
	return !*part;
}

bool ignore_matches(const Ignore *ignore, guint floor, const char *path, bool is_folder)
{
	const char *name = strrchr(path, '/') + 1;
	char last = name[strlen(name) - 1];

	for (guint i = ignore->patterns->len; i-- > floor;) {
		const Pattern *pattern = &g_array_index(ignore->patterns, Pattern, i);

		if ((pattern->first && pattern->first != name[0]) ||
		    (pattern->last && pattern->last != last) ||
		    (pattern->folders_only && !is_folder))
			continue;
		if (pattern->anchored ? parts_match((Strings)pattern->parts, path + pattern->base)
				      : fnmatch(pattern->parts[0], name, 0) == 0)
			return !pattern->negated;
	}
	return false;
}
