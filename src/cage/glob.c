#include "cage/glob.h"

#include "base/error.h"
#include "base/text.h"

#define MAX_PATTERNS 256
#define MAX_BYTES 4096

static void push_one(Ignore *patterns, const char *glob, gsize base)
{
	const char *sign = glob[0] == '!' ? "!" : "", *rest = glob + strlen(sign);
	bool is_extension = rest[0] == '.' && !strpbrk(rest, "/*");
	g_autofree char *lines = NULL;

	rest += g_str_has_prefix(rest, "./");
	/* The second line takes what is beneath a folder of that name. */
	lines = g_strdup_printf("%s%s%s\n%s%s%s%s**", sign, is_extension ? "*" : "", rest, sign,
				strchr(rest, '/') ? "" : "**/", rest,
				g_str_has_suffix(rest, "/") ? "" : "/");
	if (strchr(rest, '*') && !g_str_has_suffix(rest, "/"))
		*strrchr(lines, '\n') = '\0';
	ignore_push(patterns, lines, base);
}

/* Expands the innermost braces first, then splits at commas. `patterns` may be NULL. */
static void expand(Ignore *patterns, const char *glob, gsize base, int *budget)
{
	const char *close = strchr(glob, '}');
	const char *open = close ? memrchr(glob, '{', close - glob) : NULL;
	g_autofree char *list = open ? g_strndup(open + 1, close - open - 1) : g_strdup(glob);
	g_auto(GStrv) choices = g_strsplit(list, ",", -1);

	for (char **choice = choices; *choice && --*budget > 0; choice++) {
		g_autofree char *whole = open ? g_strdup_printf("%.*s%s%s", (int)(open - glob),
								glob, *choice, close + 1)
					      : NULL;

		if (whole)
			expand(patterns, whole, base, budget);
		else if (patterns && *g_strstrip(*choice))
			push_one(patterns, *choice, base);
	}
}

bool glob_check(const char *glob, GError **error)
{
	int budget = MAX_PATTERNS;

	if (glob && strlen(glob) > MAX_BYTES)
		return error_set(error, ERR_LIMIT, "the glob is longer than %d bytes; shorten it",
				 MAX_BYTES);
	expand(NULL, glob ?: "", 0, &budget);
	return budget > 0 ||
	       error_set(error, ERR_LIMIT,
			 "the glob takes %d or more steps to expand; use fewer braces and commas",
			 MAX_PATTERNS);
}

void glob_push(Ignore *patterns, const char *glob, const char *folder)
{
	gsize base = folder[1] ? strlen(folder) + 1 : 1;
	int budget = MAX_PATTERNS;

	if (glob[0] == '!' && ignore_height(patterns) == 0)
		ignore_push(patterns, "*", base);
	if (glob[0] == '/' && path_is_within(glob, folder) && strlen(glob) >= base)
		glob += base - 1;
	expand(patterns, glob, base, &budget);
}
