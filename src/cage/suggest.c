/* A wrong path costs a slow model a round; naming the right one saves the next. */
#include "cage/inside.h"

#define MAX_VISITS 5000
#define MAX_SUGGESTIONS 3

typedef struct {
	const Cage *cage;
	const char *wanted; /* as the model sees it */
	int visits;
	guint best; /* the score of the paths kept; lower is nearer */
	GStrv paths;
} Suggester;

static const char *last_name(const char *path)
{
	for (const char *slash; (slash = strpbrk(path, "/\\")) && slash[1];)
		path = slash + 1;
	return path;
}

/* 0 for the same name elsewhere, more for misspellings and other extensions. */
static guint score(const char *wanted, const char *name)
{
	gsize length = strlen(wanted), stem = strcspn(wanted + 1, ".") + 1;
	guint tolerance = MIN(length / 4, 2), distance;

	if ((gsize)labs((long)strlen(name) - (long)length) <= tolerance &&
	    (distance = text_distance(wanted, name)) <= tolerance)
		return distance;
	return g_ascii_strncasecmp(wanted, name, stem) == 0 && name[stem] == '.' ? 2 : G_MAXUINT;
}

static void consider(Suggester *suggester, const char *path)
{
	guint own = score(last_name(suggester->wanted), last_name(path));

	if (own < suggester->best) {
		g_clear_pointer(&suggester->paths, g_strfreev);
		suggester->best = own;
	}
	if (own == suggester->best &&
	    (!suggester->paths || g_strv_length(suggester->paths) < MAX_SUGGESTIONS))
		strv_add(&suggester->paths, path);
}

static bool visit(void *data, const char *path, const struct stat *status)
{
	Suggester *suggester = data;
	const char *shown = cage_shorten(suggester->cage, path);
	g_autofree char *folder = g_path_get_dirname(shown);

	consider(suggester, shown);
	if (!g_str_equal(folder, "."))
		consider(suggester, folder);
	return ++suggester->visits < MAX_VISITS;
}

bool suggest_path(const Cage *cage, const char *path, GError **error)
{
	Suggester suggester = { cage, cage_shorten(cage, path), .best = G_MAXUINT - 1 };
	g_autofree char *list = NULL;
	Access access;
	const char *top = policy_root(cage, path, &access);

	if (cage->start && path_is_within(path, cage->start))
		top = cage->start;
	if (error && top && cage_judge(cage, top) != ACCESS_NONE)
		walk_tree(cage, top, WALK_NAMES, NULL, visit, &suggester, NULL);
	if (!suggester.paths)
		return error_advise(error, ERR_NOT_FOUND,
				    ADVICE("check_path", "ls shows what does"),
				    "'%s' does not exist", suggester.wanted);
	list = strv_join((Strings)suggester.paths, "' or '");
	g_strfreev(suggester.paths);
	return error_set(error, ERR_NOT_FOUND, "'%s' does not exist; did you mean '%s'?",
			 suggester.wanted, list);
}
