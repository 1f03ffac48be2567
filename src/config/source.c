/*
 * What a job stores of its configuration. For the central one that is the file's text. All others
 * are a JSON object behind a byte with which no valid file begins.
 */
#include "config/family.h"

#define MARK '\x1e'

char *source_print(const GPtrArray *layers, const Variant *variant)
{
	const Layer *central = *layers->pdata;
	g_autoptr(json_object) json = json_object_new_object();

	if (variant->layer == central && !variant->local && !variant->withheld)
		return g_strdup(central->text);
	json_set_string(json, "central", central->text);
	json_set_string(json, "project", variant->layer->name);
	json_set_string(json, "text", variant->layer->name ? variant->layer->text : NULL);
	json_set_bool(json, "local", variant->local);
	json_set_strings(json, "withheld", variant->withheld);
	return g_strdup_printf("%c%s", MARK, json_text(json));
}

GPtrArray *source_parse(const char *path, const char *source, Variant *variant, GStrv *withheld)
{
	g_autoptr(json_object) json = *source == MARK ? json_parse(source + 1, -1, NULL) : NULL;
	GPtrArray *layers = layers_new(path, json_get_string(json, "central") ?: source);
	const char *project = json_get_string(json, "project");

	*withheld = json_get_strings(json, "withheld");
	*variant = (Variant){
		.layer = project ? layers_add(layers, project, json_get_string(json, "text") ?: "")
				 : *layers->pdata,
		.local = json_get_bool(json, "local"),
		.withheld = (Strings)*withheld,
	};
	return layers;
}
