#include "store/storage.h"

#include <sys/statvfs.h>

#include "base/error.h"
#include "store/tree.h"

struct Storage {
	char *state_dir;
	GMutex lock;
	Config *config;
	bool measured;
	gint64 used[SHARES], reserved[SHARES];
};

static const struct {
	const char *name, *patterns[4];
} shares[SHARES] = {
	[SHARE_UNDO] = { "undo", { "blobs", "stash" } },
	[SHARE_RESTORE] = { "restore" },
	[SHARE_SCRATCH] = { "scratch", { "scratch" } },
	[SHARE_DIAGNOSTICS] = { "diagnostics", { "output", "*.log*" } },
	[SHARE_CACHES] = { "caches", { "indexes", "pages", "sandbox" } },
	[SHARE_RECORDS] = { "records", { "*" } },
};

Storage *storage_new(const Config *config)
{
	Storage *storage = g_new0(Storage, 1);

	g_mutex_init(&storage->lock);
	storage->state_dir = g_strdup(config->state_dir);
	storage->config = config_ref(config);
	return storage;
}

void storage_configure(Storage *storage, const Config *config)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&storage->lock);

	config_unref(storage->config);
	storage->config = config_ref(config);
}

void storage_free(Storage *storage)
{
	config_unref(storage->config);
	g_mutex_clear(&storage->lock);
	g_free(storage->state_dir);
	g_free(storage);
}

const char *storage_folder(const Storage *storage)
{
	return storage->state_dir;
}

static void measure(Storage *storage)
{
	g_autoptr(GDir) dir = g_dir_open(storage->state_dir, 0, NULL);

	memset(storage->used, 0, sizeof storage->used);
	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(storage->state_dir, name, NULL);
		Share share = 0;

		while (!strv_matches(shares[share].patterns, name))
			share++;
		storage->used[share] += tree_weigh(path);
	}
	storage->measured = true;
}

static Figures reckon(const Storage *storage)
{
	const StorageConfig *limits = &storage->config->storage;
	const int megabytes[SHARES] = { limits->undo_megabytes, limits->restore_megabytes,
					limits->scratch_megabytes, limits->diagnostics_megabytes };
	Figures figures = { .total = { "total", .limit = limits->total_megabytes * MEGABYTE } };

	figures.large_limit = figures.total.limit / 100 * limits->large_percent;
	for (Share share = 0; share < SHARES; share++) {
		figures.shares[share] =
			(Figure){ shares[share].name, storage->used[share],
				  storage->reserved[share], megabytes[share] * MEGABYTE };
		figures.total.used += storage->used[share];
		figures.total.reserved += storage->reserved[share];
	}
	return figures;
}

Figures storage_figures(Storage *storage)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&storage->lock);
	struct statvfs disk = { 0 };
	Figures figures;

	measure(storage);
	figures = reckon(storage);
	statvfs(storage->state_dir, &disk);
	figures.disk_free = (gint64)(disk.f_bavail * disk.f_frsize);
	return figures;
}

Figures storage_measure(const Config *config)
{
	Storage *storage = storage_new(config);
	Figures figures = storage_figures(storage);

	storage_free(storage);
	return figures;
}

char *storage_place(Storage *storage, Share share, const char *name)
{
	g_autofree char *folder =
		g_build_filename(storage->state_dir, shares[share].patterns[0], NULL);

	g_mkdir_with_parents(folder, 0700);
	return g_build_filename(folder, name, NULL);
}

bool storage_reserve(Storage *storage, Share share, gint64 bytes, Room *room, GError **error)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&storage->lock);
	Figure figure;

	if (!storage->measured)
		measure(storage);
	figure = reckon(storage).shares[share];
	if (figure.limit && figure.used + figure.reserved + bytes > figure.limit)
		return error_set(error, ERR_LIMIT, "no room is left; raise 'storage.%s_megabytes'",
				 figure.name);
	storage->reserved[share] += bytes;
	*room = (Room){ storage, share, bytes };
	return true;
}

void room_use(Room *room, gint64 bytes)
{
	g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&room->storage->lock);
	gint64 covered = MIN(bytes, room->bytes);

	room->storage->used[room->share] += bytes;
	room->storage->reserved[room->share] -= covered;
	room->bytes -= covered;
}

void room_release(Room *room)
{
	if (room->storage) {
		g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&room->storage->lock);

		room->storage->reserved[room->share] -= room->bytes;
	}
	*room = (Room){ 0 };
}
