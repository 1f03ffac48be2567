#include "config/config.h"

#include <gio/gio.h>

#include "base/error.h"
#include "base/textfile.h"
#include "config/family.h"
#include "config/secrets.h"
#include "config/settings.h"
#include "json/loose.h"

Config *config_load(const char *path, GError **error)
{
	g_autofree char *file = config_locate(path);
	g_autoptr(GPtrArray) layers = layers_read(file, error);

	return layers ? family_load(layers, error) : NULL;
}

Config *config_load_central(const char *path, GError **error)
{
	g_autofree char *file = config_locate(path);
	g_autofree char *text = layers_read_text(file, error);

	return text ? config_parse(file, text, error) : NULL;
}

bool config_is_current(const Config *config)
{
	g_autoptr(GPtrArray) layers = layers_read(config->path, NULL);
	g_autofree char *revision = layers ? layers_revision(layers) : NULL;

	return g_strcmp0(revision, config->revision) == 0;
}

Config *config_parse(const char *path, const char *source, GError **error)
{
	g_autofree char *file = config_locate(path);
	g_auto(Snapshot) stored = { 0 };

	snapshot_parse(file, source, &stored);
	return family_restore(stored.layers, &stored.variant, error);
}

bool config_has_file(const Config *config)
{
	const Layer *central = *config->family->layers->pdata;

	return *loose_skip_comments(textfile_skip_mark(central->text));
}

bool config_may_follow(const Config *next, const Config *config, GError **error)
{
	g_autofree char *secrets = secrets_locate(config->path);

	if (config_has_file(config) && !config_has_file(next))
		return layers_report_loss(config->path, error);
	if (config->family->has_secrets_file && !next->family->has_secrets_file)
		return layers_report_loss(secrets, error);
	/* The directory in use would no longer be closed to the file tools. */
	return g_str_equal(next->state_dir, config->state_dir) ||
	       error_set(error, ERR_CONFLICT, "%s: a new 'state_dir' takes a restart", next->path);
}

char *config_locate(const char *path)
{
	g_autofree char *named =
		path ? path_expand(path)
		     : g_build_filename(g_get_user_config_dir(), "geselle", "config.json", NULL);

	return g_canonicalize_filename(named, NULL);
}

Config *config_ref(const Config *config)
{
	(void)g_atomic_rc_box_acquire(config->family);
	return (Config *)config;
}

void config_unref(Config *config)
{
	family_unref(config->family);
}

/* The central file is checked first, so a fault that shows with a project on top is that one's. */
bool config_blame(const Config *config, const char *key, GError **error)
{
	return layer_blame(family_layer(config), key, error);
}

bool config_is_set(const Config *config, const char *key)
{
	g_autoptr(GPtrArray) rows = settings_list(config, key, NULL);

	return rows && rows->len == 1 && !g_str_equal(((Setting *)*rows->pdata)->origin, "default");
}

bool config_backend_is_local(const BackendConfig *backend)
{
	g_autoptr(GInetAddress) address = NULL;
	g_autofree char *host = NULL;

	if (g_strcmp0(backend->location, "auto") != 0)
		return g_strcmp0(backend->location, "local") == 0;
	if (!g_uri_split_network(backend->url, G_URI_FLAGS_NONE, NULL, &host, NULL, NULL))
		return false;
	address = g_inet_address_new_from_string(host);
	return address ? g_inet_address_get_is_loopback(address) ||
				 g_inet_address_get_is_any(address)
		       : g_ascii_strcasecmp(host, "localhost") == 0;
}

bool config_names_secret(const Config *config, const char *name)
{
	return strv_has((Strings)config->family->named, name);
}

const char *config_secret(const Config *config, const char *name, GError **error)
{
	const char *value = g_hash_table_lookup(config->secrets, name);
	const char *shown = settings_is_name(config, name) ? name : SETTINGS_HIDDEN;

	if (!value)
		error_set(error, ERR_NOT_FOUND,
			  "secret '%s' is not set; run 'geselle secret set %s', or export it where "
			  "the gateway starts",
			  shown, shown == name ? name : "NAME");
	return value;
}
