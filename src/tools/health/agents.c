/* Whether each outside agent starts and is logged in. */
#include "runners/agent/probe.h"
#include "tools/health/health.h"

/* For each request. The doctor does not wait much longer for all of its findings. */
#define AGENT_SECONDS 15

typedef struct {
	const Config *config;
	const AgentConfig *agent;
	GThread *thread;
	GError *error;
} Trial;

static void *try_agent(void *data)
{
	Trial *trial = data;

	return acp_probe(trial->config, trial->agent, AGENT_SECONDS, &trial->error);
}

void health_check_agents(const Checkup *checkup)
{
	const Config *config = checkup->config;
	g_autofree Trial *trials = g_new0(Trial, config->agents->len);

	for (guint i = 0; i < config->agents->len; i++) {
		trials[i] = (Trial){ config, config->agents->pdata[i] };
		trials[i].thread = g_thread_new("trial", try_agent, &trials[i]);
	}
	for (guint i = 0; i < config->agents->len; i++) {
		g_autofree char *found = g_thread_join(trials[i].thread);
		g_autoptr(GError) error = trials[i].error;

		if (found)
			health_say(checkup, HEALTH_OK, "agent %s: %s", trials[i].agent->name,
				   found);
		else
			health_say(checkup, config->local_only ? HEALTH_NOTE : HEALTH_BROKEN, "%s",
				   error->message);
	}
}
