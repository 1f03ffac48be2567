/* Listing folders, and walking a tree as Git sees it. */
#include "cage/ignore.h"
#include "cage/inside.h"

#define MAX_DEPTH 100

typedef struct {
	const Cage *cage;
	GCancellable *cancel;
	CageVisit visit;
	void *data;
	bool with_status;
	GString *path; /* of the entry at hand; empty for "/" */
	Ignore *ignore;
	guint floor; /* the patterns below belong to an outer repository */
} Walk;

static DIR *open_folder(int above, const char *name)
{
	auto_fd int fd = disk_open(above, name, O_RDONLY | O_DIRECTORY);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (folder)
		fd = -1;
	return folder;
}

/* An entry is its d_type in one byte, then its name. */
static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a + 1, *(char *const *)b + 1);
}

static GPtrArray *read_entries(DIR *folder)
{
	GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);

	for (struct dirent *entry; (entry = readdir(folder));) {
		gsize size = strlen(entry->d_name) + 1;
		struct stat status;
		char *kept;

		if (size <= 3 && strspn(entry->d_name, ".") == size - 1)
			continue;
		kept = g_malloc(size + 1);
		kept[0] = entry->d_type;
		if (entry->d_type == DT_UNKNOWN &&
		    fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
			kept[0] = IFTODT(status.st_mode);
		memcpy(kept + 1, entry->d_name, size);
		g_ptr_array_add(entries, kept);
	}
	g_ptr_array_sort(entries, by_name);
	return entries;
}

static bool has_entry(const GPtrArray *entries, const char *name)
{
	g_autofree char *key = g_strconcat("?", name, NULL);

	return entries->len && bsearch(&key, entries->pdata, entries->len, sizeof key, by_name);
}

static void push_file(Walk *walk, const char *folder, const char *name, gsize base)
{
	g_autofree char *path = g_strconcat(folder, "/", name, NULL);
	g_autofree char *text = disk_peek(AT_FDCWD, path);

	ignore_push(walk->ignore, text, base);
}

static void enter_repository(Walk *walk, const char *top)
{
	g_autofree char *common = NULL;

	g_free(disk_git_folder(top, &common));
	walk->floor = ignore_height(walk->ignore);
	push_file(walk, g_get_user_config_dir(), "git/ignore", strlen(top) + 1);
	push_file(walk, common, "info/exclude", strlen(top) + 1);
}

static bool is_repository_top(const char *folder)
{
	g_autofree char *git = g_strconcat(folder, "/.git", NULL);

	return access(git, F_OK) == 0;
}

/* Pushes the patterns above `path`, up to its repository's top or, without one, its root. */
static bool inherit_patterns(Walk *walk, const char *path)
{
	const char *slash = strrchr(path, '/');
	g_autofree char *folder = slash ? g_strndup(path, slash - path) : NULL;
	bool in_repository = folder && is_repository_top(folder);
	Access access;

	if (!folder)
		return false;
	if (in_repository)
		enter_repository(walk, folder);
	else
		in_repository = inherit_patterns(walk, folder);
	if (in_repository || policy_root(walk->cage, folder, &access))
		push_file(walk, folder, ".gitignore", strlen(folder) + 1);
	return in_repository;
}

static bool walk_folder(Walk *walk, DIR *folder, int depth);

static bool walk_entry(Walk *walk, int folder, const char *entry, int depth)
{
	const char *name = entry + 1, *path = walk->path->str;
	bool is_folder = entry[0] == DT_DIR;
	struct stat status;

	if ((!is_folder && entry[0] != DT_REG) || g_str_equal(name, ".git") ||
	    ignore_matches(walk->ignore, walk->floor, path, is_folder) ||
	    cage_judge(walk->cage, path) == ACCESS_NONE)
		return true;
	if (is_folder) {
		g_autoptr(DIR) inner = depth < MAX_DEPTH ? open_folder(folder, name) : NULL;

		return !inner || walk_folder(walk, inner, depth + 1);
	}
	if (!walk->with_status)
		return walk->visit(walk->data, path, NULL);
	return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
	       !S_ISREG(status.st_mode) || walk->visit(walk->data, path, &status);
}

