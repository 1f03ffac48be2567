#include "sandbox/environment.h"

#include "sandbox/inside.h"
#include "sandbox/mounts/mounts.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"
#define CACHE "/var/cache/geselle"
#define SCRATCH "/scratch"

static const char *const variables[][2] = {
	{ "PATH", DEFAULT_PATH }, { "LANG", "C.UTF-8" },       { "TERM", "dumb" },
	{ "NO_COLOR", "1" },	  { "PYTHONUNBUFFERED", "1" }, { NULL },
};

static const char *const caged_variables[][2] = {
	{ "GIT_OPTIONAL_LOCKS", "0" },
	{ "GOCACHE", CACHE "/go" },
	{ "CCACHE_DIR", CACHE "/ccache" },
	{ "npm_config_update_notifier", "false" },
	/* Bytecode knows its source by size and second, so it would survive a quick repair. */
	{ "PYTHONDONTWRITEBYTECODE", "1" },
	{ NULL },
};

/* So that tools use what they have, and do not retry for minutes. */
static const char *const offline_variables[][2] = {
	{ "CARGO_NET_OFFLINE", "true" },
	{ "GOPROXY", "off" },
	{ "npm_config_offline", "true" },
	{ "PIP_RETRIES", "0" },
	{ "UV_OFFLINE", "1" },
	{ "MAVEN_ARGS", "--offline" },
	/* Or Maven spurns what came from a repository that only the owner's profiles name. */
	{ "MAVEN_OPTS", "-Daether.enhancedLocalRepository.trackingFilename=_untracked" },
	{ NULL },
};

static GStrv set_variables(GStrv env, const char *const table[][2])
{
	for (guint i = 0; table[i][0]; i++)
		env = g_environ_setenv(env, table[i][0], table[i][1], TRUE);
	return env;
}

/* Last on the PATH, so that nothing in it stands in for a program of the system. */
static GStrv set_scratch(GStrv env, const char *folder)
{
	g_autofree char *path =
		g_strdup_printf("%s:%s:%s/bin", g_environ_getenv(env, "PATH"), folder, folder);

	return g_environ_setenv(g_environ_setenv(env, "PATH", path, TRUE), "SCRATCH", folder, TRUE);
}

GStrv environment_build(const Command *command)
{
	GStrv env = set_variables(NULL, variables);

	env = g_environ_setenv(env, "HOME", g_get_home_dir(), TRUE);
	env = g_environ_setenv(env, "USER", g_get_user_name(), TRUE);
	if (!command->uncaged)
		env = set_variables(env, caged_variables);
	if (!command->uncaged && !command->network)
		env = set_variables(env, offline_variables);
	strv_foreach(entry, command->env) {
		g_auto(GStrv) pair = g_strsplit(*entry, "=", 2);

		if (pair[0] && *pair[0] && pair[1])
			env = g_environ_setenv(env, pair[0], pair[1], TRUE);
	}
	if (command->scratch)
		env = set_scratch(env, command->uncaged ? command->scratch : SCRATCH);
	return env;
}

static void append_variables(GString *args, Strings env)
{
	strv_foreach(entry, env) {
		g_auto(GStrv) pair = g_strsplit(*entry, "=", 2);

		mounts_append_words(args, STRINGS("--setenv", pair[0], pair[1]));
	}
}

void environment_set(const Stage *stage, GString *args)
{
	const Command *command = stage->command;
	g_auto(GStrv) env = environment_build(command);

	mounts_add(stage->mounts, MOUNT_WRITE, CACHE, stage->cache);
	if (command->scratch)
		mounts_add(stage->mounts, MOUNT_WRITE, SCRATCH, command->scratch);
	append_variables(args, (Strings)env);
	append_variables(args, (Strings)stage->substitutes.env);
}
