#include "model/server/advice.h"

#include "model/family.h"
#include "model/server/inquiry.h"

#define SLOW_RATE 20  /* tokens a second */
#define DRAFT_SHARE 6 /* a draft model pays only when the model is this many times as large */
#define WIDE_WEIGHTS "^(all )?(b?f16|f32|q8_0|8bit)"

typedef struct {
	Inquiry inquiry;
	const char *extra;
	GStrv lines;
} Advice;

G_GNUC_PRINTF(2, 3) static void advise(Advice *advice, const char *format, ...)
{
	g_autofree char *line = TEXT_FORMAT_REST(format);

	strv_add(&advice->lines, line);
}

/* Every token reads all the weights, so their size sets the speed. */
static void advise_on_weights(Advice *advice, const char *type)
{
	if (type && g_regex_match_simple(WIDE_WEIGHTS, type, G_REGEX_CASELESS | G_REGEX_RAW, 0))
		advise(advice,
		       "its weights are %.20s; a 4-bit file such as Q4_K_M writes faster, "
		       "at some cost in quality",
		       type);
}

static void advise_on_llama(Advice *advice)
{
	g_autoptr(json_object) props = inquiry_llama(&advice->inquiry, "/props");
	/* Only the slots tell of drafting, and asking for them wakes a server that sleeps. */
	g_autoptr(json_object) slots = json_get_bool(props, "is_sleeping")
					       ? NULL
					       : inquiry_llama(&advice->inquiry, "/slots");
	json_object *slot = inquiry_item(slots, 0);
	json_object *drafts = json_get(slot, "speculative", json_type_boolean);
	const char *kinds =
		json_get_string(json_get(slot, "params", json_type_object), "speculative.types");
	bool plain = drafts && !json_object_get_boolean(drafts);

	if (plain)
		advise(advice, "start llama-server with '--spec-type ngram-simple', which drafts "
			       "from the prompt and so speeds up the copying in edits");
	if (family_of(advice->inquiry.target)->has_dflash &&
	    (plain || (kinds && !strstr(kinds, "draft"))))
		advise(advice, "this model has a DFlash draft model; download it, and start "
			       "llama-server with '--spec-type draft-dflash -md FILE'");
	advise_on_weights(advice, json_get_string(props, "model_ftype"));
}

/* The entry that has the target's model loaded, and in `config` how it is loaded. */
static json_object *find_instance(json_object *entries, const char *id, json_object **config)
{
	for (gsize i = 0; i < json_length(entries); i++) {
		json_object *entry = inquiry_item(entries, i);
		json_object *instances = json_get(entry, "loaded_instances", json_type_array);

		for (gsize j = 0; j < json_length(instances); j++) {
			*config = json_get(inquiry_item(instances, j), "config", json_type_object);
			if (inquiry_has(inquiry_item(instances, j), "id", id))
				return entry;
		}
	}
	return NULL;
}

/* The smallest download that is of the same kind as `model`, and small enough. */
static const char *find_draft_model(json_object *entries, json_object *model)
{
	const char *architecture = json_get_string(model, "architecture"), *key = NULL;
	gint64 limit = json_get_int(model, "size_bytes", 0) / DRAFT_SHARE;

	for (gsize i = 0; architecture && i < json_length(entries); i++) {
		json_object *entry = inquiry_item(entries, i);
		gint64 size = json_get_int(entry, "size_bytes", G_MAXINT64);

		if (size < limit && inquiry_has(entry, "type", "llm") &&
		    inquiry_has(entry, "architecture", architecture) &&
		    inquiry_has(entry, "format", json_get_string(model, "format"))) {
			limit = size;
			key = json_get_string(entry, "key");
		}
	}
	return key;
}

