/* platform_info: this installation as it is now. */
#include <stdlib.h>

#include "jobs/queue.h"
#include "tools/catalog.h"
#include "tools/health/health.h"

#define PROBE_SECONDS 2

static void add_finding(void *out, Health health, const char *line)
{
	g_string_append_printf(out, "%s%s\n", health == HEALTH_BROKEN ? "BROKEN: " : "", line);
}

static void add_list(GString *out, const char *name, Strings items)
{
	g_autofree char *list = strv_join(items, " ");

	g_string_append_printf(out, "- %s: %s\n", name, *list ? list : "(none available)");
}

static void describe_tools(const Call *call, GString *out)
{
	const Config *config = call->config;

	g_string_append(out, "\nendpoints (/mcp/NAME) and their tools:\n");
	for (guint i = 0; i < config->endpoints->len; i++) {
		const EndpointConfig *endpoint = config->endpoints->pdata[i];
		g_auto(GStrv) tools =
			toolbox_select_granted(call->toolbox, (Strings)endpoint->tools, FOR_MASTER,
					       (Strings)endpoint->sites);

		if (!endpoint->terminal)
			add_list(out, endpoint->name, (Strings)tools);
	}
	g_string_append(out, "slave types that you may start, and their tools:\n");
	for (guint i = 0; i < config->slaves->len; i++) {
		const SlaveConfig *slave = config->slaves->pdata[i];
		g_auto(GStrv) tools =
			toolbox_select(call->toolbox, (Strings)slave->tools, FOR_SLAVE);

		if (strv_matches((Strings)call->caller->slaves, slave->name))
			add_list(out, slave->name, (Strings)tools);
	}
}

/* A figure of /proc/meminfo, as text. */
static char *memory_size(const char *table, const char *name)
{
	const char *row = table ? strstr(table, name) : NULL;

	return row ? g_format_size(g_ascii_strtoull(row + strlen(name), NULL, 10) * 1024)
		   : g_strdup("?");
}

static void describe_host(GString *out)
{
	g_autofree char *table = NULL, *available = NULL, *total = NULL;
	double load[3];

	g_file_get_contents("/proc/meminfo", &table, NULL, NULL);
	available = memory_size(table, "MemAvailable:");
	total = memory_size(table, "MemTotal:");
	g_string_append_printf(out, "host: %u cores, ", g_get_num_processors());
	if (getloadavg(load, 3) == 3)
		g_string_append_printf(out, "load %.2f %.2f %.2f, ", load[0], load[1], load[2]);
	g_string_append_printf(out, "memory %s free of %s\n", available, total);
}

static void describe_health(const Call *call, GString *out)
{
	const Checkup checkup = { call->config, add_finding, out };
	Strings roots = cage_roots(call->cage), read_roots = cage_read_roots(call->cage);

	health_check_backends(&checkup, queue_store(call->services->queue), PROBE_SECONDS);
	health_check_folders(&checkup, "root", roots, true);
	health_check_folders(&checkup, "read-only root", read_roots, false);
	if (strv_is_empty(roots) && strv_is_empty(read_roots))
		g_string_append(out, "roots: none, so no file can be reached\n");
	health_check_features(&checkup);
	health_check_upstreams(&checkup, call->services->upstreams, false);
}

/* The wiki's own tool knows how an article is found, and how much of it a slave can take. */
static void add_article(const Call *call, const char *name, GString *out)
{
	const Tool *reader = toolbox_find(call->toolbox, "wiki_lesen");
	g_autoptr(json_object) args = json_object_new_object();
	g_autoptr(GString) article = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	Call inner = *call;

	inner.output_limit -= MIN(out->len, call->output_limit / 2);
	json_set_string(args, "article", name);
	if (reader && reader->run(&inner, args, article, &error))
		g_string_append_printf(out, "\n\nthe owner's page on making changes:\n%s",
				       article->str);
	else
		g_string_append_printf(out, "\n\nBROKEN: wiki.platform_article: %s",
				       error ? error->message : "there is no wiki; set wiki.dirs");
}

static bool run_info(const Call *call, json_object *args, GString *out, GError **error)
{
	const Config *config = call->config;
	g_autofree char *file = path_abbreviate(config->path);

	g_string_append_printf(out, "geselle " GESELLE_VERSION ", endpoint %s\n",
			       call->caller->endpoint);
	describe_host(out);
	describe_health(call, out);
	describe_tools(call, out);
	g_string_append_printf(
		out,
		"\nto make a change: the owner edits %s, which no tool can reach, "
		"and checks it with 'geselle doctor'; the gateway reads it again by itself",
		file);
	if (config->wiki.platform_article)
		add_article(call, config->wiki.platform_article, out);
	return true;
}

static const Tool tools[] = {
	{ .name = "platform_info",
	  .doc = "Describe this installation: backends and their health, roots, host load, "
		 "endpoints, tools, slave types, and how to change it.",
	  .brief = "Describe this installation",
	  .aliases = "system_info platform",
	  .params = (const Param[]){ { 0 } },
	  .effects = EFFECT_UNCAPPED,
	  .run = run_info },
	{ 0 },
};

const Module platform_module = { .name = "platform", .tools = tools };
