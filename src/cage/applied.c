/* Makes a view show what applying its files would do to other names. */
#include "cage/inside.h"

void cage_show_links(Cage *cage)
{
	g_autoptr(GList) paths = g_hash_table_get_keys(cage_shown(cage));

	for (GList *path = paths; path; path = path->next) {
		const Shown *shown = view_find(cage->view, path->data);
		g_auto(GStrv) names = NULL;
		struct stat status;

		if (shown->source && S_ISREG(shown->mode) && view_stat(NULL, path->data, &status) &&
		    S_ISREG(status.st_mode) && status.st_nlink > 1)
			names = links_find_writable(cage, &status);
		strv_foreach(name, names) {
			if (!view_find(cage->view, *name))
				cage_show(cage, *name, shown->source, shown->mode);
		}
	}
}

static void hide_if_empty(Cage *cage, const char *folder)
{
	g_autofree char *above = g_path_get_dirname(folder);
	g_autoptr(GArray) entries = NULL;
	struct stat status;

	if (view_names(cage->view, folder) || strv_has(cage_roots(cage), folder) ||
	    g_strcmp0(folder, cage->start) == 0 || cage_judge(cage, folder) != ACCESS_WRITE ||
	    !view_stat(cage->view, folder, &status) || !S_ISDIR(status.st_mode))
		return;
	entries = cage_list(cage, folder, NULL);
	if (!entries || entries->len > 0)
		return;
	g_hash_table_add(cage_emptied(cage), g_strdup(folder));
	hide_if_empty(cage, above);
}

void cage_hide_emptied(Cage *cage)
{
	g_autoptr(GHashTable) losing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const Shown *shown;
	const char *path;

	table_foreach(path, shown, cage_shown(cage)) {
		if (!shown->source)
			g_hash_table_add(losing, g_path_get_dirname(path));
	}
	table_foreach(path, path, losing)
		hide_if_empty(cage, path);
}
