#include "runners/agent/probe.h"

#include "runners/agent/client.h"
#include "store/tree.h"

static bool run(void *config, const Command *command, CommandResult *result, GError **error)
{
	g_autoptr(Cage) nowhere = cage_new(config, NULL, NULL, NULL);

	return command_run(config, nowhere, command, result, error);
}

static char *examine(const AcpSetup *setup, GError **error)
{
	const Config *config = setup->launch.config;
	g_autoptr(AcpClient) client = acp_client_new(setup);
	g_auto(GStrv) models = NULL;
	g_autofree char *list = NULL, *title = NULL;

	if (!acp_client_start(client, error) || !acp_thread_open(client, error) ||
	    !acp_thread_configure(client, NULL, "default", error))
		return NULL;
	for (guint i = 0; i < config->slaves->len; i++) {
		const SlaveConfig *slave = config->slaves->pdata[i];

		if (config_find_agent(config, slave) != setup->launch.agent || !slave->model)
			continue;
		if (!acp_thread_configure(client, slave->model, "default", error))
			return NULL;
		strv_add(&models, slave->model);
	}
	list = strv_join(models ? (Strings)models : STRINGS(client->model), ", ");
	title = text_excerpt(client->title ?: "it", 80);
	return g_strdup_printf("%s starts and is logged in%s%s; messages reach it %s", title,
			       *list ? ", with " : "", list,
			       client->can_steer ? "in mid-turn" : "between turns");
}

char *acp_probe(const Config *config, const AgentConfig *agent, int seconds, GError **error)
{
	g_autofree char *home = g_dir_make_tmp("geselle-agent-XXXXXX", error);
	const AcpSetup setup = {
		.launch = { config, agent, NULL, home, "/tmp", run, (void *)config },
		.start_seconds = MIN(seconds, agent->start_seconds),
	};
	char *found = home ? examine(&setup, error) : NULL;

	if (home)
		tree_remove(home);
	return found;
}
