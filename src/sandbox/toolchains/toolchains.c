#include "sandbox/toolchains/toolchains.h"

#include <stdlib.h>

#include "sandbox/toolchains/git.h"
#include "sandbox/toolchains/npm.h"
#include "sandbox/toolchains/programs.h"
#include "sandbox/toolchains/recipes.h"
#include "sandbox/toolchains/settings.h"
#include "sandbox/toolchains/uv.h"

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
 * what `variable` says, or else `usual`, in which the XDG variables count. `private` are the files
 * within those parts that may hold passwords.
 */
static const struct {
	const char *variable, *usual, *parts, *private;
} toolchains[] = {
	{ "CARGO_HOME", "~/.cargo", "{bin,env,registry,git/checkouts,git/db}" },
	{ "RUSTUP_HOME", "~/.rustup", "{toolchains,toolchains/*,settings.toml}" },
	{ "GOPATH", "~/go", "{bin,pkg/mod}" },
	{ "NVM_DIR", "~/.nvm", "{versions,alias,*.sh,nvm-exec}", "versions/*/*/etc/npmrc" },
	{ "PYENV_ROOT", "~/.pyenv",
	  "{bin,libexec,plugins,pyenv.d,shims,version,versions,versions/*}",
	  "versions/*/{,envs/*/}{pip.conf,.condarc}" },
	{ "RBENV_ROOT", "~/.rbenv",
	  "{bin,libexec,plugins,rbenv.d,shims,version,versions,versions/*}" },
	{ "ASDF_DATA_DIR", "~/.asdf", "*", "installs/nodejs/*/etc/npmrc" },
	{ "VOLTA_HOME", "~/.volta", "{bin,tools,layout.*}" },
	{ "SDKMAN_DIR", "~/.sdkman", "candidates" },
	{ "MISE_DATA_DIR", "~/.local/share/mise", "{installs,plugins,shims}",
	  "installs/node/*/etc/npmrc" },
	{ "PNPM_HOME", "~/.local/share/pnpm", "{global,.tools,nodejs,nodejs_current}" },
	{ "PIPX_HOME", "~/.local/share/pipx", "{venvs,shared}", "venvs/*/pipx_metadata.json" },
	{ "POETRY_HOME", "~/.local/share/pypoetry", "venv" },
	{ "POETRY_CACHE_DIR", "~/.cache/pypoetry", "virtualenvs", "virtualenvs/*/pip.conf" },
	{ "UV_PYTHON_INSTALL_DIR", "~/.local/share/uv/python", "*" },
	{ "UV_TOOL_DIR", "~/.local/share/uv/tools", "*", "*/uv-receipt.toml" },
	{ NULL, "~/.local/share", "{virtualenvs,fnm/node-versions,gem/ruby}",
	  "{virtualenvs/*/pip.conf,fnm/node-versions/*/*/etc/npmrc}" },
	{ NULL, "~/.local/state", "mise/trusted-configs" },
	{ NULL, "~/.cache", "{node/corepack,ms-playwright}" },
	{ NULL, "~",
	  "{.local/{bin,lib},.local/pipx/{venvs,shared},.m2/{repository,wrapper},.tool-versions,"
	  ".gem/ruby,.bun/bin,.deno/bin,.ghcup,.nuget/packages}",
	  ".local/pipx/venvs/*/pipx_metadata.json" },
};

static const char *const xdg_folders[][2] = {
	{ "XDG_DATA_HOME", "~/.local/share" },
	{ "XDG_STATE_HOME", "~/.local/state" },
	{ "XDG_CACHE_HOME", "~/.cache" },
	{ "XDG_CONFIG_HOME", "~/.config" },
};

#define CARGO_KEYS                                                                                 \
	"^((source|registries|build|profile|patch|alias|resolver|unstable)\\.|registry\\.default$" \
	"|"                                                                                        \
	"target\\..*\\.(linker|rustflags)$)"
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
	{ "CARGO_HOME", "~/.cargo", "config{,.toml}", CARGO_KEYS,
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
	{ "SDKMAN_DIR", "~/.sdkman", "candidates/maven/*/conf/settings.xml" },
};

/* The folders that `variable` lists, or else the usual one. */
static GStrv locate(const Tools *tools, const char *variable, const char *usual)
{
	const char *set = tools_get_variable(tools, variable);
	g_autofree char *path = path_expand(usual);

	if (set && *set)
		return g_strsplit(set, ":", -1);
	for (guint i = 0; i < G_N_ELEMENTS(xdg_folders); i++) {
		const char *base = tools_get_variable(tools, xdg_folders[i][0]);

		if (base && *base == '/' && g_str_has_prefix(usual, xdg_folders[i][1]))
			text_take(&path,
				  g_strconcat(base, usual + strlen(xdg_folders[i][1]), NULL));
	}
	return g_strdupv((GStrv)STRINGS(path));
}

