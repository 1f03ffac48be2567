#include "model/servers.h"

#include "base/error.h"
#include "base/http.h"
#include "model/draft.h"
#include "model/refusal.h"

#define TIMEOUT_SECONDS 5
#define OLLAMA_LEAST_CONTEXT 4096
#define NOT_FOR_CHAT "embed|rerank|whisper|\\b(bge|e5|gte|tts)\\b|minilm"

typedef struct {
	const Target *target;
	GCancellable *cancel;
	json_object *listing; /* the array in /v1/models; NULL after the survey */
	GPtrArray *models;    /* Listed, at first from the listing */
	GError *error;	      /* of the first request that got no answer */
} Visit;

char *servers_authorization(const char *api_key)
{
	return api_key ? g_strconcat("Authorization: Bearer ", api_key, NULL) : NULL;
}

static bool request_url(Visit *visit, const char *url, const char *body, HttpResponse *response)
{
	g_autofree char *authorization = servers_authorization(visit->target->api_key);
	HttpRequest request = { .url = url,
				.headers = STRINGS(authorization),
				.body = body,
				.timeout_seconds = TIMEOUT_SECONDS,
				.cancel = visit->cancel };

	return !visit->error && http_send(&request, response, &visit->error);
}

/* The body at `path` in the server's own API, which lies beside /v1. NULL unless it is 200. */
static char *fetch_text(Visit *visit, const char *path, const char *body)
{
	const char *base = visit->target->url;
	int length = strlen(base) - (g_str_has_suffix(base, "/v1") ? strlen("/v1") : 0);
	g_autofree char *url = g_strdup_printf("%.*s%s", length, base, path);
	g_auto(HttpResponse) response = { 0 };

	if (!request_url(visit, url, body, &response) || response.status != 200)
		return NULL;
	return g_strdup(response.body->str);
}

static json_object *fetch(Visit *visit, const char *path, const char *body)
{
	g_autofree char *text = fetch_text(visit, path, body);

	return text ? json_parse(text, -1, NULL) : NULL;
}

