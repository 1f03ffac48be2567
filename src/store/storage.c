#include "store/storage.h"

#include <sys/statvfs.h>

#include "base/error.h"
#include "base/lock.h"
#include "base/log.h"
#include "store/tree.h"

#define MAX_SWEEPS 8 /* for one reservation */
#define SWEEP_INTERVAL (10 * G_TIME_SPAN_MINUTE)

/* A sweep for room frees this part of the limit too, so that the next write needs none. */
#define SLACK_DIVISOR 20

typedef struct {
	Sweeper sweep;
	void *data;
} SweeperEntry;

/* The locks are taken in this order. */
struct Storage {
	char *state_dir;
	Pins *pins;

	GMutex sweeping;
	GArray *sweepers;
	GThread *thread;

	GMutex measuring;

	GMutex lock;
	GCond woken;
	Config *config;
	int grants; /* counts the reservations; atomic */
	bool measured, sweep_due, closing;
	gint64 used[SHARES], reserved[SHARES];
	gint64 spared;
};

/* What belongs to a share, by its name in the state directory. */
static const struct {
	const char *name, *patterns[4];
} shares[SHARES] = {
	[SHARE_UNDO] = { "undo", { "blobs", "stash" } },
	[SHARE_RESTORE] = { "restore" },
	[SHARE_SCRATCH] = { "scratch", { "scratch" } },
	[SHARE_DIAGNOSTICS] = { "diagnostics", { "output", LOG_FOLDER, LOG_NAME "*" } },
	[SHARE_CACHES] = { "caches", { "indexes", "pages", "sandbox" } },
	[SHARE_RECORDS] = { "records", { "*" } },
};

Storage *storage_new(const Config *config)
{
	Storage *storage = g_new0(Storage, 1);

	g_mutex_init(&storage->sweeping);
	g_mutex_init(&storage->measuring);
	g_mutex_init(&storage->lock);
	g_cond_init(&storage->woken);
	storage->state_dir = g_strdup(config->state_dir);
	storage->pins = pins_new();
	storage->sweepers = g_array_new(FALSE, FALSE, sizeof(SweeperEntry));
	storage->config = config_ref(config);
	return storage;
}

void storage_configure(Storage *storage, const Config *config)
{
	LOCK(storage);

	config_unref(storage->config);
	storage->config = config_ref(config);
	storage->sweep_due = true;
}

void storage_free(Storage *storage)
{
	{
		LOCK(storage);

		storage->closing = true;
		g_cond_signal(&storage->woken);
	}
	g_clear_pointer(&storage->thread, g_thread_join);
	config_unref(storage->config);
	g_array_unref(storage->sweepers);
	pins_free(storage->pins);
	g_cond_clear(&storage->woken);
	g_mutex_clear(&storage->lock);
	g_mutex_clear(&storage->measuring);
	g_mutex_clear(&storage->sweeping);
	g_free(storage->state_dir);
	g_free(storage);
}

const char *storage_folder(const Storage *storage)
{
	return storage->state_dir;
}

Pins *storage_pins(const Storage *storage)
{
	return storage->pins;
}

char *storage_place(Storage *storage, Share share, const char *name)
{
	g_autofree char *folder =
		g_build_filename(storage->state_dir, shares[share].patterns[0], NULL);

	g_mkdir_with_parents(folder, 0700);
	return g_build_filename(folder, name, NULL);
}

/* ---- Figures ---- */

/* What is written during the walk may count twice until the next one, and is never missed. */
static void measure(Storage *storage)
{
	LOCK_MUTEX(&storage->measuring);
	g_autoptr(GDir) dir = NULL;
	gint64 before[SHARES], found[SHARES] = { 0 };

	{
		LOCK(storage);

		memcpy(before, storage->used, sizeof before);
	}
	dir = g_dir_open(storage->state_dir, 0, NULL);
	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(storage->state_dir, name, NULL);
		Share share = 0;

		if (g_str_equal(name, WORKSPACES_FOLDER))
			continue;
		while (!strv_matches(shares[share].patterns, name))
			share++;
		found[share] += tree_weigh(path);
	}
	LOCK(storage);
	for (Share share = 0; share < SHARES; share++)
		storage->used[share] += found[share] - before[share];
	storage->measured = true;
}

