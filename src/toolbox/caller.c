#include "toolbox/caller.h"

#include <stdlib.h>

#include "base/error.h"
#include "sandbox/toolchains/settings.h"

/* clang-format off */
static const Record caller_record = RECORD(Caller,
	FIELD(Caller, user, STRING, .fallback = "\"" OWNER "\""),
	FIELD(Caller, endpoint, STRING, .required = true),
	FIELD(Caller, directory, STRING),
	FIELD(Caller, roots, STRINGS),
	FIELD(Caller, read_roots, STRINGS),
	FIELD(Caller, slaves, STRINGS),
	FIELD(Caller, env, STRINGS),
	FIELD(Caller, secrets, STRINGS),
	FIELD(Caller, network, BOOL),
	FIELD(Caller, host, BOOL),
	FIELD(Caller, ssh_hosts, STRINGS),
	FIELD(Caller, sites, STRINGS),
	FIELD(Caller, live_sites, STRINGS),
	FIELD(Caller, approve, BOOL),
	FIELD(Caller, proven, BOOL),
	FIELD(Caller, terminal, BOOL));

/* Where toolchains are and how to print; nothing that grants access. */
static const char *const harmless_variables[] = {
	"PATH", "LANG", "LANGUAGE", "LC_*", "TZ", "CC", "CXX", "VIRTUAL_ENV", "CONDA_PREFIX",
	"PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN",
	"GOROOT", "GOPATH", "GOMODCACHE", "GOTOOLCHAIN", "JAVA_HOME", "NVM_DIR", "NODE_PATH",
	"GOFLAGS", "GOPRIVATE", "RBENV_ROOT", "RBENV_VERSION", "ASDF_DATA_DIR", "VOLTA_HOME",
	"SDKMAN_DIR", "MISE_DATA_DIR", "PNPM_HOME", "PIPX_HOME", "POETRY_HOME", "POETRY_CACHE_DIR",
	"POETRY_VIRTUALENVS_*", "UV_CACHE_DIR", "UV_TOOL_DIR", "UV_PYTHON", "UV_PYTHON_INSTALL_DIR",
	"UV_PROJECT_ENVIRONMENT", "UV_INDEX_URL", "UV_DEFAULT_INDEX", "npm_config_cache",
	"npm_config_registry", "XDG_*_HOME", "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL",
	"GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", NULL
};
/* clang-format on */

static void add_all(GStrv *list, Strings more)
{
	strv_foreach(item, more)
		strv_add(list, *item);
}

static GStrv filter_environment(const Config *config, Strings given)
{
	g_auto(GStrv) own = given ? NULL : g_get_environ();
	GStrv kept = NULL;

	strv_foreach(entry, given ? given : (Strings)own) {
		g_autofree char *name = g_strndup(*entry, strcspn(*entry, "="));
		g_autofree char *shown = NULL;

		if (strv_matches((Strings)config->sandbox.env, name))
			shown = g_strdup(*entry);
		else if (strv_matches(harmless_variables, name))
			shown = settings_clean_addresses(*entry);
		/* These are stored with a job, so a secret comes only by way of `secrets`. */
		if (shown && !mask_would_hide(config->masker, shown, strlen(shown)))
			strv_add(&kept, shown);
	}
	return kept;
}

/* Running a command in "/" or the home directory is no decision to hand all of it to a model. */
static char *grantable_directory(const char *directory)
{
	g_autofree char *real = directory ? realpath(directory, NULL) : NULL;
	g_autofree char *home = realpath(g_get_home_dir(), NULL);

	if (!real || g_str_equal(real, "/") || (home && path_is_within(home, real)))
		return NULL;
	return g_steal_pointer(&real);
}

static GStrv startable_slaves(const Config *config, const EndpointConfig *endpoint)
{
	g_auto(GStrv) all = record_names(config->slaves);
	GStrv slaves = NULL;

	strv_foreach(name, all) {
		const SlaveConfig *slave = record_find(config->slaves, *name);

		if (endpoint->slaves ? strv_matches((Strings)endpoint->slaves, *name)
				     : !g_str_equal(*name, "operator") && !slave->endpoint)
			strv_add(&slaves, *name);
	}
	return slaves;
}

/* A command on the host has the network too. */
static void confine(Caller *caller, const Config *config)
{
	if (config->local_only) {
		caller->network = caller->host = false;
		g_clear_pointer(&caller->ssh_hosts, g_strfreev);
	}
	caller->cage = cage_new(config, (Strings)caller->roots, (Strings)caller->read_roots,
				caller->directory);
}

static const EndpointConfig *find_endpoint(const Config *config, const char *name, bool proven,
					   GError **error)
{
	const EndpointConfig *endpoint = record_find(config->endpoints, name);
	g_auto(GStrv) names = NULL;

	if (endpoint && (proven || !endpoint->terminal))
		return endpoint;
	for (guint i = 0; i < config->endpoints->len; i++) {
		endpoint = config->endpoints->pdata[i];
		if (proven || !endpoint->terminal)
			strv_add(&names, endpoint->name);
	}
	error_set_unknown(error, "endpoint", name, (Strings)names);
	return NULL;
}

