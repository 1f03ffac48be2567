/* Callers fill a batch in memory. A thread of its own stores that, once a second or when it is
 * large. */
#include "usage/usage.h"

#include "base/lock.h"
#include "base/log.h"
#include "usage/book.h"

/* So many calls wake the writer early, which keeps the batches small. */
#define EAGER_LINES 4000

struct Usage {
	char *state_dir;
	Events *events;
	GThread *writer;

	GMutex writing; /* taken before `lock` */
	Store *store;	/* opened on first use, so that the start does not wait for it */
	gint64 expired; /* the hour in which old rows were last dropped */

	GMutex lock;
	GCond woken;
	Batch *batch; /* NULL when nothing waits */
	StorageConfig limits;
	bool limits_changed, closing;
};

static bool has_database(const Usage *usage)
{
	g_autofree char *path = g_build_filename(usage->state_dir, book_database.file, NULL);

	return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Stores what waits and drops what is old. A batch that cannot be stored is lost. */
static bool catch_up(Usage *usage, bool must_open, GError **error)
{
	LOCK_MUTEX(&usage->writing);
	gint64 now = time(NULL);
	bool expiry_due = usage->expired != now / HOUR_SECONDS;
	g_autoptr(Batch) batch = NULL;
	StorageConfig limits;

	{
		LOCK(usage);

		batch = g_steal_pointer(&usage->batch);
		limits = usage->limits;
		expiry_due |= usage->limits_changed;
		usage->limits_changed = false;
	}
	usage->expired = now / HOUR_SECONDS;
	if (!batch && !must_open && !(expiry_due && has_database(usage)))
		return true;
	if (!usage->store)
		usage->store = store_open(usage->state_dir, &book_database, error);
	return usage->store && (!batch || book_write(usage->store, batch, &limits, error)) &&
	       (!expiry_due || book_expire(usage->store, &limits, now, error));
}

Store *usage_book(Usage *usage, GError **error)
{
	return catch_up(usage, true, error) ? usage->store : NULL;
}

/* Returns whether there will be another turn. */
static bool await_turn(Usage *usage)
{
	LOCK(usage);

	if (!usage->closing && !(usage->batch && usage->batch->lines->len >= EAGER_LINES))
		g_cond_wait_until(&usage->woken, &usage->lock,
				  g_get_monotonic_time() + G_TIME_SPAN_SECOND);
	return !usage->closing;
}

static void *write_on(void *data)
{
	gint64 quiet_until = 0;

	for (bool goes_on = true; goes_on;) {
		g_autoptr(GError) error = NULL;

		goes_on = await_turn(data);
		if (catch_up(data, false, &error) || g_get_monotonic_time() < quiet_until)
			continue;
		log_line("usage is not being recorded: %s", error->message);
		quiet_until = g_get_monotonic_time() + G_TIME_SPAN_HOUR;
	}
	return NULL;
}

/* With the lock held. */
static Batch *open_batch(Usage *usage)
{
	if (!usage->batch)
		usage->batch = batch_new();
	return usage->batch;
}

void usage_count(Usage *usage, const UsageCall *call)
{
	gint64 now = g_get_real_time();
	LOCK(usage);

	batch_add_call(open_batch(usage), call, now);
	if (usage->batch->lines->len == EAGER_LINES)
		g_cond_signal(&usage->woken);
}

static void hear(void *data, const Event *event)
{
	Usage *usage = data;

	if (!batch_takes(event))
		return;
	LOCK(usage);
	batch_add_event(open_batch(usage), event, g_get_real_time());
}

Usage *usage_open(const Config *config, Events *events, GError **error)
{
	Usage *usage = g_new0(Usage, 1);

	g_mutex_init(&usage->writing);
	g_mutex_init(&usage->lock);
	g_cond_init(&usage->woken);
	usage->state_dir = g_strdup(config->state_dir);
	usage->events = events;
	usage->limits = config->storage;
	usage->writer = g_thread_new("usage", write_on, usage);
	events_listen(events, hear, usage);
	return usage;
}

void usage_configure(Usage *usage, const Config *config)
{
	LOCK(usage);

	usage->limits = config->storage;
	usage->limits_changed = true;
}

void usage_free(Usage *usage)
{
	events_leave(usage->events, usage);
	{
		LOCK(usage);

		usage->closing = true;
		g_cond_signal(&usage->woken);
	}
	g_thread_join(usage->writer);
	g_clear_pointer(&usage->store, store_free);
	g_cond_clear(&usage->woken);
	g_mutex_clear(&usage->lock);
	g_mutex_clear(&usage->writing);
	g_free(usage->state_dir);
	g_free(usage);
}
