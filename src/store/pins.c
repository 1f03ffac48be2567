#include "store/pins.h"

#include "base/lock.h"
#include "store/tree.h"

struct Pins {
	GMutex lock;
	GHashTable *by_job; /* each a set of names */
};

Pins *pins_new(void)
{
	Pins *pins = g_new(Pins, 1);

	g_mutex_init(&pins->lock);
	pins->by_job = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					     (GDestroyNotify)g_hash_table_unref);
	return pins;
}

void pins_free(Pins *pins)
{
	g_hash_table_unref(pins->by_job);
	g_mutex_clear(&pins->lock);
	g_free(pins);
}

void pins_add(Pins *pins, const char *name, const char *job)
{
	LOCK(pins);
	GHashTable *names = g_hash_table_lookup(pins->by_job, job);

	if (!names) {
		names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
		g_hash_table_insert(pins->by_job, g_strdup(job), names);
	}
	g_hash_table_add(names, g_strdup(name));
}

static gboolean has_name(void *job, void *names, void *name)
{
	return g_hash_table_contains(names, name);
}

static gboolean is_other(void *job, void *names, void *jobs)
{
	return !strv_has(jobs, job);
}

void pins_keep_only(Pins *pins, Strings jobs)
{
	LOCK(pins);

	g_hash_table_foreach_remove(pins->by_job, is_other, (GStrv)jobs);
}

gint64 pins_remove_unpinned(Pins *pins, const char *name, Strings paths)
{
	LOCK(pins);
	gint64 freed = 0;

	if (g_hash_table_find(pins->by_job, has_name, (char *)name))
		return 0;
	strv_foreach(path, paths) {
		gint64 bytes = tree_weigh(*path);

		freed += tree_remove(*path) ? bytes : 0;
	}
	return freed;
}
