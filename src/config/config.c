#include "config/config.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/spelling.h"
#include "base/textfile.h"
#include "config/disk/secrets.h"
#include "config/group.h"
#include "config/settings.h"
#include "json/loose.h"

Config *config_load(const char *path, GError **error)
{
	g_autofree char *file = config_locate(path);
	g_autoptr(GPtrArray) layers = layers_read(file, error);

	return layers ? group_load(layers, error) : NULL;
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
	return group_restore(stored.layers, &stored.variant, error);
}

bool config_has_file(const Config *config)
{
	const ConfigLayer *central = *config->layers->pdata;

	return *loose_skip_comments(textfile_skip_mark(central->text));
}

bool config_may_follow(const Config *next, const Config *config, GError **error)
{
	g_autofree char *secrets = secrets_locate(config->path);

	if (config_has_file(config) && !config_has_file(next))
		return layers_report_loss(config->path, error);
	if (config->group->has_secrets_file && !next->group->has_secrets_file)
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
	(void)g_atomic_rc_box_acquire(config->group);
	return (Config *)config;
}

void config_unref(Config *config)
{
	group_unref(config->group);
}

/* The central file is checked first, so a fault that shows with a project on top is that one's. */
bool config_blame(const Config *config, const char *key, GError **error)
{
	return layer_blame(config->layer, key, error);
}

bool config_is_set(const Config *config, const char *key)
{
	g_autoptr(GPtrArray) rows = settings_list(config, key, NULL);

	return rows && rows->len == 1 && !g_str_equal(((Setting *)*rows->pdata)->origin, "default");
}

bool config_names_secret(const Config *config, const char *name)
{
	return strv_has((Strings)config->group->named, name);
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

const AgentConfig *config_find_agent(const Config *config, const SlaveConfig *slave)
{
	return slave && slave->agent ? record_find(config->agents, slave->agent) : NULL;
}

bool config_allows_agent(const Config *config, const AgentConfig *agent, GError **error)
{
	return !config->local_only ||
	       error_set(error, ERR_DENIED,
			 "this work is local_only, and agent '%s' reaches the network; choose a "
			 "slave type with a local model",
			 agent->name);
}

#define PLAIN(group, index) ((const Config *)(group)->plain->pdata[index])

/* Links are followed each time, for a drive may be mounted long after the files were read. */
static char *resolve(const char *path)
{
	g_autofree char *stored = spelling_find(path);

	return realpath(stored, NULL) ?: g_steal_pointer(&stored);
}

/* Takes the innermost project that holds `folder`, and local_only from any that does. */
static void move_to(const ConfigGroup *group, const char *folder, ConfigVariant *variant)
{
	g_autofree char *real = folder && group->plain->len > 1 ? resolve(folder) : NULL;
	gsize longest = 0;

	for (guint i = 1; real && i < group->plain->len; i++) {
		strv_foreach(named, PLAIN(group, i)->root) {
			g_autofree char *root = resolve(*named);

			if (!path_is_within(real, root))
				continue;
			variant->local |= PLAIN(group, i)->local_only;
			if (strlen(root) > longest)
				variant->layer = PLAIN(group, i)->layer;
			longest = MAX(longest, strlen(root));
		}
	}
}

static ConfigVariant vary(const Config *config, const char *folder)
{
	ConfigVariant variant = { .layer = config->layer, .local = config->local_only };

	move_to(config->group, folder, &variant);
	return variant;
}

Config *config_for_folder(const Config *config, const char *folder)
{
	return config_for_endpoint(config, NULL, folder);
}

Config *config_for_endpoint(const Config *config, const char *endpoint, const char *folder)
{
	const EndpointConfig *found = endpoint ? record_find(config->endpoints, endpoint) : NULL;
	ConfigVariant variant = vary(config, folder);

	if (found && found->project)
		variant.layer = layers_find(config->layers, found->project, NULL) ?: variant.layer;
	variant.withheld = (Strings)config->withheld;
	return group_pick(config->group, &variant);
}

static Config *pick_for_job(const Config *config, ConfigVariant variant)
{
	ConfigGroup *group = config->group;
	g_autoptr(Config) open = group_pick(group, &variant);
	g_auto(GStrv) withheld = g_strdupv(config->withheld);

	if (open->local_only)
		return g_steal_pointer(&open);
	for (guint i = 1; i < group->plain->len; i++) {
		strv_foreach(named, PLAIN(group, i)->local_only ? PLAIN(group, i)->root : NULL) {
			g_autofree char *root = resolve(*named);

			strv_add(&withheld, root);
		}
	}
	variant.withheld = (Strings)withheld;
	return group_pick(group, &variant);
}

Config *config_for_job(const Config *config, const char *folder, bool local)
{
	ConfigVariant variant = vary(config, folder);

	variant.local |= local;
	return pick_for_job(config, variant);
}

Config *config_for_sequel(const Config *config, const char *folder, const char *source)
{
	const GPtrArray *layers = config->layers;
	g_auto(Snapshot) stored = { 0 };
	ConfigVariant variant;

	snapshot_parse(config->path, source, &stored);
	variant = stored.variant;
	variant.layer = layers_find(layers, variant.layer->name, NULL) ?: *layers->pdata;
	variant.withheld = NULL;
	move_to(config->group, folder, &variant);
	return pick_for_job(config, variant);
}

Config *config_for_project(const Config *config, const char *name, GError **error)
{
	const ConfigLayer *layer = layers_find(config->layers, name, error);

	return layer ? group_pick(config->group, &(ConfigVariant){ .layer = layer }) : NULL;
}

GStrv config_projects(const Config *config)
{
	return layers_names(config->layers);
}
