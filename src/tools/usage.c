/* The usage report, for the command line. */
#include "tools/catalog.h"
#include "usage/report.h"

#define DEFAULT_DAYS 30
#define DEFAULT_ROWS 50

static bool check_filter(const char *show, const UsageFilter *filter, GError **error)
{
	if (filter->session && !g_str_equal(show, "calls"))
		return error_set(error, ERR_INVALID,
				 "only calls are kept by session; use 'geselle usage calls'");
	if (filter->tool && filter->job && g_str_equal(show, "tools"))
		return error_set(error, ERR_INVALID,
				 "totals are kept by tool or by job; use 'geselle usage calls'");
	return true;
}

static bool run_usage(const Call *call, json_object *args, GString *out, GError **error)
{
	const char *given = json_get_string(args, "show"), *show = given ? given : "tools";
	const char *user = call->caller->user;
	gint64 days = json_get_int(args, "days", DEFAULT_DAYS);
	Usage *usage = call->services->usage;
	const UsageFilter filter = {
		.user = g_str_equal(user, OWNER) ? json_get_string(args, "user") : user,
		.since = MAX(time(NULL) - days * G_TIME_SPAN_DAY / G_TIME_SPAN_SECOND, 0),
		.tool = json_get_string(args, "tool"),
		.session = json_get_string(args, "session"),
		.job = json_get_string(args, "job"),
		.limit = (int)json_get_int(args, "limit", DEFAULT_ROWS),
	};

	if (!check_filter(show, &filter, error))
		return false;
	if (g_str_equal(show, "storage")) {
		report_storage(call->services->storage, out);
		return true;
	}
	g_string_append_printf(out, "The last %d day%s\n\n", (int)days, text_plural(days));
	if (g_str_equal(show, "calls"))
		return report_calls(usage, &filter, out, error);
	if (g_str_equal(show, "errors"))
		return report_errors(usage, &filter, out, error);
	return report_totals(usage, &filter, out, error);
}

/* clang-format off */
static const Param usage_params[] = {
	{ .name = "show", .choices = "tools calls errors storage", .doc = "Default: tools." },
	{ .name = "days", .type = PARAM_INT, .min = 1, .max = 36500, .doc = "Default: 30." },
	{ .name = "user" },
	{ .name = "tool", .doc = "For errors, any source." },
	{ .name = "session" },
	{ .name = "job" },
	{ .name = "limit", .type = PARAM_INT, .min = 1, .max = 10000,
	  .doc = "The most calls or errors. Default: 50." },
	{ 0 }
};

static const Tool tools[] = {
	{ .name = "usage", .params = usage_params, .run = run_usage, .effects = EFFECT_UNCAPPED,
	  .doc = "Calls, errors, times and tokens, or what takes room on the disk." },
	{ 0 }
};
/* clang-format on */

const Module usage_module = { "terminal", tools };
