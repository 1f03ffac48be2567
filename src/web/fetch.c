#include "web/fetch.h"

#include "base/error.h"
#include "base/http.h"
#include "web/address.h"
#include "web/charset.h"
#include "web/markdown.h"
#include "web/url.h"

#define SNIFF_BYTES 1024

#define ACCEPT "Accept: text/html, text/markdown, application/json;q=0.9, text/*;q=0.9, */*;q=0.5"

/* clang-format off */
static const char *const html_types[] = { "text/html", "application/xhtml+xml", NULL };
static const char *const html_starts[] = { "<!doctype html", "<html", "<head", "<body", NULL };
static const char *const binary_types[] = {
	"image/*", "audio/*", "video/*", "font/*", "application/pdf", "application/*zip*", NULL
};
/* clang-format on */

static const struct {
	int from, to;
	const char *advice;
} statuses[] = {
	{ 401, 403, "the site wants a login or refuses programs, so use another source" },
	{ 404, 410, "check the address" },
	{ 429, 429, "the site limits requests, so wait or use another source" },
	{ 500, 599, "try again later" },
	{ 0, G_MAXINT, "use another source" },
};

typedef struct {
	const Config *config;
	GCancellable *cancel;
	gint64 deadline;
	GUri *url;     /* of the current hop */
	char *address; /* its text, less the fragment */
	int redirects;

	/* A hop yields one of these: */
	char *next; /* where it redirects to; may be relative */
	GString *text;
	gsize anchor;
} Fetch;

static void fetch_clear(Fetch *fetch)
{
	g_uri_unref(fetch->url);
	g_free(fetch->address);
	g_free(fetch->next);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fetch, fetch_clear)

static bool may_connect(void *data, const struct sockaddr *address)
{
	const Fetch *fetch = data;

	return address_is_public(address) ||
	       url_is_listed(fetch->url, (Strings)fetch->config->web.allow_hosts);
}

static bool is_in_time(void *data)
{
	return g_get_monotonic_time() < ((const Fetch *)data)->deadline;
}

static bool download(Fetch *fetch, HttpResponse *response, GError **error)
{
	const WebConfig *web = &fetch->config->web;
	bool listed = url_is_listed(fetch->url, (Strings)web->allow_hosts);
	const HttpRequest request = { .url = fetch->address,
				      .headers = STRINGS(ACCEPT, listed ? URL_VIA_HEADER : NULL),
				      .max_bytes = web->max_bytes,
				      .cancel = fetch->cancel,
				      .on_tick = is_in_time,
				      .may_connect = may_connect,
				      .data = fetch };
	g_autoptr(GError) problem = NULL;

	if (!url_check_secrets(fetch->config, fetch->address, error))
		return false;
	if (http_send(&request, response, &problem))
		return is_in_time(fetch) ||
		       error_set(error, ERR_LIMIT,
				 "%s took more than %d s (web.timeout_seconds); use another source",
				 fetch->address, web->timeout_seconds);
	if (error_is(problem, ERR_DENIED))
		return error_set(error, ERR_DENIED,
				 "%s leads to a private, local or reserved address; only the owner "
				 "can allow its host, in web.allow_hosts",
				 fetch->address);
	if (error_is(problem, ERR_LIMIT))
		return error_set(error, ERR_LIMIT,
				 "%s is larger than %d bytes (web.max_bytes); use a smaller page",
				 fetch->address, web->max_bytes);
	if (error_is(problem, ERR_UNAVAILABLE))
		return error_set(error, ERR_UNAVAILABLE, "%s; check the address, or try later",
				 problem->message);
	g_propagate_error(error, g_steal_pointer(&problem));
	return false;
}

/* "text/html" of "Text/HTML; charset=utf-8"; empty when the server named no type. */
static char *media_type_of(const HttpResponse *response)
{
	const char *header = response->content_type ? response->content_type : "";

	return g_strstrip(g_ascii_strdown(header, MIN(strcspn(header, ";,"), 100)));
}

static bool fail_with_status(const Fetch *fetch, const HttpResponse *response, GError **error)
{
	g_autofree char *type = media_type_of(response);
	const char *body = response->body->str;
	bool explains = strv_matches(STRINGS("text/plain", "*json"), type) && *body;
	g_autofree char *said = mask_excerpt(fetch->config->masker, explains ? body : "", 300);
	guint row = 0;

	while (response->status < statuses[row].from || response->status > statuses[row].to)
		row++;
	return error_set(error, ERR_FAILED, "%s answered HTTP %d%s%s; %s", fetch->address,
			 response->status, explains ? ": " : "", said, statuses[row].advice);
}

