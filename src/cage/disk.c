/* The system calls beneath the cage. Nothing here judges a path. */
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "cage/inside.h"

#define MAX_LINKS 40
#define MAX_PEEK_BYTES (1 << 20)

int disk_open(int folder, const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

static void drop_last_name(GString *path)
{
	const char *slash = strrchr(path->str, '/');

	g_string_truncate(path, slash ? slash - path->str : 0);
}

/* realpath() would do, but for files yet to be made and for links to them. */
static bool follow(const View *view, GString *done, const char *rest, int *links)
{
	for (gsize length; *(rest += strspn(rest, "/")); rest += length) {
		g_autofree char *target = NULL;

		length = strcspn(rest, "/");
		if (length <= 2 && strspn(rest, ".") == length) {
			if (length == 2)
				drop_last_name(done);
			continue;
		}
		g_string_append_len(g_string_append_c(done, '/'), rest, length);
		target = view_read_link(view, done->str);
		if (!target)
			continue;
		drop_last_name(done);
		if (target[0] == '/')
			g_string_truncate(done, 0);
		if (++*links > MAX_LINKS || !follow(view, done, target, links))
			return false;
	}
	return true;
}

char *disk_canonical(const char *path)
{
	return disk_canonical_in(NULL, path);
}

char *disk_canonical_in(const View *view, const char *path)
{
	g_autoptr(GString) done = g_string_new(NULL);
	int links = 0;

	if (follow(view, done, path, &links))
		return g_strdup(done->len ? done->str : "/");
	errno = ELOOP;
	return NULL;
}

GBytes *disk_read(int fd, const struct stat *status, gsize limit)
{
	gsize length = 0, room = status->st_size + 1;
	g_autofree char *bytes = NULL;

	while (room <= limit + 1) {
		gssize got;

		bytes = g_realloc(bytes, room);
		got = TEMP_FAILURE_RETRY(read(fd, bytes + length, room - length));
		if (got < 0)
			return NULL;
		length += got;
		/* Asking for a byte too many tells the end without another call. */
		if (got == 0 || length == (gsize)status->st_size) {
			bytes[length] = '\0';
			return g_bytes_new_take(g_steal_pointer(&bytes), length);
		}
		if (length == room)
			room = MAX(MIN(2 * room, limit + 1), room + 1);
	}
	errno = EFBIG;
	return NULL;
}

char *disk_peek(int folder, const char *path)
{
	auto_fd int fd = disk_open(folder, path, O_PEEK);
	g_autoptr(GBytes) bytes = NULL;
	struct stat status;

	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		bytes = disk_read(fd, &status, MAX_PEEK_BYTES);
	return bytes ? g_strdup(g_bytes_get_data(bytes, NULL)) : NULL;
}

/* Where the file `name` in `folder` points, after `lead`; NULL when there is no such file. */
static char *follow_pointer(const char *folder, const char *name, const char *lead)
{
	g_autofree char *file = g_strconcat(folder, "/", name, NULL);
	g_autofree char *text = disk_peek(AT_FDCWD, file);
	g_autofree char *target = NULL;

	if (!text || !g_str_has_prefix(text, lead))
		return NULL;
	target = g_canonicalize_filename(g_strstrip(text + strlen(lead)), *folder ? folder : "/");
	return disk_canonical(target);
}

char *disk_git_folder(const char *top, char **common)
{
	char *own = follow_pointer(top, ".git", "gitdir:");

	if (!own)
		own = g_strconcat(top, "/.git", NULL);
	*common = follow_pointer(own, "commondir", "");
	if (!*common)
		*common = g_strdup(own);
	return own;
}
