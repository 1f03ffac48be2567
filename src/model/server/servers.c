#include "model/server/servers.h"

#include "base/error.h"
#include "model/draft.h"
#include "model/refusal.h"
#include "model/server/inquiry.h"

#define OLLAMA_LEAST_CONTEXT 4096
#define NOT_FOR_CHAT "embed|rerank|whisper|\\b(bge|e5|gte|tts)\\b|minilm"

typedef struct {
	Inquiry inquiry;
	json_object *listing; /* the array in /v1/models */
	GPtrArray *models;    /* Listed */
} Survey;

static void free_listed(void *data)
{
	Listed *model = data;

	g_free(model->name);
	g_free(model->alias);
	g_free(model->origin);
	g_free(model);
}

static Listed *add_model(Survey *survey, const char *name, bool loaded, int context_tokens)
{
	Listed *model = g_new0(Listed, 1);

	model->name = g_utf8_make_valid(name ? name : "", -1);
	model->loaded = loaded;
	model->chats =
		name && !g_regex_match_simple(NOT_FOR_CHAT, model->name, G_REGEX_CASELESS, 0);
	model->context_tokens = context_tokens;
	g_ptr_array_add(survey->models, model);
	return model;
}

/* Takes the models from the listing. Unless it says otherwise, they are ready to answer. */
static void add_listing(Survey *survey, bool loaded)
{
	for (gsize i = 0; i < json_length(survey->listing); i++) {
		json_object *entry = inquiry_item(survey->listing, i);
		json_object *status = json_get(entry, "status", json_type_object);
		int context = draft_count(entry, "max_model_len",
					  draft_count(entry, "context_length", 0));
		Listed *model = add_model(survey, json_get_string(entry, "id"),
					  status ? inquiry_has(status, "value", "loaded") : loaded,
					  context);

		model->standby = inquiry_has(status, "value", "sleeping") ||
				 inquiry_has(status, "value", "loading");
		model->origin = g_strdup(json_get_string(entry, "root"));
		model->alias = g_strdup(json_object_get_string(
			inquiry_item(json_get(entry, "aliases", json_type_array), 0)));
	}
}

static bool survey_vllm(Survey *survey)
{
	if (!json_object_object_get(inquiry_item(survey->listing, 0), "max_model_len"))
		return false;
	add_listing(survey, true);
	return true;
}

static bool survey_llama(Survey *survey)
{
	g_autoptr(json_object) props = NULL;

	if (!inquiry_has(inquiry_item(survey->listing, 0), "owned_by", "llamacpp")) {
		props = inquiry_json(&survey->inquiry, "/props", NULL);
		if (!json_object_object_get(props, "default_generation_settings"))
			return false;
	}
	add_listing(survey, true);
	return true;
}

static void add_lmstudio_model(Survey *survey, json_object *entry)
{
	json_object *instances = json_get(entry, "loaded_instances", json_type_array);
	json_object *capabilities = json_get(entry, "capabilities", json_type_object);
	g_auto(GStrv) levels = json_get_strings(
		json_get(capabilities, "reasoning", json_type_object), "allowed_options");
	const char *key = json_get_string(entry, "key");

	for (gsize i = 0; i < MAX(json_length(instances), 1); i++) {
		json_object *instance = inquiry_item(instances, i);
		json_object *config = json_get(instance, "config", json_type_object);
		const char *id = json_get_string(instance, "id");
		Listed *model = add_model(survey, id ? id : key, instance != NULL,
					  draft_count(config, "context_length", 0));

		model->alias = g_strdup(key);
		model->origin = g_strdup(json_get_string(entry, "architecture"));
		model->always_reasons =
			strv_has((Strings)levels, "low") && !strv_has((Strings)levels, "off");
		model->chats &= !inquiry_has(entry, "type", "embedding");
	}
}

/* LM Studio answers unknown paths with 200, so only the shape of a body tells. */
static bool survey_lmstudio(Survey *survey)
{
	g_autoptr(json_object) body = inquiry_json(&survey->inquiry, "/api/v1/models", NULL);
	json_object *entries = json_get(body, "models", json_type_array);

	for (gsize i = 0; i < json_length(entries); i++)
		add_lmstudio_model(survey, inquiry_item(entries, i));
	return entries != NULL;
}

