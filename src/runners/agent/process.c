#include "runners/agent/process.h"

#include <fcntl.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/fd.h"
#include "commands/outline.h"
#include "commands/program.h"
#include "runners/agent/endpoint.h"
#include "runners/agent/kinds.h"
#include "json/raw.h"

#define COMPLAINT_BYTES 300

/* Where the cage shows a command's scratch folder. */
#define CAGED_HOME "/scratch"

/*
 * Stores the endpoint's key and the settings that an agent takes only as a file, links each pair of
 * a real path and a place in the home folder, and runs the rest. This is done within the cage,
 * since an earlier run may have left links in that folder.
 */
static const char starter[] =
	"echo \"$GESELLE_KEY\" > " ACP_KEY_FILE "; unset GESELLE_KEY; "
	"echo \"$GESELLE_SETTINGS\" > /dev/shm/geselle-job-settings; "
	"while [ \"$1\" != -- ]; do [ \"$1\" -ef ~/\"$2\" ] ||"
	" { mkdir -p -- \"$(dirname -- ~/\"$2\")\" && ln -sfT -- \"$1\" ~/\"$2\"; }; shift 2; done;"
	" shift; exec \"$@\"";

static const char *const passed_variables[] = { "PATH=*", "LANG=*",    "LC_*",
						"TZ=*",	  "BROWSER=*", NULL };

struct AcpProcess {
	AcpLaunch launch;
	Config *config; /* the job's may be replaced while it runs */
	GStrv argv, env, read_paths, write_paths, hidden_paths;
	LinePipe pipe;
	int streams[2];
	GThread *thread;
	int grace; /* atomic; from the stop on, one more than the milliseconds that it has */

	/* The thread's, until it is joined: */
	gint64 deadline;
	CommandResult result;
	GError *error;
};

/* ---- What it gets ---- */

/* Two objects are merged, so that adding a setting does not turn the agent's tools on again. */
static void set_variable(GStrv *env, const char *name, const char *value)
{
	const char *old = g_environ_getenv(*env, name);
	g_autoptr(json_object) base = old ? json_parse(old, -1, NULL) : NULL;
	g_autoptr(json_object) over = base ? json_parse(value, -1, NULL) : NULL;
	bool merges = json_object_is_type(base, json_type_object) &&
		      json_object_is_type(over, json_type_object);

	if (merges)
		json_merge(base, over);
	*env = g_environ_setenv(*env, name, merges ? json_text(base) : value, TRUE);
}

/* With `config`, the values of `object` name secrets. */
static bool set_variables(GStrv *env, const char *object, const Config *config, GError **error)
{
	raw_foreach(member, raw_of(object)) {
		g_autofree char *name = raw_string(member.key);
		g_autofree char *given = raw_string(member.value) ?: raw_copy(member.value);
		const char *value = config ? config_secret(config, given, error) : given;

		if (!value)
			return false;
		set_variable(env, name, value);
	}
	return true;
}

static bool build_environment(const Config *config, const AgentConfig *agent,
			      const Program *program, GStrv *env, GError **error)
{
	strv_foreach(entry, program->env) {
		if (strv_matches(passed_variables, *entry))
			strv_add(env, *entry);
	}
	set_variable(env, "HOME", CAGED_HOME);
	return set_variables(env, acp_kind_of(agent)->env, NULL, error) &&
	       set_variables(env, agent->plain_env, NULL, error) &&
	       set_variables(env, agent->env, config, error);
}

/* A package of npm's needs those beside it. */
static void show_program(GStrv *paths, const char *file)
{
	g_autofree char *real = realpath(file, NULL);
	char *packages = real ? strstr(real, "/node_modules/") : NULL;

	strv_add(paths, file);
	if (!packages)
		return;
	packages[strlen("/node_modules")] = '\0';
	strv_add(paths, real);
}

static void add_links(GStrvBuilder *argv, Strings paths)
{
	const char *home = g_get_home_dir();

	strv_foreach(path, paths) {
		if (path_is_within(*path, home) && (*path)[strlen(home)] &&
		    access(*path, F_OK) == 0)
			g_strv_builder_add_many(argv, *path, *path + strlen(home) + 1, NULL);
	}
}

static void add_expanded(GStrv *paths, Strings more)
{
	strv_foreach(path, more) {
		g_autofree char *expanded = path_expand(*path);

		strv_add(paths, expanded);
	}
}

static void choose_paths(AcpProcess *process, const AgentConfig *agent)
{
	const AcpKind *kind = acp_kind_of(agent);
	g_autofree char *hidden =
		kind->hidden ? g_build_filename(process->launch.folder, kind->hidden, NULL) : NULL;

	add_expanded(&process->write_paths, agent->login ? (Strings)agent->login : kind->login);
	add_expanded(&process->read_paths, (Strings)agent->read_paths);
	add_expanded(&process->read_paths, STRINGS(kind->settings));
	add_expanded(&process->hidden_paths, STRINGS(hidden));
}

static void arrange(AcpProcess *process, const AgentConfig *agent, const Program *program)
{
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();

	choose_paths(process, agent);
	g_strv_builder_add_many(argv, "/bin/bash", "-c", starter, agent->name, NULL);
	add_links(argv, (Strings)process->write_paths);
	add_links(argv, (Strings)process->read_paths);
	strv_foreach(file, program->files)
		show_program(&process->read_paths, *file);
	g_strv_builder_add(argv, "--");
	g_strv_builder_addv(argv, (const char **)program->argv);
	process->argv = g_strv_builder_end(argv);
}

