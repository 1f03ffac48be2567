/* Which configuration of a family holds for a caller, a folder or a job. */
#include <stdlib.h>

#include "base/spelling.h"
#include "config/family.h"

#define PLAIN(family, index) ((const Config *)(family)->plain->pdata[index])

/* Links are followed each time, for a drive may be mounted long after the files were read. */
static char *resolve(const char *path)
{
	g_autofree char *stored = spelling_find(path);

	return realpath(stored, NULL) ?: g_steal_pointer(&stored);
}

/* Takes the innermost project that holds `folder`, and local_only from any that does. */
static void move_to(const Family *family, const char *folder, Variant *variant)
{
	g_autofree char *real = folder && family->plain->len > 1 ? resolve(folder) : NULL;
	gsize longest = 0;

	for (guint i = 1; real && i < family->plain->len; i++) {
		strv_foreach(named, PLAIN(family, i)->root) {
			g_autofree char *root = resolve(*named);

			if (!path_is_within(real, root))
				continue;
			variant->local |= PLAIN(family, i)->local_only;
			if (strlen(root) > longest)
				variant->layer = family_layer(PLAIN(family, i));
			longest = MAX(longest, strlen(root));
		}
	}
}

static Variant vary(const Config *config, const char *folder)
{
	Variant variant = { .layer = family_layer(config), .local = config->local_only };

	move_to(config->family, folder, &variant);
	return variant;
}

Config *config_for_folder(const Config *config, const char *folder)
{
	return config_for_endpoint(config, NULL, folder);
}

Config *config_for_endpoint(const Config *config, const char *endpoint, const char *folder)
{
	const EndpointConfig *found = endpoint ? record_find(config->endpoints, endpoint) : NULL;
	Variant variant = vary(config, folder);

	if (found && found->project)
		variant.layer =
			layers_find(config->family->layers, found->project, NULL) ?: variant.layer;
	variant.withheld = (Strings)config->withheld;
	return family_pick(config->family, &variant);
}

static Config *pick_for_job(const Config *config, Variant variant)
{
	Family *family = config->family;
	g_autoptr(Config) open = family_pick(family, &variant);
	g_auto(GStrv) withheld = g_strdupv(config->withheld);

	if (open->local_only)
		return g_steal_pointer(&open);
	for (guint i = 1; i < family->plain->len; i++) {
		strv_foreach(named, PLAIN(family, i)->local_only ? PLAIN(family, i)->root : NULL) {
			g_autofree char *root = resolve(*named);

			strv_add(&withheld, root);
		}
	}
	variant.withheld = (Strings)withheld;
	return family_pick(family, &variant);
}

Config *config_for_job(const Config *config, const char *folder, bool local)
{
	Variant variant = vary(config, folder);

	variant.local |= local;
	return pick_for_job(config, variant);
}

Config *config_for_sequel(const Config *config, const char *folder, const char *source)
{
	const GPtrArray *layers = config->family->layers;
	g_auto(Snapshot) stored = { 0 };
	Variant variant;

	snapshot_parse(config->path, source, &stored);
	variant = stored.variant;
	variant.layer = layers_find(layers, variant.layer->name, NULL) ?: *layers->pdata;
	variant.withheld = NULL;
	move_to(config->family, folder, &variant);
	return pick_for_job(config, variant);
}

Config *config_for_project(const Config *config, const char *name, GError **error)
{
	const Layer *layer = layers_find(config->family->layers, name, error);

	return layer ? family_pick(config->family, &(Variant){ .layer = layer }) : NULL;
}

GStrv config_projects(const Config *config)
{
	return layers_names(config->family->layers);
}