/* With the lock held. */
static Figures compute_figures(const Storage *storage)
{
	const StorageConfig *limits = &storage->config->storage;
	const int megabytes[SHARES] = { [SHARE_UNDO] = limits->undo_megabytes,
					[SHARE_RESTORE] = limits->restore_megabytes,
					[SHARE_SCRATCH] = limits->scratch_megabytes,
					[SHARE_DIAGNOSTICS] = limits->diagnostics_megabytes };
	Figures figures = { .total = { "total", .limit = limits->total_megabytes * MEGABYTE } };
	Figure *undo = &figures.shares[SHARE_UNDO], *restore = &figures.shares[SHARE_RESTORE];
	gint64 undo_data = storage->used[SHARE_UNDO] + storage->used[SHARE_RESTORE];

	figures.large_limit = figures.total.limit / 100 * limits->large_percent;
	for (Share share = 0; share < SHARES; share++) {
		figures.shares[share] =
			(Figure){ shares[share].name, storage->used[share],
				  storage->reserved[share], megabytes[share] * MEGABYTE };
		figures.total.used += storage->used[share];
		figures.total.reserved += storage->reserved[share];
	}
	undo->limit += storage->spared;
	undo->used = MIN(undo_data, undo->limit);
	restore->used = undo_data - undo->used;
	return figures;
}