/* Where `<meta http-equiv="refresh" content="0; url=...">` sends a browser at once, or NULL. */
static char *refresh_target(const Dom *dom)
{
	const GumboNode *head = dom_child(dom_root(dom), GUMBO_TAG_HEAD);

	for (guint i = 0; head && dom_nth(head, i); i++) {
		const GumboNode *meta = dom_nth(head, i);
		bool element = meta->type == GUMBO_NODE_ELEMENT;
		const char *name = element ? dom_attribute(meta, "http-equiv") : NULL;
		const char *value = name ? dom_attribute(meta, "content") : NULL;
		const char *target = value && *value == '0' ? strcasestr(value, "url=") : NULL;

		if (target && g_ascii_strcasecmp(name, "refresh") == 0) {
			target += strlen("url=");
			target += strspn(target, " '\"");
			return g_strndup(target, strcspn(target, "'\""));
		}
	}
	return NULL;
}

static bool read_html(Fetch *fetch, const GString *html, GError **error)
{
	g_autoptr(Dom) dom = dom_parse(html, fetch->deadline, fetch->cancel, error);

	if (dom && (fetch->next = refresh_target(dom)))
		return true;
	if (dom)
		fetch->text = markdown_render(dom, fetch->url, fetch->config->masker,
					      &fetch->anchor, error);
	return fetch->text;
}

static bool looks_like_html(const char *text)
{
	text += strspn(text, " \t\r\n");
	strv_foreach(start, html_starts) {
		if (g_ascii_strncasecmp(text, *start, strlen(*start)) == 0)
			return true;
	}
	return false;
}

static bool read_body(Fetch *fetch, const HttpResponse *response, GError **error)
{
	g_autofree char *type = media_type_of(response);
	bool html = *type ? strv_has(html_types, type) : looks_like_html(response->body->str);
	bool xml = g_str_has_suffix(type, "xml");
	g_autoptr(GString) text = NULL;

	if (xml || !strv_matches(binary_types, type)) {
		text = charset_decode(response->body, response->content_type, html || xml, error);
		if (!text)
			return false;
	}
	if (!text || memchr(text->str, 0, MIN(text->len, SNIFF_BYTES)))
		return error_set(error, ERR_INVALID, "it holds binary data (%s), not text",
				 *type ? type : "of no stated type");
	charset_drop_controls(text);
	if (html)
		return read_html(fetch, text, error);
	mask_apply(fetch->config->masker, text);
	fetch->text = g_steal_pointer(&text);
	return true;
}

static bool visit(Fetch *fetch, GError **error)
{
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(GError) problem = NULL;

	g_free(fetch->address);
	fetch->address = g_uri_to_string_partial(fetch->url, G_URI_HIDE_FRAGMENT);
	if (!download(fetch, &response, error))
		return false;
	if (response.status / 100 == 3 && (fetch->next = g_strdup(response.location)))
		return true;
	if (response.status / 100 != 2)
		return fail_with_status(fetch, &response, error);
	return read_body(fetch, &response, &problem) ||
	       error_set(error, problem->domain == ERR_DOMAIN ? problem->code : ERR_INVALID,
			 "cannot read %s: %s; use another source", fetch->address,
			 problem->message);
}

static bool follow(Fetch *fetch, GError **error)
{
	g_autofree char *next = g_steal_pointer(&fetch->next);
	g_autofree char *absolute =
		g_uri_resolve_relative(fetch->address, next, g_uri_get_flags(fetch->url), NULL);
	const char *fragment = strchr(next, '#') ? NULL : g_uri_get_fragment(fetch->url);
	g_autofree char *whole =
		g_strconcat(absolute ? absolute : next, fragment ? "#" : "", fragment, NULL);
	GUri *url;

	if (fetch->redirects++ == fetch->config->web.max_redirects)
		return error_set(error, ERR_LIMIT,
				 "%s is past %d redirects (web.max_redirects); use another source",
				 fetch->address, fetch->config->web.max_redirects);
	url = url_parse(whole, error);
	if (!url) {
		g_prefix_error(error, "%s redirects, but ", fetch->address);
		return false;
	}
	g_uri_unref(fetch->url);
	fetch->url = url;
	return true;
}

GString *fetch_text(const Config *config, GUri *url, GCancellable *cancel, gsize *anchor,
		    GError **error)
{
	gint64 allowed = (gint64)config->web.timeout_seconds * G_USEC_PER_SEC;
	g_auto(Fetch) fetch = { .config = config,
				.cancel = cancel,
				.deadline = g_get_monotonic_time() + allowed,
				.url = g_uri_ref(url) };

	while (visit(&fetch, error) && fetch.next && follow(&fetch, error))
		;
	*anchor = fetch.anchor;
	return fetch.text;
}
