/* What a command sees beside its roots. All of it is named here: nothing is visible by default. */
#include <glob.h>
#include <stdlib.h>

#include "sandbox/sandbox.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"
#define CACHE "/var/cache/geselle"
#define SCRATCH "/scratch"

/* Of /etc only parts, since the rest holds passwords, keys and the addresses of private servers. */
static const char system_paths[] =
	"/{usr,bin,sbin,lib,lib32,lib64,nix/store,sys/devices/system/cpu,"
	"var/lib/{ghc,gems,texmf},etc/{alternatives,ld.so.*,passwd,group,nsswitch.conf,hosts,"
	"resolv.conf,protocols,services,localtime,timezone,locale.alias,os-release,debian_version,"
	"mime.types,fonts,terminfo,ssl/{certs,cert.pem,openssl.cnf},ca-certificates,"
	"pki/{ca-trust,tls/certs,tls/openssl.cnf},crypto-policies,java*,maven/{m2.conf,logging},"
	"python3*,perl,php,R,texmf,clang}}";

/* The home of a toolchain is scratch space for its lock files, with `parts` mounted into it. */
static const struct {
	const char *variable, *usual, *parts;
} toolchains[] = {
	{ "CARGO_HOME", "~/.cargo", "{bin,registry,git/checkouts,git/db}" },
	{ "RUSTUP_HOME", "~/.rustup", "{toolchains,settings.toml}" },
	{ "GOPATH", "~/go", "{bin,pkg/mod}" },
	{ "NVM_DIR", "~/.nvm", "{versions,alias,*.sh,nvm-exec}" },
	{ "PYENV_ROOT", "~/.pyenv", "{bin,libexec,plugins,pyenv.d,shims,version,versions}" },
	{ NULL, "~",
	  "{.local/{bin,lib},.local/share/{uv/python,uv/tools,pipx/venvs,mise/installs,virtualenvs,"
	  "fnm/node-versions,gem/ruby},.local/pipx/venvs,.cache/{pypoetry/virtualenvs,node/"
	  "corepack,"
	  "ms-playwright},.m2/{repository,wrapper},.sdkman/candidates,.asdf,.tool-versions,.rbenv,"
	  ".gem/ruby,.volta,.bun/bin,.deno/bin,.ghcup,.nuget/packages}" },
};

/* Variables that name a folder of programs or libraries. */
static const char *const prefixes[] = { "VIRTUAL_ENV", "CONDA_PREFIX", "GOROOT",
					"GOMODCACHE",  "JAVA_HOME",    NULL };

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
	{ NULL },
};

typedef struct {
	Mounts *mounts;
	const Cage *cage;
	Strings env;
	char *home; /* canonical */
	GStrv unsurveyed;
} Tools;

static const char *get_variable(const Tools *tools, const char *name)
{
	return name ? g_environ_getenv((GStrv)tools->env, name) : NULL;
}

/* A command may have planted a link or a file there, to have a later one shown something else. */
static bool passes_through_root(const Tools *tools, const char *path)
{
	g_autofree char *part = g_strdup(path);

	for (char *slash; (slash = strrchr(part, '/')); *slash = '\0') {
		g_autofree char *real = realpath(part, NULL);

		if (real && sandbox_is_within(real, cage_roots(tools->cage)))
			return true;
	}
	return false;
}

/* The canonical name of `path`, with a link to it; NULL when it is not for us to show. */
static char *reach(Tools *tools, const char *path)
{
	g_autofree char *real = path[0] == '/' ? realpath(path, NULL) : NULL;
	g_autofree char *named = g_canonicalize_filename(path, "/");

	if (!real || g_str_equal(real, "/") || g_str_equal(real, "/tmp") ||
	    passes_through_root(tools, path))
		return NULL;
	if (!g_str_equal(real, named))
		mounts_add(tools->mounts, MOUNT_LINK, named, real);
	return g_steal_pointer(&real);
}

static void mount_path(Tools *tools, MountKind kind, const char *path)
{
	g_autofree char *real = reach(tools, path);

	if (!real || (kind == MOUNT_READ && path_is_within(tools->home, real)) ||
	    (kind == MOUNT_SCRATCH && sandbox_is_within(real, cage_read_roots(tools->cage))))
		return;
	mounts_add(tools->mounts, kind, real, NULL);
}

/* The existing paths in `folder` that match a pattern with braces and wildcards. */
static GStrv find(const char *folder, const char *pattern)
{
	g_autoptr(GString) full = g_string_new(NULL);
	glob_t found = { 0 };
	GStrv paths;

	for (const char *at = folder; *at; at++)
		g_string_append_printf(full, strchr("\\*?[{}", *at) ? "\\%c" : "%c", *at);
	g_string_append_printf(full, "%s%s", *folder ? "/" : "", pattern);
	paths = glob(full->str, GLOB_BRACE, NULL, &found) == 0 ? g_strdupv(found.gl_pathv) : NULL;
	globfree(&found);
	return paths;
}

static void mount_all(Tools *tools, MountKind kind, const char *folder, const char *pattern)
{
	g_auto(GStrv) paths = find(folder, pattern);

	strv_foreach(path, paths)
		mount_path(tools, kind, *path);
}

/* The first match of `pattern` in a small file; NULL when there is none. */
static char *search_file(const char *path, const char *pattern)
{
	g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *text = NULL;

	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
	    !g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(regex, text, 0, &match))
		return NULL;
	return g_match_info_fetch(match, 0);
}