static bool survey_old_lmstudio(Survey *survey)
{
	g_autoptr(json_object) body = inquiry_json(&survey->inquiry, "/api/v0/models", NULL);
	json_object *entries = json_get(body, "data", json_type_array);

	if (!json_get_string(inquiry_item(entries, 0), "state"))
		return false;
	for (gsize i = 0; i < json_length(entries); i++) {
		json_object *entry = inquiry_item(entries, i);
		Listed *model = add_model(survey, json_get_string(entry, "id"),
					  inquiry_has(entry, "state", "loaded"),
					  draft_count(entry, "loaded_context_length", 0));

		model->origin = g_strdup(json_get_string(entry, "arch"));
		model->chats &= !inquiry_has(entry, "type", "embeddings");
	}
	return true;
}

static bool survey_ollama(Survey *survey)
{
	g_autoptr(json_object) body = inquiry_json(&survey->inquiry, "/api/ps", NULL);
	json_object *running = json_get(body, "models", json_type_array);

	if (!running)
		return false;
	for (gsize i = 0; i < json_length(running); i++) {
		json_object *entry = inquiry_item(running, i);
		const char *name = json_get_string(entry, "name");

		add_model(survey, name ? name : json_get_string(entry, "model"), true,
			  draft_count(entry, "context_length", 0));
	}
	add_listing(survey, false);
	return true;
}

static bool survey_other(Survey *survey)
{
	add_listing(survey, true);
	return true;
}

/* The folders of a model's file say nothing of the model. */
static void add_name(Target *target, const char *name)
{
	g_autofree char *last = text_is_blank(name) ? NULL : g_path_get_basename(name);

	if (last)
		strv_add(&target->other_names, last);
}

/* A router's listing has the context that the model was trained for, so only /props counts. */
static void examine_llama(Inquiry *inquiry, const Listed *model, Target *target)
{
	g_autoptr(json_object) props =
		model->loaded || model->standby ? inquiry_llama(inquiry, "/props") : NULL;
	json_object *template = json_get(props, "chat_template_caps", json_type_object);

	target->context_tokens = draft_count(
		json_get(props, "default_generation_settings", json_type_object), "n_ctx", 0);
	target->drops_calls = json_get(template, "supports_tool_calls", json_type_boolean) &&
			      !json_get_bool(template, "supports_tool_calls");
	add_name(target, json_get_string(props, "model_path"));
}

static void examine_lmstudio(Inquiry *inquiry, const Listed *model, Target *target)
{
	target->holds_back = target->cuts_prompts = true;
}

/* Until a model is loaded we count on what its Modelfile sets, else on the least that Ollama gives.
 */
static void examine_ollama(Inquiry *inquiry, const Listed *model, Target *target)
{
	g_autoptr(json_object) shown = inquiry_ollama_model(inquiry);
	const char *parameters = json_get_string(shown, "parameters");
	const char *setting = parameters ? strstr(parameters, "num_ctx") : NULL;
	gint64 tokens = setting ? g_ascii_strtoll(setting + strlen("num_ctx"), NULL, 10) : 0;

	target->holds_back = target->cuts_prompts = true;
	if (!target->context_tokens)
		target->context_tokens =
			tokens > 0 && tokens < G_MAXINT ? tokens : OLLAMA_LEAST_CONTEXT;
	if (!text_is_blank(json_get_string(shown, "remote_host")))
		target->site = SITE_CLOUD;
	else if (!shown && !model->loaded)
		target->site = SITE_UNTOLD;
	add_name(target, json_get_string(json_get(shown, "details", json_type_object), "family"));
}

static bool llama_is_working(Inquiry *inquiry)
{
	g_autoptr(json_object) slots = inquiry_llama(inquiry, "/slots");
	g_autofree char *health = NULL;

	for (gsize i = 0; i < json_length(slots); i++) {
		if (json_get_bool(inquiry_item(slots, i), "is_processing"))
			return true;
	}
	/* The slots are told only between batches, and a batch can take minutes. */
	if (!inquiry->error)
		return false;
	g_clear_error(&inquiry->error);
	health = inquiry_text(inquiry, "/health", NULL);
	return health != NULL;
}

