/* What Overview cannot tell from its other routes about how far the setup has come. */
#include "dashboard/routes.h"
#include "usage/usage.h"

#define RECENT_CALLS 500

static bool is_a_clients(const CallRow *call)
{
	return !call->by_slave && !g_str_equal(call->client, "dashboard") &&
	       !g_str_equal(call->endpoint, "terminal");
}

/* The ledger remembers a master's delegations for longer than single calls are kept. */
json_object *route_start(const Visit *visit, GError **error)
{
	const UsageFilter filter = { .limit = RECENT_CALLS };
	g_autoptr(GPtrArray) calls = usage_calls(visit->services->usage, &filter, error);
	UsageLedger ledger = { 0 };
	json_object *json;
	bool called;

	if (!calls || !usage_ledger(visit->services->usage, &filter, &ledger, error))
		return NULL;
	called = ledger.all.briefs > 0;
	for (guint i = 0; i < calls->len; i++)
		called |= is_a_clients(calls->pdata[i]);
	json = json_object_new_object();
	json_set_bool(json, "has_client", called);
	return json;
}
