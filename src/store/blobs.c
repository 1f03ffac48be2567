#include "store/blobs.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/fd.h"
#include "store/tree.h"

#define HASH_LENGTH 64
#define BLOCK_BYTES 4096

char *blobs_hash(GBytes *bytes)
{
	return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
}

char *blobs_locate(const char *state_dir, const char *hash)
{
	return g_build_filename(state_dir, "blobs", hash, NULL);
}

static GBytes *read_whole(const char *path, GError **error)
{
	char *data;
	gsize length;

	return g_file_get_contents(path, &data, &length, error) ? g_bytes_new_take(data, length)
								: NULL;
}

/* Whether the blob is there and undamaged. If so, it counts as saved now. */
static bool renew(const char *path, GBytes *bytes)
{
	g_autoptr(GBytes) stored = read_whole(path, NULL);

	return stored && g_bytes_equal(stored, bytes) && utimensat(AT_FDCWD, path, NULL, 0) == 0;
}

static bool write_blob(const char *path, GBytes *bytes, GFileSetContentsFlags flags, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_autoptr(GError) cause = NULL;
	gsize length;
	const char *data = g_bytes_get_data(bytes, &length);

	if (g_mkdir_with_parents(folder, 0700) < 0)
		return error_set_errno(error, "cannot save undo data in '%s'", folder);
	return g_file_set_contents_full(path, data, length, G_FILE_SET_CONTENTS_CONSISTENT | flags,
					0600, &cause) ||
	       error_set(error, ERR_IO, "cannot save undo data: %s", cause->message);
}

static char *save(Storage *storage, Share share, const char *job, GBytes *bytes,
		  GFileSetContentsFlags flags, GError **error)
{
	g_autofree char *hash = blobs_hash(bytes);
	g_autofree char *path = blobs_locate(storage_folder(storage), hash);
	gint64 blocks = (gint64)(g_bytes_get_size(bytes) + BLOCK_BYTES - 1) / BLOCK_BYTES;
	g_auto(Room) room = { 0 };

	pins_add(storage_pins(storage), hash, job);
	if (renew(path, bytes))
		return g_steal_pointer(&hash);
	if (!storage_reserve(storage, share, blocks * BLOCK_BYTES, &room, error) ||
	    !write_blob(path, bytes, flags, error))
		return NULL;
	room_use(&room, room.bytes);
	return g_steal_pointer(&hash);
}

char *blobs_save(Storage *storage, Share share, const char *job, GBytes *bytes, GError **error)
{
	return save(storage, share, job, bytes, G_FILE_SET_CONTENTS_DURABLE, error);
}

char *blobs_save_unsynced(Storage *storage, Share share, const char *job, GBytes *bytes,
			  GError **error)
{
	return save(storage, share, job, bytes, G_FILE_SET_CONTENTS_ONLY_EXISTING, error);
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
	g_autofree char *path = blobs_locate(state_dir, hash);
	g_autoptr(GBytes) bytes = is_hash(hash) ? read_whole(path, NULL) : NULL;
	g_autofree char *actual = blobs_hash(bytes);

	if (!bytes && !g_file_test(path, G_FILE_TEST_EXISTS))
		error_set(
			error, ERR_NOT_FOUND,
			"the undo data is gone: the oldest is swept when 'storage.undo_megabytes' "
			"or the budget runs short; restore from version control or a backup");
	else if (g_strcmp0(actual, hash) != 0)
		error_set(error, ERR_IO, "the saved copy '%s' is damaged", path);
	else
		return g_steal_pointer(&bytes);
	return NULL;
}

gint64 blobs_weigh(const char *state_dir, const char *hash)
{
	g_autofree char *path = blobs_locate(state_dir, hash);

	return is_hash(hash) ? tree_weigh(path) : 0;
}
