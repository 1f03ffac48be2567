/* Testing one entry's connection, with the checks of `geselle doctor`. */
#include "dashboard/settings.h"
#include "jobs/queue.h"
#include "tools/site/site.h"

typedef struct {
	const char *kind;
	void (*check)(const Checkup *checkup);
	void (*check_with)(const Checkup *checkup, const Services *services);
} Test;

static void check_backends(const Checkup *checkup, const Services *services)
{
	health_check_backends(checkup, queue_store(services->queue), DOCTOR_SECONDS);
}

static void check_upstreams(const Checkup *checkup, const Services *services)
{
	health_check_upstreams(checkup, services->upstreams, true);
}

static const Test tests[] = {
	{ "backends", .check_with = check_backends },
	{ "upstreams", .check_with = check_upstreams },
	{ "sites", site_tool_check_health },
	{ "listeners", health_check_listeners },
};

static const Test *find_test(const char *kind)
{
	for (const Test *test = tests; test < tests + G_N_ELEMENTS(tests); test++) {
		if (g_strcmp0(test->kind, kind) == 0)
			return test;
	}
	return NULL;
}

bool settings_can_test(const char *kind)
{
	return find_test(kind);
}

/* Responds with the findings. A test starts programs and sends secrets, so it takes a log-in. */
json_object *route_test_entry(const Visit *visit, GError **error)
{
	const Test *test = find_test(json_get_string(visit->body, "kind"));
	const char *project = json_get_string(visit->body, "project");
	const char *name = json_get_string(visit->body, "name");
	g_autoptr(json_object) findings = json_object_new_array();
	g_autoptr(Config) config = NULL;
	Checkup checkup = { .say = health_add_finding, .data = findings, .only = name };

	if (!visit_check_log_in(visit, error) ||
	    !(checkup.config = config = config_for_project(visit->config, project, error)))
		return NULL;
	if (test && name && test->check)
		test->check(&checkup);
	else if (test && name)
		test->check_with(&checkup, visit->services);
	if (json_length(findings))
		return g_steal_pointer(&findings);
	error_set(error, ERR_NOT_FOUND, "there is no such entry to test; reload the page");
	return NULL;
}
