#include "server/routes.h"

#include "dashboard/dashboard.h"
#include "server/login.h"
#include "server/metrics.h"
#include "server/oauth.h"
#include "server/page.h"
#include "transport/sse.h"
#include "transport/streamable.h"

struct Routes {
	Gateway *gateway;
	Channels *channels;
	SseStreams *streams;
	Dashboard *dashboard;
	gint64 started;
};

struct HttpRoute {
	const char *method, *path; /* NULL for any */
	Zone zone;
	const char *scope; /* that a token needs; NULL for any, or for the endpoint in the path */
	/* One of: */
	enum MHD_Result (*answer)(Routes *routes, Arrival *arrival);
	enum MHD_Result (*answer_alone)(Arrival *arrival);
};

Routes *routes_new(Gateway *gateway, Channels *channels)
{
	const Routes routes = { gateway, channels, sse_streams_new(),
				dashboard_new(gateway, channels), g_get_monotonic_time() };

	return g_memdup2(&routes, sizeof(routes));
}

void routes_free(Routes *routes)
{
	dashboard_free(routes->dashboard);
	sse_streams_free(routes->streams);
	g_free(routes);
}

static bool read_wait(const Exchange *exchange, int *seconds)
{
	const char *text = exchange_query(exchange, "wait_seconds");
	gint64 number = WAIT_UNSTATED;

	if (text && !g_ascii_string_to_signed(text, 10, 0, MAX_WAIT_SECONDS, &number, NULL))
		return false;
	*seconds = number;
	return true;
}

static enum MHD_Result speak_mcp(Routes *routes, Arrival *arrival)
{
	Exchange *exchange = &arrival->exchange;
	bool legacy = g_str_has_prefix(exchange->path, "/sse");
	g_autoptr(GError) error = NULL;
	g_autoptr(Endpoint) endpoint =
		visitor_endpoint(&exchange->visitor, routes->gateway,
				 access_endpoint(arrival, exchange->path), &error);
	Session session = { .channels = routes->channels,
			    .endpoint = endpoint,
			    .id = exchange->headers.session,
			    .agent = exchange->headers.agent };

	if (!endpoint)
		return exchange_refuse(exchange, MHD_HTTP_NOT_FOUND, error->message);
	if (!read_wait(exchange, &session.wait_seconds))
		return exchange_refuse(
			exchange, MHD_HTTP_BAD_REQUEST,
			"'wait_seconds' in the address must be a whole number from 0 "
			"to " G_STRINGIFY(MAX_WAIT_SECONDS));
	if (exchange_is(exchange, "POST"))
		return legacy ? sse_post(routes->streams, exchange, &session)
			      : streamable_post(exchange, &session);
	if (exchange_is(exchange, "DELETE"))
		return streamable_delete(exchange, &session);
	/* A client with a session header speaks Streamable HTTP, whatever the address. */
	if (exchange_is(exchange, "GET") && session.id)
		return streamable_get(exchange, &session);
	if (exchange_is(exchange, "GET") && legacy)
		return sse_open(routes->streams, exchange, &session);
	return exchange_refuse(exchange, MHD_HTTP_METHOD_NOT_ALLOWED,
			       "send MCP messages here with POST");
}

static enum MHD_Result health(Routes *routes, Arrival *arrival)
{
	GString *json = g_string_new(NULL);

	g_string_printf(json,
			"{\"status\":\"ok\",\"version\":\"" GESELLE_VERSION
			"\",\"uptime_seconds\":%" G_GINT64_FORMAT ",\"idle\":%s}\n",
			(g_get_monotonic_time() - routes->started) / G_TIME_SPAN_SECOND,
			gateway_is_idle(routes->gateway) ? "true" : "false");
	return exchange_respond(&arrival->exchange, MHD_HTTP_OK, json);
}

static enum MHD_Result metrics(Routes *routes, Arrival *arrival)
{
	return metrics_answer(routes->gateway, &arrival->exchange);
}

static enum MHD_Result dashboard(Routes *routes, Arrival *arrival)
{
	return dashboard_answer(routes->dashboard, &arrival->exchange);
}

/* A browser asks this without credentials. The answer is in the headers that an allowed origin
 * gets. */
static enum MHD_Result preflight(Arrival *arrival)
{
	return exchange_respond(&arrival->exchange, MHD_HTTP_NO_CONTENT, NULL);
}

static enum MHD_Result not_found(Arrival *arrival)
{
	return exchange_refuse(&arrival->exchange, MHD_HTTP_NOT_FOUND, "no such address");
}

