#include "cage/glob.h"

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"

#define MAX_PATTERNS 256
#define MAX_BYTES 4096
#define MARKS "[]{},"

/* A search by name ends here, so that one over a whole disk returns. */
#define MAX_VISITS 500000

typedef struct {
	const Cage *cage;
	const char *folder;
	gsize base; /* what a path has before its part beneath `folder` */
	Ignore *patterns;
	int budget;
	GHashTable *names; /* beneath `folder`, those with a mark in them; NULL until needed */
	int visits;
} Expansion;

/* ---- Names that look like patterns ---- */

static bool note_names(void *data, const char *path, const struct stat *status)
{
	Expansion *expansion = data;
	const char *inner = path + MIN(expansion->base, strlen(path));
	g_auto(GStrv) names = strpbrk(inner, MARKS) ? g_strsplit(inner, "/", -1) : NULL;

	strv_foreach(name, names) {
		if (strpbrk(*name, MARKS))
			g_hash_table_add(expansion->names,
					 spelling_convert(*name, G_NORMALIZE_NFC));
	}
	return ++expansion->visits < MAX_VISITS;
}

/* Whether a name fits `part`, in which only "*" and "?" are wildcards. `lead` ends with it. */
static bool is_taken_as_name(Expansion *expansion, const char *lead, const char *part)
{
	g_autofree char *path = g_build_filename(expansion->folder, lead, NULL);
	g_autofree char *real = cage_resolve(expansion->cage, path, NULL, NULL);
	g_autofree char *wanted = spelling_convert(part, G_NORMALIZE_NFC);
	const char *name;

	if (real)
		return true;
	if (!expansion->names) {
		expansion->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		cage_walk_names(expansion->cage, expansion->folder, NULL, note_names, expansion,
				NULL);
	}
	table_foreach(name, name, expansion->names) {
		if (g_pattern_match_simple(wanted, name))
			return true;
	}
	return false;
}

/* Escapes `marks` in the parts of `glob` that are names. Parts with one of `unless` never are. */
static char *pin_names(Expansion *expansion, const char *glob, const char *marks,
		       const char *unless)
{
	const char *start = glob + (*glob == '!');
	GString *out = g_string_new_len(glob, start - glob);

	for (const char *at = start; *at;) {
		const char *end = strchrnul(at, '/');
		g_autofree char *part = g_strndup(at, end - at),
				*lead = g_strndup(start, end - start);
		bool is_name = strpbrk(part, marks) && !strpbrk(part, unless) &&
			       is_taken_as_name(expansion, lead, part);

		for (end += *end == '/'; at < end; at++)
			g_string_append_c(
				is_name && strchr(marks, *at) ? g_string_append_c(out, '\\') : out,
				*at);
	}
	return g_string_free(out, FALSE);
}

/* ---- Patterns ---- */

static void push_lines(Ignore *patterns, const char *glob, gsize base)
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

static void push_one(Expansion *expansion, const char *glob)
{
	g_autofree char *pinned = pin_names(expansion, glob, "[]", "\\");
	g_autofree char *composed = spelling_convert(pinned, G_NORMALIZE_NFC);
	g_autofree char *decomposed = spelling_convert(pinned, G_NORMALIZE_NFD);
	g_auto(GStrv) forms = NULL;

	strv_foreach(form, STRINGS(pinned, composed, decomposed))
		strv_add(&forms, *form);
	strv_foreach(form, forms)
		push_lines(expansion->patterns, *form, expansion->base);
}

/* The first `mark` from `at` on that is not escaped; else the end of the text. */
static const char *find_mark(const char *at, char mark)
{
	while (*at && *at != mark)
		at += *at == '\\' && at[1] ? 2 : 1;
	return at;
}

/* Expands the innermost braces first, then splits at commas. Without patterns it only counts. */
static void expand(Expansion *expansion, const char *glob)
{
	const char *close = find_mark(glob, '}'), *open = NULL;
	g_autofree char *list = NULL;

	for (const char *at = glob; *close && (at = find_mark(at, '{')) < close; at++)
		open = at;
	list = open ? g_strndup(open + 1, close - open - 1) : g_strdup(glob);
	for (const char *at = list, *end; *list && --expansion->budget > 0; at = end + 1) {
		g_autofree char *choice = g_strndup(at, (end = find_mark(at, ',')) - at);
		g_autofree char *whole = open ? g_strdup_printf("%.*s%s%s", (int)(open - glob),
								glob, choice, close + 1)
					      : NULL;

		if (whole)
			expand(expansion, whole);
		else if (expansion->patterns && *g_strstrip(choice))
			push_one(expansion, choice);
		if (!*end)
			break;
	}
}

bool glob_check(const char *glob, GError **error)
{
	Expansion counting = { .budget = MAX_PATTERNS };

	if (glob && strlen(glob) > MAX_BYTES)
		return error_set(error, ERR_LIMIT, "the glob is longer than %d bytes; shorten it",
				 MAX_BYTES);
	expand(&counting, glob ?: "");
	return counting.budget > 0 ||
	       error_set(error, ERR_LIMIT,
			 "the glob takes %d or more steps to expand; use fewer braces and commas",
			 MAX_PATTERNS);
}

void glob_push(const Cage *cage, Ignore *patterns, const char *glob, const char *folder)
{
	gsize base = folder[1] ? strlen(folder) + 1 : 1;
	Expansion expansion = { cage, folder, base, patterns, MAX_PATTERNS };
	g_autofree char *pinned = NULL;

	if (glob[0] == '!' && ignore_height(patterns) == 0)
		ignore_push(patterns, "*", base);
	if (glob[0] == '/' && path_is_within(glob, folder) && strlen(glob) >= base)
		glob += base - 1;
	/* The usual "*.{c,h}" should not cost a walk. */
	pinned = pin_names(&expansion, glob, MARKS, "\\*");
	expand(&expansion, pinned);
	g_clear_pointer(&expansion.names, g_hash_table_unref);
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
		glob_push(listing->cage, patterns, entry, top ? top : "/");
	}
	listing->patterns = patterns;
	listing->visits = 0;
	if (!top ||
	    !cage_walk_names(listing->cage, top, listing->cancel, list_file, listing, error))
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
