#include "gateway/supply.h"

#include "base/lock.h"
#include "upstream/rows.h"

struct Supply {
	Supplier supplier;
	const Services *services;

	GMutex lock;
	Config *config;
	GPtrArray *files;
	UpstreamCatalog *catalog;
	GPtrArray *addons; /* made of those three; NULL until it is needed */
};

static GPtrArray *gather(const Supply *supply)
{
	GPtrArray *addons = g_ptr_array_new_with_free_func((GDestroyNotify)addon_unref);
	const GPtrArray *upstreams = supply->config->upstreams;

	for (guint i = 0; i < supply->files->len; i++) {
		const ModuleFile *file = supply->files->pdata[i];

		if (file->addon)
			g_ptr_array_add(addons, addon_ref(file->addon));
	}
	for (guint i = 0; supply->catalog && i < upstreams->len; i++) {
		const UpstreamConfig *upstream = upstreams->pdata[i];

		if (upstream->enabled)
			g_ptr_array_add(addons, rows_of_upstream(supply->catalog, upstream->name));
	}
	return addons;
}

static GPtrArray *take(void *data, bool complete)
{
	Supply *supply = data;
	Upstreams *pool = supply->services->upstreams;
	g_autoptr(GMutexLocker) locked = NULL;
	UpstreamCatalog *before;

	if (pool && complete)
		upstreams_await(pool, NULL);
	locked = g_mutex_locker_new(&supply->lock);
	before = supply->catalog;
	supply->catalog = pool ? upstreams_catalog(pool) : NULL;
	if (supply->catalog != before)
		g_clear_pointer(&supply->addons, g_ptr_array_unref);
	g_clear_pointer(&before, upstream_catalog_unref);
	if (!supply->addons)
		supply->addons = gather(supply);
	return g_ptr_array_ref(supply->addons);
}

Supply *supply_new(const Services *services)
{
	Supply *supply = g_new(Supply, 1);

	*supply = (Supply){ .supplier = { take, supply }, .services = services };
	g_mutex_init(&supply->lock);
	return supply;
}

static void forget(Supply *supply)
{
	g_clear_pointer(&supply->addons, g_ptr_array_unref);
	g_clear_pointer(&supply->catalog, upstream_catalog_unref);
	g_clear_pointer(&supply->files, g_ptr_array_unref);
	g_clear_pointer(&supply->config, config_unref);
}

void supply_free(Supply *supply)
{
	forget(supply);
	g_mutex_clear(&supply->lock);
	g_free(supply);
}

const Supplier *supply_supplier(const Supply *supply)
{
	return &supply->supplier;
}

void supply_set(Supply *supply, const Config *config, GPtrArray *files)
{
	LOCK(supply);

	forget(supply);
	supply->config = config_ref(config);
	supply->files = g_ptr_array_ref(files);
}
