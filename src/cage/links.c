/*
 * A file with several names is as open as the most protected of them, and a name that is not found
 * may be a closed one. Finding the names takes a walk through all roots, so its result is kept.
 */
#include "base/lock.h"
#include "cage/inside.h"

#define MAX_DEPTH 100
#define MAX_VISITS 500000

/* A folder that is moved changes the times of no file in it, so a walk also ages by itself. */
#define GOOD_MICROSECONDS (10 * G_TIME_SPAN_SECOND)

/* The clock of files lags behind the system's by up to a tick. */
#define TICK_MICROSECONDS (20 * G_TIME_SPAN_MILLISECOND)

struct Links {
	GMutex lock;
	GHashTable *names;   /* of the files that have all theirs in the roots, by identity */
	gint64 began, ended; /* that walk */
};

typedef struct {
	GStrv paths;
	nlink_t missing;
} Names;

typedef struct {
	const Cage *cage;
	GHashTable *names;
	GHashTable *folders; /* one that is reached in two ways must count once */
	int visits;
} Census;

static void names_free(void *names)
{
	g_strfreev(((Names *)names)->paths);
	g_free(names);
}

Links *links_new(void)
{
	Links *links = g_new0(Links, 1);

	g_mutex_init(&links->lock);
	links->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, names_free);
	return links;
}

void links_free(Links *links)
{
	g_hash_table_unref(links->names);
	g_mutex_clear(&links->lock);
	g_free(links);
}

static char *identify(const struct stat *status)
{
	return g_strdup_printf("%ju:%ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

static void count_name(Census *census, const char *path, const struct stat *status)
{
	g_autofree char *identity = identify(status);
	Names *names = g_hash_table_lookup(census->names, identity);

	if (!names) {
		names = g_memdup2(&(Names){ .missing = status->st_nlink }, sizeof *names);
		g_hash_table_insert(census->names, g_steal_pointer(&identity), names);
	}
	strv_add(&names->paths, path);
	names->missing--;
}

static void count_folder(Census *census, const char *folder, int depth)
{
	auto_fd int fd = disk_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
	g_autoptr(DIR) entries = NULL;
	struct stat status;

	if (depth > MAX_DEPTH || fd < 0 || fstat(fd, &status) < 0 ||
	    !g_hash_table_add(census->folders, identify(&status)) || !(entries = fdopendir(fd)))
		return;
	fd = -1;
	for (struct dirent *entry; census->visits++ < MAX_VISITS && (entry = readdir(entries));) {
		g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);

		if (strv_has(STRINGS(".", "..", ".git"), entry->d_name) ||
		    fstatat(dirfd(entries), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
		    !(S_ISDIR(status.st_mode) ||
		      (S_ISREG(status.st_mode) && status.st_nlink > 1)) ||
		    cage_judge(census->cage, path) == ACCESS_NONE)
			continue;
		if (S_ISDIR(status.st_mode))
			count_folder(census, path, depth + 1);
		else
			count_name(census, path, &status);
	}
}

static gboolean is_incomplete(void *identity, void *names, void *unused)
{
	return ((Names *)names)->missing != 0;
}

static void walk_roots(const Cage *cage)
{
	g_autoptr(GHashTable) folders =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Links *links = cage->links;
	Census census = { cage, links->names, folders };

	links->began = g_get_real_time();
	g_hash_table_remove_all(links->names);
	strv_foreach(root, cage->roots)
		count_folder(&census, *root, 0);
	strv_foreach(root, cage->read_roots)
		count_folder(&census, *root, 0);
	g_hash_table_foreach_remove(links->names, is_incomplete, NULL);
	links->ended = g_get_real_time();
}

static bool is_name_of(const char *path, const struct stat *file)
{
	struct stat status;

	return view_stat(NULL, path, &status) && status.st_dev == file->st_dev &&
	       status.st_ino == file->st_ino;
}

static bool are_all_names(const Names *names, const struct stat *file)
{
	strv_foreach(path, names ? names->paths : NULL) {
		if (!is_name_of(*path, file))
			return false;
	}
	return names && g_strv_length(names->paths) == file->st_nlink;
}

static bool has_seen(const Links *links, const struct stat *file)
{
	gint64 changed = file->st_ctim.tv_sec * G_TIME_SPAN_SECOND + file->st_ctim.tv_nsec / 1000;

	return changed + TICK_MICROSECONDS < links->began &&
	       g_get_real_time() - links->ended < GOOD_MICROSECONDS;
}

GStrv links_find(const Cage *cage, const struct stat *file)
{
	Links *links = cage->links;
	LOCK(links);
	g_autofree char *identity = identify(file);
	const Names *names = g_hash_table_lookup(links->names, identity);

	if (are_all_names(names, file))
		return g_strdupv(names->paths);
	if (!names && has_seen(links, file))
		return NULL;
	walk_roots(cage);
	names = g_hash_table_lookup(links->names, identity);
	return are_all_names(names, file) ? g_strdupv(names->paths) : NULL;
}

GStrv links_find_writable(const Cage *cage, const struct stat *file)
{
	g_auto(GStrv) paths = links_find(cage, file);

	strv_foreach(path, paths) {
		if (cage_judge(cage, *path) != ACCESS_WRITE || !standin_check(cage, *path, NULL))
			return NULL;
	}
	return g_steal_pointer(&paths);
}

bool links_check_writable(const Cage *cage, const char *path, const struct stat *file,
			  GError **error)
{
	g_auto(GStrv) paths = links_find_writable(cage, file);

	return paths || error_set(error, ERR_DENIED,
				  "'%s' is a hard link to a file that is protected or lies outside "
				  "the roots; have the user replace it by a copy",
				  cage_shorten(cage, path));
}

static void renew_name(int new, const char *path)
{
	g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", new);
	g_autofree char *above = g_path_get_dirname(path);
	auto_fd int folder = disk_open(AT_FDCWD, above, O_RDONLY | O_DIRECTORY);
	const char *name = strrchr(path, '/') + 1;
	g_autofree char *draft = g_strdup_printf(DRAFT_NAME, g_str_hash(name));

	unlinkat(folder, draft, 0);
	if (linkat(AT_FDCWD, handle, folder, draft, AT_SYMLINK_FOLLOW) == 0 &&
	    renameat(folder, draft, folder, name) != 0)
		unlinkat(folder, draft, 0);
	fsync(folder);
}

void links_renew(Strings paths, const struct stat *old, const char *replaced)
{
	auto_fd int new = paths ? disk_open(AT_FDCWD, replaced, O_PEEK) : -1;

	strv_foreach(path, paths) {
		if (new >= 0 && !g_str_equal(*path, replaced) && is_name_of(*path, old))
			renew_name(new, *path);
	}
}
