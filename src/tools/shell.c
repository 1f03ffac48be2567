/* Terminal work: in the cage, on the host, or over SSH. */
#include "jobs/direct/act.h"
#include "tools/catalog.h"

#define DAY 86400

/* Models fill in what they do not need with blanks. */
static char *take_text(json_object *args, const char *key)
{
	const char *text = json_get_string(args, key);

	return text_is_blank(text) ? NULL : g_strdup(text);
}

static GStrv take_names(json_object *args, const char *key)
{
	g_auto(GStrv) given = json_get_strings(args, key);
	GStrv names = NULL;

	strv_foreach(name, given) {
		if (!text_is_blank(*name))
			strv_add(&names, *name + (**name == '$'));
	}
	return names;
}

static bool run_shell(const Call *call, json_object *args, GString *out, GError **error)
{
	g_auto(Order) order = {
		.command = take_text(args, "command"),
		.cwd = take_text(args, "cwd"),
		.host = take_text(args, "host"),
		.secrets = take_names(args, "secrets"),
		.new_secrets = take_names(args, "new_secrets"),
		.revert = take_text(args, "revert"),
	};
	int usual = call->client ? call->client->wait_seconds : 0;

	return act_shell(call, &order, json_get_int(args, "wait_seconds", usual), out, error);
}

/* clang-format off */
static const Param shell_params[] = {
	{ .name = "command", .required = true, .aliases = "cmd script",
	  .doc = "For bash, with pipefail and no input." },
	{ .name = "cwd", .aliases = "workdir directory",
	  .doc = "Where it starts. Default: the project; over SSH, the home there." },
	{ .name = "host", .doc = "A configured SSH system to run it on.",
	  .brief = "SSH system; only if the task names one" },
	{ .name = "secrets", .type = PARAM_STRINGS,
	  .doc = "Stored secrets that it gets as $NAME. They are masked in the output.",
	  .brief = "names of stored secrets, set as $NAME" },
	{ .name = "new_secrets", .type = PARAM_STRINGS,
	  .doc = "Names for which random secrets are generated, stored and passed likewise.",
	  .brief = "names of random keys to generate, set as $NAME" },
	{ .name = "revert",
	  .doc = "Takes the change back by itself after a set time, unless job_control confirm "
		 "arrives. Needed for what could lock you out: stopping SSH, VPN, network or firewall.",
	  .brief = "undo command; only when a refusal asks for it" },
	{ .name = "wait_seconds", .type = PARAM_INT, .max = DAY,
	  .doc = "After this it goes on as a job. Default: what this client allows." },
	{ 0 }
};

static const Tool tools[] = {
	{ .name = "shell", .aliases = "bash sh run exec run_command execute_command",
	  .params = shell_params, .run = run_shell,
	  .effects = EFFECT_WRITES | EFFECT_DESTROYS | EFFECT_NETWORK | EFFECT_WAITS,
	  .doc = "Run a command: terminal work, Git, Docker, downloads, conversion, APIs, SSH. It is "
		 "caged to the project, without network, unless the owner granted more. Long output "
		 "keeps its head, error lines and tail; job_result pages the rest. Fetch helper "
		 "programs into $SCRATCH, which is on the PATH and removed when idle; lasting "
		 "installs belong in the user's versioned set-up.",
	  .brief = "Run a bash command and wait for it. Put helper programs in $SCRATCH; install "
		   "nothing." },
	{ 0 }
};
/* clang-format on */

const Module shell_module = { "shell", tools };