static bool vllm_is_working(Inquiry *inquiry)
{
	g_autofree char *metrics = inquiry_text(inquiry, "/metrics", NULL);

	return metrics &&
	       g_regex_match_simple("^vllm:num_requests_(running|waiting)(\\{.*\\})? [1-9]",
				    metrics, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

/* The first whose survey recognises the server is taken. */
static const struct Kind {
	const char *name;
	bool (*survey)(Survey *survey);
	bool (*is_working)(Inquiry *inquiry);
	void (*examine)(Inquiry *inquiry, const Listed *model, Target *target);
} kinds[] = {
	{ "vllm", survey_vllm, vllm_is_working },
	{ "llama-server", survey_llama, llama_is_working, examine_llama },
	{ "lmstudio", survey_lmstudio, NULL, examine_lmstudio },
	{ "lmstudio", survey_old_lmstudio },
	{ "ollama", survey_ollama, NULL, examine_ollama },
	{ "other", survey_other },
};

static const struct Kind *kind_of(const Target *target)
{
	const struct Kind *kind = kinds;

	while (kind->survey != survey_other && !g_str_equal(kind->name, target->server))
		kind++;
	return kind;
}

void servers_examine(const Listed *model, Target *target, GCancellable *cancel)
{
	g_auto(Inquiry) inquiry = { target, cancel };

	target->model = g_strdup(model->name);
	target->loaded = model->loaded;
	target->always_reasons = model->always_reasons;
	target->context_tokens = model->context_tokens;
	add_name(target, model->alias);
	add_name(target, model->origin);
	if (kind_of(target)->examine)
		kind_of(target)->examine(&inquiry, model, target);
}

bool servers_is_working(const Target *target, GCancellable *cancel)
{
	g_auto(Inquiry) inquiry = { target, cancel };

	return kind_of(target)->is_working && kind_of(target)->is_working(&inquiry);
}

/* The body of `base`/models if it is a listing. A refusal or an outage goes to `inquiry->error`. */
static json_object *fetch_listing(Inquiry *inquiry, const char *base)
{
	g_autofree char *url = g_strconcat(base, "/models", NULL);
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(json_object) body = NULL;

	if (!inquiry_url(inquiry, url, NULL, &response))
		return NULL;
	if (response.status == 401 || response.status == 403 || response.status == 429 ||
	    response.status >= 500)
		refusal_explain(base, response.status, response.body->str, &(Reply){ 0 },
				&inquiry->error);
	body = response.status == 200 ? json_parse(response.body->str, -1, NULL) : NULL;
	/* Ollama without any model says "data": null. */
	return json_object_object_get_ex(body, "data", NULL) ? g_steal_pointer(&body) : NULL;
}

/* People give the address with or without /v1, a slash, or the path of a request. */
static json_object *find_base(Inquiry *inquiry, const char *address, char **base)
{
	g_autoptr(GRegex) tail =
		g_regex_new("(/chat/completions|/responses|/models)?/*\\s*$", 0, 0, NULL);
	g_autofree char *given =
		g_strchug(g_regex_replace_literal(tail, address, -1, 0, "", 0, NULL));
	bool versioned = g_regex_match_simple("[^/]/v\\d+$", given, 0, 0);
	json_object *body;

	*base = g_strconcat(given, versioned ? "" : "/v1", NULL);
	body = fetch_listing(inquiry, *base);
	if (!body && !versioned && (body = fetch_listing(inquiry, given))) {
		g_free(*base);
		*base = g_steal_pointer(&given);
	}
	return body;
}

GPtrArray *servers_survey(const char *address, Target *target, GCancellable *cancel, GError **error)
{
	g_autoptr(GPtrArray) models = g_ptr_array_new_with_free_func(free_listed);
	Survey survey = { { target, cancel }, .models = models };
	Inquiry *inquiry = &survey.inquiry;
	g_autoptr(json_object) body = find_base(inquiry, address, &target->url);
	const struct Kind *kind = kinds;

	survey.listing = json_get(body, "data", json_type_array);
	while (body && !kind->survey(&survey))
		kind++;
	target->server = g_strdup(body ? kind->name : "other");
	if (body && !error_is(inquiry->error, ERR_CANCELLED)) {
		/* It may be an Ollama that was too busy to say so. */
		target->site = inquiry->error ? SITE_UNTOLD : SITE_SERVER;
		inquiry_clear(inquiry);
		return g_steal_pointer(&models);
	}
	if (inquiry->error)
		g_propagate_error(error, inquiry->error);
	else
		error_set(error, ERR_NOT_FOUND, "%s/models is no list of models", target->url);
	return NULL;
}
