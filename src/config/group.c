#include "config/group.h"

#include "base/error.h"
#include "base/lock.h"
#include "config/checks.h"
#include "config/disk/logins.h"
#include "config/disk/secrets.h"
#include "config/schema/builtins.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConfigGroup, group_unref)

static Config *share(Config *config)
{
	(void)g_atomic_rc_box_acquire(config->group);
	return config;
}

static void config_free(void *data)
{
	Config *config = data;

	record_clear(&config_record, config);
	g_free(config->path);
	g_free(config->source);
	g_clear_pointer(&config->masker, mask_unref);
	g_strfreev(config->closed);
	g_strfreev(config->withheld);
	g_free(config);
}

static char *default_place(const char *base)
{
	return g_build_filename(base, "geselle", NULL);
}

/*
 * A file named with --config may lie within a project, so only what is read beside it is closed.
 * The default places are closed whole, whichever configuration runs.
 */
static GStrv list_own_paths(const char *path)
{
	g_autofree char *secrets = secrets_locate(path);
	g_autofree char *home = default_place(g_get_user_config_dir());
	g_autofree char *state = default_place(g_get_user_state_dir());
	GStrv paths = g_strdupv((GStrv)STRINGS(path, secrets, home, state));

	strv_foreach(name, STRINGS("projects", "modules", LOGINS_FOLDER)) {
		g_autofree char *folder = layers_locate_folder(path, *name);
		g_auto(GStrv) files = layers_list_folder(path, *name);

		strv_add(&paths, folder);
		strv_foreach(file, files) {
			if (g_file_test(*file, G_FILE_TEST_IS_SYMLINK))
				strv_add(&paths, *file);
		}
	}
	return paths;
}

/* The private keys and log-ins that it names, which need not look like such by their names. */
static void close_keys(Config *config)
{
	for (guint i = 0; i < config->listeners->len; i++) {
		const ListenerConfig *listener = config->listeners->pdata[i];

		if (listener->key)
			strv_add(&config->closed, listener->key);
	}
	for (guint i = 0; i < config->shell.hosts->len; i++) {
		const SshHost *host = config->shell.hosts->pdata[i];

		if (host->identity_file)
			strv_add(&config->closed, host->identity_file);
	}
	for (guint i = 0; i < config->agents->len; i++) {
		strv_foreach(path, ((const AgentConfig *)config->agents->pdata[i])->login)
			strv_add(&config->closed, *path);
	}
}

static void complete(Config *config, const ConfigVariant *variant)
{
	if (!config->state_dir)
		config->state_dir = default_place(g_get_user_state_dir());
	if (config->project && !config->root) {
		g_autoptr(json_object) own = layer_parse(variant->layer, NULL);

		config->root =
			json_object_object_get(own, "roots") ? g_strdupv(config->roots) : NULL;
	}
	config->local_only |= variant->local;
	config->withheld = g_strdupv((GStrv)variant->withheld);
	config->closed = g_strdupv(config->group->closed);
	strv_add(&config->closed, config->state_dir);
	close_keys(config);
	agents_complete(config->agents);
	strv_foreach(folder, variant->withheld)
		strv_add(&config->closed, *folder);
}

static Config *build(ConfigGroup *group, const ConfigVariant *variant, bool thorough,
		     GError **error)
{
	const ConfigLayer *central = *group->layers->pdata;
	g_autoptr(json_object) merged = builtins_merge(group->layers, variant->layer, error);
	g_autofree char *folder = g_path_get_dirname(central->path);
	g_autofree char *culprit = NULL;
	Config *config = g_new(Config, 1);

	*config = (Config){ .path = g_strdup(central->path),
			    .project = variant->layer->name,
			    .revision = group->revision,
			    .secrets = group->secrets,
			    .layers = group->layers,
			    .layer = variant->layer,
			    .group = group };
	if (merged &&
	    record_read_typed(&config_record, merged, folder, thorough, config, &culprit, error)) {
		complete(config, variant);
		return config;
	}
	if (merged)
		layer_blame(variant->layer, culprit, error);
	config_free(config);
	return NULL;
}

static bool note_secret_names(void *data, const char *key, const Field *field, const void *member)
{
	g_auto(GStrv) names = schema_secret_names(field, member);

	strv_foreach(name, names)
		strv_add(data, *name);
	return true;
}

