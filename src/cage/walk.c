/* Listing folders, and walking a tree as Git sees it. */
#include "cage/ignore.h"
#include "cage/inside.h"

#define MAX_DEPTH 100

typedef struct {
	const Cage *cage;
	GCancellable *cancel;
	CageVisit visit;
	void *data;
	WalkDetail detail;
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

static char *entry_new(unsigned char type, const char *name)
{
	gsize size = strlen(name) + 1;
	char *entry = g_malloc(size + 1);

	entry[0] = (char)type;
	memcpy(entry + 1, name, size);
	return entry;
}

/* Puts what the view shows in the folder at `path` in place of what the disk has. */
static void show_entries(const View *view, const char *path, GPtrArray *entries)
{
	GHashTable *names = view_names(view, path);
	g_autoptr(GList) added = names ? g_hash_table_get_keys(names) : NULL;
	g_autoptr(GString) full = g_string_new(path);
	gsize length = g_string_append_c(full, '/')->len;

	for (guint i = entries->len; i-- > 0;) {
		const char *name = (char *)entries->pdata[i] + 1;

		g_string_append(g_string_truncate(full, length), name);
		if (view_find(view, full->str) || (names && g_hash_table_contains(names, name)))
			g_ptr_array_remove_index_fast(entries, i);
	}
	for (GList *name = added; name; name = name->next) {
		struct stat status;

		g_string_append(g_string_truncate(full, length), name->data);
		if (view_stat(view, full->str, &status))
			g_ptr_array_add(entries, entry_new(IFTODT(status.st_mode), name->data));
	}
}

/* `folder` is NULL for one that only the view has. */
static GPtrArray *read_entries(const View *view, const char *path, DIR *folder)
{
	GPtrArray *entries = g_ptr_array_new_with_free_func(g_free);

	for (struct dirent *entry; folder && (entry = readdir(folder));) {
		gsize size = strlen(entry->d_name) + 1;
		struct stat status;
		char *kept;

		if (size <= 3 && strspn(entry->d_name, ".") == size - 1)
			continue;
		kept = entry_new(entry->d_type, entry->d_name);
		if (entry->d_type == DT_UNKNOWN &&
		    fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
			kept[0] = IFTODT(status.st_mode);
		g_ptr_array_add(entries, kept);
	}
	if (view)
		show_entries(view, path, entries);
	g_ptr_array_sort(entries, by_name);
	return entries;
}

static bool stat_entry(const View *view, DIR *folder, const char *path, struct stat *status)
{
	if (view_find(view, path) || view_names(view, path))
		return view_stat(view, path, status);
	return folder &&
	       fstatat(dirfd(folder), strrchr(path, '/') + 1, status, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool has_entry(const GPtrArray *entries, const char *name)
{
	g_autofree char *key = g_strconcat("?", name, NULL);

	return entries->len && bsearch(&key, entries->pdata, entries->len, sizeof key, by_name);
}

static void push_file(Walk *walk, const char *folder, const char *name, gsize base)
{
	g_autofree char *path = g_strconcat(folder, "/", name, NULL);
	g_autofree char *text = view_peek(walk->cage->view, path);

	ignore_push(walk->ignore, text, base);
}

static void enter_repository(Walk *walk, const char *top)
{
	g_autofree char *common = NULL;

	g_free(canonical_git_folder(top, &common));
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

static bool walk_entry(Walk *walk, DIR *folder, const char *entry, int depth)
{
	const char *name = entry + 1, *path = walk->path->str;
	bool is_folder = entry[0] == DT_DIR,
	     is_link = walk->detail == WALK_LINKS && entry[0] == DT_LNK;
	struct stat status;

	if ((!is_folder && !is_link && entry[0] != DT_REG) || g_str_equal(name, ".git") ||
	    ignore_matches(walk->ignore, walk->floor, path, is_folder) ||
	    cage_judge(walk->cage, path) == ACCESS_NONE)
		return true;
	if (is_folder) {
		g_autoptr(DIR) inner = folder ? open_folder(dirfd(folder), name) : NULL;

		return depth >= MAX_DEPTH || (!inner && !view_names(walk->cage->view, path)) ||
		       walk_folder(walk, inner, depth + 1);
	}
	if (walk->detail == WALK_NAMES)
		return walk->visit(walk->data, path, NULL);
	return !stat_entry(walk->cage->view, folder, path, &status) ||
	       !(is_link || S_ISREG(status.st_mode)) || walk->visit(walk->data, path, &status);
}

static bool walk_folder(Walk *walk, DIR *folder, int depth)
{
	g_autoptr(GPtrArray) entries = read_entries(walk->cage->view, walk->path->str, folder);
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
			walk_entry(walk, folder, entry, depth);
		g_string_truncate(walk->path, length);
	}
	ignore_pop(walk->ignore, height);
	walk->floor = floor;
	return going;
}

bool walk_tree(const Cage *cage, const char *top, WalkDetail detail, GCancellable *cancel,
	       CageVisit visit, void *data, GError **error)
{
	g_autoptr(GString) path = g_string_new(top[1] ? top : "");
	g_autoptr(Ignore) ignore = ignore_new();
	g_autoptr(DIR) folder = open_folder(AT_FDCWD, top);
	Walk walk = { cage, cancel, visit, data, detail, path, ignore };

	if (!folder && !view_names(cage->view, top))
		return error_set_errno(error, "cannot list '%s'", cage_shorten(cage, top));
	inherit_patterns(&walk, path->str);
	walk_folder(&walk, folder, 0);
	return !g_cancellable_is_cancelled(cancel) || error_set(error, ERR_CANCELLED, "cancelled");
}

/* The patterns that hold in one folder. */
typedef struct {
	gsize length; /* of its path */
	guint height, floor;
	gsize ignored; /* as cage_ignores_find() returns it */
} Level;

struct CageIgnores {
	Walk walk;	/* its path is the folder of the last question */
	GArray *levels; /* from that folder's root down to it */
	const char *root;
};

CageIgnores *cage_ignores_new(const Cage *cage)
{
	CageIgnores *ignores = g_new0(CageIgnores, 1);

	ignores->walk = (Walk){ cage, .path = g_string_new(NULL), .ignore = ignore_new() };
	ignores->levels = g_array_new(FALSE, FALSE, sizeof(Level));
	return ignores;
}

void cage_ignores_free(CageIgnores *ignores)
{
	g_string_free(ignores->walk.path, TRUE);
	ignore_free(ignores->walk.ignore);
	g_array_unref(ignores->levels);
	g_free(ignores);
}

static Level last_level(const CageIgnores *ignores)
{
	return g_array_index(ignores->levels, Level, ignores->levels->len - 1);
}

static void push_level(CageIgnores *ignores, gsize ignored)
{
	Walk *walk = &ignores->walk;
	Level level = { walk->path->len, .ignored = ignored };

	if (!ignored && is_repository_top(walk->path->str))
		enter_repository(walk, walk->path->str);
	if (!ignored)
		push_file(walk, walk->path->str, ".gitignore", walk->path->len + 1);
	level.height = ignore_height(walk->ignore);
	level.floor = walk->floor;
	g_array_append_val(ignores->levels, level);
}

/* Goes up to the innermost folder that holds `path`. */
static void leave_levels(CageIgnores *ignores, const char *path)
{
	Walk *walk = &ignores->walk;

	while (!path_is_within(path, walk->path->str) || !path[walk->path->len]) {
		g_array_set_size(ignores->levels, ignores->levels->len - 1);
		g_string_truncate(walk->path, last_level(ignores).length);
	}
	ignore_pop(walk->ignore, last_level(ignores).height);
	walk->floor = last_level(ignores).floor;
}

static void enter_root(CageIgnores *ignores, const char *root)
{
	Walk *walk = &ignores->walk;

	ignores->root = root;
	g_array_set_size(ignores->levels, 0);
	ignore_pop(walk->ignore, walk->floor = 0);
	inherit_patterns(walk, g_string_assign(walk->path, root)->str);
	push_level(ignores, 0);
}

gsize cage_ignores_find(CageIgnores *ignores, const char *path)
{
	Walk *walk = &ignores->walk;
	Access access;
	const char *root = policy_root(walk->cage, path, &access);

	if (!root || !root[1] || g_str_equal(root, path))
		return 0;
	if (root != ignores->root)
		enter_root(ignores, root);
	leave_levels(ignores, path);
	for (const char *end; !last_level(ignores).ignored;) {
		const char *rest = path + walk->path->len;

		if (!(end = strchr(rest + 1, '/')))
			return ignore_matches(walk->ignore, walk->floor, path, false) ? strlen(path)
										      : 0;
		g_string_append_len(walk->path, rest, end - rest);
		push_level(ignores, ignore_matches(walk->ignore, walk->floor, walk->path->str, true)
					    ? walk->path->len
					    : 0);
	}
	return last_level(ignores).ignored;
}

static void entry_clear(void *entry)
{
	g_free(((CageEntry *)entry)->name);
}

GArray *walk_list(const Cage *cage, const char *top, GError **error)
{
	g_autoptr(DIR) folder = open_folder(AT_FDCWD, top);
	g_autoptr(GPtrArray) entries = NULL;
	GArray *list;

	if (!folder && !view_names(cage->view, top)) {
		errno = view_find(cage->view, top) ? ENOTDIR : errno;
		error_set_errno(error, "cannot list '%s'", cage_shorten(cage, top));
		return NULL;
	}
	entries = read_entries(cage->view, top, folder);
	list = g_array_sized_new(FALSE, FALSE, sizeof(CageEntry), entries->len);
	g_array_set_clear_func(list, entry_clear);
	for (guint i = 0; i < entries->len; i++) {
		const char *name = (char *)entries->pdata[i] + 1;
		g_autofree char *full = g_build_filename(top, name, NULL);
		CageEntry entry = { .access = cage_judge(cage, full) };

		if (!stat_entry(cage->view, folder, full, &entry.status))
			continue;
		entry.name = g_strdup(name);
		g_array_append_val(list, entry);
	}
	return list;
}
