#include "cage/glob.h"

#include "base/error.h"
#include "base/text.h"

#define MAX_PATTERNS 256
#define MAX_BYTES 4096

/* A search by name ends here, so that one over a whole disk returns. */
#define MAX_VISITS 500000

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

bool glob_has_wildcard(const char *text)
{
	return strpbrk(text, "*?{");
}

char *glob_split(const char *glob, const char **rest)
{
	const char *slash = memrchr(glob, '/', strcspn(glob, "*?{"));

	*rest = slash ? slash : glob;
	return slash ? g_strndup(glob, slash - glob + 1) : g_strdup(".");
}

typedef struct {
	const Cage *cage;
	GCancellable *cancel;
	GPtrArray *paths;
	GHashTable *taken; /* those paths, and the ones that are taken out */

	/* Of the entry in hand: */
	const Ignore *patterns; /* NULL for all files */
	bool takes_out;
	int visits;
} Listing;

static bool list_file(void *data, const char *path, const struct stat *status)
{
	Listing *listing = data;

	if ((!listing->patterns || ignore_matches(listing->patterns, 0, path, false)) &&
	    g_hash_table_add(listing->taken, g_strdup(path)) && !listing->takes_out)
		g_ptr_array_add(listing->paths, g_strdup(path));
	return ++listing->visits < MAX_VISITS;
}

static bool list_entry(Listing *listing, const char *entry, GError **error)
{
	bool may_be_glob = glob_has_wildcard(entry);
	g_autofree char *top = cage_resolve(listing->cage, entry, NULL, may_be_glob ? NULL : error);
	g_autoptr(Ignore) patterns = NULL;

	if (!top && may_be_glob && glob_check(entry, error)) {
		g_autofree char *folder = glob_split(entry, &entry);

		top = cage_resolve(listing->cage, folder, NULL, error);
		patterns = ignore_new();
		glob_push(patterns, entry, top ? top : "/");
	}
	listing->patterns = patterns;
	listing->visits = 0;
	if (!top || !cage_walk_names(listing->cage, top, listing->cancel, list_file, listing, error))
		return false;
	return listing->visits < MAX_VISITS ||
	       error_set(error, ERR_LIMIT, "there are over %d files; begin the glob with a folder",
			 MAX_VISITS);
}

static bool takes_out(const Cage *cage, const char *entry)
{
	g_autofree char *file = *entry == '!' ? cage_resolve(cage, entry, NULL, NULL) : NULL;

	return *entry == '!' && !file;
}

GStrv glob_list(const Cage *cage, Strings entries, guint limit, GCancellable *cancel,
		GError **error)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Listing listing = { cage, cancel, paths, taken, .takes_out = true };

	strv_foreach(entry, entries) {
		/* What is not there need not be taken out. */
		if (takes_out(cage, *entry))
			list_entry(&listing, *entry + 1, NULL);
	}
	listing.takes_out = false;
	strv_foreach(entry, entries) {
		if (!takes_out(cage, *entry) && !list_entry(&listing, *entry, error))
			return NULL;
	}
	if (paths->len > limit) {
		error_set(error, ERR_LIMIT, "these are %u files, and %u is the most; name fewer",
			  paths->len, limit);
		return NULL;
	}
	g_ptr_array_add(paths, NULL);
	return (GStrv)g_ptr_array_free(g_steal_pointer(&paths), FALSE);
}
