/* The dashboard's data on calls, tokens, errors and the disk. */
#include "usage/usage.h"
#include "dashboard/routes.h"
#include "store/storage.h"

#define MAX_POINTS 100
#define LISTED_ERRORS 8

static void describe_spending(const Spending *spending, json_object *json)
{
	json_set_int(json, "read", spending->read);
	json_set_int(json, "cached", spending->cached);
	json_set_int(json, "written", spending->written);
	json_set_int(json, "briefs", spending->briefs);
	json_set_int(json, "waits", spending->waits);
	json_set_int(json, "receipts", spending->receipts);
}

static bool add_ledger(Usage *usage, const UsageFilter *filter, json_object *json, GError **error)
{
	UsageLedger ledger = { 0 };

	if (!usage_ledger(usage, filter, &ledger, error))
		return false;
	describe_spending(&ledger.all, json_add_object(json, "all"));
	describe_spending(&ledger.lost, json_add_object(json, "lost"));
	json_set_int(json, "done", ledger.jobs.done);
	json_set_int(json, "failed", ledger.jobs.failed);
	json_set_int(json, "cancelled", ledger.jobs.cancelled);
	return true;
}

/* The page names the times, since only it knows the viewer's calendar. */
static GArray *read_starts(const Visit *visit, GError **error)
{
	g_auto(GStrv) words = g_strsplit(visit_text(visit, "starts") ?: "0", ",", MAX_POINTS);
	g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(UsagePoint));
	UsagePoint point = { -1 };

	strv_foreach(word, words) {
		gint64 before = point.time;

		if (!g_ascii_string_to_signed(*word, 10, 0, G_MAXINT64, &point.time, NULL) ||
		    point.time <= before) {
			error_set(error, ERR_INVALID,
				  "'starts' is malformed; list up to %d rising Unix times, with "
				  "commas between",
				  MAX_POINTS);
			return NULL;
		}
		g_array_append_val(points, point);
	}
	return g_steal_pointer(&points);
}

static void describe_series(const GArray *points, json_object *list)
{
	for (guint i = 0; i < points->len; i++) {
		const UsagePoint *point = &g_array_index(points, UsagePoint, i);
		json_object *json = json_append_object(list);

		json_set_int(json, "time", point->time);
		json_set_int(json, "calls", point->calls);
		json_set_int(json, "errors", point->errors);
		json_set_int(json, "local", point->local_tokens);
		json_set_int(json, "master", point->master_tokens);
	}
}

static bool add_tools(Usage *usage, const UsageFilter *filter, json_object *list, GError **error)
{
	g_autoptr(GPtrArray) tools = usage_tools(usage, filter, error);

	for (guint i = 0; tools && i < tools->len; i++) {
		const ToolUsage *tool = tools->pdata[i];
		json_object *json = json_append_object(list);

		json_set_string(json, "name", tool->tool);
		json_set_int(json, "calls", tool->calls);
		json_set_int(json, "errors", tool->errors);
		json_set_double(json, "median", tool->median_seconds);
		json_set_double(json, "p95", tool->p95_seconds);
	}
	return tools;
}

json_object *route_usage(const Visit *visit, GError **error)
{
	Usage *usage = visit->services->usage;
	g_autoptr(GArray) points = read_starts(visit, error);
	g_autoptr(json_object) json = json_object_new_object();
	UsageFilter filter = { visit->user };

	if (!points)
		return NULL;
	filter.since = g_array_index(points, UsagePoint, 0).time;
	if (!add_ledger(usage, &filter, json, error) ||
	    !usage_series(usage, &filter, points, error) ||
	    !add_tools(usage, &filter, json_add_array(json, "tools"), error))
		return NULL;
	describe_series(points, json_add_array(json, "series"));
	return g_steal_pointer(&json);
}

json_object *route_errors(const Visit *visit, GError **error)
{
	const UsageFilter filter = { .user = visit->user, .limit = LISTED_ERRORS };
	g_autoptr(GPtrArray) rows = usage_errors(visit->services->usage, &filter, error);
	json_object *list = rows ? json_object_new_array() : NULL;

	for (guint i = 0; rows && i < rows->len; i++) {
		const ErrorRow *row = rows->pdata[i];
		json_object *json = json_append_object(list);

		json_set_int(json, "time", row->last);
		json_set_int(json, "count", row->count);
		json_set_string(json, "source", row->source);
		json_set_string(json, "job", row->job);
		json_set_string(json, "kind", row->kind);
		json_set_string(json, "text", row->text);
	}
	return list;
}

static void describe_figure(const Figure *figure, json_object *json)
{
	json_set_string(json, "name", figure->name);
	json_set_int(json, "used", figure->used);
	json_set_int(json, "limit", figure->limit);
}

json_object *route_storage(const Visit *visit, GError **error)
{
	Figures figures = storage_figures(visit->services->storage);
	json_object *list = json_object_new_array();

	describe_figure(&figures.total, json_append_object(list));
	for (guint i = 0; i < SHARES; i++)
		describe_figure(&figures.shares[i], json_append_object(list));
	return list;
}
