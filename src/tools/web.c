/* web_search and web_fetch. */
#include "files/pager.h"
#include "toolbox/addon.h"
#include "tools/catalog.h"
#include "web/fetch.h"
#include "web/page_cache.h"
#include "web/search.h"
#include "web/url.h"

static bool show_part(GBytes *page, gsize offset, gsize limit, GString *out, GError **error)
{
	gsize length;
	const char *text = g_bytes_get_data(page, &length) ?: "";
	Span shown;

	if (!length && !offset)
		return g_string_append(
			out, "[the page has no text; it may need JavaScript to show any]");
	shown = pager_append((Span){ text, text + length }, "page", offset, limit, out, error);
	if (shown.end == text + length && shown.start > text)
		g_string_append_printf(out, "\n[bytes %td-%zu of %zu; the end]", shown.start - text,
				       length, length);
	return shown.start;
}

/* A job's tools may have been chosen under another configuration than the one that it runs with. */
static bool check_allowed(const Call *call, GError **error)
{
	return !call->config->local_only ||
	       error_set(error, ERR_DENIED, "this work is local_only; do without the web");
}

static bool run_fetch(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *address = json_get_string(args, "url");
	gint64 offset = json_get_int(args, "offset", -1);
	g_autoptr(GBytes) page = NULL;
	g_autoptr(GUri) url = NULL;
	gsize anchor = 0;
	GString *text;
	bool is_long;

	if (!check_allowed(call, error) || !url_check_secrets(call->config, address, error) ||
	    !(url = url_parse(address, error)))
		return false;
	if (offset > 0 && (page = page_cache_get(call->config, url)))
		return show_part(page, offset, call->output_limit, out, error);
	text = fetch_text(call->config, url, call->cancel, &anchor, error);
	if (!text)
		return false;
	page = g_string_free_to_bytes(text);
	is_long = g_bytes_get_size(page) + PAGER_NOTE_BYTES > call->output_limit;
	if (is_long)
		page_cache_put(call->config, url, page);
	else
		page_cache_drop(call->config, url);
	if (offset > 0)
		g_string_append(out,
				"[fetched anew; if the page has changed, offsets have moved]\n");
	if (offset < 0)
		offset = is_long ? anchor : 0;
	return show_part(page, offset, call->output_limit, out, error);
}

static bool run_search(const Call *call, json_object *args, GString *out, GError **error)
{
	return check_allowed(call, error) &&
	       search_web(call->config, json_get_string(args, "query"), call->output_limit,
			  call->cancel, out, error);
}

static bool can_search(const Config *config)
{
	return addon_may_go_online(config) && search_service(config);
}

static const Param search_params[] = {
	{ .name = "query",
	  .type = PARAM_STRING,
	  .required = true,
	  .doc = "A few keywords.",
	  .aliases = "q search search_query keywords text term" },
	{ 0 },
};

static const Param fetch_params[] = {
	{ .name = "url",
	  .type = PARAM_STRING,
	  .required = true,
	  .doc = "An http or https address. A long page starts at its #fragment.",
	  .aliases = "uri link href address page" },
	{ .name = "offset",
	  .type = PARAM_INT,
	  .doc = "Byte to go on from, as the previous part said. Default: the start.",
	  .brief = "To read on",
	  .aliases = "start start_index cursor" },
	{ 0 },
};

static const Tool tools[] = {
	{ .name = "web_search",
	  .doc = "Search the web: titles, addresses and snippets of the best results.",
	  .brief = "Search the web",
	  .aliases = "search search_web internet_search google web_suche",
	  .params = search_params,
	  .effects = EFFECT_NETWORK | EFFECT_WAITS,
	  .run = run_search,
	  .available = can_search },
	{ .name = "web_fetch",
	  .doc = "Read a public web page as compact Markdown, a part at a time. Text and JSON come "
		 "as they are.",
	  .brief = "Read a web page",
	  .aliases = "fetch fetch_url fetch_page open_url read_url browse web_extract",
	  .params = fetch_params,
	  .effects = EFFECT_NETWORK | EFFECT_WAITS,
	  .run = run_fetch,
	  .available = addon_may_go_online },
	{ 0 },
};

const Module web_module = { .name = "web", .tools = tools };
