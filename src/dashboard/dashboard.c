#include "dashboard/dashboard.h"

#include "dashboard/files.h"
#include "dashboard/news.h"
#include "dashboard/routes.h"

#define API "/api/"

struct Dashboard {
	Gateway *gateway;
	News *news;
};

typedef struct {
	const char *method;
	const char *name; /* one that ends in a slash is followed by a subject */
	Route *route;
	bool owner_only;
} Row;

static const Row rows[] = {
	{ "GET", "visitor", route_visitor },
	{ "GET", "jobs", route_jobs },
	{ "GET", "jobs/", route_job },
	{ "GET", "queue", route_queue },
	{ "GET", "usage", route_usage },
	{ "GET", "errors", route_errors },
	{ "GET", "sessions", route_sessions },
	{ "GET", "messages", route_messages },
	{ "GET", "messages/open", route_open_messages, .owner_only = true },
	{ "POST", "messages/shown", route_shown_messages, .owner_only = true },
	{ "GET", "backends", route_backends, .owner_only = true },
	{ "GET", "storage", route_storage, .owner_only = true },
	{ "GET", "tools", route_tools, .owner_only = true },
	{ "GET", "settings", route_settings, .owner_only = true },
	{ "POST", "settings", route_change_setting, .owner_only = true },
	{ "POST", "settings/remove-project", route_remove_project, .owner_only = true },
	{ "POST", "settings/secret", route_store_secret, .owner_only = true },
	{ "POST", "settings/test", route_test_entry, .owner_only = true },
	{ "GET", "start", route_start, .owner_only = true },
	{ "POST", "call", route_call },
};

Dashboard *dashboard_new(Gateway *gateway, Channels *channels)
{
	return g_memdup2(&(Dashboard){ gateway, news_new(gateway, channels) }, sizeof(Dashboard));
}

void dashboard_free(Dashboard *dashboard)
{
	news_free(dashboard->news);
	g_free(dashboard);
}

static const Row *find_row(const char *method, const char *path)
{
	for (const Row *row = rows; row < rows + G_N_ELEMENTS(rows); row++) {
		bool matches = g_str_has_suffix(row->name, "/") ? g_str_has_prefix(path, row->name)
								: g_str_equal(path, row->name);

		if (matches && g_str_equal(row->method, method))
			return row;
	}
	return NULL;
}

static guint status_of(const GError *error)
{
	if (error_is(error, ERR_NOT_FOUND))
		return MHD_HTTP_NOT_FOUND;
	if (error_is(error, ERR_DENIED))
		return MHD_HTTP_FORBIDDEN;
	if (error_is(error, ERR_CONFLICT))
		return MHD_HTTP_CONFLICT;
	return error_is(error, ERR_IO) ? MHD_HTTP_INTERNAL_SERVER_ERROR : MHD_HTTP_BAD_REQUEST;
}

static json_object *run(const Row *row, Visit *visit, GError **error)
{
	const GString *text = visit->exchange->body;
	g_autoptr(json_object) body = NULL;

	if (row->owner_only && visit->user) {
		error_set(error, ERR_DENIED, "only the gateway's owner sees this; log in as such");
		return NULL;
	}
	if (g_str_equal(row->method, "POST") && !(body = json_parse(text->str, text->len, error)))
		return NULL;
	visit->body = body;
	return row->route(visit, error);
}

/* The page words the next step itself, and knows which of its fields a parameter is. */
static json_object *describe_refusal(const GError *error)
{
	g_autofree char *problem = error_problem(error);
	json_object *json = json_object_new_object(), *parts = json_add_object(json, "error");

	json_set_string(parts, "message", problem);
	json_set_string(parts, "advice", error_advice(error));
	json_set_string(parts, "parameter", error_parameter(error));
	return json;
}

static enum MHD_Result follow(const Row *row, Visit *visit)
{
	g_autoptr(GError) error = NULL;
	g_autoptr(json_object) json = run(row, visit, &error);
	guint status = json ? MHD_HTTP_OK : status_of(error);

	if (!json)
		json = describe_refusal(error);
	mask_strings(visit->config->masker, json);
	return exchange_respond(visit->exchange, status, g_string_new(json_text(json)));
}

enum MHD_Result dashboard_answer(Dashboard *dashboard, Exchange *exchange)
{
	const Visitor *visitor = &exchange->visitor;
	const char *user = visitor_sees(visitor, NULL) ? NULL : visitor->user;
	const char *path =
		g_str_has_prefix(exchange->path, API) ? exchange->path + strlen(API) : "";
	const Row *row = find_row(exchange->method, path);
	g_autoptr(Config) config = NULL;

	if (g_str_equal(path, "events") && g_str_equal(exchange->method, "GET"))
		return news_stream(dashboard->news, exchange, user);
	if (!row)
		return dashboard_send_file(exchange);
	config = gateway_config(dashboard->gateway);
	return follow(row, &(Visit){ dashboard->gateway, exchange, config,
				     gateway_services(dashboard->gateway), user,
				     path + strlen(row->name) });
}