static json_object *item_at(json_object *array, gsize index)
{
	return index < json_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

static bool has(json_object *object, const char *key, const char *value)
{
	return g_strcmp0(json_get_string(object, key), value) == 0;
}

static void free_listed(void *data)
{
	Listed *model = data;

	g_free(model->name);
	g_free(model->alias);
	g_free(model);
}

static Listed *add_model(Visit *visit, const char *name, bool loaded, int context_tokens)
{
	Listed *model = g_new0(Listed, 1);

	model->name = g_utf8_make_valid(name ? name : "", -1);
	model->loaded = loaded;
	model->chats =
		name && !g_regex_match_simple(NOT_FOR_CHAT, model->name, G_REGEX_CASELESS, 0);
	model->context_tokens = context_tokens;
	g_ptr_array_add(visit->models, model);
	return model;
}

/* Takes the models from the listing. Unless it says otherwise, they are ready to answer. */
static void add_listing(Visit *visit, bool loaded)
{
	for (gsize i = 0; i < json_length(visit->listing); i++) {
		json_object *entry = item_at(visit->listing, i);
		json_object *status = json_get(entry, "status", json_type_object);
		int context = draft_count(entry, "max_model_len",
					  draft_count(entry, "context_length", 0));
		Listed *model =
			add_model(visit, json_get_string(entry, "id"),
				  status ? has(status, "value", "loaded") : loaded, context);

		model->alias = g_strdup(json_object_get_string(
			item_at(json_get(entry, "aliases", json_type_array), 0)));
	}
}

static bool survey_vllm(Visit *visit)
{
	if (!json_object_object_get(item_at(visit->listing, 0), "max_model_len"))
		return false;
	add_listing(visit, true);
	return true;
}

static bool survey_llama(Visit *visit)
{
	g_autoptr(json_object) props = NULL;

	if (!has(item_at(visit->listing, 0), "owned_by", "llamacpp")) {
		props = fetch(visit, "/props", NULL);
		if (!json_object_object_get(props, "default_generation_settings"))
			return false;
	}
	add_listing(visit, true);
	return true;
}

static void add_lmstudio_model(Visit *visit, json_object *entry)
{
	json_object *instances = json_get(entry, "loaded_instances", json_type_array);
	const char *key = json_get_string(entry, "key");

	for (gsize i = 0; i < MAX(json_length(instances), 1); i++) {
		json_object *instance = item_at(instances, i);
		json_object *config = json_get(instance, "config", json_type_object);
		const char *id = json_get_string(instance, "id");
		Listed *model = add_model(visit, id ? id : key, instance != NULL,
					  draft_count(config, "context_length", 0));

		model->alias = g_strdup(key);
		model->chats &= !has(entry, "type", "embedding");
	}
}

/* LM Studio answers unknown paths with 200, so only the shape of a body tells. */
static bool survey_lmstudio(Visit *visit)
{
	g_autoptr(json_object) body = fetch(visit, "/api/v1/models", NULL);
	json_object *entries = json_get(body, "models", json_type_array);

	for (gsize i = 0; i < json_length(entries); i++)
		add_lmstudio_model(visit, item_at(entries, i));
	return entries != NULL;
}

static bool survey_old_lmstudio(Visit *visit)
{
	g_autoptr(json_object) body = fetch(visit, "/api/v0/models", NULL);
	json_object *entries = json_get(body, "data", json_type_array);

	if (!json_get_string(item_at(entries, 0), "state"))
		return false;
	for (gsize i = 0; i < json_length(entries); i++) {
		json_object *entry = item_at(entries, i);

		add_model(visit, json_get_string(entry, "id"), has(entry, "state", "loaded"),
			  draft_count(entry, "loaded_context_length", 0))
			->chats &= !has(entry, "type", "embeddings");
	}
	return true;
}

static bool survey_ollama(Visit *visit)
{
	g_autoptr(json_object) body = fetch(visit, "/api/ps", NULL);
	json_object *running = json_get(body, "models", json_type_array);

	if (!running)
		return false;
	for (gsize i = 0; i < json_length(running); i++) {
		json_object *entry = item_at(running, i);
		const char *name = json_get_string(entry, "name");

		add_model(visit, name ? name : json_get_string(entry, "model"), true,
			  draft_count(entry, "context_length", 0));
	}
	add_listing(visit, false);
	return true;
}

static bool survey_other(Visit *visit)
{
	add_listing(visit, true);
	return true;
}

/* A router picks the model by this query, and would load it without `autoload`. */
static json_object *fetch_llama(Visit *visit, const char *path)
{
	g_autofree char *model = g_uri_escape_string(visit->target->model, NULL, FALSE);
	g_autofree char *query = g_strdup_printf("%s?model=%s&autoload=false", path, model);
	json_object *body = fetch(visit, query, NULL);

	return body ? body : fetch(visit, path, NULL);
}

static int context_of_llama(Visit *visit)
{
	g_autoptr(json_object) props = visit->target->loaded ? fetch_llama(visit, "/props") : NULL;

	return draft_count(json_get(props, "default_generation_settings", json_type_object),
			   "n_ctx", 0);
}

/*
 * Ollama drops the oldest messages rather than refuse a request. So until a model is loaded we
 * count on what its Modelfile sets, else on the least that Ollama gives.
 */
static int context_of_ollama(Visit *visit)
{
	g_autoptr(json_object) question = json_object_new_object(), shown = NULL;
	const char *parameters, *setting;
	gint64 tokens;

	json_set_string(question, "model", visit->target->model);
	shown = fetch(visit, "/api/show", json_text(question));
	parameters = json_get_string(shown, "parameters");
	setting = parameters ? strstr(parameters, "num_ctx") : NULL;
	tokens = setting ? g_ascii_strtoll(setting + strlen("num_ctx"), NULL, 10) : 0;
	return tokens > 0 && tokens < G_MAXINT ? tokens : OLLAMA_LEAST_CONTEXT;
}

static bool llama_is_working(Visit *visit)
{
	g_autoptr(json_object) slots = fetch_llama(visit, "/slots");
	g_autofree char *health = NULL;

	for (gsize i = 0; i < json_length(slots); i++) {
		if (json_get_bool(item_at(slots, i), "is_processing"))
			return true;
	}
	/* The slots are told only between batches, and a batch can take minutes. */
	if (!visit->error)
		return false;
	g_clear_error(&visit->error);
	health = fetch_text(visit, "/health", NULL);
	return health != NULL;
}

static bool vllm_is_working(Visit *visit)
{
	g_autofree char *metrics = fetch_text(visit, "/metrics", NULL);

	return metrics &&
	       g_regex_match_simple("^vllm:num_requests_(running|waiting)(\\{.*\\})? [1-9]",
				    metrics, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* LM Studio and Ollama hold a call back until it is whole, and tell only what they have loaded. */
static bool has_model_loaded(Visit *visit)
{
	Wish wish = { &(BackendConfig){ .url = visit->target->url }, visit->target->api_key,
		      visit->target->model };
	g_auto(Target) now = { 0 };

	return backend_probe(&wish, visit->cancel, &now, NULL) && now.loaded;
}

/* The first whose survey recognises the server is taken. */
static const struct Kind {
	const char *name;
	bool (*survey)(Visit *visit);
	bool (*is_working)(Visit *visit);
	int (*context)(Visit *visit);
} kinds[] = {
	{ "vllm", survey_vllm, vllm_is_working },
	{ "llama-server", survey_llama, llama_is_working, context_of_llama },
	{ "lmstudio", survey_lmstudio, has_model_loaded },
	{ "lmstudio", survey_old_lmstudio },
	{ "ollama", survey_ollama, has_model_loaded, context_of_ollama },
	{ "other", survey_other },
};

static const struct Kind *kind_of(const Target *target)
{
	const struct Kind *kind = kinds;

	while (kind->survey != survey_other && !g_str_equal(kind->name, target->server))
		kind++;
	return kind;
}

int servers_context(const Target *target, GCancellable *cancel)
{
	Visit visit = { target, cancel };
	int tokens = kind_of(target)->context ? kind_of(target)->context(&visit) : 0;

	g_clear_error(&visit.error);
	return tokens;
}

bool servers_is_working(const Target *target, GCancellable *cancel)
{
	Visit visit = { target, cancel };
	bool working = kind_of(target)->is_working && kind_of(target)->is_working(&visit);

	g_clear_error(&visit.error);
	return working;
}

/* The body of `base`/models if it is a listing. A refusal or an outage goes to `visit->error`. */
static json_object *fetch_listing(Visit *visit, const char *base)
{
	g_autofree char *url = g_strconcat(base, "/models", NULL);
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(json_object) body = NULL;

	if (!request_url(visit, url, NULL, &response))
		return NULL;
	if (response.status == 401 || response.status == 403 || response.status == 429 ||
	    response.status >= 500)
		refusal_explain(base, response.status, response.body->str, &(Reply){ 0 },
				&visit->error);
	body = response.status == 200 ? json_parse(response.body->str, -1, NULL) : NULL;
	/* Ollama without any model says "data": null. */
	return json_object_object_get_ex(body, "data", NULL) ? g_steal_pointer(&body) : NULL;
}

/* People give the address with or without /v1, a slash, or the path of a request. */
static json_object *find_base(Visit *visit, const char *address, char **base)
{
	g_autoptr(GRegex) tail =
		g_regex_new("(/chat/completions|/responses|/models)?/*\\s*$", 0, 0, NULL);
	g_autofree char *given =
		g_strchug(g_regex_replace_literal(tail, address, -1, 0, "", 0, NULL));
	bool versioned = g_regex_match_simple("[^/]/v\\d+$", given, 0, 0);
	json_object *body;

	*base = g_strconcat(given, versioned ? "" : "/v1", NULL);
	body = fetch_listing(visit, *base);
	if (!body && !versioned && (body = fetch_listing(visit, given))) {
		g_free(*base);
		*base = g_steal_pointer(&given);
	}
	return body;
}

GPtrArray *servers_survey(const char *address, Target *target, GCancellable *cancel, GError **error)
{
	g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func(free_listed);
	Visit visit = { .target = target, .cancel = cancel, .models = models };
	g_autoptr(json_object) body = find_base(&visit, address, &target->url);
	const struct Kind *kind = kinds;

	visit.listing = json_get(body, "data", json_type_array);
	while (body && !kind->survey(&visit))
		kind++;
	target->server = g_strdup(body ? kind->name : "other");
	if (body && !error_is(visit.error, ERR_CANCELLED)) {
		g_clear_error(&visit.error);
		return g_steal_pointer(&models);
	}
	if (visit.error)
		g_propagate_error(error, visit.error);
	else
		error_set(error, ERR_NOT_FOUND, "%s/models is no list of models", target->url);
	return NULL;
}
