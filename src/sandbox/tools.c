/* What a command sees beside its roots. All of it is named here: nothing is visible by default. */
#include <fcntl.h>
#include <glob.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>

#include "base/fd.h"
#include "sandbox/sandbox.h"
#include "sandbox/settings.h"

/* Of a folder on the PATH. Each program that is shown by itself takes a mount. */
#define MAX_ENTRIES 1000
#define MAX_LONE_PROGRAMS 200

/* What programs need of the folder that they are installed in. */
#define INSTALLATION "{lib,lib64,libexec,include,share}"

/* Of /etc only parts, since the rest holds passwords, keys and the addresses of private servers. */
static const char system_paths[] =
	"/{usr,bin,sbin,lib,lib32,lib64,nix/store,sys/devices/system/cpu,"
	"var/lib/{ghc,gems,texmf},etc/{alternatives,ld.so.*,passwd,group,nsswitch.conf,hosts,"
	"resolv.conf,protocols,services,localtime,timezone,locale.alias,os-release,debian_version,"
	"mime.types,fonts,terminfo,ssl/{certs,cert.pem,openssl.cnf},ca-certificates,"
	"pki/{ca-trust,tls/certs,tls/openssl.cnf},crypto-policies,java*,maven/{m2.conf,logging},"
	"python3*,perl,php,R,texmf,clang}}";

/*
 * The home of a toolchain is scratch space for its lock files, with `parts` mounted into it. It is
 * what `variable` says, or else `usual`, in which the XDG variables count.
 */
static const struct {
	const char *variable, *usual, *parts;
} toolchains[] = {
	{ "CARGO_HOME", "~/.cargo", "{bin,env,registry,git/checkouts,git/db}" },
	{ "RUSTUP_HOME", "~/.rustup", "{toolchains,toolchains/*,settings.toml}" },
	{ "GOPATH", "~/go", "{bin,pkg/mod}" },
	{ "NVM_DIR", "~/.nvm", "{versions,alias,*.sh,nvm-exec}" },
	{ "PYENV_ROOT", "~/.pyenv",
	  "{bin,libexec,plugins,pyenv.d,shims,version,versions,versions/*}" },
	{ "RBENV_ROOT", "~/.rbenv",
	  "{bin,libexec,plugins,rbenv.d,shims,version,versions,versions/*}" },
	{ "ASDF_DATA_DIR", "~/.asdf", "*" },
	{ "VOLTA_HOME", "~/.volta", "{bin,tools,layout.*}" },
	{ "SDKMAN_DIR", "~/.sdkman", "candidates" },
	{ "MISE_DATA_DIR", "~/.local/share/mise", "{installs,plugins,shims}" },
	{ "PNPM_HOME", "~/.local/share/pnpm", "{global,.tools,nodejs,nodejs_current}" },
	{ "PIPX_HOME", "~/.local/share/pipx", "{venvs,shared}" },
	{ "POETRY_HOME", "~/.local/share/pypoetry", "venv" },
	{ "POETRY_CACHE_DIR", "~/.cache/pypoetry", "virtualenvs" },
	{ "UV_PYTHON_INSTALL_DIR", "~/.local/share/uv/python", "*" },
	{ "UV_TOOL_DIR", "~/.local/share/uv/tools", "*" },
	{ NULL, "~/.local/share", "{virtualenvs,fnm/node-versions,gem/ruby}" },
	{ NULL, "~/.local/state", "mise/trusted-configs" },
	{ NULL, "~/.cache", "{node/corepack,ms-playwright}" },
	{ NULL, "~",
	  "{.local/{bin,lib},.local/pipx/{venvs,shared},.m2/{repository,wrapper},.tool-versions,"
	  ".gem/ruby,.bun/bin,.deno/bin,.ghcup,.nuget/packages}" },
};

static const char *const xdg_folders[][2] = {
	{ "XDG_DATA_HOME", "~/.local/share" },
	{ "XDG_STATE_HOME", "~/.local/state" },
	{ "XDG_CACHE_HOME", "~/.cache" },
	{ "XDG_CONFIG_HOME", "~/.config" },
};

