#include "config/family.h"

#include "base/error.h"
#include "base/lock.h"
#include "config/agents.h"
#include "config/logins.h"
#include "config/schema.h"
#include "config/secrets.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Family, family_unref)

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

/* The private keys that it names, which need not look like keys by their names. */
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
}

static void complete(Config *config, const Variant *variant)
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
	config->closed = g_strdupv(config->family->closed);
	strv_add(&config->closed, config->state_dir);
	close_keys(config);
	agents_complete(config);
	strv_foreach(folder, variant->withheld)
		strv_add(&config->closed, *folder);
}

static Config *build(Family *family, const Variant *variant, bool thorough, GError **error)
{
	const Layer *central = *family->layers->pdata;
	g_autoptr(json_object) merged = layers_merge(family->layers, variant->layer, error);
	g_autofree char *folder = g_path_get_dirname(central->path);
	g_autofree char *culprit = NULL;
	Config *config = g_new(Config, 1);

	*config = (Config){ .path = g_strdup(central->path),
			    .project = variant->layer->name,
			    .revision = family->revision,
			    .secrets = family->secrets,
			    .family = family };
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

static Family *family_new(GPtrArray *layers, GError **error)
{
	const Layer *central = *layers->pdata;
	g_autofree char *secrets = secrets_locate(central->path);
	g_autoptr(Family) family = g_atomic_rc_box_new0(Family);

	g_mutex_init(&family->lock);
	family->layers = g_ptr_array_ref(layers);
	family->revision = layers_revision(layers);
	family->closed = list_own_paths(central->path);
	family->plain = g_ptr_array_new_with_free_func(config_free);
	family->variants = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, config_free);
	family->secrets = secrets_load(secrets, &family->has_secrets_file, error);
	return family->secrets ? g_steal_pointer(&family) : NULL;
}

static bool admit(Family *family, const Variant *variant, bool anew, GError **error)
{
	Config *config = build(family, variant, anew, error);

	if (!config)
		return false;
	g_ptr_array_add(family->plain, config);
	record_walk(&config_record, config, "", note_secret_names, &family->named);
	return checks_pass(config, error) && (!anew || checks_pass_anew(config, error));
}

/* The environment supplies a secret only when the configuration names it. */
static bool adopt_variables(Family *family, GError **error)
{
	strv_foreach(name, family->named) {
		const char *value = g_getenv(*name);

		if (text_is_blank(value) || g_hash_table_contains(family->secrets, *name))
			continue;
		if (!secrets_check(*name, value, error))
			return false;
		g_hash_table_insert(family->secrets, g_strdup(*name), g_strdup(value));
	}
	return true;
}

static void give_masker(Config *config, Masker *masker)
{
	Variant variant = { family_layer(config), config->local_only, (Strings)config->withheld };

	config->masker = mask_ref(masker);
	config->source = snapshot_print(config->family->layers, &variant, masker);
}

/* Once all are admitted. Returns a reference to the first configuration. */
static Config *seal(Family *family, Strings masks, GError **error)
{
	g_autoptr(Masker) current = NULL;

	if (!adopt_variables(family, error))
		return NULL;
	logins_add_secrets(((Layer *)*family->layers->pdata)->path, family->secrets);
	current = mask_new(family->secrets);
	family->masker = mask_extend(current, masks);
	for (guint i = 0; i < family->plain->len; i++)
		give_masker(family->plain->pdata[i], family->masker);
	return config_ref(*family->plain->pdata);
}

Config *family_load(GPtrArray *layers, GError **error)
{
	g_autoptr(Family) family = family_new(layers, error);

	for (guint i = 0; family && i < layers->len; i++) {
		if (!admit(family, &(Variant){ .layer = layers->pdata[i] }, true, error))
			return NULL;
	}
	return family ? seal(family, NULL, error) : NULL;
}

Config *family_restore(GPtrArray *layers, const Variant *variant, GError **error)
{
	g_autoptr(Family) family = family_new(layers, error);

	return family && admit(family, variant, false, error) ? seal(family, variant->masks, error)
							      : NULL;
}

Config *family_pick(Family *family, const Variant *variant)
{
	LOCK(family);
	g_autoptr(Masker) masker = mask_extend(family->masker, variant->masks);
	bool may_be_plain = !variant->withheld && masker == family->masker;
	g_autofree char *source = NULL;
	Config *config;

	for (guint i = 0; may_be_plain && i < family->plain->len; i++) {
		config = family->plain->pdata[i];
		if (config->project == variant->layer->name && config->local_only >= variant->local)
			return config_ref(config);
	}
	source = snapshot_print(family->layers, variant, masker);
	config = g_hash_table_lookup(family->variants, source);
	if (!config) {
		config = build(family, variant, false, NULL);
		/* Only a stored snapshot can have a layer that has not passed by itself. */
		if (!config)
			return config_ref(*family->plain->pdata);
		give_masker(config, masker);
		g_hash_table_insert(family->variants, g_steal_pointer(&source), config);
	}
	return config_ref(config);
}

const Layer *family_layer(const Config *config)
{
	return layers_find(config->family->layers, config->project, NULL);
}

static void family_clear(void *data)
{
	Family *family = data;

	g_hash_table_unref(family->variants);
	g_ptr_array_unref(family->plain);
	g_clear_pointer(&family->masker, mask_unref);
	g_clear_pointer(&family->secrets, g_hash_table_unref);
	g_strfreev(family->named);
	g_strfreev(family->closed);
	g_free(family->revision);
	g_ptr_array_unref(family->layers);
	g_mutex_clear(&family->lock);
}

void family_unref(Family *family)
{
	g_atomic_rc_box_release_full(family, family_clear);
}