/* Cargo finds its downloads by the mirrors named in a file that may also hold tokens. */
static void mount_cargo_settings(Tools *tools, const char *home)
{
	g_auto(GStrv) files = find(home, "config{,.toml}");

	strv_foreach(file, files) {
		g_autofree char *private =
			search_file(*file, "(?i)token|secret|passw|key|\\benv\\b|://[^/\\s]*@");

		if (!private)
			mount_path(tools, MOUNT_READ, *file);
	}
}

static void mount_toolchains(Tools *tools)
{
	for (guint i = 0; i < G_N_ELEMENTS(toolchains); i++) {
		const char *set = get_variable(tools, toolchains[i].variable);
		g_autofree char *home = set && *set ? g_strndup(set, strcspn(set, ":"))
						    : path_expand(toolchains[i].usual);

		mount_path(tools, MOUNT_SCRATCH, home);
		mount_all(tools, MOUNT_READ, home, toolchains[i].parts);
		if (g_strcmp0(toolchains[i].variable, "CARGO_HOME") == 0)
			mount_cargo_settings(tools, home);
	}
}

static void mount_programs(Tools *tools, const char *folder, bool follow);

static void mount_prefix(Tools *tools, const char *prefix, bool follow)
{
	g_autofree char *settings = g_build_filename(prefix, "pyvenv.cfg", NULL);
	g_autofree char *base = NULL;

	if (prefix[0] != '/' || passes_through_root(tools, prefix))
		return;
	mount_path(tools, MOUNT_READ, prefix);
	mount_all(tools, MOUNT_HIDDEN, prefix,
		  "{.condarc,.env,pip.conf,etc/npmrc,conda-meta/state,etc/conda/activate.d}");
	base = follow ? search_file(settings, "^home *= *\\K[^\\r\\n]+") : NULL;
	if (base)
		mount_programs(tools, base, false);
}

/* A folder of programs, and as much of the installation around it as they need. */
static void mount_programs(Tools *tools, const char *folder, bool follow)
{
	g_autofree char *name = g_path_get_basename(folder);
	g_autofree char *plain = g_canonicalize_filename(folder, "/");
	g_autofree char *prefix = g_path_get_dirname(plain);
	g_autofree char *real = NULL;
	g_auto(GStrv) marks = NULL;

	if (!strv_matches(STRINGS("*bin", "shims"), name) || !(real = reach(tools, folder)) ||
	    path_is_within(real, "/usr") || path_is_within(tools->home, real))
		return;
	marks = find(prefix, "{pyvenv.cfg,conda-meta,pkg/tool,lib/modules,Cellar}");
	if (marks) {
		mount_prefix(tools, prefix, follow);
		return;
	}
	strv_add(&tools->unsurveyed, real);
	if (strv_has(STRINGS(tools->home, g_get_home_dir()), prefix) ||
	    g_str_has_suffix(prefix, "/.local"))
		return;
	mount_all(tools, MOUNT_READ, prefix, "{lib,lib64,libexec,include,share}");
}

static void mount_own(Mounts *mounts, MountKind kind, Strings paths)
{
	strv_foreach(path, paths) {
		g_autofree char *real = realpath(*path, NULL);

		if (!real)
			continue;
		mounts_add(mounts, MOUNT_LINK, *path, real);
		mounts_add(mounts, kind, real, NULL);
	}
}

GStrv sandbox_mount_tools(Mounts *mounts, const Config *config, const Cage *cage,
			  const Command *command)
{
	g_autofree char *home = realpath(g_get_home_dir(), NULL);
	Tools tools = { mounts, cage, command->env,
			.home = home ? home : (char *)g_get_home_dir() };
	const char *path = get_variable(&tools, "PATH");
	g_auto(GStrv) folders = g_strsplit(path ? path : "", ":", -1);

	strv_foreach(scratch, STRINGS("/tmp", "/var/tmp", "/dev/shm"))
		mounts_add(mounts, MOUNT_SCRATCH, *scratch, NULL);
	mount_all(&tools, MOUNT_READ, "", system_paths);
	mount_all(&tools, MOUNT_HIDDEN, "", "/usr/{,local/}etc");
	mount_toolchains(&tools);
	strv_foreach(variable, prefixes) {
		if (get_variable(&tools, *variable))
			mount_prefix(&tools, get_variable(&tools, *variable), true);
	}
	strv_foreach(folder, folders)
		mount_programs(&tools, *folder, true);
	strv_foreach(extra, config->sandbox.read_paths) {
		g_autofree char *real = reach(&tools, *extra);

		if (real)
			strv_add(&tools.unsurveyed, real);
	}
	mount_own(mounts, MOUNT_SHOWN, command->read_paths);
	mount_own(mounts, MOUNT_WRITE, command->write_paths);
	return tools.unsurveyed;
}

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

GStrv sandbox_build_environment(const Command *command)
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

void sandbox_set_environment(Mounts *mounts, GString *args, const Command *command,
			     const char *cache)
{
	g_auto(GStrv) env = sandbox_build_environment(command);

	mounts_add(mounts, MOUNT_WRITE, CACHE, cache);
	if (command->scratch)
		mounts_add(mounts, MOUNT_WRITE, SCRATCH, command->scratch);
	strv_foreach(entry, env) {
		g_auto(GStrv) pair = g_strsplit(*entry, "=", 2);

		sandbox_append(args, STRINGS("--setenv", pair[0], pair[1]));
	}
}