#define UV_KEYS                                                                                    \
	"^(pip\\.)?(index|index\\..*|(extra-)?index-url|index-strategy|find-links|no-index|"       \
	"exclude-newer|python-preference)$"
#define NPM_KEYS "^((@[^:]*:)?registry|legacy-peer-deps|ignore-scripts)$"

/*
 * Settings files, of which a command gets the entries that match `keys`; NULL stands for Maven's
 * XML. `downloads` finds a folder that they name in place of the usual one.
 */
static const struct {
	const char *variable, *usual, *files, *keys, *downloads;
} settings[] = {
	{ "CARGO_HOME", "~/.cargo", "config{,.toml}", "^(?!env\\b)",
	  "^directory *= *[\"']\\K[^\"']+" },
	{ NULL, "~/.config", "go/env",
	  "^(GO(FLAGS|PATH|MODCACHE|PRIVATE|NOSUMDB|SUMDB|TOOLCHAIN|111MODULE|EXPERIMENT)|CGO_"
	  "ENABLED)$",
	  "^GOMODCACHE=\\K.+" },
	{ NULL, "~/.config", "uv/uv.toml", UV_KEYS },
	{ NULL, "/etc", "uv/uv.toml", UV_KEYS },
	{ NULL, "~/.config", "pypoetry/config.toml", "^virtualenvs\\.",
	  "^path *= *[\"']\\K[^\"']+" },
	{ NULL, "~/.config", "mise/config.toml", "^tools\\." },
	{ NULL, "~", ".npmrc", NPM_KEYS },
	{ NULL, "~/.m2", "settings.xml", NULL, "<localRepository>\\s*\\K[^<]*[^<\\s]" },
};

/* Variables that name a folder of programs or libraries. */
static const char *const prefixes[] = { "VIRTUAL_ENV", "CONDA_PREFIX", "GOROOT",
					"GOMODCACHE",  "JAVA_HOME",    NULL };

