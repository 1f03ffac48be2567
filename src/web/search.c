#include "web/search.h"

#include "base/error.h"
#include "base/http.h"
#include "web/url.h"

#define MAX_QUERY_CHARACTERS 400 /* Brave's limit, and plenty for any other */
#define MAX_BRAVE_WORDS 50
#define MAX_RESULTS 8
#define TITLE_BYTES 150
#define SNIPPET_BYTES 300

typedef struct {
	const Config *config;
	const char *query;
	GCancellable *cancel;
	gsize limit;
	GString *out;
} Search;

/* What the members of a result are called. */
typedef struct {
	const char *snippet, *date;
	bool html; /* its texts come with character references */
} Shape;

const char *search_service(const Config *config)
{
	if (config->web.searxng_url)
		return "SearXNG";
	return config->web.brave_key_secret ? "Brave Search" : NULL;
}

/*
 * Returns the status, or 0 with an error; `json` gets the body, if that is JSON. The owner chose
 * the address, so it may be a private one. Redirects are not followed: they would carry the key.
 */
static int ask(const Search *search, const char *url, Strings headers, json_object **json,
	       GError **error)
{
	const HttpRequest request = { .url = url,
				      .headers = headers,
				      .timeout_seconds = search->config->web.timeout_seconds,
				      .max_bytes = search->config->web.max_bytes,
				      .cancel = search->cancel };
	g_auto(HttpResponse) response = { 0 };

	if (!http_send(&request, &response, error)) {
		g_prefix_error(error, "%s cannot be asked: ", search_service(search->config));
		return 0;
	}
	*json = json_parse(response.body->str, response.body->len, NULL);
	return response.status;
}

static bool fail(const Search *search, int status, const char *detail, const char *key,
		 GError **error)
{
	const char *service = search_service(search->config);
	g_autofree char *said =
		mask_excerpt(search->config->masker, detail ?: "no results", SNIPPET_BYTES);

	if (status == 429 || status >= 500)
		return error_set(error, ERR_UNAVAILABLE,
				 "%s is busy or down (HTTP %d%s%s); try later", service, status,
				 detail ? ": " : "", detail ? said : "");
	if (status / 100 == 3)
		return error_set(
			error, ERR_FAILED,
			"%s answered with a redirect, which is not followed; the owner must "
			"put its final address into %s",
			service, key);
	return error_set(error, ERR_FAILED, "%s answered HTTP %d: %s; %s%s", service, status, said,
			 detail ? "change the query, or tell the owner" : "the owner must check ",
			 detail ? "" : key);
}

static char *excerpt_of(const Search *search, const char *text, bool html, gsize limit)
{
	static const char *const references[][2] = {
		{ "&quot;", "\"" }, { "&#x27;", "'" }, { "&#39;", "'" },
		{ "&lt;", "<" },    { "&gt;", ">" },   { "&amp;", "&" },
	};
	g_autoptr(GString) plain = g_string_new_len(text, text ? strnlen(text, URL_MAX_BYTES) : 0);

	for (guint i = 0; html && i < G_N_ELEMENTS(references); i++)
		g_string_replace(plain, references[i][0], references[i][1], 0);
	return mask_excerpt(search->config->masker, plain->str, limit);
}

/* NULL for a result that web_fetch could not open. */
static char *describe(const Search *search, json_object *result, const Shape *shape)
{
	const char *given = json_get_string(result, "url");
	g_autoptr(GUri) url = given ? url_parse(given, NULL) : NULL;
	g_autofree char *address = url ? g_uri_to_string(url) : NULL;
	g_autofree char *title =
		excerpt_of(search, json_get_string(result, "title"), shape->html, TITLE_BYTES);
	g_autofree char *snippet = excerpt_of(search, json_get_string(result, shape->snippet),
					      shape->html, SNIPPET_BYTES);
	g_autofree char *date = excerpt_of(search, json_get_string(result, shape->date), false, 40);

	if (!address)
		return NULL;
	g_strdelimit(date, "T ", 0);
	return g_strconcat(title, *date ? " (" : "", date, *date ? ")" : "", "\n   ", address,
			   *snippet ? "\n   " : "", snippet, NULL);
}

static void list_results(const Search *search, json_object *results, const Shape *shape)
{
	int count = 0;

	for (gsize i = 0; i < json_length(results) && count < MAX_RESULTS; i++) {
		g_autofree char *entry =
			describe(search, json_object_array_get_idx(results, i), shape);

		if (!entry || (count && search->out->len + strlen(entry) + 4 > search->limit))
			continue;
		g_string_append_printf(search->out, "%s%d. %s", count ? "\n" : "", count + 1,
				       entry);
		count++;
	}
	if (!count)
		g_string_append(search->out, "no results; try fewer or other words");
}

