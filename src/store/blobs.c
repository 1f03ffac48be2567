#include "store/blobs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"

#define HASH_LENGTH 64

/* A sweep must not remove a blob between a put's finding it and the put's return. */
static GRWLock sweeping;

char *blobs_hash(GBytes *bytes)
{
	return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
}

static GBytes *read_whole(const char *path, GError **error)
{
	char *data;
	gsize length;

	return g_file_get_contents(path, &data, &length, error) ? g_bytes_new_take(data, length)
								: NULL;
}

/* Whether the blob is there and undamaged. If so, it counts as put now. */
static bool renew(const char *path, GBytes *bytes)
{
	g_autoptr(GBytes) stored = read_whole(path, NULL);

	return stored && g_bytes_equal(stored, bytes) && utimensat(AT_FDCWD, path, NULL, 0) == 0;
}

static char *put(const char *state_dir, GBytes *bytes, GFileSetContentsFlags flags, GError **error)
{
	G_GNUC_UNUSED g_autoptr(GRWLockReaderLocker) lock = g_rw_lock_reader_locker_new(&sweeping);
	g_autofree char *hash = blobs_hash(bytes);
	g_autofree char *folder = g_build_filename(state_dir, "blobs", NULL);
	g_autofree char *path = g_build_filename(folder, hash, NULL);
	g_autoptr(GError) cause = NULL;
	gsize length;
	const char *data = g_bytes_get_data(bytes, &length);

	if (renew(path, bytes))
		return g_steal_pointer(&hash);
	if (g_mkdir_with_parents(folder, 0700) < 0) {
		error_set_errno(error, "cannot save undo data in '%s'", folder);
		return NULL;
	}
	if (!g_file_set_contents_full(path, data, length, G_FILE_SET_CONTENTS_CONSISTENT | flags,
				      0600, &cause)) {
		error_set(error, ERR_IO, "cannot save undo data: %s", cause->message);
		return NULL;
	}
	return g_steal_pointer(&hash);
}

char *blobs_put(const char *state_dir, GBytes *bytes, GError **error)
{
	return put(state_dir, bytes, G_FILE_SET_CONTENTS_DURABLE, error);
}

char *blobs_save(Storage *storage, Share share, const char *job, GBytes *bytes, GError **error)
{
	return put(storage_folder(storage), bytes, G_FILE_SET_CONTENTS_DURABLE, error);
}

char *blobs_put_unsynced(const char *state_dir, GBytes *bytes, GError **error)
{
	return put(state_dir, bytes, G_FILE_SET_CONTENTS_ONLY_EXISTING, error);
}

bool blobs_sync(const char *state_dir, GError **error)
{
	auto_fd int fd = open(state_dir, O_RDONLY | O_CLOEXEC);

	return syncfs(fd) == 0 ||
	       error_set_errno(error, "cannot save undo data in '%s'", state_dir);
}

static bool is_hash(const char *text)
{
	return strspn(text, "0123456789abcdef") == HASH_LENGTH && !text[HASH_LENGTH];
}

GBytes *blobs_get(const char *state_dir, const char *hash, GError **error)
{
	g_autofree char *path = g_build_filename(state_dir, "blobs", hash, NULL);
	g_autoptr(GBytes) bytes = is_hash(hash) ? read_whole(path, NULL) : NULL;
	g_autofree char *actual = blobs_hash(bytes);

	if (!bytes)
		error_set(error, ERR_NOT_FOUND, "the saved copy '%s' is gone", path);
	else if (!g_str_equal(actual, hash))
		error_set(error, ERR_IO, "the saved copy '%s' is damaged", path);
	else
		return g_steal_pointer(&bytes);
	return NULL;
}

/* What a crash left of a half-written blob is in no `keep`, so it goes the same way. */
void blobs_sweep(const char *state_dir, GHashTable *keep, gint64 before)
{
	G_GNUC_UNUSED g_autoptr(GRWLockWriterLocker) lock = g_rw_lock_writer_locker_new(&sweeping);
	g_autofree char *folder = g_build_filename(state_dir, "blobs", NULL);
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		struct stat status;

		if (!g_hash_table_contains(keep, name) && lstat(path, &status) == 0 &&
		    status.st_mtime < before)
			unlink(path);
	}
}