typedef struct {
	Mounts *mounts;
	Substitutes *substitutes;
	const Cage *cage;
	Strings env;
	char *home;    /* canonical */
	GStrv granted; /* `sandbox.read_paths`, canonical */
	GStrv unsurveyed;
	int lone_programs;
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

/* Whether the owner has granted it, so that it is shown as it is. */
static bool is_granted(const Tools *tools, const char *path)
{
	return sandbox_is_within(path, cage_read_roots(tools->cage)) ||
	       sandbox_is_within(path, (Strings)tools->granted);
}

static void mount_path(Tools *tools, MountKind kind, const char *path)
{
	g_autofree char *real = reach(tools, path);

	if (!real || (kind == MOUNT_READ && path_is_within(tools->home, real)) ||
	    (kind == MOUNT_SCRATCH && is_granted(tools, real)))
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

/* The folders that `variable` lists, or else the usual one. */
static GStrv locate(const Tools *tools, const char *variable, const char *usual)
{
	const char *set = get_variable(tools, variable);
	g_autofree char *path = path_expand(usual);

	if (set && *set)
		return g_strsplit(set, ":", -1);
	for (guint i = 0; i < G_N_ELEMENTS(xdg_folders); i++) {
		const char *base = get_variable(tools, xdg_folders[i][0]);

		if (base && *base == '/' && g_str_has_prefix(usual, xdg_folders[i][1]))
			text_take(&path,
				  g_strconcat(base, usual + strlen(xdg_folders[i][1]), NULL));
	}
	return g_strdupv((GStrv)STRINGS(path));
}

static void mount_toolchains(Tools *tools)
{
	for (guint i = 0; i < G_N_ELEMENTS(toolchains); i++) {
		g_auto(GStrv) homes = locate(tools, toolchains[i].variable, toolchains[i].usual);

		strv_foreach(home, homes) {
			mount_path(tools, MOUNT_SCRATCH, *home);
			mount_all(tools, MOUNT_READ, *home, toolchains[i].parts);
		}
	}
}

static void substitute_settings(Tools *tools, const char *file, const char *keys,
				const char *downloads)
{
	const Config *config = tools->substitutes->config;
	g_autofree char *folder = g_path_get_dirname(file), *name = g_path_get_basename(file);
	g_autofree char *real = passes_through_root(tools, file) ? NULL : reach(tools, folder);
	g_autofree char *path = real ? g_build_filename(real, name, NULL) : NULL;
	g_autofree char *text = path ? settings_read(path) : NULL, *kept = NULL, *named = NULL;

	if (!text || is_granted(tools, path))
		return;
	kept = keys ? settings_filter_entries(text, keys, config->masker)
		    : settings_filter_maven(text, config->masker);
	substitutes_put(tools->substitutes, path, kept);
	named = downloads ? settings_search(kept, downloads) : NULL;
	if (named && g_str_has_prefix(named, "${user.home}"))
		text_take(&named, g_strconcat(tools->home, strchr(named, '}') + 1, NULL));
	if (named)
		mount_path(tools, MOUNT_READ, named);
}

static void mount_settings(Tools *tools)
{
	for (guint i = 0; i < G_N_ELEMENTS(settings); i++) {
		g_auto(GStrv) homes = locate(tools, settings[i].variable, settings[i].usual);
		g_auto(GStrv) files = find(homes[0], settings[i].files);

		strv_foreach(file, files)
			substitute_settings(tools, *file, settings[i].keys, settings[i].downloads);
	}
}

static void share_caches(Tools *tools, const Stage *stage)
{
	g_auto(GStrv) uv = locate(tools, "UV_CACHE_DIR", "~/.cache/uv");
	g_auto(GStrv) npm = locate(tools, "npm_config_cache", "~/.npm");
	g_autofree char *needs = uv_read_needs(tools->cage, stage->command, stage->start);
	g_autofree char *cache = needs ? reach(tools, uv[0]) : NULL;

	if (cache)
		uv_share_cache(tools->substitutes, cache, needs);
	text_take(&cache,
		  npm_needs_cache(stage->command, stage->start) ? reach(tools, npm[0]) : NULL);
	if (cache)
		npm_share_cache(tools->substitutes, cache);
}

static void mount_programs(Tools *tools, const char *folder, bool follow);

static void mount_prefix(Tools *tools, const char *prefix, bool follow)
{
	g_autofree char *file = g_build_filename(prefix, "pyvenv.cfg", NULL);
	g_autofree char *text = NULL, *base = NULL;

	if (prefix[0] != '/' || passes_through_root(tools, prefix))
		return;
	mount_path(tools, MOUNT_READ, prefix);
	mount_all(tools, MOUNT_HIDDEN, prefix,
		  "{.condarc,.env,pip.conf,etc/npmrc,conda-meta/state,etc/conda/activate.d}");
	text = follow ? settings_read(file) : NULL;
	base = settings_search(text, "^home *= *\\K[^\\r\\n]+");
	if (base)
		mount_programs(tools, base, false);
}

static bool is_for_programs(const char *folder)
{
	return strv_matches(STRINGS("*bin", "*/shims"), folder);
}

/* A folder that is for programs alone, and as much of the installation around it as they need. */
static void mount_programs(Tools *tools, const char *folder, bool follow)
{
	g_autofree char *plain = g_canonicalize_filename(folder, "/");
	g_autofree char *prefix = g_path_get_dirname(plain);
	g_autofree char *real = NULL;
	g_auto(GStrv) marks = NULL;

	if (!is_for_programs(plain) || !(real = reach(tools, folder)) ||
	    path_is_within(real, "/usr") || path_is_within(tools->home, real))
		return;
	marks = find(prefix, "{pyvenv.cfg,conda-meta,pkg/tool,lib/modules,Cellar,bin/m2.conf}");
	if (marks) {
		mount_prefix(tools, prefix, follow);
		return;
	}
	strv_add(&tools->unsurveyed, real);
	if (strv_has(STRINGS(tools->home, g_get_home_dir()), prefix) ||
	    g_str_has_suffix(prefix, "/.local"))
		return;
	mount_all(tools, MOUNT_READ, prefix, INSTALLATION);
}

bool sandbox_is_program(const char *path)
{
	bool may_run = g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0;
	auto_fd int fd = may_run ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	char start[5] = "";

	return fd >= 0 && read(fd, start, 4) == 4 &&
	       (g_str_has_prefix(start, "#!") || g_str_equal(start, "\177ELF"));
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

static bool is_shown(const Tools *tools, const char *real)
{
	return mounts_read(tools->mounts, real) ||
	       sandbox_is_within(real, (Strings)tools->unsurveyed);
}

/* One program of a folder on the PATH; if it is a link, what that leads to. */
static void mount_program(Tools *tools, const char *folder, const char *name)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *link = g_file_read_link(path, NULL);
	g_autofree char *target = link ? g_canonicalize_filename(link, folder) : NULL;
	g_autofree char *real = NULL, *home = NULL;

	if ((!link && is_shown(tools, path)) || !sandbox_is_program(path) ||
	    (target && passes_through_root(tools, target)) || !(real = reach(tools, path)))
		return;
	if (target)
		g_free(reach(tools, target));
	if (is_shown(tools, real) || tools->lone_programs++ >= MAX_LONE_PROGRAMS)
		return;
	home = g_path_get_dirname(real);
	mount_programs(tools, home, true);
	if (is_shown(tools, real))
		return;
	strv_add(&tools->unsurveyed, real);
	if (!path_is_within(tools->home, home))
		mount_all(tools, MOUNT_READ, home, "{lib,lib64,libexec}");
}

/* WSL puts Windows' folders on the PATH, which are large and slow. */
static bool may_hold_strangers(const char *folder)
{
	struct statfs disk;

	return (!path_is_within(folder, "/usr") || path_is_within(folder, "/usr/local")) &&
	       statfs(folder, &disk) == 0 && disk.f_type != V9FS_MAGIC;
}

/* Of a folder that may hold anything, such as ~/tools, only the programs are shown. */
static void mount_each_program(Tools *tools, const char *folder)
{
	g_autofree char *real = reach(tools, folder);
	g_autoptr(GDir) listing =
		real && may_hold_strangers(real) ? g_dir_open(real, 0, NULL) : NULL;
	const char *name;

	for (int i = 0; listing && i < MAX_ENTRIES && (name = g_dir_read_name(listing)); i++)
		mount_program(tools, real, name);
}

GStrv sandbox_mount_tools(Stage *stage, const Cage *cage)
{
	const Config *config = stage->config;
	const Command *command = stage->command;
	Mounts *mounts = stage->mounts;
	g_autofree char *home = realpath(g_get_home_dir(), NULL);
	Tools tools = { mounts, &stage->substitutes, cage, command->env,
			.home = home ? home : (char *)g_get_home_dir() };
	const char *path = get_variable(&tools, "PATH");
	g_auto(GStrv) folders = g_strsplit(path ? path : "", ":", -1);

	strv_foreach(extra, config->sandbox.read_paths) {
		g_autofree char *real = reach(&tools, *extra);

		if (real)
			strv_add(&tools.granted, real);
	}
	tools.unsurveyed = g_strdupv(tools.granted);
	strv_foreach(scratch, STRINGS("/tmp", "/var/tmp", "/dev/shm"))
		mounts_add(mounts, MOUNT_SCRATCH, *scratch, NULL);
	mount_all(&tools, MOUNT_READ, "", system_paths);
	mount_all(&tools, MOUNT_HIDDEN, "", "/usr/{,local/}etc");
	mount_toolchains(&tools);
	mount_settings(&tools);
	share_caches(&tools, stage);
	strv_foreach(variable, prefixes) {
		if (get_variable(&tools, *variable))
			mount_prefix(&tools, get_variable(&tools, *variable), true);
	}
	strv_foreach(folder, folders)
		mount_programs(&tools, *folder, true);
	strv_foreach(folder, folders)
		mount_each_program(&tools, *folder);
	mount_own(mounts, MOUNT_SHOWN, command->read_paths);
	mount_own(mounts, MOUNT_WRITE, command->write_paths);
	g_strfreev(tools.granted);
	return tools.unsurveyed;
}
