#include "model/server/inquiry.h"

#define TIMEOUT_SECONDS 5

void inquiry_clear(Inquiry *inquiry)
{
	g_clear_error(&inquiry->error);
}

char *inquiry_authorization(const char *api_key)
{
	return api_key ? g_strconcat("Authorization: Bearer ", api_key, NULL) : NULL;
}

bool inquiry_url(Inquiry *inquiry, const char *url, const char *body, HttpResponse *response)
{
	g_autofree char *authorization = inquiry_authorization(inquiry->target->api_key);
	HttpRequest request = { .url = url,
				.headers = STRINGS(authorization),
				.body = body,
				.timeout_seconds = TIMEOUT_SECONDS,
				.cancel = inquiry->cancel };

	return !inquiry->error && http_send(&request, response, &inquiry->error);
}

char *inquiry_text(Inquiry *inquiry, const char *path, const char *body)
{
	const char *base = inquiry->target->url;
	int length = strlen(base) - (g_str_has_suffix(base, "/v1") ? strlen("/v1") : 0);
	g_autofree char *url = g_strdup_printf("%.*s%s", length, base, path);
	g_auto(HttpResponse) response = { 0 };

	if (!inquiry_url(inquiry, url, body, &response) || response.status != 200)
		return NULL;
	return g_strdup(response.body->str);
}

json_object *inquiry_json(Inquiry *inquiry, const char *path, const char *body)
{
	g_autofree char *text = inquiry_text(inquiry, path, body);

	return text ? json_parse(text, -1, NULL) : NULL;
}

json_object *inquiry_llama(Inquiry *inquiry, const char *path)
{
	g_autofree char *model = g_uri_escape_string(inquiry->target->model, NULL, FALSE);
	g_autofree char *query = g_strdup_printf("%s?model=%s&autoload=false", path, model);
	json_object *body = inquiry_json(inquiry, query, NULL);

	return body ? body : inquiry_json(inquiry, path, NULL);
}

json_object *inquiry_ollama_model(Inquiry *inquiry)
{
	g_autoptr(json_object) question = json_object_new_object();

	json_set_string(question, "model", inquiry->target->model);
	return inquiry_json(inquiry, "/api/show", json_text(question));
}

json_object *inquiry_item(json_object *array, gsize index)
{
	return index < json_length(array) ? json_object_array_get_idx(array, index) : NULL;
}

bool inquiry_has(json_object *object, const char *key, const char *value)
{
	return g_strcmp0(json_get_string(object, key), value) == 0;
}