/* Most of them hold no password, and their tools need them. */
static void hide_private(Tools *tools, const char *folder, const char *pattern)
{
	g_auto(GStrv) files = tools_find(folder, pattern);

	strv_foreach(file, files) {
		g_autofree char *text = settings_read(*file);

		if (!text || settings_look_private(text, tools->masker))
			tools_mount(tools, MOUNT_HIDDEN, *file);
	}
}

static void mount_toolchains(Tools *tools)
{
	for (guint i = 0; i < G_N_ELEMENTS(toolchains); i++) {
		g_auto(GStrv) homes = locate(tools, toolchains[i].variable, toolchains[i].usual);

		strv_foreach(home, homes) {
			if (!g_file_test(*home, G_FILE_TEST_IS_DIR))
				continue;
			tools_mount(tools, MOUNT_SCRATCH, *home);
			tools_mount_all(tools, MOUNT_READ, *home, toolchains[i].parts);
			if (toolchains[i].private)
				hide_private(tools, *home, toolchains[i].private);
		}
	}
}

static void mount_downloads(Tools *tools, const char *text, const char *pattern)
{
	g_autofree char *named = pattern ? settings_search(text, pattern) : NULL;

	if (named && g_str_has_prefix(named, "${user.home}"))
		text_take(&named, g_strconcat(tools->home, strchr(named, '}') + 1, NULL));
	if (named)
		tools_mount(tools, MOUNT_READ, named);
}

static void mount_settings(Tools *tools)
{
	for (guint i = 0; i < G_N_ELEMENTS(settings); i++) {
		g_auto(GStrv) homes = locate(tools, settings[i].variable, settings[i].usual);
		g_auto(GStrv) files = tools_find(homes[0], settings[i].files);

		strv_foreach(file, files) {
			g_autofree char *kept = tools_filter_file(tools, *file, settings[i].keys);

			mount_downloads(tools, kept, settings[i].downloads);
		}
	}
}

/* Left to itself, pnpm would choose a new store, since it cannot link files from this one. */
static void share_pnpm_store(Tools *tools, Substitutes *substitutes)
{
	g_auto(GStrv) homes = locate(tools, "PNPM_HOME", "~/.local/share/pnpm");
	g_autofree char *store = g_build_filename(homes[0], "store", NULL);

	if (!g_file_test(store, G_FILE_TEST_IS_DIR))
		return;
	tools_mount(tools, MOUNT_SCRATCH, store);
	tools_mount_all(tools, MOUNT_READ, store, "v*/{files,index}");
	substitutes_set(substitutes, "npm_config_store_dir", store);
}

static void share_caches(Tools *tools, Substitutes *substitutes, const ToolchainUse *use)
{
	g_auto(GStrv) uv = locate(tools, "UV_CACHE_DIR", "~/.cache/uv");
	g_auto(GStrv) npm = locate(tools, "npm_config_cache", "~/.npm");
	g_autofree char *recipes = recipes_read(tools->cage, use->line, use->start);
	g_autofree char *needs = uv_read_needs(tools->cage, recipes, use->start);
	g_autofree char *cache = needs ? tools_reach(tools, uv[0]) : NULL;
	/* With the network, npm and pnpm would add to what they can only read. */
	bool offline = !use->network;
	bool needs_npm = offline && npm_needs_cache(recipes, use->start);

	if (cache)
		uv_share_cache(substitutes, cache, needs);
	text_take(&cache, needs_npm ? tools_reach(tools, npm[0]) : NULL);
	if (cache)
		npm_share_cache(substitutes, cache);
	if (offline && g_regex_match_simple("\\bpnpm\\s+(i|install)\\b", recipes, G_REGEX_RAW, 0))
		share_pnpm_store(tools, substitutes);
}

GStrv toolchains_mount(Substitutes *substitutes, const Cage *cage, const ToolchainUse *use)
{
	const Config *config = substitutes->config;
	Mounts *mounts = substitutes->mounts;
	g_autofree char *home = realpath(g_get_home_dir(), NULL);
	Tools tools = { mounts, config->masker, cage, use->env, home ?: g_get_home_dir() };

	strv_foreach(extra, config->sandbox.read_paths) {
		g_autofree char *real = tools_reach(&tools, *extra);

		if (real)
			strv_add(&tools.granted, real);
	}
	tools.unsurveyed = g_strdupv(tools.granted);
	strv_foreach(scratch, STRINGS("/tmp", "/var/tmp", "/dev/shm"))
		mounts_add(mounts, MOUNT_SCRATCH, *scratch, NULL);
	tools_mount_all(&tools, MOUNT_READ, "", system_paths);
	tools_mount_all(&tools, MOUNT_HIDDEN, "", "/usr/{,local/}etc");
	mount_toolchains(&tools);
	mount_settings(&tools);
	share_caches(&tools, substitutes, use);
	programs_mount(&tools);
	git_share_settings(substitutes);
	git_share_repository(&tools, use->start);
	strv_foreach(root, cage_roots(cage))
		git_share_repository(&tools, *root);
	g_strfreev(tools.granted);
	return tools.unsurveyed;
}
