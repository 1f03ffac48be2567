/*
 * The kernel would look up an absolute link in our root, and /proc/self as ourselves. So a path is
 * taken one name at a time.
 */
#include "sandbox/guard/caller.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/vfs.h>

#include "base/fd.h"
#include "sandbox/system/proc.h"

#define MAX_LINK_HOPS 40
#define PTS_MAJOR 136

typedef struct {
	pid_t thread;
	int root, hops;
} Search;

void place_clear(CallerPlace *place)
{
	fd_close(&place->folder);
	fd_close(&place->file);
	g_clear_pointer(&place->name, g_free);
}

char *place_path(const CallerPlace *place)
{
	g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", place->folder);
	g_autofree char *folder = g_file_read_link(link, NULL);

	return folder ? g_build_filename(folder, place->name, NULL) : NULL;
}

int caller_read(pid_t thread, guint64 address, void *buffer, int size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process */
	struct iovec theirs = { (void *)(guintptr)address, size }, ours = { buffer, size };
	gssize length = process_vm_readv(thread, &ours, 1, &theirs, 1, 0);

	return length < 0 ? -errno : (int)length;
}

int caller_read_path(pid_t thread, guint64 address, char **path)
{
	char buffer[PATH_MAX];
	int length = caller_read(thread, address, buffer, sizeof buffer);

	if (length < 0)
		return length;
	if (!memchr(buffer, '\0', length))
		return length == sizeof buffer ? -ENAMETOOLONG : -EFAULT;
	*path = g_strdup(buffer);
	return 0;
}

static char *read_about(pid_t thread, const char *name)
{
	g_autofree char *folder = g_strdup_printf("/proc/%d", thread);

	return proc_read(folder, name);
}

int caller_umask(pid_t thread)
{
	g_autofree char *status = read_about(thread, "status");
	const char *mask = proc_field(status, "Umask:");

	return mask ? (int)g_ascii_strtoll(mask, NULL, 8) : -ESRCH;
}

int caller_terminal(pid_t thread)
{
	g_autofree char *line = read_about(thread, "stat");
	/* After the program's name: the state, the parent, the group, the session, the terminal. */
	g_auto(GStrv) fields = g_strsplit(line ? strrchr(line, ')') : "", " ", 7);
	dev_t device = g_strv_length(fields) == 7 ? g_ascii_strtoull(fields[5], NULL, 10) : 0;

	return major(device) == PTS_MAJOR ? (int)minor(device) : -ENXIO;
}

int caller_open(pid_t thread, int fd)
{
	g_autofree char *link = fd == AT_FDCWD ? g_strdup_printf("/proc/%d/cwd", thread)
					       : g_strdup_printf("/proc/%d/fd/%d", thread, fd);
	int opened = open(link, O_PATH | O_CLOEXEC);

	if (opened >= 0)
		return opened;
	return errno == ENOENT ? -EBADF : -errno;
}

/* A line of `status` lists an id for each namespace. The sandbox's is the last. */
static int inner_id(const char *status, const char *label)
{
	const char *ids = proc_field(status, label);
	const char *last = ids ? memrchr(ids, '\t', strcspn(ids, "\n")) : NULL;

	return last ? (int)g_ascii_strtoll(last, NULL, 10) : 0;
}

static bool is_in_proc(const CallerPlace *place)
{
	struct statfs status;

	return fstatfs(place->folder, &status) == 0 && status.f_type == PROC_SUPER_MAGIC;
}

/* Such a link, as in /proc/1/fd, leads to an open file and not to a path. */
static bool is_magic_link(const CallerPlace *place)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_MAGICLINKS };
	auto_fd int fd = (int)syscall(SYS_openat2, place->folder, place->name, &how, sizeof how);

	return fd < 0 && errno == ELOOP;
}

static char *read_link(const Search *search, const CallerPlace *place)
{
	char target[PATH_MAX];
	gssize length;

	if (strv_has(STRINGS("self", "thread-self"), place->name) && is_in_proc(place)) {
		g_autofree char *status = read_about(search->thread, "status");

		return g_strdup_printf(*place->name == 's' ? "%d" : "%d/task/%d",
				       inner_id(status, "NStgid:"), inner_id(status, "NSpid:"));
	}
	length = readlinkat(place->file, "", target, sizeof target);
	return g_strndup(target, MAX(length, 0));
}

static int open_name(CallerPlace *place, int flags)
{
	fd_close(&place->file);
	place->file = openat(place->folder, place->name, O_PATH | O_CLOEXEC | flags);
	if (place->file < 0)
		return errno == ENOENT ? 0 : -errno;
	return statx(place->file, "", AT_EMPTY_PATH, STATX_TYPE, &place->status) < 0 ? -errno : 0;
}

static bool is_root(const Search *search, int folder)
{
	struct stat root, status;

	return fstat(search->root, &root) < 0 || fstat(folder, &status) < 0 ||
	       (root.st_dev == status.st_dev && root.st_ino == status.st_ino);
}

static int walk(Search *search, const char *path, bool follow, CallerPlace *place);

/* Looks up the place's name in its folder. */
static int step(Search *search, bool follow, CallerPlace *place)
{
	g_autofree char *target = NULL;
	int result;

	if (!*place->name || (g_str_equal(place->name, "..") && is_root(search, place->folder)))
		text_set(&place->name, ".");
	result = open_name(place, O_NOFOLLOW);
	if (result < 0 || place->file < 0 || !follow || !S_ISLNK(place->status.stx_mode))
		return result;
	if (++search->hops > MAX_LINK_HOPS)
		return -ELOOP;
	if (is_in_proc(place) && is_magic_link(place))
		return open_name(place, 0);
	target = read_link(search, place);
	return walk(search, target, true, place);
}

/* A relative path starts at the place's folder. */
static int walk(Search *search, const char *path, bool follow, CallerPlace *place)
{
	if (!*path)
		return -ENOENT;
	if (*path == '/') {
		fd_close(&place->folder);
		place->folder = fcntl(search->root, F_DUPFD_CLOEXEC, 0);
	}
	for (path += strspn(path, "/");;) {
		const char *end = strchrnul(path, '/');
		int result;

		text_take(&place->name, g_strndup(path, end - path));
		path = end + strspn(end, "/");
		place->slash = *end;
		result = step(search, follow || *path, place);
		if (result < 0 || !*path)
			return result;
		if (place->file < 0)
			return -ENOENT;
		fd_close(&place->folder);
		place->folder = g_steal_fd(&place->file);
	}
}

int caller_find(pid_t thread, int start, const char *path, bool follow, CallerPlace *place)
{
	g_autofree char *link = g_strdup_printf("/proc/%d/root", thread);
	auto_fd int root = open(link, O_PATH | O_CLOEXEC);

	if (root < 0)
		return -errno;
	if (*path != '/' && (place->folder = caller_open(thread, start)) < 0)
		return place->folder;
	return walk(&(Search){ thread, root }, path, follow, place);
}
