#include "base/spelling.h"
#include "cage/inside.h"

static char *canonical_or_same(const char *path)
{
	g_autofree char *typed = g_canonicalize_filename(path, NULL);
	g_autofree char *absolute = spelling_find(typed);
	auto_fd int fd = disk_open(AT_FDCWD, absolute, O_PATH);
	char *real = fd < 0 && errno == ELOOP ? canonical_path(absolute) : NULL;

	return real ? real : g_steal_pointer(&absolute);
}

static GStrv canonical_list(Strings paths)
{
	GStrv list = g_new0(char *, 1);

	strv_foreach(path, paths) {
		g_autofree char *real = canonical_or_same(*path);

		strv_add(&list, real);
	}
	return list;
}

static const char *only_root(const Cage *cage)
{
	GStrv roots = *cage->roots ? cage->roots : cage->read_roots;

	return g_strv_length(roots) == 1 ? roots[0] : NULL;
}

Cage *cage_new(const Config *config, Strings roots, Strings read_roots, const char *start)
{
	Cage *cage = g_atomic_rc_box_new0(Cage);
	g_autofree char *ssh = g_build_filename(g_get_home_dir(), ".ssh", NULL);

	cage->config = config_ref(config);
	cage->roots = canonical_list(roots);
	cage->read_roots = canonical_list(read_roots);
	cage->closed = canonical_list((Strings)config->closed);
	cage->start = start ? canonical_or_same(start) : g_strdup(only_root(cage));
	cage->home = canonical_or_same(g_get_home_dir());
	cage->ssh = canonical_or_same(ssh);
	cage->links = links_new();
	return cage;
}

Cage *cage_enter(const Cage *cage, const char *folder, GError **error)
{
	struct stat status;
	g_autofree char *path = cage_resolve(cage, folder, &status, error);
	Cage *entered;

	if (!path)
		return NULL;
	if (!S_ISDIR(status.st_mode)) {
		error_set(error, ERR_INVALID, "'%s' is no folder; name the folder that holds it",
			  cage_shorten(cage, path));
		return NULL;
	}
	entered = cage_new(cage->config, (Strings)cage->roots, (Strings)cage->read_roots, NULL);
	text_set(&entered->start, path);
	cage_share_view(entered, cage);
	return entered;
}

Cage *cage_for_many(const Cage *cage)
{
	Cage *own = cage_new(cage->config, cage_roots(cage), cage_read_roots(cage), cage->start);

	cage_share_view(own, cage);
	own->listed = standin_new_listed();
	return own;
}

Cage *cage_ref(const Cage *cage)
{
	return g_atomic_rc_box_acquire((Cage *)cage);
}

static void cage_clear(void *data)
{
	Cage *cage = data;

	config_unref(cage->config);
	g_strfreev(cage->roots);
	g_strfreev(cage->read_roots);
	g_strfreev(cage->closed);
	g_free(cage->start);
	g_free(cage->home);
	g_free(cage->ssh);
	links_free(cage->links);
	view_unref(cage->view);
	g_clear_pointer(&cage->listed, g_hash_table_unref);
}

void cage_unref(Cage *cage)
{
	g_atomic_rc_box_release_full(cage, cage_clear);
}

Cage *cage_with_view(const Cage *cage)
{
	Cage *own = cage_new(cage->config, cage_roots(cage), cage_read_roots(cage), cage->start);

	own->view = view_new();
	return own;
}