static ConfigGroup *group_new(GPtrArray *layers, GError **error)
{
	const ConfigLayer *central = *layers->pdata;
	g_autofree char *secrets = secrets_locate(central->path);
	g_autoptr(ConfigGroup) group = g_atomic_rc_box_new0(ConfigGroup);

	g_mutex_init(&group->lock);
	group->layers = g_ptr_array_ref(layers);
	group->revision = layers_revision(layers);
	group->closed = list_own_paths(central->path);
	group->plain = g_ptr_array_new_with_free_func(config_free);
	group->variants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, config_free);
	group->secrets = secrets_load(secrets, &group->has_secrets_file, error);
	return group->secrets ? g_steal_pointer(&group) : NULL;
}

static bool admit(ConfigGroup *group, const ConfigVariant *variant, bool anew, GError **error)
{
	Config *config = build(group, variant, anew, error);

	if (!config)
		return false;
	g_ptr_array_add(group->plain, config);
	record_walk(&config_record, config, "", note_secret_names, &group->named);
	return checks_pass(config, error) &&
	       (!anew || checks_pass_anew(config, group->plain, error));
}

/* The environment supplies a secret only when the configuration names it. */
static bool adopt_variables(ConfigGroup *group, GError **error)
{
	strv_foreach(name, group->named) {
		const char *value = g_getenv(*name);

		if (text_is_blank(value) || g_hash_table_contains(group->secrets, *name))
			continue;
		if (!secrets_check(*name, value, error))
			return false;
		g_hash_table_insert(group->secrets, g_strdup(*name), g_strdup(value));
	}
	return true;
}

static void give_masker(Config *config, Masker *masker)
{
	ConfigVariant variant = { config->layer, config->local_only, (Strings)config->withheld };

	config->masker = mask_ref(masker);
	config->source = snapshot_print(config->layers, &variant, masker);
}

/* Once all are admitted. Returns a reference to the first configuration. */
static Config *seal(ConfigGroup *group, Strings masks, GError **error)
{
	g_autoptr(Masker) current = NULL;

	if (!adopt_variables(group, error))
		return NULL;
	logins_add_secrets(((ConfigLayer *)*group->layers->pdata)->path, group->secrets);
	current = mask_new(group->secrets);
	group->masker = mask_extend(current, masks);
	for (guint i = 0; i < group->plain->len; i++)
		give_masker(group->plain->pdata[i], group->masker);
	return share(*group->plain->pdata);
}

Config *group_load(GPtrArray *layers, GError **error)
{
	g_autoptr(ConfigGroup) group = group_new(layers, error);

	for (guint i = 0; group && i < layers->len; i++) {
		if (!admit(group, &(ConfigVariant){ .layer = layers->pdata[i] }, true, error))
			return NULL;
	}
	return group ? seal(group, NULL, error) : NULL;
}

Config *group_restore(GPtrArray *layers, const ConfigVariant *variant, GError **error)
{
	g_autoptr(ConfigGroup) group = group_new(layers, error);

	return group && admit(group, variant, false, error) ? seal(group, variant->masks, error)
							    : NULL;
}

Config *group_pick(ConfigGroup *group, const ConfigVariant *variant)
{
	LOCK(group);
	g_autoptr(Masker) masker = mask_extend(group->masker, variant->masks);
	bool may_be_plain = !variant->withheld && masker == group->masker;
	g_autofree char *source = NULL;
	Config *config;

	for (guint i = 0; may_be_plain && i < group->plain->len; i++) {
		config = group->plain->pdata[i];
		if (config->project == variant->layer->name && config->local_only >= variant->local)
			return share(config);
	}
	source = snapshot_print(group->layers, variant, masker);
	config = g_hash_table_lookup(group->variants, source);
	if (!config) {
		config = build(group, variant, false, NULL);
		/* Only a stored snapshot can have a layer that has not passed by itself. */
		if (!config)
			return share(*group->plain->pdata);
		give_masker(config, masker);
		g_hash_table_insert(group->variants, g_steal_pointer(&source), config);
	}
	return share(config);
}

static void group_clear(void *data)
{
	ConfigGroup *group = data;

	g_hash_table_unref(group->variants);
	g_ptr_array_unref(group->plain);
	g_clear_pointer(&group->masker, mask_unref);
	g_clear_pointer(&group->secrets, g_hash_table_unref);
	g_strfreev(group->named);
	g_strfreev(group->closed);
	g_free(group->revision);
	g_ptr_array_unref(group->layers);
	g_mutex_clear(&group->lock);
}

void group_unref(ConfigGroup *group)
{
	g_atomic_rc_box_release_full(group, group_clear);
}
