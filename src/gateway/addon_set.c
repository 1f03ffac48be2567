#include "gateway/addon_set.h"

#include "base/lock.h"
#include "upstream/rows.h"

struct AddonSet {
	AddonSource source;
	const Services *services;

	GMutex lock;
	Config *config;
	GPtrArray *files;
	UpstreamCatalog *catalog;
	GPtrArray *addons; /* made of those three; NULL until it is needed */
};

static GPtrArray *gather(const AddonSet *addon_set)
{
	GPtrArray *addons = g_ptr_array_new_with_free_func((GDestroyNotify)addon_unref);
	const GPtrArray *upstreams = addon_set->config->upstreams;

	for (guint i = 0; i < addon_set->files->len; i++) {
		const ModuleFile *file = addon_set->files->pdata[i];

		if (file->addon)
			g_ptr_array_add(addons, addon_ref(file->addon));
	}
	for (guint i = 0; addon_set->catalog && i < upstreams->len; i++) {
		const UpstreamConfig *upstream = upstreams->pdata[i];

		if (upstream->enabled)
			g_ptr_array_add(addons,
					rows_of_upstream(addon_set->catalog, upstream->name));
	}
	return addons;
}

static GPtrArray *take(void *data, bool complete)
{
	AddonSet *addon_set = data;
	Upstreams *pool = addon_set->services->upstreams;
	UpstreamCatalog *before;

	if (pool && complete)
		upstreams_await(pool, NULL);
	LOCK(addon_set);
	before = addon_set->catalog;
	addon_set->catalog = pool ? upstreams_catalog(pool) : NULL;
	if (addon_set->catalog != before)
		g_clear_pointer(&addon_set->addons, g_ptr_array_unref);
	g_clear_pointer(&before, upstream_catalog_unref);
	if (!addon_set->addons)
		addon_set->addons = gather(addon_set);
	return g_ptr_array_ref(addon_set->addons);
}

AddonSet *addon_set_new(const Services *services)
{
	AddonSet *addon_set = g_new(AddonSet, 1);

	*addon_set = (AddonSet){ .source = { take, addon_set }, .services = services };
	g_mutex_init(&addon_set->lock);
	return addon_set;
}

static void forget(AddonSet *addon_set)
{
	g_clear_pointer(&addon_set->addons, g_ptr_array_unref);
	g_clear_pointer(&addon_set->catalog, upstream_catalog_unref);
	g_clear_pointer(&addon_set->files, g_ptr_array_unref);
	g_clear_pointer(&addon_set->config, config_unref);
}

void addon_set_free(AddonSet *addon_set)
{
	forget(addon_set);
	g_mutex_clear(&addon_set->lock);
	g_free(addon_set);
}

const AddonSource *addon_set_source(const AddonSet *addon_set)
{
	return &addon_set->source;
}

void addon_set_replace(AddonSet *addon_set, const Config *config, GPtrArray *files)
{
	LOCK(addon_set);

	forget(addon_set);
	addon_set->config = config_ref(config);
	addon_set->files = g_ptr_array_ref(files);
}
