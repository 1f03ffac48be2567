#include "config/schema/agents.h"

#include "base/error.h"
#include "config/schema/rows.h"
#include "config/schema/upstreams.h"

/* Masters take no turns: the role keeps them to one a project. */
#define MASTER_SLOTS 64

static const char *const kinds[] = {
	"auto", "codex", "opencode", "claude", "gemini", "other", NULL
};

/* clang-format off */
static const char slave_defaults[] = TEXT({
	"tools": ["ls", "cat", "grep", "write", "edit", "move", "delete"],
	"max_calls": 1000, "max_calls_per_tool": 1000, "reasoning": "default"
});
/* clang-format on */

static bool check_agent(const void *value, GError **error)
{
	const AgentConfig *agent = value;

	if (strv_is_empty((Strings)agent->command))
		return error_set(error, ERR_INVALID,
				 "'command' is missing; give one, such as [\"codex-acp\"]");
	if (agent->prepare_percent > agent->handover_percent)
		return error_set(error, ERR_INVALID,
				 "'prepare_percent' is above 'handover_percent'; lower it");
	return upstream_check_pairs("env", agent->env, error) &&
	       upstream_check_pairs("plain_env", agent->plain_env, error);
}

/* clang-format off */
const Record agent_record = CHECKED_RECORD(AgentConfig, check_agent,
	FIELD(AgentConfig, command, STRINGS, .confidential = true,
	      .doc = "The program and its arguments, from the configuration's folder."),
	FIELD(AgentConfig, kind, STRING, .choices = kinds, .fallback = TEXT("auto"),
	      .doc = "Which agent it is, for its defaults; `auto` goes by the program's name."),
	COUNT(AgentConfig, slots, 1, 64, 2, .doc = "Workers that run on it at once."),
	FIELD(AgentConfig, mode, STRING,
	      .doc = "The mode that its threads are put in; without one, that of its kind."),
	FIELD(AgentConfig, env, JSON, .secret_name = true,
	      .doc = "Variables for it, each with the name of the secret that it holds."),
	FIELD(AgentConfig, plain_env, JSON,
	      .doc = "Variables for it that are no secrets, with their values."),
	FIELD(AgentConfig, login, STRINGS, .path = true,
	      .doc = "The files or folders of its login, which it may read and write; without any, "
		     "those of its kind."),
	FIELD(AgentConfig, read_paths, STRINGS, .path = true,
	      .doc = "What else it may read, such as its own settings."),
	COUNT(AgentConfig, start_seconds, 1, 3600, 60,
	      .doc = "How long it may take to start, and to open a thread."),
	COUNT(AgentConfig, context_tokens, 1000, 1e8, 128000,
	      .doc = "The window that a reading counts on."),
	COUNT(AgentConfig, prepare_percent, 1, 100, 70,
	      .doc = "How full a thread's context is when a handover note is written."),
	COUNT(AgentConfig, handover_percent, 1, 100, 80,
	      .doc = "How full it is when the work moves to a new thread."));
/* clang-format on */

void agents_add_defaults(json_object *merged)
{
	json_object *slaves = json_get(merged, "slaves", json_type_object);
	g_autoptr(json_object) defaults = json_parse(slave_defaults, -1, NULL);

	if (!slaves)
		return;
	json_object_object_foreach(slaves, name, slave) {
		(void)name;
		json_object_object_foreach(defaults, key, value) {
			if (json_object_object_get(slave, "agent") &&
			    !json_object_object_get(slave, key))
				json_object_object_add(slave, key, json_object_get(value));
		}
	}
}

static BackendConfig stand_in(const AgentConfig *agent, const char *scheme, int slots)
{
	g_autofree char *url = g_strconcat(scheme, agent->name, NULL);

	return (BackendConfig){ .name = agent->name,
				.url = (char *)g_intern_string(url),
				.slots = slots,
				.is_agent = true };
}

void agents_complete(GPtrArray *agents)
{
	for (guint i = 0; i < agents->len; i++) {
		AgentConfig *agent = agents->pdata[i];

		agent->workers = stand_in(agent, "agent:", agent->slots);
		agent->masters = stand_in(agent, "master:", MASTER_SLOTS);
	}
}
