#include "dashboard/view_backends.h"

#include "jobs/worker/inside.h"
#include "model/server/models.h"

/* A slave type that uses the backend, for its model and key; at best the usual one. */
static const SlaveConfig *find_user(const Config *config, const BackendConfig *backend)
{
	static const SlaveConfig anyone = { 0 };

	for (guint i = 0; i < config->slaves->len; i++) {
		g_autoptr(GPtrArray) used = models_list_backends(config, config->slaves->pdata[i]);

		if (g_ptr_array_find(used, backend, NULL))
			return config->slaves->pdata[i];
	}
	return &anyone;
}

static void describe(const Viewer *viewer, const BackendConfig *backend, json_object *json)
{
	g_auto(Target) target = { 0 };
	g_auto(Profile) profile = { 0 };
	g_autoptr(GError) error = NULL;

	json_set_string(json, "name", backend->name);
	json_set_int(json, "slots", backend->slots);
	if (!models_probe(viewer->queue->store, viewer->config, find_user(viewer->config, backend),
			  backend, NULL, &target, &profile, &error)) {
		json_set_string(json, "problem", error->message);
		return;
	}
	json_set_string(json, "server", target.server);
	json_set_string(json, "model", target.model);
	json_set_bool(json, "loaded", target.loaded);
	json_set_int(json, "context", target.context_tokens);
	json_set_double(json, "generation_rate", profile.generation_rate);
	json_set_double(json, "prompt_rate", profile.prompt_rate);
}

json_object *view_backends(const Viewer *viewer)
{
	const Config *config = viewer->config;
	g_autoptr(GPtrArray) backends = config->backends->len
						? g_ptr_array_ref(config->backends)
						: models_list_backends(config, &(SlaveConfig){ 0 });
	json_object *list = json_object_new_array();

	for (guint i = 0; i < backends->len; i++)
		describe(viewer, backends->pdata[i], json_append_object(list));
	return list;
}