static bool lmstudio_drafts(const Advice *advice, json_object *config)
{
	g_autoptr(json_object) extra = advice->extra ? json_parse(advice->extra, -1, NULL) : NULL;

	if (json_get_string(extra, "draft_model") ||
	    !text_is_blank(json_get_string(config, "speculative_draft_model")))
		return true;
	json_object_object_foreach(config, key, value) {
		if (g_str_has_prefix(key, "speculative_") && value && json_get_bool(config, key))
			return true;
	}
	return false;
}

static void advise_on_lmstudio(Advice *advice)
{
	g_autoptr(json_object) body = inquiry_json(&advice->inquiry, "/api/v1/models", NULL);
	json_object *entries = json_get(body, "models", json_type_array), *config = NULL;
	json_object *model = find_instance(entries, advice->inquiry.target->model, &config);
	const char *small = find_draft_model(entries, model);
	bool plain = model && config && !lmstudio_drafts(advice, config);

	if (plain && family_of(advice->inquiry.target)->has_dflash)
		advise(advice, "this model has a draft model of its own; choose its DFlash Sidecar "
			       "under speculative decoding in LM Studio");
	else if (plain && small)
		advise(advice,
		       "try '%.120s', which you have, as its draft model under speculative "
		       "decoding in LM Studio",
		       small);
	else if (plain)
		advise(advice, "download a much smaller model of the same family, and choose it as "
			       "the draft model under speculative decoding in LM Studio");
	if (model && json_get(config, "flash_attention", json_type_boolean) &&
	    !json_get_bool(config, "flash_attention"))
		advise(advice, "load it with Flash Attention on");
	advise_on_weights(
		advice, json_get_string(json_get(model, "quantization", json_type_object), "name"));
}

static void advise_on_ollama(Advice *advice)
{
	g_autoptr(json_object) body = inquiry_json(&advice->inquiry, "/api/ps", NULL);
	json_object *running = json_get(body, "models", json_type_array);

	for (gsize i = 0; i < json_length(running); i++) {
		json_object *entry = inquiry_item(running, i);
		json_object *details = json_get(entry, "details", json_type_object);
		gint64 size = json_get_int(entry, "size", 0);
		gint64 on_gpu = json_get_int(entry, "size_vram", 0);

		if (!inquiry_has(entry, "name", advice->inquiry.target->model))
			continue;
		if (on_gpu > 0 && on_gpu < size)
			advise(advice,
			       "only %d%% of it is on the GPU; make it fit with a smaller "
			       "model, a smaller OLLAMA_CONTEXT_LENGTH or "
			       "OLLAMA_KV_CACHE_TYPE=q8_0",
			       (int)(100.0 * on_gpu / size));
		advise_on_weights(advice, json_get_string(details, "quantization_level"));
	}
}

static void advise_on_vllm(Advice *advice)
{
	g_autofree char *metrics = inquiry_text(&advice->inquiry, "/metrics", NULL);

	if (metrics && strstr(metrics, "vllm:") && !strstr(metrics, "vllm:spec_decode"))
		advise(advice, "start vLLM with --speculative-config '{\"method\": \"ngram\", "
			       "\"num_speculative_tokens\": 5, \"prompt_lookup_max\": 4}', which "
			       "speeds up the copying in edits");
}

GStrv advice_on_speed(const Target *target, const Profile *profile, const char *extra,
		      GCancellable *cancel)
{
	static const struct {
		const char *server;
		void (*advise)(Advice *advice);
	} kinds[] = {
		{ "llama-server", advise_on_llama },
		{ "lmstudio", advise_on_lmstudio },
		{ "ollama", advise_on_ollama },
		{ "vllm", advise_on_vllm },
	};
	Advice advice = { { target, cancel }, extra };
	bool slow = profile->generation_rate > 0 && profile->generation_rate < SLOW_RATE;

	for (gsize i = 0; slow && i < G_N_ELEMENTS(kinds); i++) {
		if (g_str_equal(kinds[i].server, target->server))
			kinds[i].advise(&advice);
	}
	inquiry_clear(&advice.inquiry);
	return advice.lines;
}