static bool resolve(const Config *config, const AgentConfig *agent, Strings roots, Program *program,
		    GStrv *env, GError **error)
{
	if (!config_allows_agent(config, agent, error))
		return false;
	if (program_resolve(config, roots, (Strings)agent->command, program, error) &&
	    build_environment(config, agent, program, env, error) && command_probe(config, error))
		return true;
	g_prefix_error(error, "agent '%s' cannot start: ", agent->name);
	return false;
}

bool acp_process_check(const Config *config, const AgentConfig *agent, Strings roots,
		       GError **error)
{
	g_auto(Program) program = { 0 };
	g_auto(GStrv) env = NULL;

	strv_foreach(path, agent->login) {
		g_autofree char *real = realpath(*path, NULL);

		if (real && path_is_within_any(real, roots))
			return error_set(error, ERR_DENIED,
					 "the login of agent '%s' lies in a root, where it is "
					 "closed to the agent too; move '%s' out of the project",
					 agent->name, *path);
	}
	return resolve(config, agent, roots, &program, &env, error);
}

/* ---- Running ---- */

/* A command that is cancelled loses what it wrote, and one that is stopped does not. */
static char *stop_when_due(void *data, const GString *output)
{
	AcpProcess *process = data;
	int grace = g_atomic_int_get(&process->grace);
	gint64 now = g_get_monotonic_time();

	if (grace && !process->deadline)
		process->deadline = now + (grace - 1) * G_TIME_SPAN_MILLISECOND;
	return grace && now >= process->deadline ? g_strdup("the gateway") : NULL;
}

static void *run(void *data)
{
	AcpProcess *process = data;
	const Command command = {
		.argv = (Strings)process->argv,
		.env = (Strings)process->env,
		.streams = process->streams,
		.network = true,
		.read_paths = (Strings)process->read_paths,
		.write_paths = (Strings)process->write_paths,
		.hidden_paths = (Strings)process->hidden_paths,
		.scratch = process->launch.home,
		.timeout_seconds = G_MAXINT,
		.folder = process->launch.folder,
		.progress = stop_when_due,
		.data = process,
	};

	process->launch.run(process->launch.data, &command, &process->result, &process->error);
	fd_close(&process->streams[0]);
	fd_close(&process->streams[1]);
	return NULL;
}

static bool open_pipes(AcpProcess *process, GError **error)
{
	int input[2] = { -1, -1 }, output[2] = { -1, -1 };
	bool opened = pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0;

	if (!opened) {
		fd_close(&input[0]);
		fd_close(&input[1]);
		return error_set_errno(error, "cannot make the pipes to an agent");
	}
	process->streams[0] = input[0];
	process->streams[1] = output[1];
	line_pipe_init(&process->pipe, output[0], input[1]);
	return true;
}

AcpProcess *acp_process_start(const AcpLaunch *launch, GError **error)
{
	AcpProcess *process = g_new0(AcpProcess, 1);
	g_auto(Program) program = { 0 };

	process->launch = *launch;
	process->config = config_ref(launch->config);
	if (!resolve(launch->config, launch->agent, launch->roots, &program, &process->env,
		     error) ||
	    !open_pipes(process, error)) {
		acp_process_free(process);
		return NULL;
	}
	set_variable(&process->env, "GESELLE_KEY", launch->key ?: "");
	arrange(process, launch->agent, &program);
	process->thread = g_thread_new("agent", run, process);
	return process;
}

LinePipe *acp_process_pipe(AcpProcess *process)
{
	return &process->pipe;
}

void acp_process_stop(AcpProcess *process, int milliseconds)
{
	if (!process->thread)
		return;
	fd_close(&process->pipe.to);
	g_atomic_int_set(&process->grace, milliseconds + 1);
	g_thread_join(g_steal_pointer(&process->thread));
}

char *acp_process_describe_end(const AcpProcess *process)
{
	const CommandResult *result = &process->result;
	g_autoptr(GString) said = g_string_new(result->output ? result->output->str : NULL);
	g_autofree char *how = result->stopped ? g_strconcat("stopped by ", result->stopped, NULL)
					       : g_strdup_printf("exit status %d", result->status);
	g_autofree char *gist = NULL, *line = NULL;

	if (process->error)
		return g_strdup(process->error->message);
	outline_clean(said, process->config->masker);
	gist = outline_shorten(said, COMPLAINT_BYTES);
	line = text_excerpt(g_strstrip(gist), 2 * COMPLAINT_BYTES);
	return g_strconcat(how, *line ? "; it said: " : "", line, NULL);
}

void acp_process_free(AcpProcess *process)
{
	acp_process_stop(process, 0);
	if (process->pipe.unsent)
		line_pipe_clear(&process->pipe);
	command_result_clear(&process->result);
	g_clear_error(&process->error);
	g_strfreev(process->argv);
	g_strfreev(process->env);
	g_strfreev(process->read_paths);
	g_strfreev(process->write_paths);
	g_strfreev(process->hidden_paths);
	config_unref(process->config);
	g_free(process);
}