static void grant(Caller *caller, const Config *config, const EndpointConfig *endpoint,
		  const Peer *peer)
{
	caller->directory = grantable_directory(peer->directory);
	if (caller->directory)
		strv_add(&caller->roots, caller->directory);
	add_all(&caller->roots, (Strings)(endpoint->roots ? endpoint->roots : config->roots));
	add_all(&caller->roots, endpoint->roots ? NULL : peer->roots);
	add_all(&caller->read_roots,
		(Strings)(endpoint->read_roots ? endpoint->read_roots : config->read_roots));
	caller->slaves = startable_slaves(config, endpoint);
	caller->env = filter_environment(config, peer->env);
	caller->proven = peer->proven || peer->user;
	if (caller->proven) {
		caller->secrets = g_strdupv(endpoint->secrets);
		caller->network = endpoint->network;
		caller->host = endpoint->host;
		caller->ssh_hosts = g_strdupv(endpoint->ssh_hosts);
		caller->sites = site_config_match(config->sites, (Strings)endpoint->sites);
		caller->live_sites =
			site_config_match(config->sites, (Strings)endpoint->live_sites);
	}
	caller->approve = endpoint->approve;
	caller->terminal = endpoint->terminal;
	caller->local = peer->proven;
}

Caller *caller_new(const Config *config, const char *name, const Peer *peer, GError **error)
{
	const EndpointConfig *endpoint =
		find_endpoint(config, name, peer->proven || peer->console, error);
	Caller *caller = endpoint ? g_atomic_rc_box_new0(Caller) : NULL;

	if (!caller)
		return NULL;
	caller->user = g_strdup(peer->user ? peer->user : OWNER);
	caller->endpoint = g_strdup(name);
	caller->console = peer->console;
	if (!caller->console)
		grant(caller, config, endpoint, peer);
	confine(caller, config);
	return caller;
}

char *caller_print(const Caller *caller)
{
	return record_print(&caller_record, caller);
}

Caller *caller_under(const Config *config, const Caller *caller)
{
	g_autofree char *rights = caller_print(caller);

	return caller_parse(config, rights, NULL);
}

Caller *caller_parse(const Config *config, const char *text, GError **error)
{
	g_autoptr(Caller) caller = g_atomic_rc_box_new0(Caller);

	if (!record_parse(&caller_record, text, caller, error))
		return NULL;
	confine(caller, config);
	return g_steal_pointer(&caller);
}

/* A "?" stands for one character, and so for less than the "*" that it would match. */
static bool includes_pattern(Strings patterns, const char *narrower)
{
	strv_foreach(pattern, patterns) {
		bool misleading = strchr(*pattern, '?') && strchr(narrower, '*');

		if (misleading ? g_str_equal(*pattern, narrower)
			       : strv_matches(STRINGS(*pattern), narrower))
			return true;
	}
	return false;
}

static bool has_all(GStrv list, GStrv wanted)
{
	strv_foreach(name, wanted) {
		if (!strv_has((Strings)list, *name))
			return false;
	}
	return true;
}

bool caller_is_ordinary(const Caller *caller)
{
	return !caller->network && !caller->host && strv_is_empty((Strings)caller->secrets) &&
	       strv_is_empty((Strings)caller->ssh_hosts) && strv_is_empty((Strings)caller->sites);
}

const char *caller_find_unreached(const Caller *caller, const Caller *other)
{
	strv_foreach(root, cage_roots(other->cage)) {
		if (!path_is_within_any(*root, cage_roots(caller->cage)))
			return *root;
	}
	strv_foreach(root, cage_read_roots(other->cage)) {
		if (!path_is_within_any(*root, cage_roots(caller->cage)) &&
		    !path_is_within_any(*root, cage_read_roots(caller->cage)))
			return *root;
	}
	return NULL;
}

bool caller_covers(const Caller *caller, const Caller *other, const char *slave_type)
{
	if (caller->terminal)
		return true;
	if (caller->console && g_str_equal(caller->user, OWNER))
		return caller_is_ordinary(other);
	if (!g_str_equal(caller->user, other->user))
		return false;
	if (caller->console)
		return true;
	if (caller_find_unreached(caller, other))
		return false;
	if (!has_all(caller->secrets, other->secrets) || !has_all(caller->sites, other->sites) ||
	    !has_all(caller->live_sites, other->live_sites))
		return false;
	strv_foreach(system, other->ssh_hosts) {
		if (!includes_pattern((Strings)caller->ssh_hosts, *system))
			return false;
	}
	return (caller->network || !other->network) && (caller->host || !other->host) &&
	       (other->approve || !caller->approve) &&
	       (!slave_type || strv_has((Strings)caller->slaves, slave_type));
}

static void caller_clear(void *caller)
{
	record_clear(&caller_record, caller);
	g_clear_pointer(&((Caller *)caller)->cage, cage_unref);
}

void caller_unref(Caller *caller)
{
	g_atomic_rc_box_release_full(caller, caller_clear);
}

char *caller_explain_withheld(const Config *config, const Caller *caller)
{
	const EndpointConfig *endpoint = record_find(config->endpoints, caller->endpoint);

	if (config->local_only && endpoint &&
	    (endpoint->host || endpoint->network || !strv_is_empty((Strings)endpoint->ssh_hosts)))
		return g_strdup("this work is local_only, so it has no host, network or SSH");
	if (caller->proven || !endpoint ||
	    !(endpoint->host || endpoint->network || !strv_is_empty((Strings)endpoint->secrets) ||
	      !strv_is_empty((Strings)endpoint->ssh_hosts)))
		return NULL;
	return g_strdup_printf(
		"this endpoint's host, network, SSH and secrets need stdio or a token: "
		"'geselle token create NAME --endpoint %s'",
		endpoint->name);
}
