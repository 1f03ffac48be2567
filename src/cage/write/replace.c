/*
 * Atomic, durable writes. The new content grows in a file without a name, so that neither a kill
 * nor a full disk leaves a part of it behind.
 */
#include "cage/write/replace.h"

#include <sys/xattr.h>

#include "base/file_clock.h"

GMutex replace_lock;

typedef struct {
	int folder;
	const char *name;
	int old, new; /* the files; `old` is -1 when there is none */
	char draft[32];
	bool named; /* whether it has that name now */
} Swap;

static void swap_clear(Swap *swap)
{
	if (swap->named)
		unlinkat(swap->folder, swap->draft, 0);
	fd_close(&swap->folder);
	fd_close(&swap->old);
	fd_close(&swap->new);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Swap, swap_clear)

int replace_open_folder(const Cage *cage, const char *folder, bool create)
{
	g_autofree char *parent = g_path_get_dirname(folder);
	int fd = disk_open(AT_FDCWD, folder, O_RDONLY | O_DIRECTORY);
	const char *name = strrchr(folder, '/') + 1;
	auto_fd int above = -1;

	if (fd >= 0 || errno != ENOENT || !create || cage_judge(cage, folder) != ACCESS_WRITE)
		return fd;
	above = replace_open_folder(cage, parent, true);
	if (above < 0 || (mkdirat(above, name, 0777) != 0 && errno != EEXIST))
		return -1;
	fsync(above);
	return disk_open(above, name, O_RDONLY | O_DIRECTORY);
}

static bool write_all(int fd, GBytes *bytes)
{
	gsize left;
	const char *at = g_bytes_get_data(bytes, &left);

	for (gssize done; left > 0; at += done, left -= done) {
		done = TEMP_FAILURE_RETRY(write(fd, at, left));
		if (done < 0)
			return false;
	}
	return true;
}

/* Access lists and labels. Those that we may not set are lost, as with any editor. */
static void copy_attributes(int from, int to)
{
	char names[1024], value[4096];
	gssize length = flistxattr(from, names, sizeof names);

	for (gssize at = 0; at < length; at += strlen(names + at) + 1) {
		gssize size = fgetxattr(from, names + at, value, sizeof value);

		if (size >= 0 && !g_str_equal(names + at, "security.capability"))
			fsetxattr(to, names + at, value, size, 0);
	}
}

bool replace_fill(int new, int old, GBytes *bytes, mode_t mode)
{
	struct stat status;

	file_clock_await();
	if (!write_all(new, bytes) || (old >= 0 && fstat(old, &status) != 0))
		return false;
	if (old >= 0) {
		mode = mode ? mode : status.st_mode;
		if (fchown(new, status.st_uid, status.st_gid) != 0)
			mode &= fchown(new, -1, status.st_gid) == 0 ? ~S_ISUID : ACCESSPERMS;
		copy_attributes(old, new);
	}
	/* A file system without modes refuses to set one. */
	return !mode || fchmod(new, mode & ALLPERMS) == 0 || errno == EPERM;
}

static bool write_draft(Swap *swap, const CageFile *file, GBytes *bytes)
{
	mode_t mode = file->mode ? 0600 : 0666;

	g_snprintf(swap->draft, sizeof swap->draft, DRAFT_NAME, g_str_hash(swap->name));
	unlinkat(swap->folder, swap->draft, 0);
	swap->new = openat(swap->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (swap->new < 0 && errno == EOPNOTSUPP) {
		swap->new = openat(swap->folder, swap->draft,
				   O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
		swap->named = swap->new >= 0;
	}
	return swap->new >= 0 &&
	       replace_fill(swap->new, swap->old, bytes, swap->old < 0 ? file->mode : 0) &&
	       fsync(swap->new) == 0;
}

/* Opens afresh, since an editor may have put another file under the name. */
static bool still_holds(const Swap *swap, GBytes *expected)
{
	auto_fd int fd = disk_open(swap->folder, swap->name, O_PEEK);
	g_autoptr(GBytes) actual = NULL;
	struct stat status;

	if (fd < 0 || !expected)
		return fd < 0 && errno == ENOENT && !expected;
	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		actual = disk_read(fd, &status, g_bytes_get_size(expected));
	return actual && g_bytes_equal(actual, expected);
}

static bool publish(Swap *swap, bool creating)
{
	g_autofree char *handle = g_strdup_printf("/proc/self/fd/%d", swap->new);

	if (!swap->named) {
		if (linkat(AT_FDCWD, handle, swap->folder, creating ? swap->name : swap->draft,
			   AT_SYMLINK_FOLLOW) != 0)
			return false;
		if (creating)
			return true;
	}
	swap->named = renameat(swap->folder, swap->draft, swap->folder, swap->name) != 0;
	return !swap->named;
}

static bool report_conflict(const char *name, GError **error)
{
	return error_set(error, ERR_CONFLICT, "'%s' was changed meanwhile; cat it and try again",
			 name);
}

static bool replace(const Cage *cage, const CageFile *file, GBytes *bytes, GError **error)
{
	g_auto(Swap) swap = { .name = strrchr(file->path, '/') + 1, .old = -1, .new = -1 };
	g_autofree char *folder = g_path_get_dirname(file->path);
	const char *name = cage_shorten(cage, file->path);
	g_auto(GStrv) links = NULL;
	struct stat old = { 0 };

	swap.folder = replace_open_folder(cage, folder, !file->bytes);
	if (swap.folder < 0 && (errno == ELOOP || (errno == ENOENT && file->bytes)))
		return report_conflict(name, error);
	if (swap.folder >= 0 && file->bytes)
		swap.old = disk_open(swap.folder, swap.name, O_PEEK);
	if (swap.folder < 0 || (bytes && !write_draft(&swap, file, bytes)))
		return error_set_errno(error, "cannot write '%s'", name);
	if (bytes && swap.old >= 0 && fstat(swap.old, &old) == 0 && old.st_nlink > 1)
		links = links_find_writable(cage, &old);
	/* The comparison comes last, to leave an outside editor the least time. */
	if (!still_holds(&swap, file->bytes))
		return report_conflict(name, error);
	if (bytes ? !publish(&swap, !file->bytes) : unlinkat(swap.folder, swap.name, 0) != 0)
		return errno == EEXIST ? report_conflict(name, error)
				       : error_set_errno(error, "cannot write '%s'", name);
	/* The change stands even where a folder cannot be synced. */
	fsync(swap.folder);
	links_renew((Strings)links, &old, file->path);
	return true;
}

bool cage_replace(const Cage *cage, const CageFile *file, GBytes *bytes, GError **error)
{
	LOCK_MUTEX(&replace_lock);

	if (cage->view)
		return error_set(error, ERR_DENIED, "'%s' lies in a workspace; write it there",
				 cage_shorten(cage, file->path));
	if (!policy_require(cage, file->path, file->path, ACCESS_WRITE, error))
		return false;
	return (!bytes && !file->bytes) || replace(cage, file, bytes, error);
}
