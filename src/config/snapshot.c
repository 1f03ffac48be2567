/*
 * The snapshot of the central configuration without secrets is the file's text.
 * All others are a JSON object behind a byte with which no valid file begins.
 */
#include "config/snapshot.h"

#define MARK '\x1e'

char *snapshot_print(const GPtrArray *layers, const ConfigVariant *variant, const Masker *masker)
{
	const ConfigLayer *central = *layers->pdata;
	g_autoptr(json_object) json = json_object_new_object();
	Strings masks = mask_fingerprints(masker);

	if (variant->layer == central && !variant->local && !variant->withheld && !masks)
		return g_strdup(central->text);
	json_set_string(json, "central", central->text);
	json_set_string(json, "project", variant->layer->name);
	json_set_string(json, "text", variant->layer->name ? variant->layer->text : NULL);
	json_set_bool(json, "local", variant->local);
	json_set_strings(json, "withheld", variant->withheld);
	json_set_strings(json, "masks", masks);
	return g_strdup_printf("%c%s", MARK, json_text(json));
}

void snapshot_parse(const char *path, const char *text, Snapshot *snapshot)
{
	g_autoptr(json_object) json = *text == MARK ? json_parse(text + 1, -1, NULL) : NULL;
	GPtrArray *layers = layers_new(path, json_get_string(json, "central") ?: text);
	const char *project = json_get_string(json, "project");

	snapshot->layers = layers;
	snapshot->variant = (ConfigVariant){
		.layer = project ? layers_add(layers, project, json_get_string(json, "text") ?: "")
				 : *layers->pdata,
		.local = json_get_bool(json, "local"),
		.withheld = (Strings)json_get_strings(json, "withheld"),
		.masks = (Strings)json_get_strings(json, "masks"),
	};
}

void snapshot_clear(Snapshot *snapshot)
{
	g_clear_pointer(&snapshot->layers, g_ptr_array_unref);
	g_strfreev((GStrv)snapshot->variant.withheld);
	g_strfreev((GStrv)snapshot->variant.masks);
}