#define API (ZONE_SHARED | ZONE_TIED_TOO)

/* The first row that matches is taken. A path that ends in a slash stands for all beneath it too.
 */
/* clang-format off */
static const HttpRoute table[] = {
	{ "OPTIONS", NULL,		API | ZONE_OPEN, .answer_alone = preflight },
	{ NULL, "/mcp/",		API, .answer = speak_mcp },
	{ NULL, "/sse/",		API, .answer = speak_mcp },
	{ NULL, "/health",		API, .answer = health },
	{ NULL, "/metrics",		ZONE_BROWSER, SCOPE_METRICS, metrics },
	{ "GET", OAUTH_RESOURCE "/",	API | ZONE_OPEN, .answer_alone = oauth_describe_resource },
	{ "GET", OAUTH_SERVER,		API | ZONE_OPEN, .answer_alone = oauth_describe_server },
	{ NULL, "/.well-known/",	API | ZONE_OPEN, .answer_alone = not_found },
	{ "POST", OAUTH_REGISTER,	API | ZONE_OPEN, .answer_alone = oauth_register },
	{ "GET", OAUTH_AUTHORIZE,	ZONE_TIED_TOO | ZONE_OPEN, .answer_alone = oauth_authorize },
	{ "POST", OAUTH_TOKEN,		API | ZONE_OPEN, .answer_alone = oauth_token },
	{ "GET", PAGE_STYLE,		ZONE_TIED_TOO | ZONE_OPEN, .answer_alone = page_style },
	{ "GET", LOGIN_PATH,		ZONE_OPEN, .answer_alone = login_show },
	{ "POST", LOGIN_PATH,		ZONE_OPEN, .answer_alone = login_submit },
	{ "POST", "/",			ZONE_OPEN, .answer_alone = login_submit },
	{ "POST", "/logout",		ZONE_BROWSER, SCOPE_DASHBOARD, .answer_alone = login_end },
	{ NULL, NULL,			ZONE_BROWSER, SCOPE_DASHBOARD, dashboard },
};
/* clang-format on */

static bool matches(const HttpRoute *route, const Exchange *exchange)
{
	gsize length = route->path ? strlen(route->path) - 1 : 0;

	if (route->method && !exchange_is(exchange, route->method))
		return false;
	if (length && route->path[length] == '/')
		return strncmp(exchange->path, route->path, length) == 0 &&
		       strchr("/", exchange->path[length]);
	return !route->path || g_str_equal(exchange->path, route->path);
}

static bool wants_page(const HttpRoute *route, const Exchange *exchange)
{
	return route->answer == dashboard && exchange_is(exchange, "GET") &&
	       g_str_equal(exchange->path, "/") && !exchange->headers.authorization;
}

static void refuse(Arrival *arrival, const HttpRoute *route, guint status, const char *message)
{
	g_autofree char *challenge = NULL;

	if (status == MHD_HTTP_UNAUTHORIZED && access_is_private(arrival) &&
	    wants_page(route, &arrival->exchange)) {
		login_ask(arrival, status, NULL);
		return;
	}
	if (status == MHD_HTTP_UNAUTHORIZED && route->answer == speak_mcp)
		challenge = oauth_challenge(arrival);
	exchange_refuse_with(&arrival->exchange, status, message,
			     STRINGS(challenge ? "WWW-Authenticate" : NULL, challenge));
}

const HttpRoute *routes_admit(Arrival *arrival)
{
	Exchange *exchange = &arrival->exchange;
	g_autoptr(GError) error = NULL;
	const HttpRoute *route = table;
	const char *scope;
	guint refusal;

	while (!matches(route, exchange))
		route++;
	exchange->for_browser = !(route->zone & ZONE_SHARED);
	scope = route->answer == speak_mcp ? access_endpoint(arrival, exchange->path)
					   : route->scope;
	if (route->answer == speak_mcp && !scope) {
		exchange_refuse(exchange, MHD_HTTP_NOT_FOUND,
				"this listener serves one endpoint, at /mcp and /sse");
		return NULL;
	}
	refusal = access_check(arrival, route->zone, scope, &error);
	if (refusal)
		refuse(arrival, route, refusal, error->message);
	return refusal ? NULL : route;
}

enum MHD_Result routes_answer(Routes *routes, const HttpRoute *route, Arrival *arrival)
{
	return route->answer ? route->answer(routes, arrival) : route->answer_alone(arrival);
}
