#include "model/server/backend.h"

#include "base/error.h"
#include "model/server/servers.h"

#define MAX_SHOWN 12

static bool is_called(const char *listed, const char *name)
{
	g_autofree char *a = listed ? target_shorten_name(listed) : NULL;
	g_autofree char *b = target_shorten_name(name);

	return listed && g_ascii_strcasecmp(a, b) == 0;
}

static const Listed *find_named(const GPtrArray *models, const char *name)
{
	const Listed *near = NULL;

	for (guint i = 0; name && i < models->len; i++) {
		const Listed *model = models->pdata[i];

		if (g_str_equal(model->name, name))
			return model;
		if (!near && (is_called(model->name, name) || is_called(model->alias, name)))
			near = model;
	}
	return near;
}

static int readiness(const Listed *model)
{
	return !model ? 0 : model->loaded ? 2 : model->standby;
}

static const Listed *choose(const GPtrArray *models, const ModelChoice *choice)
{
	const Listed *best = find_named(models, choice->last_used);

	if (choice->model)
		return find_named(models, choice->model);
	for (guint i = 0; i < models->len; i++) {
		const Listed *model = models->pdata[i];

		if (model->chats && readiness(model) > readiness(best))
			best = model;
	}
	return best;
}

static bool report_no_model(const GPtrArray *models, const ModelChoice *choice, const char *url,
			    GError **error)
{
	g_auto(GStrv) names = NULL;
	g_autofree char *list = NULL;

	for (guint i = 0; i < models->len && (!names || g_strv_length(names) < MAX_SHOWN); i++) {
		const Listed *model = models->pdata[i];
		g_autofree char *name = text_excerpt(model->name, 120);

		if (model->chats)
			strv_add(&names, name);
	}
	if (!names)
		return error_set(error, ERR_NO_MODEL, "%s has no chat model; download and load one",
				 url);
	list = strv_join((Strings)names, ", ");
	if (choice->model)
		return error_set(error, ERR_NO_MODEL,
				 "%s has no model '%s'; set the slave's model to one of: %s", url,
				 choice->model, list);
	return error_set(error, ERR_NO_MODEL,
			 "no chat model is loaded at %s; load one, or set the slave's model to one "
			 "of: %s",
			 url, list);
}

static bool report_no_server(const GError *problem, GError **error)
{
	bool down = error_is(problem, ERR_UNAVAILABLE) || error_is(problem, ERR_NOT_FOUND);

	if (!down)
		return error_set(error, problem->code, "%s", problem->message);
	return error_set(error, ERR_UNAVAILABLE,
			 "%s; start the model server, or check the backend's url",
			 problem->message);
}

bool backend_probe(const ModelChoice *choice, GCancellable *cancel, Target *target, GError **error)
{
	int configured = choice->backend->context_tokens;
	g_autoptr(GPtrArray) models = NULL;
	g_autoptr(GError) problem = NULL;
	const Listed *model = &(Listed){ .name = (char *)choice->model, .loaded = true };

	target->api = g_strdup(choice->backend->api ? choice->backend->api : "chat");
	target->api_key = g_strdup(choice->api_key);
	models = servers_survey(choice->backend->url, target, cancel, &problem);
	/* A server without a list can still be asked for a model by name. */
	if (!models && !(choice->model && error_is(problem, ERR_NOT_FOUND)))
		return report_no_server(problem, error);
	if (models && !(model = choose(models, choice)))
		return report_no_model(models, choice, target->url, error);
	servers_examine(model, target, cancel);
	target->context_is_hoped = target->cuts_prompts && !target->loaded &&
				   (!target->context_tokens || configured > target->context_tokens);
	/* No setting of ours makes the window of a loaded model larger than it is. */
	if (configured &&
	    (!target->loaded || !target->context_tokens || configured < target->context_tokens))
		target->context_tokens = configured;
	return true;
}

bool backend_is_loaded(const Target *target, GCancellable *cancel, int *context_tokens)
{
	ModelChoice choice = { &(BackendConfig){ .url = target->url }, target->api_key,
			       target->model };
	g_auto(Target) now = { 0 };
	bool loaded = backend_probe(&choice, cancel, &now, NULL) && now.loaded;

	*context_tokens = loaded ? now.context_tokens : 0;
	return loaded;
}

/* LM Studio and Ollama hold a call back until it is whole, and tell only what they have loaded. */
bool backend_is_working(const Target *target, GCancellable *cancel)
{
	if (strv_has(STRINGS("lmstudio", "ollama"), target->server))
		return backend_is_loaded(target, cancel, &(int){ 0 });
	return servers_is_working(target, cancel);
}
