#include "workspace/apply_folders.h"

#include "cage/write/batch.h"

typedef struct {
	const Cage *cage;
	const Changes *undone;
	GHashTable *changes;	      /* the plan's, by path */
	GHashTable *losing, *gaining; /* the folders above deleted files, and above the others */
	GHashTable *emptied;	      /* is_emptied() of each folder that was asked about */
} Layout;

static void layout_clear(Layout *layout)
{
	g_hash_table_unref(layout->changes);
	g_hash_table_unref(layout->losing);
	g_hash_table_unref(layout->gaining);
	g_hash_table_unref(layout->emptied);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)

static GHashTable *new_path_table(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* Cuts `path` down to its folder. False at the top. */
static bool go_up(char *path)
{
	char *slash = strrchr(path, '/');

	*slash = '\0';
	return slash > path;
}

const char *folders_parse(const char *entry, int *mode)
{
	char *rest;
	int parsed = (int)g_ascii_strtoll(entry, &rest, 8);

	if (mode)
		*mode = parsed;
	return rest + (*rest == ' ');
}

static void note_removed(Change *change, const char *folder)
{
	g_autofree char *entry = g_strdup_printf("%o %s", cage_mode(folder) & ALLPERMS, folder);

	strv_add(&change->removed_folders, entry);
}

static bool is_deleted(const Layout *layout, const char *path)
{
	const Change *change = g_hash_table_lookup(layout->changes, path);

	return change && !change->new_hash;
}

/* ---- Folders that go ---- */

static bool may_remove(const Layout *layout, const char *folder)
{
	const Cage *cage = layout->cage;

	if (strv_has(cage_roots(cage), folder) || cage_judge(cage, folder) != ACCESS_WRITE)
		return false;
	for (guint i = 0; layout->undone && i < layout->undone->len; i++) {
		const Change *change = layout->undone->pdata[i];

		if (change->made_folder && path_is_within(folder, change->made_folder))
			return true;
	}
	return !layout->undone && g_strcmp0(folder, cage_start(cage, NULL)) != 0;
}

static bool is_emptied(const Layout *layout, const char *folder)
{
	g_autoptr(GArray) entries = NULL;
	void *known;
	bool emptied;

	if (g_hash_table_lookup_extended(layout->emptied, folder, NULL, &known))
		return known;
	if (g_hash_table_contains(layout->losing, folder) &&
	    !g_hash_table_contains(layout->gaining, folder) && may_remove(layout, folder))
		entries = cage_list(layout->cage, folder, NULL);
	emptied = entries;
	for (guint i = 0; emptied && i < entries->len; i++) {
		g_autofree char *path =
			g_build_filename(folder, g_array_index(entries, CageEntry, i).name, NULL);

		emptied = is_deleted(layout, path) || is_emptied(layout, path);
	}
	g_hash_table_insert(layout->emptied, g_strdup(folder), GINT_TO_POINTER(emptied));
	return emptied;
}

static void plan_emptied(const Layout *layout, Change *change)
{
	g_autofree char *folder = g_strdup(change->path);

	while (go_up(folder) && is_emptied(layout, folder))
		note_removed(change, folder);
}

/* For a file that takes the place of `folder`. False if a file would be left in that. */
static bool plan_replaced(const Layout *layout, Change *change, const char *folder)
{
	g_autoptr(GArray) entries = cage_list(layout->cage, folder, NULL);

	note_removed(change, folder);
	for (guint i = 0; entries && i < entries->len; i++) {
		const CageEntry *entry = &g_array_index(entries, CageEntry, i);
		g_autofree char *path = g_build_filename(folder, entry->name, NULL);

		if (S_ISDIR(entry->status.st_mode)
			    ? entry->access != ACCESS_WRITE || !plan_replaced(layout, change, path)
			    : !is_deleted(layout, path))
			return false;
	}
	return entries && !strv_has(cage_roots(layout->cage), folder);
}

/* ---- Folders that come ---- */

/* False if a file or a link stands, or will stand, where the change needs a folder. */
static bool plan_made(const Layout *layout, Change *change)
{
	g_autofree char *folder = g_strdup(change->path);

	while (go_up(folder) && !strv_has(cage_roots(layout->cage), folder)) {
		int mode = cage_mode(folder);

		if (!is_deleted(layout, folder) &&
		    (g_hash_table_contains(layout->changes, folder) || (mode && !S_ISDIR(mode))))
			return false;
		if (S_ISDIR(mode))
			break;
		text_set(&change->made_folder, folder);
	}
	return true;
}

static void plan_restored(const Layout *layout, Change *change)
{
	for (guint i = 0; i < layout->undone->len; i++) {
		const Change *earlier = layout->undone->pdata[i];

		strv_foreach(entry, earlier->removed_folders) {
			const char *folder = folders_parse(*entry, NULL);
			/* Those above a file that comes back, or in the place of one that goes. */
			bool is_due = path_is_within(folder, change->path) == !change->new_hash;

			if (is_due && !earlier->undone &&
			    g_str_equal(earlier->path, change->path) && !S_ISDIR(cage_mode(folder)))
				strv_add(&change->restored_folders, *entry);
		}
	}
}

static bool plan_change(const Layout *layout, Change *change)
{
	if (layout->undone)
		plan_restored(layout, change);
	if (!change->new_hash)
		plan_emptied(layout, change);
	if (change->old_hash)
		return true;
	if (S_ISDIR(cage_mode(change->path)))
		return plan_replaced(layout, change, change->path);
	return plan_made(layout, change);
}

void folders_plan(const Cage *cage, Changes *plan, const Changes *undone, GPtrArray *conflicts)
{
	g_auto(Layout) layout = {
		cage, undone, new_path_table(), new_path_table(), new_path_table(), new_path_table()
	};

	for (guint i = 0; i < plan->len; i++) {
		Change *change = plan->pdata[i];
		g_autofree char *folder = g_strdup(change->path);

		g_hash_table_insert(layout.changes, g_strdup(change->path), change);
		while (go_up(folder))
			g_hash_table_add(change->new_hash ? layout.gaining : layout.losing,
					 g_strdup(folder));
	}
	for (guint i = 0; i < plan->len; i++) {
		Change *change = plan->pdata[i];

		if (!plan_change(&layout, change))
			g_ptr_array_add(conflicts, change->path);
	}
}
