#include "jobs/record/delivery.h"

#include "base/lock.h"
#include "jobs/record/table.h"

#define SENDING_MICROSECONDS (G_USEC_PER_SEC / 5)

struct Deliveries {
	Store *store;
	GThreadPool *writers;
	GMutex lock;
	GHashTable *open; /* ids that are noted and not yet stored */
};

static void store_later(void *data, void *shared)
{
	g_autofree char *id = data;
	Deliveries *deliveries = shared;

	g_usleep(SENDING_MICROSECONDS);
	LOCK(deliveries);
	if (g_hash_table_contains(deliveries->open, id) &&
	    table_set_delivered(deliveries->store, id))
		g_hash_table_remove(deliveries->open, id);
}

Deliveries *deliveries_new(Store *store)
{
	Deliveries *deliveries = g_new0(Deliveries, 1);

	g_mutex_init(&deliveries->lock);
	deliveries->store = store;
	deliveries->writers = g_thread_pool_new(store_later, deliveries, -1, FALSE, NULL);
	deliveries->open = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return deliveries;
}

void deliveries_free(Deliveries *deliveries)
{
	g_thread_pool_free(deliveries->writers, FALSE, TRUE);
	g_hash_table_unref(deliveries->open);
	g_mutex_clear(&deliveries->lock);
	g_free(deliveries);
}

static bool has(const Deliveries *deliveries, const char *id)
{
	return table_is_delivered(deliveries->store, id) ||
	       g_hash_table_contains(deliveries->open, id);
}

void deliveries_note(Deliveries *deliveries, const char *id)
{
	LOCK(deliveries);

	if (has(deliveries, id))
		return;
	g_hash_table_add(deliveries->open, g_strdup(id));
	g_thread_pool_push(deliveries->writers, g_strdup(id), NULL);
}

bool deliveries_has(Deliveries *deliveries, const char *id)
{
	LOCK(deliveries);

	return has(deliveries, id);
}

void deliveries_forget(Deliveries *deliveries, const char *id)
{
	LOCK(deliveries);

	g_hash_table_remove(deliveries->open, id);
}
