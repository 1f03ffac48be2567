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
