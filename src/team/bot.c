#include "team/bot.h"

#include "base/error.h"
#include "base/http.h"

#define GRACE_SECONDS 20
#define MAX_RETRY_SECONDS 86400

static char *locate(const Config *config, const char *method, GError **error)
{
	const char *token = config_secret(config, config->telegram.token_secret, error);

	if (!token)
		return NULL;
	if (token[strspn(token, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS ":_-")]) {
		error_set(error, ERR_UNAVAILABLE,
			  "secret '%s' is no bot token; set it to what BotFather gave you",
			  config->telegram.token_secret);
		return NULL;
	}
	return g_strconcat(config->telegram.url,
			   g_str_has_suffix(config->telegram.url, "/") ? "" : "/", "bot", token,
			   "/", method, NULL);
}

/* A wrong chat is a 400 too, but one that a new setting mends. */
static void explain(int status, json_object *reply, GError **error)
{
	const char *told = json_get_string(reply, "description");
	g_autofree char *description = text_excerpt(told ? told : "no description", 200);
	bool final = status == 400 && told && !strstr(told, "chat");
	const char *advice = "";

	if (status == 401 || status == 404)
		advice = "; check the token and 'telegram.url'";
	else if (status == 409)
		advice = "; give this gateway a bot of its own, with no webhook";
	else if (status == 403 || (status == 400 && !final))
		advice = "; check 'telegram.chat_id', and send the bot /start";
	error_set(error, final ? ERR_INVALID : ERR_UNAVAILABLE, "status %d, %s%s", status,
		  description, advice);
}

json_object *bot_call(const Config *config, const char *method, json_object *params,
		      GCancellable *cancel, int *retry_after, GError **error)
{
	g_autofree char *url = locate(config, method, error);
	const HttpRequest request = { .url = url,
				      .body = json_text(params),
				      .cancel = cancel,
				      .timeout_seconds = (int)json_get_int(params, "timeout", 0) +
							 GRACE_SECONDS };
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(json_object) reply = NULL;
	g_autoptr(GError) failure = NULL;
	gint64 asked;

	*retry_after = 0;
	if (!url)
		return NULL;
	if (!http_send(&request, &response, &failure)) {
		g_autofree char *masked = mask_text(config->masker, failure->message);

		error_set(error, ERR_UNAVAILABLE, "%s", masked);
		return NULL;
	}
	reply = json_parse(response.body->str, (gssize)response.body->len, NULL);
	if (json_get_bool(reply, "ok") && json_object_object_get(reply, "result"))
		return json_object_get(json_object_object_get(reply, "result"));
	asked = json_get_int(json_get(reply, "parameters", json_type_object), "retry_after",
			     response.retry_after_seconds);
	*retry_after = (int)CLAMP(asked, 0, MAX_RETRY_SECONDS);
	explain(response.status, reply, error);
	return NULL;
}