static bool walk_folder(Walk *walk, DIR *folder, int depth)
{
	g_autoptr(GPtrArray) entries = read_entries(folder);
	guint floor = walk->floor, height = ignore_height(walk->ignore);
	gsize length = walk->path->len;
	bool going = true;

	if (has_entry(entries, ".git"))
		enter_repository(walk, walk->path->str);
	if (has_entry(entries, ".gitignore"))
		push_file(walk, walk->path->str, ".gitignore", length + 1);
	for (guint i = 0; going && i < entries->len; i++) {
		const char *entry = entries->pdata[i];

		g_string_append(g_string_append_c(walk->path, '/'), entry + 1);
		going = !g_cancellable_is_cancelled(walk->cancel) &&
			walk_entry(walk, dirfd(folder), entry, depth);
		g_string_truncate(walk->path, length);
	}
	ignore_pop(walk->ignore, height);
	walk->floor = floor;
	return going;
}

static bool walk_from(Walk *walk, const char *typed, GError **error)
{
	struct stat status;
	g_autofree char *top = cage_resolve(walk->cage, typed, &status, error);
	g_autoptr(GString) path = g_string_new(top && top[1] ? top : "");
	g_autoptr(Ignore) ignore = ignore_new();
	g_autoptr(DIR) folder = NULL;

	if (!top)
		return false;
	if (S_ISREG(status.st_mode)) {
		walk->visit(walk->data, top, walk->with_status ? &status : NULL);
		return true;
	}
	folder = open_folder(AT_FDCWD, top);
	if (!folder)
		return error_set_errno(error, "cannot list '%s'", cage_shorten(walk->cage, top));
	walk->path = path;
	walk->ignore = ignore;
	inherit_patterns(walk, path->str);
	walk_folder(walk, folder, 0);
	return !g_cancellable_is_cancelled(walk->cancel) ||
	       error_set(error, ERR_CANCELLED, "cancelled");
}

bool cage_walk(const Cage *cage, const char *path, GCancellable *cancel, CageVisit visit,
	       void *data, GError **error)
{
	return walk_from(&(Walk){ cage, cancel, visit, data, .with_status = true }, path, error);
}

bool cage_walk_names(const Cage *cage, const char *path, GCancellable *cancel, CageVisit visit,
		     void *data, GError **error)
{
	return walk_from(&(Walk){ cage, cancel, visit, data }, path, error);
}

static void entry_clear(void *entry)
{
	g_free(((CageEntry *)entry)->name);
}

GArray *cage_list(const Cage *cage, const char *path, GError **error)
{
	g_autofree char *top = cage_resolve(cage, path, NULL, error);
	g_autoptr(DIR) folder = top ? open_folder(AT_FDCWD, top) : NULL;
	g_autoptr(GPtrArray) entries = NULL;
	GArray *list;

	if (top && !folder)
		error_set_errno(error, "cannot list '%s'", cage_shorten(cage, top));
	if (!folder)
		return NULL;
	entries = read_entries(folder);
	list = g_array_sized_new(FALSE, FALSE, sizeof(CageEntry), entries->len);
	g_array_set_clear_func(list, entry_clear);
	for (guint i = 0; i < entries->len; i++) {
		const char *name = (char *)entries->pdata[i] + 1;
		g_autofree char *full = g_build_filename(top, name, NULL);
		CageEntry entry = { .access = cage_judge(cage, full) };

		if (fstatat(dirfd(folder), name, &entry.status, AT_SYMLINK_NOFOLLOW) != 0)
			continue;
		entry.name = g_strdup(name);
		g_array_append_val(list, entry);
	}
	return list;
}
