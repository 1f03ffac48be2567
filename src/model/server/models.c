#include "model/server/models.h"

#include "base/error.h"
#include "config/config.h"
#include "model/server/backend.h"

/* Stands for whatever server discovery finds at the time. */
static const BackendConfig discovered = { .name = "local", .url = "", .api = "chat", .slots = 1 };

const SlaveConfig *models_find_slave(const Config *config, Strings choices, const char *name,
				     GError **error)
{
	const SlaveConfig *slave =
		strv_has(choices, name) ? record_find(config->slaves, name) : NULL;
	g_autofree char *own = slave ? NULL : strv_join(choices, ", ");

	if (!slave && record_find(config->slaves, name))
		error_set(error, ERR_DENIED,
			  "slave type '%s' is not among this endpoint's 'slaves'; use an endpoint "
			  "that "
			  "lists it, or choose from: %s",
			  name, own);
	else if (!slave)
		error_set_unknown(error, "slave type", name, choices);
	return slave;
}

static bool is_allowed(const Config *config, const BackendConfig *backend)
{
	return !config->local_only || backend == &discovered || config_backend_is_local(backend);
}

GPtrArray *models_list_backends(const Config *config, const SlaveConfig *slave)
{
	g_autoptr(GPtrArray) named = g_ptr_array_new();
	GPtrArray *backends = g_ptr_array_new();
	const AgentConfig *agent = config_find_agent(config, slave);
	const GPtrArray *all;

	if (agent) {
		g_ptr_array_add(backends,
				(void *)(slave->endpoint ? &agent->masters : &agent->workers));
		return backends;
	}
	strv_foreach(name, slave->backends ? (Strings)slave->backends : STRINGS(slave->backend))
		g_ptr_array_add(named, (void *)record_find(config->backends, *name));
	all = named->len ? named : config->backends;
	for (guint i = 0; i < all->len && (named->len || !backends->len); i++) {
		if (is_allowed(config, all->pdata[i]))
			g_ptr_array_add(backends, all->pdata[i]);
	}
	if (backends->len == 0)
		g_ptr_array_add(backends, all->len ? all->pdata[0] : (void *)&discovered);
	return backends;
}

static bool check_backend(const Config *config, const BackendConfig *backend, GError **error)
{
	return is_allowed(config, backend) ||
	       error_set(error, ERR_DENIED,
			 "this work is local_only, and backend '%s' is remote; give the slave a "
			 "local one, or set 'backends.%s.location' to \"local\" if the machine "
			 "is your own",
			 backend->name, backend->name);
}

/* The name counts too, since a proxy in front of Ollama may hide what it tells. */
bool models_check_site(const Config *config, const Target *target, GError **error)
{
	if (!config->local_only)
		return true;
	if (target->site == SITE_CLOUD ||
	    strv_matches(STRINGS("*:cloud", "*:*-cloud"), target->model))
		return error_set(
			error, ERR_DENIED,
			"this work is local_only, and model '%s' runs in a cloud; choose another",
			target->model);
	return target->site == SITE_SERVER ||
	       error_set(error, ERR_UNAVAILABLE,
			 "this work is local_only, and %s did not say whether model '%s' runs in a "
			 "cloud; try again, or load the model there",
			 target->url, target->model);
}

/* Profiles are filed under a Target's address, which may have gained a "/v1". */
char *models_last_used(Store *store, const char *url)
{
	return store_value(store,
			   "SELECT model FROM profiles WHERE url IN (rtrim(?1, '/'),"
			   " rtrim(?1, '/') || '/v1') ORDER BY used DESC LIMIT 1",
			   "s", url);
}

void models_recall(Store *store, const Target *target, Profile *profile)
{
	g_autofree char *body =
		store_value(store, "SELECT body FROM profiles WHERE url = ? AND model = ?", "ss",
			    target->url, target->model);

	if (body)
		record_parse(&profile_record, body, profile, NULL);
}

/* Only starting an agent would tell more, and that is left to its job. */
static bool describe_agent(const Config *config, const SlaveConfig *slave, Target *target,
			   GError **error)
{
	const AgentConfig *agent = config_find_agent(config, slave);

	*target = (Target){ .url = g_strdup(agent->workers.url),
			    .server = g_strdup("other"),
			    .model = g_strdup(slave->model ?: agent->name),
			    .loaded = true,
			    .context_tokens = agent->context_tokens };
	return config_allows_agent(config, agent, error);
}

static bool probe_server(Store *store, const Config *config, const SlaveConfig *slave,
			 const BackendConfig *backend, GCancellable *cancel, Target *target,
			 Profile *profile, GError **error)
{
	const char *secret =
		slave->api_key_secret ? slave->api_key_secret : backend->api_key_secret;
	g_autofree char *url =
		*backend->url ? g_strdup(backend->url) : backend_discover(cancel, error);
	g_autofree char *last_used = url ? models_last_used(store, url) : NULL;
	BackendConfig found = *backend;
	ModelChoice choice = { .backend = &found, .model = slave->model, .last_used = last_used };

	if (!url || !check_backend(config, backend, error))
		return false;
	found.url = url;
	if (secret && !(choice.api_key = config_secret(config, secret, error)))
		return false;
	if (!backend_probe(&choice, cancel, target, error) ||
	    !models_check_site(config, target, error))
		return false;
	models_recall(store, target, profile);
	return true;
}

bool models_probe(Store *store, const Config *config, const SlaveConfig *slave,
		  const BackendConfig *backend, GCancellable *cancel, Target *target,
		  Profile *profile, GError **error)
{
	if (backend->is_agent)
		return describe_agent(config, slave, target, error);
	return probe_server(store, config, slave, backend, cancel, target, profile, error);
}

bool models_probe_any(Store *store, const Config *config, const SlaveConfig *slave,
		      GCancellable *cancel, Target *target, Profile *profile, GError **error)
{
	g_autoptr(GPtrArray) backends = models_list_backends(config, slave);
	g_autoptr(GError) first = NULL;

	for (guint i = 0; i < backends->len; i++) {
		if (models_probe(store, config, slave, backends->pdata[i], cancel, target, profile,
				 first ? NULL : &first))
			return true;
		target_clear(target);
	}
	g_propagate_error(error, g_steal_pointer(&first));
	return false;
}

typedef struct {
	const Target *target;
	const Profile *profile;
} Memory;

static bool save_profile(Store *store, void *data, GError **error)
{
	const Memory *memory = data;
	g_autofree char *body = record_print(&profile_record, memory->profile);

	return store_run(store, error, "INSERT OR REPLACE INTO profiles VALUES (?, ?, ?, ?)",
			 "ssts", memory->target->url, memory->target->model, g_get_real_time(),
			 body);
}

/* A profile changes with nearly every round, and is not worth a wait for the disk. */
bool models_remember(Store *store, const Target *target, const Profile *profile, GError **error)
{
	return store_transact_lazily(store, save_profile, &(Memory){ target, profile }, error);
}
