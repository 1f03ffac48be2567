#include "model/refusal.h"

#include "base/error.h"

#define MAX_BODY 8192
#define MAX_MESSAGE 400

#define NO_MODEL                                                                                   \
	"no models? (is |are )?loaded|model_not_found|failed to load (the )?model|"                \
	"model\\b.{0,200}\\b(not found|does not exist|is not loaded)|"                             \
	"(unknown|invalid) model|requires more system memory"
#define OVERFLOW                                                                                   \
	"context[ _](length|size|window|overflow|limit)|maximum model length|max_model_len|"       \
	"n_ctx|(prompt|input) (is )?too (long|large)|too many (input )?tokens"
#define GARBLED                                                                                    \
	"does not match the expected [\\w -]{0,40}format|failed to parse input at pos|"            \
	"(error parsing|failed to (parse|generate)) (an? )?tool call|xml syntax error|"            \
	"expected element type <"
#define CONTEXT_SIZE                                                                               \
	"(?:n_ctx\"?: ?|context (?:length|size|window) (?:is only |is |of only |of |\\()|"         \
	"maximum model length of )(\\d{3,8})\\b"

static bool says(const char *text, const char *pattern)
{
	return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

char *refusal_message(const char *body)
{
	g_autoptr(json_object) root = json_parse(body, -1, NULL);
	json_object *value = root;

	strv_foreach(key, STRINGS("error", "detail", "message")) {
		json_object *inner = json_object_object_get(value, *key);

		value = inner ? inner : value;
	}
	return text_excerpt(value ? json_object_get_string(value) : body, MAX_MESSAGE);
}

bool refusal_is_garbled(const char *body)
{
	g_autofree char *message = refusal_message(body);

	return says(message, GARBLED);
}

static int context_size_in(const char *text)
{
	g_autoptr(GRegex) pattern =
		g_regex_new(CONTEXT_SIZE, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int start;

	if (!g_regex_match(pattern, text, 0, &match))
		return 0;
	g_match_info_fetch_pos(match, 1, &start, NULL);
	return g_ascii_strtoll(text + start, NULL, 10);
}

bool refusal_explain(const char *url, int status, const char *body, Reply *reply, GError **error)
{
	g_autofree char *text = g_strndup(body, MAX_BODY), *message = refusal_message(body);
	bool busy = status == 408 || status == 429 || status == 503;

	if (status == 401 || status == 403)
		return error_set(error, ERR_DENIED,
				 "%s refused the API key (HTTP %d: %s); store it with `geselle "
				 "secret` and name it in the backend's api_key_secret",
				 url, status, message);
	if (!busy && says(text, NO_MODEL))
		return error_set(error, ERR_NO_MODEL, "%s cannot run the model (%s); load it there",
				 url, message);
	if (status == 413 || (!busy && says(text, OVERFLOW))) {
		reply->context_tokens = context_size_in(text);
		return error_set(error, ERR_OVERFLOW,
				 "the request does not fit the context at %s: %s", url, message);
	}
	if (status == 200)
		return error_set(error, ERR_UNAVAILABLE, "%s broke off its reply: %s", url,
				 message);
	if (busy || (status >= 500 && status != 501 && !says(text, "--jinja")))
		return error_set(error, ERR_UNAVAILABLE, "%s answered HTTP %d: %s", url, status,
				 message);
	return error_set(error, ERR_INVALID, "%s refused the request (HTTP %d: %s); check the %s",
			 url, status, message,
			 status < 400 || status == 404 || status == 405
				 ? "backend's url and api"
				 : "server's options and the slave's settings");
}
