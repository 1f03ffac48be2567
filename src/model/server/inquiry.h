/* A few short requests to a server's own API. After one that gets no answer, the rest are not sent.
 */
#pragma once

#include "base/http.h"
#include "model/target.h"
#include "json/json.h"

typedef struct {
	const Target *target;
	GCancellable *cancel;
	GError *error; /* of the first request that got no answer */
} Inquiry;

void inquiry_clear(Inquiry *inquiry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)

/* With a `body`, which is JSON, each of these is a POST. */
bool inquiry_url(Inquiry *inquiry, const char *url, const char *body, HttpResponse *response);

/* The body at `path` in the server's own API, which lies beside /v1. NULL unless it is 200. */
char *inquiry_text(Inquiry *inquiry, const char *path, const char *body);
json_object *inquiry_json(Inquiry *inquiry, const char *path, const char *body);

/* The same for llama-server, where a router must be told the model, and not to load it. */
json_object *inquiry_llama(Inquiry *inquiry, const char *path);

/* What Ollama shows of the target's model. */
json_object *inquiry_ollama_model(Inquiry *inquiry);

/* For reading the answers: NULL past the end, and whether `key` holds this string. */
json_object *inquiry_item(json_object *array, gsize index);
bool inquiry_has(json_object *object, const char *key, const char *value);

/* The header for `api_key`; NULL for NULL. */
char *inquiry_authorization(const char *api_key);
