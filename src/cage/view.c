#include "cage/inside.h"

struct View {
	GHashTable *files;   /* path to Shown */
	GHashTable *folders; /* path to a table: a name in it to the count of files it leads to */
	GHashTable *emptied; /* a set of paths */
};

static void shown_free(void *shown)
{
	g_free(((Shown *)shown)->source);
	g_free(shown);
}

static void view_clear(void *data)
{
	View *view = data;

	g_hash_table_unref(view->files);
	g_hash_table_unref(view->folders);
	g_hash_table_unref(view->emptied);
}

View *view_new(void)
{
	View *view = g_atomic_rc_box_new(View);

	view->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, shown_free);
	view->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					      (GDestroyNotify)g_hash_table_unref);
	view->emptied = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return view;
}

void cage_share_view(Cage *cage, const Cage *other)
{
	cage->view = other->view ? g_atomic_rc_box_acquire(other->view) : NULL;
}

void view_unref(View *view)
{
	if (view)
		g_atomic_rc_box_release_full(view, view_clear);
}

static void count_file(View *view, const char *path, int step)
{
	g_autofree char *folder = g_strdup(path);

	for (char *slash; (slash = strrchr(folder, '/'));) {
		const char *name = slash + 1;
		GHashTable *names;
		int count;

		*slash = '\0';
		names = g_hash_table_lookup(view->folders, folder);
		if (!names) {
			names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
			g_hash_table_insert(view->folders, g_strdup(folder), names);
		}
		count = GPOINTER_TO_INT(g_hash_table_lookup(names, name)) + step;
		if (count > 0)
			g_hash_table_insert(names, g_strdup(name), GINT_TO_POINTER(count));
		else if (g_hash_table_remove(names, name) && g_hash_table_size(names) == 0)
			g_hash_table_remove(view->folders, folder);
	}
}

void cage_show(Cage *cage, const char *path, const char *source, mode_t mode)
{
	const Shown *old = g_hash_table_lookup(cage->view->files, path);
	int step = (source != NULL) - (old && old->source);
	Shown *shown = g_new(Shown, 1);

	*shown = (Shown){ g_strdup(source), mode };
	g_hash_table_insert(cage->view->files, g_strdup(path), shown);
	if (step)
		count_file(cage->view, path, step);
}

void cage_show_nothing(Cage *cage)
{
	g_hash_table_remove_all(cage->view->files);
	g_hash_table_remove_all(cage->view->folders);
	g_hash_table_remove_all(cage->view->emptied);
}

GHashTable *cage_emptied(const Cage *cage)
{
	return cage->view->emptied;
}

GHashTable *cage_shown(const Cage *cage)
{
	return cage->view->files;
}

GHashTable *view_names(const View *view, const char *folder)
{
	return view ? g_hash_table_lookup(view->folders, folder) : NULL;
}

bool cage_shows_beneath(const Cage *cage, const char *path)
{
	return view_names(cage->view, path);
}

const Shown *view_find(const View *view, const char *path)
{
	static const Shown absent;
	const Shown *shown = view ? g_hash_table_lookup(view->files, path) : NULL;

	return !shown && view && g_hash_table_contains(view->emptied, path) ? &absent : shown;
}

/* What is shown at `path` or at a folder above it, and so hides the disk there. */
static const Shown *find_cover(const View *view, const char *path)
{
	g_autofree char *part = view && g_hash_table_size(view->files) ? g_strdup(path) : NULL;

	for (char *slash; part && (slash = strrchr(part, '/')); *slash = '\0') {
		const Shown *shown = view_find(view, part);

		if (shown)
			return shown;
	}
	return NULL;
}

static int fail(int reason)
{
	errno = reason;
	return -1;
}

/* Fills `status` for `fd`, with `mode` unless that is 0. Takes `fd`, and returns it or -1. */
static int describe(int fd, mode_t mode, struct stat *status)
{
	if (fd >= 0 && fstat(fd, status) != 0)
		fd_close(&fd);
	if (fd >= 0 && mode) {
		status->st_mode = mode;
		status->st_nlink = 1;
	}
	return fd;
}

static int open_shown(const Shown *shown, struct stat *status)
{
	int fd = describe(open(shown->source, O_RDONLY | O_CLOEXEC), shown->mode, status);

	/* A source that is gone must not pass for a file that was deleted. */
	return fd < 0 && errno == ENOENT ? fail(ENODATA) : fd;
}

int view_open(const View *view, const char *path, int flags, struct stat *status)
{
	const Shown *shown = find_cover(view, path);
	int fd;

	if (shown && shown->source) {
		bool itself = shown == view_find(view, path);

		if (S_ISLNK(shown->mode) && !(itself && flags & O_NOFOLLOW))
			return fail(ELOOP);
		return itself ? open_shown(shown, status) : fail(ENOTDIR);
	}
	fd = shown ? fail(ENOENT) : describe(disk_open(AT_FDCWD, path, flags), 0, status);
	if (fd < 0 && errno == ENOENT && view_names(view, path))
		return describe(open("/", O_PATH | O_CLOEXEC), S_IFDIR | 0755, status);
	return fd;
}

bool view_stat(const View *view, const char *path, struct stat *status)
{
	auto_fd int fd = view_open(view, path, O_PATH | O_NOFOLLOW, status);

	return fd >= 0;
}

char *view_read_link(const View *view, const char *path)
{
	const Shown *shown = find_cover(view, path);
	char *target = NULL;

	if (!shown)
		return g_file_read_link(path, NULL);
	if (shown->source && S_ISLNK(shown->mode) && shown == view_find(view, path))
		g_file_get_contents(shown->source, &target, NULL, NULL);
	return target;
}

char *view_peek(const View *view, const char *path)
{
	const Shown *shown = view_find(view, path);
	char *text = NULL;

	if (!shown)
		return disk_peek(AT_FDCWD, path);
	if (shown->source && S_ISREG(shown->mode))
		g_file_get_contents(shown->source, &text, NULL, NULL);
	return text;
}
