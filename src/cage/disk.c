/* The system calls beneath the cage. Nothing here judges a path. */
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "cage/inside.h"

#define MAX_PEEK_BYTES (1 << 20)

int disk_open(int folder, const char *path, int flags)
{
	struct open_how how = { .flags = flags | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS };

	return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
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
