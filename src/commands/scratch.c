#include "commands/scratch.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/fd.h"
#include "base/lock.h"
#include "store/tree.h"

#define CALLERS "caller-"
#define LISTED_NAMES 12

struct ScratchCleaner {
	Storage *storage;
	GThread *thread;
	GMutex lock;
	GCond changed;
	int idle_seconds;
	bool stopping;
};

struct Scratch {
	ScratchCleaner *cleaner;
	char *path;
	int hold;
	int idle_seconds;
	gint64 bytes; /* that the budget knows of */
	bool overgrown;
};

/* Returns in how many seconds to look again. A folder's time is that of its last use. */
static gint64 sweep(const ScratchCleaner *cleaner)
{
	g_autofree char *top = storage_place(cleaner->storage, SHARE_SCRATCH, "");
	g_autoptr(GDir) dir = g_dir_open(top, 0, NULL);
	gint64 soonest = G_MAXINT;

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(top, name, NULL);
		struct stat status;
		gint64 left;

		if (!g_str_has_prefix(name, CALLERS) || lstat(path, &status) < 0)
			continue;
		left = status.st_mtime + cleaner->idle_seconds + 1 - time(NULL);
		if (left > 0)
			soonest = MIN(soonest, left);
		else
			tree_remove(path);
	}
	return soonest;
}

static void *keep_cleaning(void *data)
{
	ScratchCleaner *cleaner = data;
	LOCK(cleaner);

	while (!cleaner->stopping) {
		gint64 pause = sweep(cleaner) * G_TIME_SPAN_SECOND;

		g_cond_wait_until(&cleaner->changed, &cleaner->lock,
				  g_get_monotonic_time() + pause);
	}
	return NULL;
}

ScratchCleaner *scratch_cleaner_start(Storage *storage, const Config *config)
{
	ScratchCleaner *cleaner = g_new0(ScratchCleaner, 1);

	g_mutex_init(&cleaner->lock);
	g_cond_init(&cleaner->changed);
	cleaner->storage = storage;
	cleaner->idle_seconds = config->shell.scratch_idle_seconds;
	cleaner->thread = g_thread_new("scratch", keep_cleaning, cleaner);
	return cleaner;
}

static void tell(ScratchCleaner *cleaner, int idle_seconds, bool stopping)
{
	LOCK(cleaner);

	cleaner->idle_seconds = idle_seconds;
	cleaner->stopping = stopping;
	g_cond_signal(&cleaner->changed);
}

void scratch_cleaner_stop(ScratchCleaner *cleaner)
{
	tell(cleaner, 0, true);
	g_thread_join(cleaner->thread);
	g_cond_clear(&cleaner->changed);
	g_mutex_clear(&cleaner->lock);
	g_free(cleaner);
}

/* Only callers with the very same rights share one, or one could plant a program for another. */
static char *name_for(const Caller *caller)
{
	g_autofree char *rights = caller_print(caller);
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, rights, -1);

	return g_strdup_printf(CALLERS "%.16s", hash);
}

Scratch *scratch_open(ScratchCleaner *cleaner, const Config *config, const Caller *caller,
		      const char *job, GError **error)
{
	g_autofree char *name = job ? g_strdup(job) : name_for(caller);
	g_autofree char *path = storage_place(cleaner->storage, SHARE_SCRATCH, name);
	int hold = tree_hold(path);
	Scratch *scratch = hold < 0 ? NULL : g_new(Scratch, 1);

	if (!scratch) {
		error_set_errno(error, "nothing ran: cannot make the scratch folder '%s'", path);
		return NULL;
	}
	*scratch = (Scratch){ cleaner, g_strdup(path), hold, config->shell.scratch_idle_seconds,
			      tree_weigh(path) };
	return scratch;
}

void scratch_close(Scratch *scratch)
{
	futimens(scratch->hold, NULL);
	fd_close(&scratch->hold);
	if (scratch->overgrown)
		tree_remove(scratch->path);
	tell(scratch->cleaner, scratch->idle_seconds, false);
	g_free(scratch->path);
	g_free(scratch);
}

void scratch_close_keeping(Scratch *scratch)
{
	scratch_account(scratch);
	scratch->overgrown = false;
	scratch_close(scratch);
}

const char *scratch_path(const Scratch *scratch)
{
	return scratch->path;
}

static bool charge(Scratch *scratch, gint64 bytes)
{
	g_auto(Room) room = { 0 };

	if (!storage_reserve(scratch->cleaner->storage, SHARE_SCRATCH, bytes, &room, NULL))
		return false;
	room_use(&room, bytes);
	scratch->bytes += bytes;
	return true;
}

/* The growth is on the disk, so a fresh measurement may have counted it: then nothing more is due.
 */
bool scratch_account(Scratch *scratch)
{
	gint64 weight = tree_weigh(scratch->path), growth = weight - scratch->bytes;

	if (growth > 0 && !scratch->overgrown && !charge(scratch, growth))
		scratch->overgrown = !charge(scratch, 0);
	scratch->bytes = weight;
	return !scratch->overgrown;
}

/* Commands write here too, so the name may be a link. */
bool scratch_put(Scratch *scratch, const char *name, const GString *text)
{
	auto_fd int fd = -1;

	unlinkat(scratch->hold, name, 0);
	if (charge(scratch, text->len))
		fd = openat(scratch->hold, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return fd >= 0 && write(fd, text->str, text->len) == (gssize)text->len;
}

static void list_folder(const char *top, const char *part, GPtrArray *names)
{
	g_autofree char *path = g_build_filename(top, part, NULL);
	g_autoptr(GDir) dir =
		g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(path, 0, NULL);

	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		guint before = names->len;

		if (!*part && g_str_equal(name, "bin"))
			list_folder(top, name, names);
		if (names->len == before)
			g_ptr_array_add(names, g_build_filename(part, name, NULL));
	}
}

char *scratch_describe(const Scratch *scratch)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	GString *text = g_string_new(NULL);

	if (!scratch->overgrown)
		list_folder(scratch->path, "", names);
	g_ptr_array_sort(names, text_compare);
	for (guint i = 0; i < MIN(names->len, LISTED_NAMES); i++) {
		g_autofree char *name = text_excerpt(names->pdata[i], 100);

		g_string_append_printf(text, "%s%s", i ? ", " : "", name);
	}
	if (names->len > LISTED_NAMES)
		g_string_append_printf(text, " and %u more", names->len - LISTED_NAMES);
	return g_string_free(text, text->len == 0);
}

void scratch_drop(ScratchCleaner *cleaner, const char *job)
{
	g_autofree char *path = storage_place(cleaner->storage, SHARE_SCRATCH, job);

	tree_remove(path);
}
