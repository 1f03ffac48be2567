#include "usage/usage.h"

struct Usage {
	int calls;
};

Usage *usage_open(const Config *config, Events *events, GError **error)
{
	return g_new0(Usage, 1);
}

void usage_configure(Usage *usage, const Config *config)
{
}

void usage_free(Usage *usage)
{
	g_free(usage);
}

void usage_count(Usage *usage, const UsageCall *call)
{
	g_atomic_int_inc(&usage->calls);
}

GPtrArray *usage_tools(Usage *usage, const UsageFilter *filter, GError **error)
{
	return g_ptr_array_new();
}

bool usage_ledger(Usage *usage, const UsageFilter *filter, UsageLedger *ledger, GError **error)
{
	*ledger = (UsageLedger){ 0 };
	return true;
}

GArray *usage_series(Usage *usage, const UsageFilter *filter, int step_hours, GError **error)
{
	return g_array_new(FALSE, TRUE, sizeof(UsagePoint));
}

GPtrArray *usage_calls(Usage *usage, const UsageFilter *filter, GError **error)
{
	return g_ptr_array_new();
}

GPtrArray *usage_errors(Usage *usage, const UsageFilter *filter, GError **error)
{
	return g_ptr_array_new();
}
