#include "jobs/models.h"

#include "base/error.h"

/* Stands for whatever server discovery finds at the time. */
static const BackendConfig discovered = { .name = "local", .url = "", .api = "chat", .slots = 1 };

const SlaveConfig *models_find_slave(const Config *config, Strings choices, const char *name,
				     GError **error)
{
	const SlaveConfig *slave =
		strv_has(choices, name) ? record_find(config->slaves, name) : NULL;

	if (!slave)
		error_set_unknown(error, "slave type", name, choices);
	return slave;
}

GPtrArray *models_list_backends(const Config *config, const SlaveConfig *slave)
{
	GPtrArray *backends = g_ptr_array_new();

	strv_foreach(name, slave->backends ? (Strings)slave->backends : STRINGS(slave->backend))
		g_ptr_array_add(backends, (void *)record_find(config->backends, *name));
	if (backends->len == 0)
		g_ptr_array_add(backends, config->backends->len ? config->backends->pdata[0]
								: (void *)&discovered);
	return backends;
}

/* Profiles are filed under a Target's address, which may have gained a "/v1". */
static char *find_last_used(Store *store, const char *url)
{
	return store_value(store,
			   "SELECT model FROM profiles WHERE url IN (rtrim(?1, '/'),"
			   " rtrim(?1, '/') || '/v1') ORDER BY used DESC LIMIT 1",
			   "s", url);
}

static void load_profile(Store *store, const Target *target, Profile *profile)
{
	g_autofree char *body =
		store_value(store, "SELECT body FROM profiles WHERE url = ? AND model = ?", "ss",
			    target->url, target->model);

	if (body)
		record_parse(&profile_record, body, profile, NULL);
}

bool models_probe(Store *store, const Config *config, const SlaveConfig *slave,
		  const BackendConfig *backend, GCancellable *cancel, Target *target,
		  Profile *profile, GError **error)
{
	const char *secret =
		slave->api_key_secret ? slave->api_key_secret : backend->api_key_secret;
	g_autofree char *url =
		*backend->url ? g_strdup(backend->url) : backend_discover(cancel, error);
	g_autofree char *last_used = url ? find_last_used(store, url) : NULL;
	BackendConfig found = *backend;
	Wish wish = { .backend = &found, .model = slave->model, .last_used = last_used };

	if (!url)
		return false;
	found.url = url;
	if (secret && !(wish.api_key = config_secret(config, secret, error)))
		return false;
	if (!backend_probe(&wish, cancel, target, error))
		return false;
	load_profile(store, target, profile);
	return true;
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

bool models_remember(Store *store, const Target *target, const Profile *profile, GError **error)
{
	g_autofree char *body = record_print(&profile_record, profile);

	return store_run(store, error, "INSERT OR REPLACE INTO profiles VALUES (?, ?, ?, ?)",
			 "ssts", target->url, target->model, g_get_real_time(), body);
}
