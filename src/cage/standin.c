/* Protected files under harmless names, which only the disk can tell. */
#include "cage/inside.h"

typedef struct {
	const char *folder; /* where the protected names are */
	GStrv found;
} Survey;

/* A link back to the project does not lock all of it. */
static void add(Survey *survey, const char *path)
{
	g_autofree char *real = canonical_path(path);

	if (real && !path_is_within(survey->folder, real))
		strv_add(&survey->found, real);
}

static void add_with_links(Survey *survey, const char *path)
{
	g_autoptr(DIR) entries = opendir(path);

	add(survey, path);
	for (struct dirent *entry; entries && (entry = readdir(entries));) {
		g_autofree char *inner = NULL;

		if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
			continue;
		inner = g_build_filename(path, entry->d_name, NULL);
		add(survey, inner);
	}
}

static void add_hooks(Survey *survey, const char *repository)
{
	g_autofree char *usual = g_build_filename(repository, "hooks", NULL);
	g_autofree char *file = g_build_filename(repository, "config", NULL);
	g_autofree char *config = disk_peek(AT_FDCWD, file);
	g_auto(GStrv) parts = NULL;

	add_with_links(survey, usual);
	if (!config || !strcasestr(config, "hookspath"))
		return;
	parts = g_regex_split_simple("(?im)^\\s*hookspath\\s*=\\s*\"?([^\"\\n#;]+)", config,
				     G_REGEX_RAW, 0);
	for (guint i = 1; i < g_strv_length(parts); i += 2) {
		g_autofree char *named = path_expand(g_strstrip(parts[i]));
		g_autofree char *hooks = g_canonicalize_filename(named, survey->folder);

		add_with_links(survey, hooks);
	}
}

GStrv cage_stand_ins(const Cage *cage, const char *folder)
{
	g_autoptr(DIR) entries = opendir(folder);
	Survey survey = { folder };

	for (struct dirent *entry; entries && (entry = readdir(entries));) {
		g_autofree char *path = NULL, *common = NULL, *own = NULL;

		if (!policy_guards_name(cage, entry->d_name))
			continue;
		path = g_build_filename(folder, entry->d_name, NULL);
		add_with_links(&survey, path);
		if (!g_str_equal(entry->d_name, ".git"))
			continue;
		own = canonical_git_folder(folder, &common);
		add(&survey, own);
		add_with_links(&survey, common);
		add_hooks(&survey, common);
	}
	return survey.found;
}

static bool is_within(const char *path, const char *folder)
{
	gsize length = strlen(folder);

	return g_ascii_strncasecmp(path, folder, length) == 0 &&
	       (!path[length] || path[length] == '/');
}

/* Whether `folder` has the entry now, or will once `path` is written. */
static bool holds(const Cage *cage, const char *folder, const char *name, const char *path)
{
	g_autofree char *entry = g_build_filename(folder, name, NULL);
	struct stat status;

	return is_within(path, entry) || view_stat(cage->view, entry, &status) ||
	       access(entry, F_OK) == 0;
}

/* Git takes any folder with these for a repository, and obeys the "config" in it. */
static bool is_repository(const Cage *cage, const char *folder, const char *path)
{
	return holds(cage, folder, "HEAD", path) &&
	       (holds(cage, folder, "commondir", path) ||
		(holds(cage, folder, "objects", path) && holds(cage, folder, "refs", path)));
}

GHashTable *standin_new_listed(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_strfreev);
}

static bool is_stand_in(const Cage *cage, GHashTable *listed, const char *folder, const char *path)
{
	GStrv targets;

	if (!g_hash_table_contains(listed, folder))
		g_hash_table_insert(listed, g_strdup(folder), cage_stand_ins(cage, folder));
	targets = g_hash_table_lookup(listed, folder);
	strv_foreach(target, targets) {
		if (is_within(path, *target))
			return true;
	}
	return is_repository(cage, folder, path);
}

bool standin_check(const Cage *cage, const char *path, GError **error)
{
	g_autoptr(GHashTable) listed =
		cage->listed ? g_hash_table_ref(cage->listed) : standin_new_listed();

	return standin_check_among(cage, listed, path, error);
}

bool standin_check_among(const Cage *cage, GHashTable *listed, const char *path, GError **error)
{
	g_autofree char *folder = g_strdup(path);
	Access granted;
	const char *root = policy_root(cage, path, &granted);

	for (char *slash; (slash = strrchr(folder, '/')) > folder;) {
		*slash = '\0';
		if (!path_is_within(folder, root))
			break;
		if (is_stand_in(cage, listed, folder, path))
			return error_set(error, ERR_DENIED, "'%s' " PROTECTED,
					 cage_shorten(cage, path));
	}
	return true;
}