Figures storage_figures(Storage *storage)
{
	struct statvfs disk = { 0 };
	Figures figures;

	measure(storage);
	{
		LOCK(storage);

		figures = compute_figures(storage);
	}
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

static gint64 taken(const Figure *figure)
{
	return figure->used + figure->reserved;
}

/* The bytes that a share has left; negative when it is overdrawn. */
static gint64 left_in_share(const Figures *figures, Share share)
{
	const Figure *own = &figures->shares[share];
	const Figure *undo = &figures->shares[SHARE_UNDO];
	const Figure *restore = &figures->shares[SHARE_RESTORE];

	if (share == SHARE_UNDO || share == SHARE_RESTORE)
		return undo->limit + (share == SHARE_RESTORE ? restore->limit : 0) - taken(undo) -
		       taken(restore);
	return own->limit ? own->limit - taken(own) : figures->total.limit;
}

/* The same for the budget, as it applies to an artefact of this share and size. */
static gint64 left_in_all(const Figures *figures, Share share, gint64 bytes)
{
	const Figure *restore = &figures->shares[SHARE_RESTORE];
	gint64 limit = figures->total.limit;

	if (share != SHARE_RESTORE)
		limit = MIN(limit - MAX(restore->limit - taken(restore), 0),
			    bytes >= LARGE_ARTEFACT ? figures->large_limit : limit);
	return limit - taken(&figures->total);
}

/* ---- Sweeping ---- */

static gint64 with_slack(gint64 lack, gint64 limit)
{
	return lack > 0 ? lack + limit / SLACK_DIVISOR : 0;
}

/* What must go so that the limits hold with `bytes` more in `wanted`. */
static Sweep plan_sweep(Storage *storage, Share wanted, gint64 bytes)
{
	gint64 jobs = sweep_weigh_jobs(storage->state_dir);
	LOCK(storage);
	Figures figures = compute_figures(storage);
	Sweep sweep = { storage->state_dir, storage->pins, config_ref(storage->config),
			g_get_real_time(), .spared = storage->spared };
	gint64 lack = bytes - left_in_all(&figures, wanted, bytes);

	for (Share share = 0; share < SHARES; share++)
		sweep.short_of[share] =
			with_slack((share == wanted ? bytes : 0) - left_in_share(&figures, share),
				   figures.shares[share].limit);
	/* If what no sweep touches fills the budget, giving up all else would be in vain. */
	if (lack <= figures.total.used - figures.shares[SHARE_RECORDS].used + jobs)
		sweep.short_in_all = with_slack(lack, figures.large_limit / SLACK_DIVISOR);
	return sweep;
}

/* For the budget as a whole, what can be made again goes first. */
static void sweep_for(Storage *storage, Share share, gint64 bytes)
{
	LOCK_MUTEX(&storage->sweeping);
	g_autoptr(Config) config = NULL;
	gint64 details, unused, stale;
	Sweep sweep;

	measure(storage);
	sweep = plan_sweep(storage, share, bytes);
	config = (Config *)sweep.config;
	details = sweep_days_ago(&sweep, config->storage.detail_days);
	stale = sweep.now - config->cache.page_seconds * G_TIME_SPAN_SECOND;
	unused = sweep_days_ago(&sweep, config->cache.index_days);
	sweep_heap(&sweep, &(Heap){ "pages", SHARE_CACHES, stale });
	sweep_heap(&sweep, &(Heap){ "sandbox/cache", SHARE_CACHES });
	sweep_heap(&sweep, &(Heap){ "indexes", SHARE_CACHES, unused });
	for (guint i = 0; i < storage->sweepers->len; i++) {
		const SweeperEntry *entry = &g_array_index(storage->sweepers, SweeperEntry, i);

		entry->sweep(entry->data, &sweep);
	}
	sweep_heap(&sweep, &(Heap){ LOG_FOLDER, SHARE_DIAGNOSTICS, details });
	{
		LOCK(storage);

		storage->spared = sweep.spared;
	}
	measure(storage);
}

/* Looks at the calendar every second, since a sleeping machine stops all timers. */
static bool await_turn(Storage *storage, gint64 last)
{
	LOCK(storage);

	while (!storage->closing) {
		g_cond_wait_until(&storage->woken, &storage->lock,
				  g_get_monotonic_time() + G_TIME_SPAN_SECOND);
		if (storage->sweep_due || ABS(g_get_real_time() - last) >= SWEEP_INTERVAL)
			break;
	}
	storage->sweep_due = false;
	return !storage->closing;
}

static void *sweep_regularly(void *storage)
{
	for (gint64 last = 0; await_turn(storage, last);) {
		last = g_get_real_time();
		sweep_for(storage, SHARE_RECORDS, 0);
	}
	return NULL;
}

void storage_add_sweeper(Storage *storage, Sweeper sweeper, void *data)
{
	LOCK_MUTEX(&storage->sweeping);

	g_array_append_vals(storage->sweepers, &(SweeperEntry){ sweeper, data }, 1);
	if (!storage->thread)
		storage->thread = g_thread_new("storage", sweep_regularly, storage);
}

void storage_remove_sweeper(Storage *storage, void *data)
{
	LOCK_MUTEX(&storage->sweeping);

	for (guint i = storage->sweepers->len; i-- > 0;) {
		if (g_array_index(storage->sweepers, SweeperEntry, i).data == data)
			g_array_remove_index(storage->sweepers, i);
	}
}

/* ---- Reserving ---- */

static bool refuse(const Figure *figure, gint64 bytes, gint64 left, GError **error)
{
	g_autofree char *wanted = g_format_size(bytes);
	g_autofree char *available = g_format_size(MAX(left, 0));

	return error_set(error, ERR_LIMIT,
			 "the gateway has no room to keep %s more (%s are left); raise "
			 "'storage.%s_megabytes', or see what takes the room with 'geselle usage "
			 "storage'%s",
			 wanted, available, figure->name,
			 g_str_equal(figure->name, shares[SHARE_UNDO].name)
				 ? "; held changes keep theirs until they are applied or discarded"
				 : "");
}

/* Where it fails, `hopeless` says that no sweep could make that much room. */
static bool try_reserve(Storage *storage, Room wanted, bool *hopeless, GError **error)
{
	LOCK(storage);
	Figures figures = compute_figures(storage);
	const Figure *figure = &figures.shares[wanted.share];
	gint64 in_share = left_in_share(&figures, wanted.share);
	gint64 in_all = left_in_all(&figures, wanted.share, wanted.bytes);

	*hopeless = figure->limit && wanted.bytes > figure->limit;
	if (wanted.bytes > in_all)
		return refuse(&figures.total, wanted.bytes, in_all, error);
	if (wanted.bytes > in_share)
		return refuse(figure, wanted.bytes, in_share, error);
	storage->reserved[wanted.share] += wanted.bytes;
	g_atomic_int_inc(&storage->grants);
	return true;
}

static bool is_measured(Storage *storage)
{
	LOCK(storage);

	return storage->measured;
}

/* Another thread may take the room that a sweep has just made; then it is made again. */
static bool reserve_after_sweep(Storage *storage, Room wanted, bool hopeless, GError **error)
{
	for (int tries = 1;; tries++) {
		int grants = g_atomic_int_get(&storage->grants);
		g_autoptr(GError) refusal = NULL;

		if (wanted.share == SHARE_RESTORE || hopeless)
			measure(storage);
		else
			sweep_for(storage, wanted.share, wanted.bytes);
		if (try_reserve(storage, wanted, &hopeless, &refusal))
			return true;
		if (tries == MAX_SWEEPS || grants == g_atomic_int_get(&storage->grants)) {
			g_propagate_error(error, g_steal_pointer(&refusal));
			return false;
		}
	}
}

bool storage_reserve(Storage *storage, Share share, gint64 bytes, Room *room, GError **error)
{
	const Room wanted = { storage, share, bytes };
	bool hopeless;

	if (!is_measured(storage))
		measure(storage);
	if (!try_reserve(storage, wanted, &hopeless, NULL) &&
	    !reserve_after_sweep(storage, wanted, hopeless, error))
		return false;
	*room = wanted;
	return true;
}

void room_use(Room *room, gint64 bytes)
{
	LOCK(room->storage);
	gint64 covered = MIN(bytes, room->bytes);

	room->storage->used[room->share] += bytes;
	room->storage->reserved[room->share] -= covered;
	room->bytes -= covered;
}

void room_release(Room *room)
{
	if (room->storage) {
		LOCK(room->storage);

		room->storage->reserved[room->share] -= room->bytes;
	}
	*room = (Room){ 0 };
}
