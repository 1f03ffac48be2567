#include "store/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/fd.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

static FTS *walk(const char *path)
{
	return fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV,
			NULL);
}

gint64 tree_weigh(const char *path)
{
	g_autoptr(FTS) tree = walk(path);
	gint64 bytes = 0;

	for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_D || entry->fts_info == FTS_F)
			bytes += entry->fts_statp->st_blocks * S_BLKSIZE;
	}
	return bytes;
}

static int open_folder(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Moves a folder to the top of its tree, where the paths in it are short enough to be used. */
static bool move_to_top(const char *folder, const char *top)
{
	g_autofree char *name = g_uuid_string_random();
	g_autofree char *place = g_build_filename(top, name, NULL);

	return renameat(AT_FDCWD, folder, AT_FDCWD, place) == 0;
}

/* Returns whether something is left for another pass. */
static bool remove_reachable(const char *path)
{
	g_autoptr(FTS) tree = walk(path);
	bool moved = false;

	for (FTSENT *entry; tree && (entry = fts_read(tree));) {
		if (entry->fts_info != FTS_D) {
			remove(entry->fts_path);
			continue;
		}
		fchmodat(AT_FDCWD, entry->fts_path, S_IRWXU, AT_SYMLINK_NOFOLLOW);
		if (entry->fts_level > 1 && entry->fts_pathlen + NAME_MAX + 1 >= PATH_MAX) {
			moved |= move_to_top(entry->fts_path, path);
			fts_set(tree, entry, FTS_SKIP);
		}
	}
	return moved;
}

bool tree_remove(const char *path)
{
	auto_fd int folder = open_folder(path);
	struct stat status;

	if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) < 0)
		return false;
	while (remove_reachable(path))
		continue;
	return lstat(path, &status) < 0 && errno == ENOENT;
}

int tree_hold(const char *folder)
{
	while (g_mkdir_with_parents(folder, S_IRWXU) == 0) {
		auto_fd int fd = open_folder(folder);
		struct stat status;

		if (fd < 0 && errno == ENOENT)
			continue;
		if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_SH)) < 0 || fstat(fd, &status) < 0)
			break;
		/* Without a link, it was removed while this waited for the lock. */
		if (status.st_nlink == 0)
			continue;
		futimens(fd, NULL);
		return g_steal_fd(&fd);
	}
	return -1;
}
