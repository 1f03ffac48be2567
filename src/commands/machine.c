#include "commands/machine.h"

#include "base/error.h"
#include "sandbox/pipes.h"

/* The gateway's own, by which programs find the user's services, keys and containers. */
static const char *const session_variables[] = {
	"XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "DBUS_SESSION_BUS_ADDRESS",
	"SSH_AUTH_SOCK",   "DOCKER_HOST",     NULL,
};

/* No question can be answered. Each connection is new, so that one proves that logging in still
 * works. */
static const char *const ssh_options[] = {
	"-T",
	"-oBatchMode=yes",
	"-oConnectTimeout=15",
	"-oServerAliveInterval=10",
	"-oControlPath=none",
	"-oForwardAgent=no",
	"-oClearAllForwardings=yes",
	"-oRemoteCommand=none",
	"-oLogLevel=ERROR",
	NULL,
};

/* Without a terminal, sshd leaves a command running when it ends, and may itself stay a zombie. */
static const char tether[] =
	"held() { kill -0 $PPID && ! grep -q '^State:.Z' /proc/$PPID/status; } 2>/dev/null\n"
	"if held; then\n"
	"{ while held; do sleep 1; done; kill 0; } </dev/null &>/dev/null &\n"
	"trap \"kill $!\" EXIT\n"
	"fi\n";

static GStrv build_environment(Strings first, Strings second, bool uncaged)
{
	GStrv env = NULL;

	strv_foreach(name, uncaged ? session_variables : NULL) {
		if (g_getenv(*name))
			env = g_environ_setenv(env, *name, g_getenv(*name), TRUE);
	}
	strv_foreach(entry, first)
		strv_add(&env, *entry);
	strv_foreach(entry, second)
		strv_add(&env, *entry);
	return env;
}

static void append_quoted(GString *script, const char *before, const char *text, const char *after)
{
	g_autofree char *quoted = g_shell_quote(text);

	g_string_append_printf(script, "%s%s%s", before, quoted, after);
}

/* In braces, so that nothing runs unless all has arrived. */
static GBytes *write_script(const Machine *machine, const Command *command)
{
	GString *script = g_string_new("{\n");
	const char *folder = command->folder ? command->folder : "~";
	g_autofree char *line = pipes_excuse(command->line);

	strv_foreach(secret, machine->secrets)
		append_quoted(script, "export ", *secret, "\n");
	if (g_str_equal(folder, "~") || g_str_has_prefix(folder, "~/"))
		append_quoted(script, "cd -- \"$HOME\"", folder + 1, " || exit\n");
	else
		append_quoted(script, "cd -- ", folder, " || exit\n");
	g_string_append(script, machine->loose ? "" : tether);
	append_quoted(script, "bash --norc -o pipefail -c -- ", line, " bash </dev/null 2>&1\n");
	return g_string_free_to_bytes(g_string_append(script, "exit\n}\n"));
}

static GStrv build_ssh_argv(const SshHost *host)
{
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	g_autofree char *port = g_strdup_printf("-p%d", host->port);
	g_autofree char *known =
		host->known_hosts_file
			? g_strdup_printf("-oUserKnownHostsFile=\"%s\"", host->known_hosts_file)
			: NULL;

	g_strv_builder_add(argv, "ssh");
	g_strv_builder_addv(argv, (const char **)ssh_options);
	if (host->port)
		g_strv_builder_add(argv, port);
	if (host->user)
		g_strv_builder_add_many(argv, "-l", host->user, NULL);
	if (host->identity_file)
		g_strv_builder_add_many(argv, "-oIdentitiesOnly=yes", "-i", host->identity_file,
					NULL);
	if (known)
		g_strv_builder_add(argv, known);
	g_strv_builder_add_many(argv, "--", host->address ? host->address : host->name,
				"exec bash -s", NULL);
	return g_strv_builder_end(argv);
}

/* ssh comes from the system's PATH: the caller's may lead into a folder that a model can write. */
static bool run_remotely(const Config *config, const Machine *machine, Command command,
			 CommandResult *result, GError **error)
{
	g_auto(GStrv) env = build_environment(NULL, NULL, true);
	g_auto(GStrv) argv = build_ssh_argv(machine->ssh);
	g_autoptr(GBytes) script = write_script(machine, &command);

	command.argv = (Strings)argv;
	command.env = (Strings)env;
	command.input = script;
	command.uncaged = true;
	command.folder = "/";
	command.scratch = NULL;
	return command_run(config, NULL, &command, result, error);
}

bool machine_run(const Config *config, const Cage *cage, const Machine *machine,
		 const Command *command, CommandResult *result, GError **error)
{
	g_auto(GStrv) env = NULL;
	Command local = *command;

	if (machine->ssh)
		return run_remotely(config, machine, *command, result, error);
	env = build_environment(machine->env, machine->secrets, command->uncaged);
	local.env = (Strings)env;
	return machine->run ? machine->run(machine->data, &local, result, error)
			    : command_run(config, cage, &local, result, error);
}

const SshHost *machine_find(const Config *config, Strings allowed, const char *name, GError **error)
{
	g_auto(GStrv) all = record_names(config->shell.hosts);
	g_auto(GStrv) granted = NULL;

	strv_foreach(host, all) {
		if (strv_matches(allowed, *host))
			strv_add(&granted, *host);
	}
	if (strv_has((Strings)granted, name))
		return record_find(config->shell.hosts, name);
	if (granted)
		error_set_unknown(error, "host", name, (Strings)granted);
	else
		error_set(error, ERR_DENIED,
			  "this connection has no SSH system; leave out 'host', or have the owner "
			  "add "
			  "one to 'shell.hosts' and to the endpoint's 'ssh_hosts'");
	return NULL;
}