/* People configure the instance's root, or paste the address of a search. */
static char *searxng_address(const Search *search)
{
	const char *given = search->config->web.searxng_url;
	g_autofree char *base = g_strstrip(g_strndup(given, strcspn(given, "?#")));
	/* Unquoted, a word that begins with "!!" makes SearXNG redirect to another engine. */
	g_autoptr(GRegex) bang = g_regex_new("(?<!\\S)!!\\S*", 0, 0, NULL);
	g_autofree char *quoted = g_regex_replace(bang, search->query, -1, 0, "\"\\0\"", 0, NULL);
	g_autofree char *query = g_uri_escape_string(quoted, NULL, FALSE);

	if (g_str_has_suffix(base, "/"))
		base[strlen(base) - 1] = 0;
	return g_strconcat(base, g_str_has_suffix(base, "/search") ? "" : "/search",
			   "?format=json&q=", query, NULL);
}

static bool ask_searxng(const Search *search, GError **error)
{
	g_autofree char *url = searxng_address(search);
	g_autoptr(json_object) json = NULL;
	int status = ask(search, url, STRINGS("Accept: application/json"), &json, error);
	json_object *results = json_get(json, "results", json_type_array);
	json_object *silent = json_get(json, "unresponsive_engines", json_type_array);

	if (!status)
		return false;
	if (status == 403)
		return error_set(error, ERR_DENIED,
				 "SearXNG refuses to answer in JSON (HTTP 403); the owner must add "
				 "'json' to search.formats in its settings.yml");
	if (status == 429)
		return error_set(
			error, ERR_DENIED,
			"SearXNG's limiter refuses programs (HTTP 429); the owner must set "
			"server.limiter to false, or list this machine under pass_ip in "
			"limiter.toml");
	if (status != 200 || !results)
		return fail(search, status, json_get_string(json, "error"), "web.searxng_url",
			    error);
	if (!json_length(results) && json_length(silent)) {
		g_autofree char *engines =
			excerpt_of(search, json_text(silent), false, SNIPPET_BYTES);

		return error_set(error, ERR_UNAVAILABLE,
				 "SearXNG found nothing, but these engines failed: %s; try later",
				 engines);
	}
	list_results(search, results, &(Shape){ .snippet = "content", .date = "publishedDate" });
	return true;
}

static bool ask_brave(const Search *search, const char *key, GError **error)
{
	const WebConfig *web = &search->config->web;
	g_autofree char *query = g_uri_escape_string(search->query, NULL, FALSE);
	g_autofree char *url = g_strdup_printf(
		"%s%cq=%s&count=%d&result_filter=web&text_decorations=false", web->brave_url,
		strchr(web->brave_url, '?') ? '&' : '?', query, MAX_RESULTS);
	g_autofree char *token = g_strconcat("X-Subscription-Token: ", key, NULL);
	g_autoptr(json_object) json = NULL;
	int status = ask(search, url, STRINGS("Accept: application/json", token), &json, error);
	json_object *problem = json_get(json, "error", json_type_object);

	if (!status)
		return false;
	if (status == 401 ||
	    g_strcmp0(json_get_string(problem, "code"), "SUBSCRIPTION_TOKEN_INVALID") == 0)
		return error_set(error, ERR_DENIED,
				 "Brave Search refuses the key; the owner must run 'geselle secret "
				 "set %s'",
				 web->brave_key_secret);
	if (status != 200 || g_strcmp0(json_get_string(json, "type"), "search") != 0)
		return fail(search, status, json_get_string(problem, "detail"), "web.brave_url",
			    error);
	list_results(search,
		     json_get(json_get(json, "web", json_type_object), "results", json_type_array),
		     &(Shape){ .snippet = "description", .date = "page_age", .html = true });
	return true;
}

bool search_web(const Config *config, const char *query, gsize limit, GCancellable *cancel,
		GString *out, GError **error)
{
	g_autofree char *words = g_strstrip(g_utf8_make_valid(query, -1));
	const Search search = { config, words, cancel, limit, out };
	const char *key;

	if (!*words)
		return error_set(error, ERR_INVALID, "the query is empty; give a few keywords");
	if (g_utf8_strlen(words, -1) > MAX_QUERY_CHARACTERS)
		return error_set(error, ERR_LIMIT,
				 "the query is longer than %d characters; give a few keywords",
				 MAX_QUERY_CHARACTERS);
	if (!url_check_secrets(config, words, error))
		return false;
	if (config->web.searxng_url)
		return ask_searxng(&search, error);
	if (g_regex_match_simple("^(\\S+\\s+){" G_STRINGIFY(MAX_BRAVE_WORDS) "}", words, 0, 0))
		return error_set(error, ERR_LIMIT,
				 "the query has more than %d words; give a few keywords",
				 MAX_BRAVE_WORDS);
	key = config_secret(config, config->web.brave_key_secret, error);
	return key && ask_brave(&search, key, error);
}
